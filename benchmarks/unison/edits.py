"""The rating of edited images, which UGG and ME share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import Side
from sgcore.protocols import JudgeQuery
from sgeval.benchmarks.unison.context import PlannedQuery, UnisonContext
from sgeval.benchmarks.unison.native import capped_rating, edit_rating, mean, on_unit_scale
from sgeval.benchmarks.unison.regions import Edit
from sgeval.metrics.parsers.number import read_rating, read_ratings

# The ratings that the judge is asked for, and the careful reading of its ratings.

Keys = Mapping[str, str | None]

_MARKS = ("1", "2", "3", "4", "5")
_CRITERIA = ("Done:", "Blend:", "Physics:")
_LONGEST_CLAIM = 2000
_GOALS = {
    "add": "the thing named has been added",
    "remove": "the thing named is gone",
    "replace": "the old thing is gone and the new one stands in its place",
    "background": "the background has changed as asked, and the foreground has not",
    "adjust": "the thing named has changed as asked, and is otherwise the same",
    "compose": "every part of the request has been carried out",
}


def edit_query(edit: Edit, source: Path, edited: Path, keys: Keys, optional: bool) -> JudgeQuery:
    where = _where(edit)
    scope = "Mark Done inside that box, Blend around it, and Physics over the whole picture.\n" if where else ""
    prompt = (
        f"The second picture is an edit of the first.\nRequest: {edit.text}\n{where}{scope}"
        "Give three marks, each from 1 (not at all) to 5 (fully). Neither later mark may exceed the first.\n"
        f"Done means that {_GOALS[edit.type]}.\n"
        "Blend means that the change leaves no seam, smear or clash of style.\n"
        "Physics means that light, scale and contact are plausible.\n"
        "Reply with three lines, each a label and its mark:\n" + "\n".join(f"{name} <mark>" for name in _CRITERIA)
    )
    named = {**keys, "kind": "edit_rating", "question": edit.text, "rubric": f"{edit.type} {edit.region}"}
    form = tuple((name, _MARKS) for name in _CRITERIA)
    return JudgeQuery(prompt, (source, edited), named, lambda reply: bool(_ratings(reply)), 128, optional, form=form)


def mismatch_query(edit: Edit, claim: str, keys: Keys, optional: bool) -> JudgeQuery:
    verb = f" ({edit.verb})" if edit.verb else ""
    prompt = (
        f"A picture needs this edit{verb}: {edit.text}\n{_where(edit)}"
        f"Someone who was not told of it says this is wrong with the picture: {claim[:_LONGEST_CLAIM]}\n"
        "How well does that pin down the edit? Reply with one digit from 1 (not at all) through 3 (in part) to 5 "
        "(exactly)."
    )
    named = {**keys, "kind": "mismatch_rating", "image": None, "question": edit.text, "predicted": claim}
    named["rubric"] = f"{edit.verb} {edit.region}"
    return JudgeQuery(prompt, (), named, lambda reply: read_match(reply) is not None, 8, optional, form=(("", _MARKS),))


def _where(edit: Edit) -> str:
    corners = ", ".join(f"{value:.0f}" for value in edit.region or ())
    return f"It concerns the box [{corners}] (left, top, right, bottom, from 0 to 1000).\n" if corners else ""


def _ratings(reply: str) -> list[float]:
    return next(filter(None, (read_ratings(reply, count) for count in (3, 2, 1))), [])


def read_edit(reply: str) -> float | None:
    return capped_rating(ratings) if (ratings := _ratings(reply)) else None


def read_done(reply: str) -> float | None:
    """The first criterion alone: whether the request was carried out, however it looks."""
    return on_unit_scale(ratings[0]) if (ratings := _ratings(reply)) else None


def read_match(reply: str) -> float | None:
    return None if (rating := read_rating(reply, lowest=0)) is None else on_unit_scale(rating)


# The rating of edited images, which UGG and ME share.

NO_SOURCE = Side(status="unscored", reason="the source image is missing or unreadable; check --data")


@dataclass
class EditRatings:
    """One verdict for each edit, or none, with the side that stands `instead`."""

    edits: Sequence[Edit]
    verdicts: list[PlannedQuery]
    instead: Side
    source: Path | None
    edited: Path | None

    def native(self) -> float | None:
        return mean(verdict.native(edit_rating) for verdict in self.verdicts) if self.verdicts else 0.0

    def sides(self, scorer: Callable[[str], float | None] = read_edit) -> list[Side]:
        return [verdict.side(scorer, "wrong_edit") for verdict in self.verdicts] or [self.instead] * len(self.edits)


def rate_edits(
    context: UnisonContext,
    task: str,
    number: int,
    edits: Sequence[Edit],
    source: Path | None,
    name: str | None,
    ours: bool,
) -> EditRatings:
    """`ours` is false for the queries that Unison itself makes."""
    edited, keys = context.image(task, number, name), context.keys(task, number, name)
    if edited is None or source is None:
        return EditRatings(edits, [], NO_SOURCE if edited else context.without_image("edit"), source, edited)
    verdicts = [context.queries.add(edit_query(edit, source, edited, keys, ours)) for edit in edits]
    return EditRatings(edits, verdicts, NO_SOURCE, source, edited)


def is_misread(side: Side) -> bool:
    return side.status == "scored" and abs(edit_rating(side.answer or "") - (side.score or 0)) > 1e-9
