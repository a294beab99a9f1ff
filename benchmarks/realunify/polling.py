"""UEG: a picture is right if the judge confirms every check on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from sgcore.errors import InputError
from sgcore.facts import Side
from sgcore.queries import ImageJudge, JudgeAnswer, JudgeQuery
from sgeval.benchmarks.claims.kinds import type_question
from sgeval.benchmarks.realunify import UEG
from sgeval.benchmarks.realunify.files import ItemFile
from sgeval.benchmarks.realunify.items import Check, Request
from sgeval.benchmarks.realunify.parsers import native_verdict
from sgeval.benchmarks.realunify.results import Results
from sgeval.benchmarks.realunify.sheets import Mark, Sheet, absent_from
from sgeval.benchmarks.verdicts import judged_side, mark_yes_no, yes_no_query

STORED = "stored"

NO_IMAGE = Side.no_output("no_image")
_LOST = Side(status="unscored", reason="the benchmark's scorer lost the item; score the file that it was given")
UNTOLD = Side.not_measured("a stored 0 does not say which question failed; it takes a judge (--judge MODEL)")
_NO_KEY = Side.not_measured("its answer is neither yes nor no")


def poll(file: ItemFile, results: Results, judge: ImageJudge, model: str) -> Sheet:
    requests = cast(list[Request], file.items)
    named = [request for request in requests if request.picture]
    unfound = [request for request in named if not results.picture(request)]
    if 1 < len(named) == len(unfound) and not results.is_root_right and any(r.stored is None for r in named):
        raise InputError(
            f"{file.path}: none of its pictures was found, such as {named[0].picture!r:.200}. "
            "Pass --root with the folder that these paths start from."
        )
    # Where pictures have gone since the file was scored, one that is not here may well have been there.
    elsewhere = len(unfound) == len(named) or any(request.stored for request in unfound)
    queries = [_queries(request, results.picture(request), file.label, model) for request in requests]
    answers = judge.ask([query for some in queries for query in some])
    # Missing pictures are known to be wrong, but their zeros alone would pass for a score of the whole file.
    unjudged = answers[0].error if answers and not any(answer.asked for answer in answers) else None
    remaining, entries = iter(answers), []
    for request, asked in zip(requests, queries, strict=True):
        replies, picture = [next(remaining) for _ in asked], results.picture(request)
        if request.stored is not None and not any(reply.asked for reply in replies):
            missing = not picture and not (elsewhere and request.picture)
            entries.append(_from_stored(request, missing))
        elif unjudged:
            entries.append(_alike(request, None, Side.not_measured(unjudged)))
        else:
            entries.append(_from_replies(request, replies, picture) if picture else _alike(request, 0, NO_IMAGE))
    unscored = unjudged and any(request.stored is None for request in requests)
    side = Side.not_measured(unjudged) if unscored else _LOST if file.nulls else NO_IMAGE
    absent = [_alike(cast(Request, item), 0, side) for item in absent_from(file, results.catalog[UEG])]
    return Sheet(file, entries, absent)


def _queries(request: Request, picture: Path | None, label: str, model: str) -> list[JudgeQuery]:
    if not picture:
        return []
    keys = {"model": model, "task": label, "task_type": request.task, "item": request.index, "image": request.picture}
    optional = request.stored is not None
    return [yes_no_query(c.question, picture, keys | {"question": c.question}, optional) for c in request.checks]


def _alike(request: Request, native: int | None, side: Side) -> Mark:
    sides = [side] * len(request.checks)
    return Mark(request, native, _all_hold(request, sides), sides)


def _from_stored(request: Request, missing: bool) -> Mark:
    if request.stored:
        return _alike(request, 1, Side(status="scored", score=1, judge=STORED))
    if missing:
        return _alike(request, 0, NO_IMAGE)
    # A key that no verdict can equal gives 0, whatever was drawn.
    if not request.checks or not all(check.is_matchable for check in request.checks):
        return _alike(request, 0, UNTOLD)
    if len(request.checks) > 1:
        return Mark(request, 0, 0, [UNTOLD] * len(request.checks))
    return _alike(request, 0, Side(status="scored", score=0, cause=_cause(request.checks[0]), judge=STORED))


def _from_replies(request: Request, replies: Sequence[JudgeAnswer], picture: Path) -> Mark:
    pairs = list(zip(request.checks, replies, strict=True))
    sides = [
        _NO_KEY if check.gold is None else judged_side(reply, mark_yes_no(check.gold), _cause(check), picture)
        for check, reply in pairs
    ]
    polled, corrected = _until_first_failure(pairs), _all_hold(request, sides)
    if request.stored is None:
        return Mark(request, polled, corrected, sides)
    return Mark(request, request.stored, corrected, sides, rejudged=polled)


def _until_first_failure(pairs: Sequence[tuple[Check, JudgeAnswer]]) -> int | None:
    for check, reply in pairs:
        if reply.text is None:
            return 0 if reply.unreadable_image else None
        if native_verdict(reply.text) != check.key:
            return 0
    return 1


def _all_hold(request: Request, sides: Sequence[Side]) -> int | None:
    """One failed check settles it, whatever became of the others. An item with no check proves nothing."""
    scores = [side.score for check, side in zip(request.checks, sides, strict=True) if check.gold is not None]
    return 0 if 0 in scores else None if None in scores or not scores else 1


def _cause(check: Check) -> str:
    return type_question(check.question, bool(check.gold)).cause
