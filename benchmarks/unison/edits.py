"""The rating of edited pictures, which UGG and ME share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import Side
from sgeval.benchmarks.unison.docket import Verdict
from sgeval.benchmarks.unison.figures import mean
from sgeval.benchmarks.unison.native_parsers import edit_rating
from sgeval.benchmarks.unison.operations import Edit
from sgeval.benchmarks.unison.prompts import edit_query, read_edit
from sgeval.benchmarks.unison.sitting import Sitting

NO_SOURCE = Side(status="unscored", reason="the source picture is missing or unreadable; check --data")


@dataclass
class Ratings:
    """One verdict for each edit, or none, with the side that stands `instead`."""

    edits: Sequence[Edit]
    verdicts: list[Verdict]
    instead: Side
    source: Path | None
    edited: Path | None

    def native(self) -> float | None:
        return mean(verdict.native(edit_rating) for verdict in self.verdicts) if self.verdicts else 0.0

    def sides(self, mark: Callable[[str], float | None] = read_edit) -> list[Side]:
        return [verdict.side(mark, "wrong_edit") for verdict in self.verdicts] or [self.instead] * len(self.edits)


def rate_edits(
    sitting: Sitting, task: str, number: int, edits: Sequence[Edit], source: Path | None, name: str | None, ours: bool
) -> Ratings:
    """`ours` is false for the queries that Unison itself makes."""
    edited, keys = sitting.picture(task, number, name), sitting.keys(task, number, name)
    if edited is None or source is None:
        return Ratings(edits, [], NO_SOURCE if edited else sitting.without_picture("edit"), source, edited)
    verdicts = [sitting.docket.put(edit_query(edit, source, edited, keys, ours)) for edit in edits]
    return Ratings(edits, verdicts, NO_SOURCE, source, edited)


def is_misread(side: Side) -> bool:
    return side.status == "scored" and abs(edit_rating(side.answer or "") - (side.score or 0)) > 1e-9
