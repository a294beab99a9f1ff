"""Picking one object out of a scene by what the graph says about it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from benchmarks.scenegraph.statements import COLOR, Statement
from matching.scene import Scene
from sgcore.lexicon import Lexicon
from sgcore.lexicon.predicates import Link
from sgcore.vocabulary import CLASSES, SUPERCATEGORIES, attribute_keys
from sgcore.words import Phrase

# A longer description tests reading more than seeing.
_MOST_CLUES = 3
_MOST_CANDIDATES = 16
_SCENERY = [
    "playingfield",
    *(
        label
        for group in ("surfaces", "room_surfaces", "natural_environment", "landscape_vegetation")
        for label in SUPERCATEGORIES[group]
    ),
]


@dataclass(frozen=True)
class Clue:
    """A statement used to describe the object `owner`, which may be either end of a relation."""

    statement: Statement
    owner: int

    @property
    def other(self) -> int | None:
        return self.statement.target if self.statement.subject == self.owner else self.statement.subject


class Clues:
    def __init__(self, scene: Scene, statements: Sequence[Statement], lexicon: Lexicon) -> None:
        self._objects = scene.objects
        self._lexicon = lexicon
        self._scenery = {lexicon.labels.concept(label) for label in _SCENERY}
        self._keys = {
            lexicon.labels.concept(label): {lexicon.keys.concept(key) for key in attribute_keys(label)}
            for label in CLASSES
        }
        self._links: dict[int, list[tuple[int, Link]]] = defaultdict(list)
        for (source, target), links in scene.links.items():
            self._links[source] += [(target, link) for link in links]
        self._clues: dict[int, list[Clue]] = defaultdict(list)
        for statement in sorted(statements, key=lambda s: (s.kind, s.key_concept != COLOR)):
            if statement.kind != "object" and statement.subject != statement.target and not statement.is_loose:
                for owner in statement.about:
                    self._clues[owner].append(Clue(statement, owner))
        self._ruled_out: dict[Clue, frozenset[int]] = {}

    def of(self, owner: int) -> list[Clue]:
        """Colour first, then other attributes, then relations."""
        return self._clues[owner]

    def is_scenery(self, position: int) -> bool:
        return not self._scenery.isdisjoint(self._lineage(position))

    def alike(self, first: int, second: int) -> bool:
        return self._lexicon.labels.overlap(self._objects[first].concept, self._objects[second].concept)

    def namesakes(self, owner: int) -> frozenset[int]:
        """The other objects that the owner's name could mean."""
        return frozenset(other for other in range(len(self._objects)) if other != owner and self.alike(owner, other))

    def betrays_class(self, clue: Clue) -> bool:
        """A key that one class alone has, such as clothing, names that class."""
        return sum(clue.statement.key_concept in keys for keys in self._keys.values()) == 1

    def distinguishing(self, clues: Sequence[Clue], rivals: frozenset[int]) -> Iterator[tuple[Clue, ...]]:
        """Sets of clues that no rival fits, shortest first."""
        useful = [clue for clue in clues if rivals & self._rules_out(clue)][:_MOST_CANDIDATES]
        for size in range(_MOST_CLUES + 1):
            for chosen in combinations(useful, size):
                if not rivals.difference(*map(self._rules_out, chosen)):
                    yield chosen

    def _rules_out(self, clue: Clue) -> frozenset[int]:
        if clue not in self._ruled_out:
            fits = self._fits_attribute if clue.other is None else self._fits_relation
            self._ruled_out[clue] = frozenset(rival for rival in range(len(self._objects)) if not fits(clue, rival))
        return self._ruled_out[clue]

    def _fits_attribute(self, clue: Clue, rival: int) -> bool:
        key, values = clue.statement.key_concept, self._lexicon.values
        held = [
            attribute.concept
            for attribute in self._objects[rival].attributes
            # A person dressed in red could be taken for "the red object".
            if attribute.key_concept == key
            or (key == COLOR and (attribute.key_concept[-1:] == ("color",) or values.is_color(attribute.concept)))
        ]
        if held:
            return any(self._confusable(ours, theirs) for ours in clue.statement.concepts for theirs in held)
        # A value that the graph does not record may well be the same one.
        return self.alike(clue.owner, rival) or (
            self.is_scenery(clue.owner) == self.is_scenery(rival) and self._could_have(rival, key)
        )

    def _confusable(self, first: Phrase, second: Phrase) -> bool:
        values = self._lexicon.values
        return values.lineage(first)[-1] == values.lineage(second)[-1] or not set(first).isdisjoint(second)

    def _could_have(self, position: int, key: Phrase) -> bool:
        keys = next((self._keys[concept] for concept in self._lineage(position) if concept in self._keys), None)
        return keys is None or key in keys or not any(key in known for known in self._keys.values())

    def _fits_relation(self, clue: Clue, rival: int) -> bool:
        assert clue.other is not None
        predicates = self._lexicon.predicates
        backwards = clue.statement.subject != clue.owner
        # "Standing on" and "walking on" the same grass are too close to tell two objects apart.
        ours = {predicates.oriented(predicates.lineage(concept)[-1], backwards) for concept in clue.statement.concepts}
        return any(
            self.alike(clue.other, other) and predicates.oriented(predicates.lineage(concept)[-1], way) in ours
            for other, (concept, way) in self._links[rival]
        )

    def _lineage(self, position: int) -> tuple[Phrase, ...]:
        return self._lexicon.labels.lineage(self._objects[position].concept)
