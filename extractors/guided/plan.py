"""What to look for in an image. It has the reference's words, but not its boxes, nor which namesake has which fact."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sgcore.errors import InputError
from sgcore.facts import TOP_GRADE
from sgcore.graph import NO_KEY, Check, Graph, Node
from sgcore.ids import digest_json
from sgcore.io.text_files import packaged_table
from sgcore.lexicon import Lexicon, default_lexicon
from sgcore.lexicon.vocabulary import CLASSES, STUFF, SUPERCATEGORIES, THINGS, plain_name
from sgcore.lexicon.words import Phrase, words
from sgcore.limits import NAMES
from sgeval.extractors.attributes import COLOR_KEY

# What is known of an object from its name alone.

_TABLE = packaged_table("sgeval.extractors", "guided")["objects"]
_SENSES = {words(name): classes for name, classes in _TABLE["senses"].items()}
PEOPLE: tuple[str, ...] = tuple(_TABLE["people"])


def has_other_senses(name: str) -> bool:
    return words(name) in _SENSES


class Names:
    def __init__(self, lexicon: Lexicon) -> None:
        self._labels = lexicon.labels

    def grade(self, wanted: str, given: str) -> int:
        return self._labels.grade(self._labels.concept(wanted), self._labels.concept(given))

    def depth(self, name: str) -> int:
        """The narrower the name, the greater."""
        return len(self._labels.lineage(self._labels.concept(name)))

    def classes(self, name: str) -> set[str]:
        """The detector's classes whose every object goes by this name."""
        return {label for label in CLASSES if self.grade(name, label) == TOP_GRADE} | {*_SENSES.get(words(name), ())}

    def is_sort_of_person(self, name: str) -> bool:
        """Man, girl or child, but not person."""
        return self.grade(name, "person") < TOP_GRADE and any(self.grade(name, one) == TOP_GRADE for one in PEOPLE)

    def are_related(self, first: str, second: str) -> bool:
        """Whether one name is the other, or a kind of it."""
        return bool(self.grade(first, second) or self.grade(second, first))

    def are_kin(self, first: str, second: str) -> bool:
        """Whether one object may go by both names, as a man who is a surfer does."""
        roots = {self._labels.lineage(self._labels.concept(name))[-1] for name in (first, second)}
        return len(roots) == 1 or self.are_related(first, second) or bool(self.classes(first) & self.classes(second))

    def may_be_one(self, first: str, second: str) -> bool:
        """Kin, or a general name and one that is listed nowhere, such as animal and tiger."""
        return self.are_kin(first, second) or any(
            (len(self.classes(general)) > 1 or self.classes(general) == {"person"}) and not self.is_known(other)
            for general, other in ((first, second), (second, first))
        )

    def share_group(self, first: str, second: str) -> bool:
        return any(self.classes(first) & {*g} and self.classes(second) & {*g} for g in SUPERCATEGORIES.values())

    def looks_like(self, name: str, label: str) -> bool:
        """Whether the detector may have given `label` to what is truly a `name`. It has one for every animal."""
        if self.are_kin(name, label) or self.may_share_box(name):
            return False
        groups = [group for group in SUPERCATEGORIES.values() if label in group]
        return label in SUPERCATEGORIES["animal"] or any(self._is_any(name, group) for group in groups)

    def is_region(self, name: str) -> bool:
        return self._is_any(name, (*STUFF, *_TABLE["regions"], *_TABLE["grounds"])) and not self._is_any(name, THINGS)

    def is_ground(self, name: str) -> bool:
        return self._is_any(name, _TABLE["grounds"])

    def wordings(self, name: str) -> list[str]:
        """The name, and the lexicon's word for it: the models may take "street" for a town, but not "road"."""
        concept = self._labels.concept(name)
        return [name] if concept == words(name) else [name, " ".join(concept)]

    def is_worn(self, name: str) -> bool:
        return self._is_any(name, _TABLE["worn"])

    def is_part(self, name: str) -> bool:
        return self._is_any(name, _TABLE["parts"])

    def may_share_box(self, name: str) -> bool:
        return self.is_region(name) or self.is_worn(name) or self._is_any(name, _TABLE["holders"])

    def is_agent(self, name: str) -> bool | None:
        """Whether it can act. None for a name that is listed nowhere."""
        if self._is_any(name, ("person", *_TABLE["agents"])):
            return True
        return False if self.is_known(name) else None

    def is_known(self, name: str) -> bool:
        is_listed = self._labels.is_listed(self._labels.lineage(self._labels.concept(name))[-1])
        return is_listed or bool(self.classes(name)) or self.may_share_box(name) or self.is_part(name)

    def _is_any(self, name: str, kinds: Iterable[str]) -> bool:
        return any(self.grade(kind, name) == TOP_GRADE for kind in kinds)


# A key, a label, value or predicate, and the nodes that it concerns, whatever the wording.
Identity = tuple[Phrase | None, Phrase, tuple[str, ...]]


@dataclass(frozen=True)
class Plan:
    """`objects` counts each name, and `relations` each source name, predicate and target name.

    `attributes` lists names, keys and values. `colors` has the most colours that an object with each of those has.
    Of the `counted` names the number matters, so the search for them must not go by it.
    """

    objects: dict[str, int]
    attributes: list[tuple[str, str, str]]
    colors: dict[tuple[str, str, str], int]
    relations: dict[tuple[str, str, str], int]
    lexicon: Lexicon
    counted: frozenset[str] = frozenset()

    @cached_property
    def digest(self) -> str:
        counted = [sorted(part.items()) for part in (self.objects, self.colors, self.relations)]
        return digest_json([counted, self.attributes, self.lexicon.digest, *sorted(self.counted)])[:12]


def make_plan(graph: Graph, lexicon: Lexicon) -> Plan:
    labels, values = lexicon.labels, lexicon.values
    # Synonyms share one name, or each would find the same object: the shortest, but bicycle rather than bike.
    ranked = sorted(
        {*(node.label for node in graph.nodes), *(graph.counts or {})},
        key=lambda text: (has_other_senses(text), len(text), text),
    )
    spelled = {labels.concept(label): _spoken(label) for label in reversed(ranked)}
    if len(spelled) > NAMES.value:
        raise InputError(NAMES.refusal(f"graph {graph.id!r}, with {len(spelled):,} object names,") + ".")
    name = {node.id: spelled[labels.concept(node.label)] for node in graph.nodes}
    attributes, colors = set(), Counter[tuple[str, str, str]]()
    for node in graph.nodes:
        for key, texts in node.attributes.items():
            if lexicon.keys.concept(key) not in lexicon.commentary_keys:
                said = [value for text in texts for value in values.stated(text)]
                attributes |= {(name[node.id], key, value) for value in said}
                hues = {values.lineage(found)[-1] for found in map(values.concept, said) if values.is_color(found)}
                colors |= Counter({(name[node.id], key, value): len(hues) for value in said})
    edges = {relation_identity(e.relation, e.source, e.target, lexicon): e for e in reversed(graph.edges)}
    relations = Counter((name[e.source], e.relation, name[e.target]) for e in edges.values() if e.source != e.target)
    counts = Counter(name.values())
    stated = Counter({spelled[labels.concept(label)]: max(n, 1) for label, n in (graph.counts or {}).items()})
    objects = dict(sorted((counts | stated).items()))
    return Plan(objects, sorted(attributes), colors, dict(sorted(relations.items())), lexicon, frozenset(stated))


def without_negation(text: str) -> tuple[str, bool]:
    """A value or predicate as it would be affirmed, and whether it was denied."""
    positive, count = re.subn(r"(?i)^(?:(?:is|are|does|do) )?not[ _]+(?=\w)|^non-|(?<=^with)out\b", "", text)
    return positive, bool(count)


def color_plan(names: Sequence[str], count: int) -> Plan:
    """For objects of which no reference tells. Whichever colour is sought, the one that is seen is kept."""
    nodes = [Node(id=name, label=name, attributes={COLOR_KEY: ["red"]}) for name in names]
    plan = make_plan(Graph(id="names", nodes=nodes), default_lexicon())
    return replace(plan, objects=dict.fromkeys(plan.objects, count))


def check_identity(check: Check, lexicon: Lexicon) -> Identity:
    if check.kind == "object":
        return object_identity(lexicon.labels.concept(check.sought), tuple(check.nodes))
    if check.kind == "attribute":
        return attribute_identity(check.key, check.sought, check.nodes[0], lexicon)
    return relation_identity(check.sought, check.nodes[0], check.nodes[-1], lexicon)


def object_identity(concept: Phrase, nodes: tuple[str, ...]) -> Identity:
    return None, concept, nodes


def attribute_identity(key: str | None, value: str, node: str, lexicon: Lexicon) -> Identity:
    return () if key in (None, NO_KEY) else lexicon.keys.concept(key), lexicon.values.concept(value), (node,)


def relation_identity(predicate: str, source: str, target: str, lexicon: Lexicon) -> Identity:
    concept, backwards = lexicon.predicates.oriented(lexicon.predicates.concept(predicate))
    ends = (target, source) if backwards else (source, target)
    return (), concept, tuple(sorted(ends)) if lexicon.predicates.is_symmetric(concept) else ends


def _spoken(label: str) -> str:
    return " ".join(plain_name(label.lower()).replace("_", " ").split()) or label
