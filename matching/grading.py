"""How well the generated side bears out a reference label, attribute or relation."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from sgcore.facts import PASS_GRADE
from sgcore.graph import Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import Link
from sgcore.lexicon.words import Phrase
from sgcore.match import Match
from sgcore.protocols import Embedder
from sgeval.matching.scene import Attribute, Links

_REMEMBERED = 1 << 16


class Grader:
    """The lexicon's grades, remembered. `near_labels` are pairs of labels that an embedding found to mean the same."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.near_labels: Collection[tuple[Phrase, Phrase]] = ()
        self._listed_label = lru_cache(_REMEMBERED)(lexicon.labels.grade)
        self._value = lru_cache(_REMEMBERED)(lexicon.values.grade)
        self.link = lru_cache(_REMEMBERED)(lexicon.predicates.grade_links)
        self.links = lru_cache(_REMEMBERED)(self._links)

    def label(self, gold: Phrase, given: Phrase) -> int:
        return self._listed_label(gold, given) or (PASS_GRADE if (gold, given) in self.near_labels else 0)

    def attribute(self, wanted: Attribute, offered: Iterable[Attribute]) -> int:
        """An attribute without a key is compared with every key."""
        key = wanted.key_concept
        grades = [
            self._value(wanted.concept, o.concept)
            for o in offered
            if o.key_concept == key or not (key and o.key_concept)
        ]
        return max(grades, default=0)

    def answers_same_question(self, wanted: Attribute, other: Attribute) -> bool:
        if wanted.key_concept and other.key_concept:
            return wanted.key_concept == other.key_concept
        return bool(self._value(wanted.concept, other.concept)) or self.lexicon.values.are_rivals(
            wanted.concept, other.concept
        )

    def is_reversed(self, wanted: Link, offered: Links) -> bool:
        oriented = self.lexicon.predicates.oriented
        return any(self.link(wanted, oriented(concept, not backwards)) for concept, backwards in offered)

    def _links(self, wanted: Links, offered: Links) -> tuple[int, ...]:
        return tuple(max((self.link(link, other) for other in offered), default=0) for link in wanted)


# Labels that the lexicon does not know, compared by their embeddings.

# Fitted for all-MiniLM-L6-v2 by perf/label_threshold.py: a wrong match costs more than a missed one.
MIN_COSINE = 0.85

LabelPair = tuple[Phrase, Phrase]


def _undecided(wanted: Iterable[Node], offered: Iterable[Node], lexicon: Lexicon) -> set[LabelPair]:
    """The lexicon has the last word on two labels that it knows, and on two kinds of one thing."""
    labels = lexicon.labels
    ours, theirs = ({labels.concept(node.label) for node in nodes} for nodes in (wanted, offered))
    root = {concept: labels.lineage(concept)[-1] for concept in ours | theirs}
    unknown = {concept for concept in root if not labels.is_listed(root[concept])}
    return {
        (gold, given)
        for gold in ours
        for given in (theirs if gold in unknown else theirs & unknown)
        if root[gold] != root[given]
    }


def open_pairs(reference: Graph, generated: Graph, lexicon: Lexicon) -> set[LabelPair]:
    return _undecided(reference.nodes, generated.nodes, lexicon)


def could_help(match: Match, reference: Graph, generated: Graph, lexicon: Lexicon) -> bool:
    """Only an object that lost a fact can gain from a new partner, and only from one with a fact to spare."""
    lacking, spare = ({node for fact in facts for node in fact.nodes} for facts in (match.missing, match.extra))
    wanted = [node for node in reference.nodes if node.id in lacking]
    return bool(wanted and _undecided(wanted, [node for node in generated.nodes if node.id in spare], lexicon))


def as_caption(concept: Phrase) -> str:
    """In a sentence, synonyms lie further from mere neighbours (lion and tiger) than they do as bare words."""
    return f"a photo of a {' '.join(concept)}"


def near_labels(pairs: Collection[LabelPair], embedder: Embedder) -> set[LabelPair]:
    concepts = sorted({concept for pair in pairs for concept in pair})
    vector = dict(zip(concepts, embedder.embed(list(map(as_caption, concepts))), strict=True)) if concepts else {}
    return {(gold, given) for gold, given in pairs if vector[gold] @ vector[given] >= MIN_COSINE}
