"""Picking one object out of a scene by what the graph says about it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations, islice
from operator import and_, or_

from sgcore.lexicon import Lexicon
from sgcore.lexicon.predicates import Link
from sgcore.vocabulary import CLASSES, SUPERCATEGORIES, attribute_keys
from sgcore.words import Phrase
from sgeval.benchmarks.scenegraph.statements import COLOR, Statement
from sgeval.matching.scene import Scene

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


def _as_bits(positions: Iterable[int]) -> int:
    return sum(1 << position for position in positions)


class Clues:
    """A set of objects is an integer's bits, since each question tries hundreds of sets of clues."""

    def __init__(self, scene: Scene, statements: Sequence[Statement], lexicon: Lexicon) -> None:
        self._objects = scene.objects
        self._lexicon = lexicon
        self._scenery = {lexicon.labels.concept(label) for label in _SCENERY}
        self._keys = {
            lexicon.labels.concept(label): {lexicon.keys.concept(key) for key in attribute_keys(label)}
            for label in CLASSES
        }
        self._overlap, self._of_sort = cache(lexicon.labels.overlap), cache(self._find_sort)
        self._linked: dict[Link, dict[Phrase, int]] = defaultdict(lambda: defaultdict(int))
        for (source, target), links in scene.links.items():
            for link in links:
                self._linked[self._general(*link)][self._objects[target].concept] |= 1 << source
        self._clues: dict[int, list[Clue]] = defaultdict(list)
        for statement in sorted(statements, key=lambda s: (s.kind, s.key_concept != COLOR)):
            if statement.kind != "object" and statement.subject != statement.target and not statement.is_loose:
                for owner in statement.about:
                    self._clues[owner].append(Clue(statement, owner))
        self._fitting: dict[object, int] = {}

    def of(self, owner: int) -> list[Clue]:
        """Colour first, then other attributes, then relations."""
        return self._clues[owner]

    def is_scenery(self, position: int) -> bool:
        return not self._scenery.isdisjoint(self._lineage(position))

    def alike(self, first: int, second: int) -> bool:
        return self._overlap(self._objects[first].concept, self._objects[second].concept)

    def namesakes(self, owner: int) -> int:
        """The other objects that the owner's name could mean."""
        return self._of_sort(self._objects[owner].concept) & ~(1 << owner)

    def all_but(self, owner: int) -> int:
        return (1 << len(self._objects)) - 1 - (1 << owner)

    def _find_sort(self, concept: Phrase) -> int:
        return _as_bits(at for at, other in enumerate(self._objects) if self._overlap(concept, other.concept))

    def betrays_class(self, clue: Clue) -> bool:
        """A key that one class alone has, such as clothing, names that class."""
        return sum(clue.statement.key_concept in keys for keys in self._keys.values()) == 1

    def distinguishing(self, clues: Iterable[Clue], rivals: int) -> Iterator[tuple[Clue, ...]]:
        """Sets of clues that no rival fits, shortest first."""
        if not rivals:
            yield ()
            return
        fitted = ((clue, rivals & self._fitted_by(clue)) for clue in clues)
        useful = list(islice((pair for pair in fitted if pair[1] != rivals), _MOST_CANDIDATES))
        if reduce(and_, (fits for _, fits in useful), rivals):
            return
        for size in range(1, _MOST_CLUES + 1):
            each = (combinations(column, size) for column in zip(*useful, strict=True))
            yield from (chosen for chosen, fits in zip(*each, strict=True) if not reduce(and_, fits))

    def _fitted_by(self, clue: Clue) -> int:
        """Remembered by what the clue says, which many clues have in common."""
        said, other = clue.statement, clue.other
        about = self._objects[clue.owner if other is None else other].concept
        key = said.kind, said.key_concept, said.concepts, said.subject == clue.owner, about
        if key not in self._fitting:
            self._fitting[key] = (
                _as_bits(rival for rival in range(len(self._objects)) if self._fits_attribute(clue, rival))
                if other is None
                else self._related(clue, about)
            )
        return self._fitting[key]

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

    def _related(self, clue: Clue, other: Phrase) -> int:
        ours = {self._general(concept, clue.statement.subject != clue.owner) for concept in clue.statement.concepts}
        found = (owners for link in ours for sort, owners in self._linked[link].items() if self._overlap(other, sort))
        return reduce(or_, found, 0)

    def _general(self, predicate: Phrase, backwards: bool) -> Link:
        """Standing on and walking on the same grass are too close to tell two objects apart."""
        return self._lexicon.predicates.oriented(self._lexicon.predicates.lineage(predicate)[-1], backwards)

    def _lineage(self, position: int) -> tuple[Phrase, ...]:
        return self._lexicon.labels.lineage(self._objects[position].concept)
