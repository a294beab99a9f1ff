"""Labels that the lexicon does not know, compared by their embeddings."""

from collections.abc import Collection, Iterable

from sgcore.graph import Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgcore.protocols import Embedder
from sgcore.words import Phrase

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
