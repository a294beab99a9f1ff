"""Matches and their totals, in the terminal or as one JSON document."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile

from sgcore.io.json_files import as_line
from sgcore.match import Match, MatchFact
from sgcore.wording import as_score, count_of
from sgeval.analysis.summary import as_found
from sgeval.pipeline.match import MatchJob, MatchSummary
from sgeval.support.console import say, show_table, warn

# A match in words, for the terminal and for overlays.


def described(match: Match) -> dict[str, list[str]]:
    """A line for each fact, under "matched", "missed" and "invented"."""
    return {
        "matched": [_matched(fact, match) for fact in match.matched],
        "missed": list(map(_missed, match.missing)),
        "invented": [fact.statement for fact in match.extra],
    }


def _matched(fact: MatchFact, match: Match) -> str:
    found = ", ".join(as_found(value, True) for value in fact.found)
    if fact.kind == "object":
        return f"{fact.statement} = {found} ({match.nodes[fact.nodes[0]]})"
    return fact.statement if fact.value in fact.found else f"{fact.statement}  [as {found}]"


def _missed(fact: MatchFact) -> str:
    found = f": {', '.join(as_found(value, False) for value in fact.found)}" if fact.found else ""
    return f"{fact.statement}  [{(fact.cause or '').replace('_', ' ')}{found}]"


MOST_PAIRS_SHOWN = 10
_MOST_FACTS_SHOWN = 30
_STYLES = {"matched": "green", "missed": "red", "invented": "yellow"}


def show_comparison(comparison: MatchSummary, first_matches: Sequence[Match]) -> None:
    for match in first_matches:
        overall = match.scores["overall"]
        rates = (as_score(rate) for rate in (overall.precision, overall.recall, overall.f1))
        say("{}  (precision {}, recall {}, F1 {})".format(match.id, *rates), "bold")
        for outcome, lines in described(match).items():
            hidden = [f"... and {len(lines) - _MOST_FACTS_SHOWN} more"] if len(lines) > _MOST_FACTS_SHOWN else []
            for line in (*lines[:_MOST_FACTS_SHOWN], *hidden):
                say(f"  {outcome:<9}{line}", _STYLES[outcome])
    if comparison.pairs > len(first_matches):
        say(f"... and {count_of(comparison.pairs - len(first_matches), 'more pair')}, which -o FILE and --json hold.")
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
    if comparison.causes:
        say("Missed: " + ", ".join(f"{count} {cause.replace('_', ' ')}" for cause, count in comparison.causes.items()))
    if native := comparison.native:
        say(f"XTC-Bench's own edge F1: {as_score(native['overall_f1'])} pooled, {as_score(native['mean_f1'])} by image")
    say(f"Signature: {comparison.signature}", "dim")


def show_matches(job: MatchJob, matches: Iterator[Match], as_json: bool) -> None:
    """The totals come first, so the matches wait on disk, and are never held in memory."""
    first_matches = []
    with TemporaryFile() as listed:
        for number, match in enumerate(matches):
            if number < MOST_PAIRS_SHOWN:
                first_matches.append(match)
            if as_json:
                listed.write(b"," * bool(number) + as_line(match))
        comparison, stream = job.comparison(), sys.stdout.buffer
        warn(*comparison.warnings)
        if not as_json:
            show_comparison(comparison, first_matches)
            return
        stream.write(comparison.model_dump_json(indent=2).encode().removesuffix(b"\n}") + b',\n  "matches": [\n')
        listed.seek(0)
        shutil.copyfileobj(listed, stream)
        stream.write(b"]\n}\n")
        stream.flush()
