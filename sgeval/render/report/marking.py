"""Which words of a prompt state a fact."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from sgcore.graph import Graph
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.concepts import Concepts
from sgcore.lexicon.vocabulary import plain_name
from sgcore.lexicon.words import words
from sgeval.analysis.explanation import Explanation

_WORD = re.compile(r"[^\W_]+(?:['\u2019]\w+)?")
_SENTENCE_END = re.compile(r"[.;!?\n]")
_LONGEST_PHRASE = 5
# Distances are in words. These make a word of another sentence, or across "and", further than any of the same phrase.
_NEXT_SENTENCE, _NEXT_PHRASE = 50, 3


class Span(NamedTuple):
    """In words, with the end left out."""

    start: int
    end: int


class Wording:
    """A prompt and its graph. A word that the prompt repeats is told apart by the words around it."""

    def __init__(self, prompt: str, graph: Graph) -> None:
        self._prompt, self._graph, self._lexicon = prompt, graph, default_lexicon()
        self._nodes = {node.id: node for node in graph.nodes}
        # `words` drops an article only beside another word.
        self._found = [found for found in _WORD.finditer(prompt) if len(words(f"{found[0]} x")) > 1]
        self._words = [words(found[0])[0] for found in self._found]
        self._places, place, end = list[int](), 0, 0
        for found, word in zip(self._found, self._words, strict=True):
            gap, end = prompt[end : found.start()], found.end()
            # Articles and commas take up places too.
            place += 1 + len(gap.split()) + _NEXT_PHRASE * (word == "and")
            place += _NEXT_SENTENCE * bool(_SENTENCE_END.search(gap))
            self._places.append(place)

    def spans_of(self, fact: Explanation) -> list[Span]:
        """None, where the prompt says it in words that the lexicon does not know."""
        kind, gold, lexicon = fact.row["kind"], fact.row["gold"], self._lexicon
        ids = [node for node, _ in fact.pairs if node in self._nodes]
        if kind == "count":
            named = self._find(fact.row["label"] or "", lexicon.labels)
            numbers = self._find("no" if gold == "0" else gold, lexicon.values)
            number = self._nearest([span for span in numbers if self._distance(span, named) <= _NEXT_PHRASE], [named])
            return number + self._nearest(named, [number])
        if not ids:
            return []
        if kind == "object":
            return self._introduction(ids[0])
        if kind == "attribute":
            found = (self._find(value, lexicon.values) for value in gold.split(", "))
            return [
                span for own in found for span in self._nearest(own, [self._introduction(ids[0]), self._named(ids[0])])
            ]
        # A fact may be told from the other end than its edge, which the prompt follows.
        told = [edge.relation for edge in self._graph.edges if {edge.source, edge.target} == set(ids)]
        inverse = " ".join(lexicon.predicates.inverse(lexicon.predicates.concept(gold)) or ())
        phrases = [gold, inverse, *(told if len(told) == 1 else ())]
        spans = [span for phrase in phrases for span in self._find(phrase, lexicon.predicates)]
        return self._nearest(spans, [self._named(node) for node in ids])

    def pieces(self, marks: Iterable[tuple[Span, int]]) -> list[tuple[str, tuple[int, ...]]]:
        """The whole prompt in pieces, each with the numbers that mark it."""
        owners: list[tuple[int, ...]] = [()] * len(self._prompt)
        for span, number in marks:
            for at in range(self._found[span.start].start(), self._found[span.end - 1].end()):
                owners[at] += (number,)
        runs = groupby(zip(self._prompt, owners, strict=True), lambda sign: sign[1])
        return [("".join(sign for sign, _ in signs), numbers) for numbers, signs in runs]

    def _named(self, node: str) -> list[Span]:
        return self._find(plain_name(self._nodes[node].label), self._lexicon.labels)

    def _introduction(self, name: str) -> list[Span]:
        """The mention beside the node's attributes, or else the one whose turn it is among the nodes of its label."""
        node, named = self._nodes[name], self._named(name)
        turn = [other.id for other in self._graph.nodes if other.label == node.label].index(name)
        values = (value for own in node.attributes.values() for value in own)
        return self._nearest(named[turn:] + named[:turn], [self._find(value, self._lexicon.values) for value in values])

    def _find(self, text: str, concepts: Concepts) -> list[Span]:
        """In the same words, or else in synonyms."""
        if not (wanted := list(words(text))):
            return []
        starts, size = range(len(self._words)), len(wanted)
        if same := [Span(start, start + size) for start in starts if self._words[start : start + size] == wanted]:
            return same
        meant = concepts.concept(text)
        spans = (Span(start, end + 1) for start in starts for end in starts[start : start + _LONGEST_PHRASE])
        return [span for span in spans if concepts.concept(" ".join(self._words[span.start : span.end])) == meant]

    def _nearest(self, spans: Sequence[Span], anchors: Sequence[Sequence[Span]]) -> list[Span]:
        """The one that is nearest to a span of each anchor. The first wins a tie."""
        return sorted(spans, key=lambda span: sum(self._distance(span, anchor) for anchor in anchors))[:1]

    def _distance(self, span: Span, others: Sequence[Span]) -> int:
        places = self._places
        gaps = (max(places[o.start] - places[span.end - 1], places[span.start] - places[o.end - 1]) for o in others)
        return min(gaps, default=0)
