"""Matching two graph files, and showing the result."""

from pathlib import Path

from matching.matcher import match_graphs, pair_by_id

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.lexicon import default_lexicon
from sgcore.match import Match, MatchFact, Tally
from sgcore.protocols import KINDS
from sgcore.records import Record
from sgcore.wording import count_of, some_of
from sgeval.console import as_score, say, show_table

_MOST_PAIRS_SHOWN = 20


class Comparison(Record):
    format: str = "sgeval-comparison/1"
    scores: dict[str, Tally]
    warnings: list[str]
    matches: list[Match]


def compare_files(reference: Path, generated: Path) -> Comparison:
    """A graph on one side only is matched against an empty one, so it counts against the score."""
    references = read_graphs(reference)
    if not references:
        raise InputError(f"{reference}: holds no graph. Check the file.")
    matches, strays, undrawn = [], [], []
    for wanted, drawn in pair_by_id(references, read_graphs(generated)):
        if wanted is None and drawn:
            strays.append(match_graphs(Graph(id=drawn.id, nodes=[]), drawn, default_lexicon()))
        elif wanted:
            undrawn += [] if drawn else [wanted.id]
            matches.append(match_graphs(wanted, drawn or Graph(id=wanted.id, nodes=[]), default_lexicon()))
    warnings = []
    if undrawn:
        warnings.append(f"no generated graph for {some_of(undrawn)}: those facts count as missed")
    if strays:
        warnings.append(
            f"no reference graph for {some_of([match.id for match in strays])}: those facts count as invented"
        )
    scores = {kind: Tally.pooled(match.scores[kind] for match in (*matches, *strays)) for kind in (*KINDS, "overall")}
    return Comparison(scores=scores, warnings=warnings, matches=matches)


def show_comparison(comparison: Comparison) -> None:
    for match in comparison.matches[:_MOST_PAIRS_SHOWN]:
        say(match.id, "bold")
        for title, facts, style in (
            ("matched", match.matched, "green"),
            ("missed", match.missing, "red"),
            ("invented", match.extra, "yellow"),
        ):
            for fact in facts:
                say(f"  {title:<9}{fact.statement}{_remark(fact, match, title)}", style)
    if (hidden := len(comparison.matches) - _MOST_PAIRS_SHOWN) > 0:
        say(f"... and {count_of(hidden, 'more pair')}, which -o FILE and --json hold.")
    show_table(
        ("Facts", "Matched", "Missed", "Invented", "Precision", "Recall", "F1"),
        (
            (
                kind,
                *map(str, (tally.matched, tally.reference - tally.matched, tally.generated - tally.supported)),
                *map(as_score, (tally.precision, tally.recall, tally.f1)),
            )
            for kind, tally in comparison.scores.items()
        ),
    )


def _remark(fact: MatchFact, match: Match, title: str) -> str:
    found = ", ".join(fact.found)
    if title == "invented":
        return ""
    if fact.cause:
        return f"  [{fact.cause.replace('_', ' ')}{f': {found}' if found else ''}]"
    if fact.kind == "object":
        return f" = {found} ({match.nodes[fact.nodes[0]]})"
    return "" if fact.value in fact.found else f"  [as {found}]"
