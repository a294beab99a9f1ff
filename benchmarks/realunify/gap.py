"""What working in steps gains a model, item by item, and what that says about it."""

from dataclasses import dataclass

import numpy as np
from pydantic import JsonValue

from sgcore.run import Estimate
from sgeval.benchmarks.realunify import DIRECT, STEP
from sgeval.benchmarks.realunify.accuracy import Scope
from sgeval.benchmarks.realunify.sheets import Sheets
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.metrics.estimates import estimate_mean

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
        (mark.item.key, mark.corrected, other.corrected)
        for first, second in zip(scope.sheets(sheets, DIRECT), scope.sheets(sheets, STEP), strict=False)
        for mark in scope.select(first.present.values())
        if (other := second.counterpart(mark.item)) and mark.corrected is not None and other.corrected is not None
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
