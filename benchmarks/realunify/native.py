"""RealUnify's own figures, and the corrected ones beside them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from pydantic import JsonValue

from sgcore.fact_table import as_csv
from sgcore.run import Estimate, TextTable
from sgcore.wording import count_of
from sgeval.benchmarks.chains import Ran
from sgeval.benchmarks.protocol import NativeScores
from sgeval.benchmarks.realunify import CATEGORIES, DIRECT, GEU, PROTOCOLS, STEP, UEG
from sgeval.benchmarks.realunify.data import Puzzle, UegRequest
from sgeval.benchmarks.realunify.parsers import native_verdict
from sgeval.benchmarks.realunify.results import FileScores, ItemScore, Results, Sheets
from sgeval.benchmarks.realunify.ueg import NO_IMAGE, STORED, UNTOLD
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.metrics.estimates import estimate_mean
from sgeval.metrics.parsers.choice import read_yes_no

# Accuracies: by the benchmark's arithmetic, by lmms-eval's, and corrected.

_PER_CATEGORY = 100
_LMMS_EVAL_TASKS = ("mental_reconstruction", "mental_tracking", "attentional_focusing")


class Scope(NamedTuple):
    """A category, a whole axis, or with neither the total."""

    axis: str | None = None
    task: str | None = None

    @property
    def name(self) -> str:
        return "/".join(filter(None, self)) or "total"

    def sheets(self, sheets: Sheets, protocol: str) -> list[FileScores]:
        """None at all unless every one has scores: half a total is no total."""
        found = [sheets.get((protocol, axis)) for axis in ([self.axis] if self.axis else CATEGORIES)]
        scored = [sheet for sheet in found if sheet and sheet.is_scored]
        return scored if len(scored) == len(found) else []

    def select(self, item_scores: Iterable[ItemScore]) -> list[ItemScore]:
        return [item_score for item_score in item_scores if self.task in (None, item_score.item.task)]


def scopes(sheets: Sheets) -> Iterator[Scope]:
    for axis, usual in CATEGORIES.items():
        found = {task for (_, own), sheet in sheets.items() if own == axis for task, _ in sheet.final}
        yield from (Scope(axis, task) for task in (*usual, *sorted(found - set(usual))))
        yield Scope(axis)
    yield Scope()


def accuracies(sheets: Sheets) -> tuple[NativeScores, NativeScores]:
    """Native and corrected."""
    native, corrected = NativeScores(), NativeScores()
    for scope in scopes(sheets):
        for protocol in PROTOCOLS:
            own, key = scope.sheets(sheets, protocol), f"{protocol}/{scope.name}"
            native[key] = _native(scope, own)
            corrected[key] = _corrected(
                scope.select(item_score for sheet in own for item_score in sheet.final.values())
            )
        for figures in (native, corrected):
            direct, step = (figures[f"{protocol}/{scope.name}"] for protocol in (DIRECT, STEP))
            figures[f"gap/{scope.name}"] = None if direct is None or step is None else step - direct
    for protocol in PROTOCOLS:
        for scope in (*(Scope(GEU, task) for task in _LMMS_EVAL_TASKS), Scope(GEU)):
            own, key = scope.sheets(sheets, protocol), f"lmms_eval/{protocol}/{scope.name}"
            native[key] = _mean([_lmms_eval_score(m) for s in own for m in _run_by_lmms_eval(scope.select(s.entries))])
            corrected[key] = _corrected([m for s in own for m in _run_by_lmms_eval(scope.select(s.final.values()))])
    return native, corrected


def without_gaps(native: NativeScores, sheets: Sheets, ran: Ran) -> NativeScores:
    """The denominators are fixed, so an item that failed, or a category that was not chosen, would count as wrong."""
    void = set[str]()
    for (protocol, axis), sheet in sheets.items():
        held = {task for task, _ in sheet.present}
        for task in {*CATEGORIES[axis], *held}:
            if task in ran.failed_tasks or (ran.is_part and task not in held):
                names = (scope.name for scope in (Scope(axis, task), Scope(axis), Scope()))
                void |= {f"{figure}/{name}" for name in names for figure in (protocol, "gap")}
    return native | dict.fromkeys(void)


def denominator_warnings(sheet: FileScores) -> list[str]:
    counts = Counter(item_score.item.task for item_score in sheet.entries)
    if counts == dict.fromkeys(CATEGORIES[sheet.file.axis], _PER_CATEGORY):
        return []
    whole = _denominator(Scope(sheet.file.axis), sheet)
    return [
        f"{sheet.file.label}: holds {count_of(counts.total(), 'item')}, but native's denominators are fixed at "
        f"{_PER_CATEGORY} a category and {whole} in all; corrected divides by the items known"
    ]


def _native(scope: Scope, sheets: Sequence[FileScores]) -> float | None:
    item_scores = scope.select(item_score for sheet in sheets for item_score in sheet.entries)
    scores = [item_score.native for item_score in item_scores if item_score.native is not None]
    # GEU's report has no line for a category that the file lacks.
    if not sheets or len(scores) < len(item_scores) or (scope.axis == GEU and scope.task and not item_scores):
        return None
    return sum(scores) / max(_denominator(scope, sheets[0]), 1)


def _denominator(scope: Scope, sheet: FileScores) -> int:
    if scope.task:
        return _PER_CATEGORY
    if scope.axis == GEU:
        return _PER_CATEGORY * len({item_score.item.task for item_score in sheet.entries})
    return _PER_CATEGORY * (len(CATEGORIES[UEG]) + (0 if scope.axis else len(CATEGORIES[GEU])))


def _corrected(item_scores: Sequence[ItemScore]) -> float | None:
    return _mean([item_score.corrected for item_score in item_scores if item_score.corrected is not None])


def _run_by_lmms_eval(item_scores: Iterable[ItemScore]) -> Iterator[ItemScore]:
    return (item_score for item_score in item_scores if item_score.item.task in _LMMS_EVAL_TASKS)


def _lmms_eval_score(item_score: ItemScore) -> int:
    return int(item_score.lmms_eval_extracted == cast(Puzzle, item_score.item).answer.strip().upper())


def _mean(scores: Sequence[int]) -> float | None:
    return sum(scores) / len(scores) if scores else None


# What working in steps gains a model, item by item, and what that says about it.

_MOST = 0.5


@dataclass(frozen=True)
class Gap:
    """Stepwise minus direct, over the items that both files hold and that have both corrected scores."""

    difference: Estimate
    items: int
    helped: int
    harmed: int
    diagnosis: str

    def as_json(self) -> JsonValue:
        return {"items": self.items, "helped": self.helped, "harmed": self.harmed, "diagnosis": self.diagnosis}


def measure_gap(scope: Scope, sheets: Sheets) -> Gap | None:
    pairs = sorted(
        (item_score.item.key, item_score.corrected, other.corrected)
        for first, second in zip(scope.sheets(sheets, DIRECT), scope.sheets(sheets, STEP), strict=False)
        for item_score in scope.select(first.present.values())
        if (other := second.counterpart(item_score.item))
        and item_score.corrected is not None
        and other.corrected is not None
    )
    if not pairs:
        return None
    direct, step = np.array([scores for _, *scores in pairs], dtype=float).T
    difference = estimate_mean(step - direct, limits=(-1, 1))
    diagnosis = "inconclusive"
    if len(pairs) >= FEW_SCENES:
        if (difference.low or 0) > 0:
            diagnosis = "not integrated"
        elif direct.mean() < _MOST and (estimate_mean(step).high or 0) < _MOST:
            diagnosis = "capability missing"
    return Gap(difference, len(pairs), int((step > direct).sum()), int((step < direct).sum()), diagnosis)


# Warnings that count the items which each of the benchmark's known faults touches.

_VERDICTS = {"yes": True, "no": False}


def warn_of_polling(sheet: FileScores) -> None:
    item_scores, warn = list(sheet.present.values()), sheet.warn
    checks = [(item_score, cast(UegRequest, item_score.item).checks) for item_score in item_scores]
    unscored = [item_score for item_score in item_scores if any(side.status == "unscored" for side in item_score.sides)]
    warn((m for m in item_scores if NO_IMAGE in m.sides), "with no image, scored 0; if the images exist, pass --root")
    warn((m for m, own in checks if not own), "with no question: native passes any image, corrected leaves it out")
    warn((m for m, own in checks if not all(c.question for c in own)), "with a blank question, which only native asks")
    warn(
        (m for m, own in checks if not all(check.is_matchable for check in own)),
        "with a key other than a lower-case yes or no, which native can never match",
    )
    warn(
        (m for m in item_scores if any(_is_misread(side.answer) for side in m.sides if side.answer)),
        'with a judge\'s reply that native misreads, as it takes "cannot tell" for no',
    )
    warn(
        (m for m in unscored if m.native is None),
        "lost to a judge failure: the native figures that include them are null until a rerun mends it",
    )
    warn((m for m in unscored if m.corrected is None), "left out of corrected, for want of a verdict")
    if sheet.file.protocol == DIRECT:
        warn(
            (m for m in item_scores if UNTOLD in m.sides),
            "whose stored 0 does not say which question failed, which biases G and CCTA; pass --judge MODEL",
        )
    if rejudged := [item_score for item_score in item_scores if item_score.rejudged is not None]:
        changed = sum(item_score.rejudged != item_score.native for item_score in rejudged)
        sheet.warnings.append(
            f"{sheet.file.label}: native keeps the stored scores; facts and corrected are from this run's judge, which "
            f"under the benchmark's rule would change {changed} of the {len(rejudged)} that it judged"
        )
    warn(
        (m for m in item_scores if UNTOLD in m.sides or any(side.judge == STORED for side in m.sides)),
        "taken as stored, on the word of the judge that scored the file; judging again takes --judge and the images",
    )


def warn_of_choices(sheet: FileScores, results: Results) -> None:
    item_scores, warn = list(sheet.present.values()), sheet.warn
    puzzles = [(item_score, cast(Puzzle, item_score.item)) for item_score in item_scores]
    warn(
        (m for m in item_scores if m.item.response is None),
        "with a null, empty or non-text response, scored 0; the benchmark's scorer gives up at one that is not text",
    )
    warn((m for m, p in puzzles if p.gold is None), "whose key is no option's letter, left out of corrected and facts")
    warn(
        (m for m in item_scores if m.corrected not in (None, m.native)),
        "scored otherwise under corrected: native takes the first capital A to D, even inside a word",
    )
    if sheet.file.protocol == STEP:
        warn(
            (m for m in item_scores if not results.image(m.item)),
            "whose edit is missing, and whose answer counts all the same; if the edits exist, pass --root",
        )


def _is_misread(reply: str) -> bool:
    return _VERDICTS.get(native_verdict(reply)) != read_yes_no(reply)


# The figures laid out for people, and the items as CSV.

_PER_ITEM = ("native", "corrected", "extracted", "letter", "lmms_eval_extracted", "rejudged")


def as_percent(share: float | None, sign: str = "") -> str:
    """Half up, as the paper rounds. Twelve places shed the binary error that would decide a tie."""
    if share is None:
        return "-"
    return f"{(Decimal(f'{share:.12f}') * 100).quantize(Decimal('0.1'), ROUND_HALF_UP):{sign}z}"


def accuracy_table(scopes: Sequence[Scope], native: NativeScores, corrected: NativeScores) -> TextTable:
    def cells(figures: NativeScores) -> list[list[str]]:
        return [
            [*(as_percent(figures[f"{p}/{s.name}"]) for p in PROTOCOLS), as_percent(figures[f"gap/{s.name}"], "+")]
            for s in scopes
        ]

    headers, rows = ["Direct", "Stepwise", "Gap"], cells(native)
    if (repaired := cells(corrected)) != rows:
        headers += [f"{header}, corrected" for header in headers]
        rows = [row + more for row, more in zip(rows, repaired, strict=True)]
    return TextTable(
        title="RealUnify accuracy (%), by its own arithmetic",
        headers=["Category", *headers],
        rows=[[scope.name, *row] for scope, row in zip(scopes, rows, strict=True) if set(row) != {"-"}],
    )


def gap_table(gaps: Mapping[str, Gap]) -> TextTable:
    def row(name: str, gap: Gap) -> list[str]:
        value, low, high = (as_percent(share, "+") for _, share in gap.difference)
        interval = "-" if gap.difference.low is None else f"{low} to {high}"
        return [name, value, interval, *map(str, (gap.items, gap.helped, gap.harmed)), gap.diagnosis]

    return TextTable(
        title="Stepwise minus direct (points), on corrected scores of the same items",
        headers=["Category", "Gap", "95% interval", "Items", "Helped", "Harmed", "Diagnosis"],
        rows=[row(name, gap) for name, gap in gaps.items()],
    )


def sources_table(sources: Mapping[str, str]) -> TextTable:
    return TextTable(
        title="Where the pairs come from", headers=["Facts", "Extra side"], rows=[list(row) for row in sources.items()]
    )


def items_csv(results: Results, sheets: Sheets) -> bytes:
    columns = [(protocol, name) for protocol in PROTOCOLS for name in _PER_ITEM]
    rows = [
        [axis, *key]
        + [getattr(sheet.final[key], name) if (sheet := sheets.get((p, axis))) else None for p, name in columns]
        for axis, items in results.catalog.items()
        for key in sorted(items, key=lambda key: (key[0], len(key[1]), key[1]))
    ]
    names = ["axis", "task_type", "index", *map("_".join, columns)]
    return as_csv(pd.DataFrame(rows, columns=names, dtype=object)).encode()
