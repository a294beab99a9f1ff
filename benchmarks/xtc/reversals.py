"""Reversed relations. XTC-Bench looks only from subject to object, so they pass for absent ones."""

from pathlib import Path

from sgcore.lexicon import Lexicon
from sgcore.match import REVERSED
from sgeval.benchmarks.xtc.alignment import Alignment, read_edges
from sgeval.benchmarks.xtc.marks import MarkedSide
from sgeval.benchmarks.xtc.questions import Question


def find_reversed(
    facts: list[Question], g: list[MarkedSide], alignment: Alignment, path: Path, lexicon: Lexicon
) -> None:
    """Replaces their sides in `g`. `path` holds the flattened graphs."""
    backwards = {}
    for n, side in enumerate(g):
        if side.cause == "missing_relation" and alignment.holds(facts[n]):
            subject, target = (alignment.partners[facts[n].item][node] for node in facts[n].nodes)
            backwards[n] = facts[n].item, target, subject
    edges, known = read_edges(path, set(backwards.values())), lexicon.predicates
    for n, ends in backwards.items():
        for predicate in edges.get(ends, ()):
            if any(known.grade(known.concept(gold), known.concept(predicate)) for gold in facts[n].predicates):
                g[n] = g[n]._replace(cause="reversed_relation", answer=predicate + REVERSED)
