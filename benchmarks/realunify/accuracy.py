"""Accuracies: by the benchmark's arithmetic, by lmms-eval's, and corrected."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from sgcore.wording import count_of
from sgeval.benchmarks.protocol import Figures
from sgeval.benchmarks.realunify import CATEGORIES, DIRECT, GEU, PROTOCOLS, STEP, UEG
from sgeval.benchmarks.realunify.items import Puzzle
from sgeval.benchmarks.realunify.sheets import Mark, Sheet, Sheets

_PER_CATEGORY = 100
_LMMS_EVAL_TASKS = ("mental_reconstruction", "mental_tracking", "attentional_focusing")


class Scope(NamedTuple):
    """A category, a whole axis, or with neither the total."""

    axis: str | None = None
    task: str | None = None

    @property
    def name(self) -> str:
        return "/".join(filter(None, self)) or "total"

    def sheets(self, sheets: Sheets, protocol: str) -> list[Sheet]:
        """None at all unless every one has scores: half a total is no total."""
        found = [sheets.get((protocol, axis)) for axis in ([self.axis] if self.axis else CATEGORIES)]
        scored = [sheet for sheet in found if sheet and sheet.is_scored]
        return scored if len(scored) == len(found) else []

    def select(self, marks: Iterable[Mark]) -> list[Mark]:
        return [mark for mark in marks if self.task in (None, mark.item.task)]


def scopes(sheets: Sheets) -> Iterator[Scope]:
    for axis, usual in CATEGORIES.items():
        found = {task for (_, own), sheet in sheets.items() if own == axis for task, _ in sheet.final}
        yield from (Scope(axis, task) for task in (*usual, *sorted(found - set(usual))))
        yield Scope(axis)
    yield Scope()


def accuracies(sheets: Sheets) -> tuple[Figures, Figures]:
    """Native and corrected."""
    native, corrected = Figures(), Figures()
    for scope in scopes(sheets):
        for protocol in PROTOCOLS:
            own, key = scope.sheets(sheets, protocol), f"{protocol}/{scope.name}"
            native[key] = _native(scope, own)
            corrected[key] = _corrected(scope.select(mark for sheet in own for mark in sheet.final.values()))
        for figures in (native, corrected):
            direct, step = (figures[f"{protocol}/{scope.name}"] for protocol in (DIRECT, STEP))
            figures[f"gap/{scope.name}"] = None if direct is None or step is None else step - direct
    for protocol in PROTOCOLS:
        for scope in (*(Scope(GEU, task) for task in _LMMS_EVAL_TASKS), Scope(GEU)):
            own, key = scope.sheets(sheets, protocol), f"lmms_eval/{protocol}/{scope.name}"
            native[key] = _mean([_lmms_eval_score(m) for s in own for m in _run_by_lmms_eval(scope.select(s.entries))])
            corrected[key] = _corrected([m for s in own for m in _run_by_lmms_eval(scope.select(s.final.values()))])
    return native, corrected


def denominator_warnings(sheet: Sheet) -> list[str]:
    counts = Counter(mark.item.task for mark in sheet.entries)
    if counts == dict.fromkeys(CATEGORIES[sheet.file.axis], _PER_CATEGORY):
        return []
    whole = _denominator(Scope(sheet.file.axis), sheet)
    return [
        f"{sheet.file.label}: holds {count_of(counts.total(), 'item')}, but native's denominators are fixed at "
        f"{_PER_CATEGORY} a category and {whole} in all; corrected divides by the items known"
    ]


def _native(scope: Scope, sheets: Sequence[Sheet]) -> float | None:
    marks = scope.select(mark for sheet in sheets for mark in sheet.entries)
    scores = [mark.native for mark in marks if mark.native is not None]
    # GEU's report has no line for a category that the file lacks.
    if not sheets or len(scores) < len(marks) or (scope.axis == GEU and scope.task and not marks):
        return None
    return sum(scores) / max(_denominator(scope, sheets[0]), 1)


def _denominator(scope: Scope, sheet: Sheet) -> int:
    if scope.task:
        return _PER_CATEGORY
    if scope.axis == GEU:
        return _PER_CATEGORY * len({mark.item.task for mark in sheet.entries})
    return _PER_CATEGORY * (len(CATEGORIES[UEG]) + (0 if scope.axis else len(CATEGORIES[GEU])))


def _corrected(marks: Sequence[Mark]) -> float | None:
    return _mean([mark.corrected for mark in marks if mark.corrected is not None])


def _run_by_lmms_eval(marks: Iterable[Mark]) -> Iterator[Mark]:
    return (mark for mark in marks if mark.item.task in _LMMS_EVAL_TASKS)


def _lmms_eval_score(mark: Mark) -> int:
    return int(mark.lmms_eval_extracted == cast(Puzzle, mark.item).answer.strip().upper())


def _mean(scores: Sequence[int]) -> float | None:
    return sum(scores) / len(scores) if scores else None
