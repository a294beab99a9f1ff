"""What to look for in an image. It has the reference's words, but not its boxes, nor which namesake has which fact."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sgcore.errors import InputError
from sgcore.graph import NO_KEY, Check, Graph, Node
from sgcore.hashing import digest_json
from sgcore.lexicon import Lexicon, default_lexicon
from sgcore.limits import NAMES
from sgcore.vocabulary import plain_name
from sgcore.words import Phrase
from sgeval.extractors.attribute_keys import COLOR_KEY
from sgeval.extractors.guided.names import has_other_senses

# A key, a label, value or predicate, and the nodes that it concerns, whatever the wording.
Identity = tuple[Phrase | None, Phrase, tuple[str, ...]]


@dataclass(frozen=True)
class Plan:
    """`objects` counts each name, and `relations` each source name, predicate and target name.

    `attributes` lists names, keys and values. `colors` has the most colours that an object with each of those has.
    """

    objects: dict[str, int]
    attributes: list[tuple[str, str, str]]
    colors: dict[tuple[str, str, str], int]
    relations: dict[tuple[str, str, str], int]
    lexicon: Lexicon

    @cached_property
    def digest(self) -> str:
        counted = [sorted(part.items()) for part in (self.objects, self.colors, self.relations)]
        return digest_json([counted, self.attributes, self.lexicon.digest])[:12]


def make_plan(graph: Graph, lexicon: Lexicon) -> Plan:
    labels, values = lexicon.labels, lexicon.values
    # Synonyms share one name, or each would find the same object: the shortest, but bicycle rather than bike.
    ranked = sorted({node.label for node in graph.nodes}, key=lambda text: (has_other_senses(text), len(text), text))
    spelled = {labels.concept(label): _spoken(label) for label in reversed(ranked)}
    if len(spelled) > NAMES.value:
        raise InputError(NAMES.refusal(f"graph {graph.id!r}, with {len(spelled):,} object names,") + ".")
    name = {node.id: spelled[labels.concept(node.label)] for node in graph.nodes}
    attributes, colors = set(), Counter[tuple[str, str, str]]()
    for node in graph.nodes:
        for key, texts in node.attributes.items():
            if lexicon.keys.concept(key) not in lexicon.commentary_keys:
                stated = [value for text in texts for value in values.stated(text)]
                attributes |= {(name[node.id], key, value) for value in stated}
                hues = {values.lineage(found)[-1] for found in map(values.concept, stated) if values.is_color(found)}
                colors |= Counter({(name[node.id], key, value): len(hues) for value in stated})
    edges = {relation_identity(e.relation, e.source, e.target, lexicon): e for e in reversed(graph.edges)}
    relations = Counter((name[e.source], e.relation, name[e.target]) for e in edges.values() if e.source != e.target)
    counts = Counter(name.values())
    return Plan(dict(sorted(counts.items())), sorted(attributes), colors, dict(sorted(relations.items())), lexicon)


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
