"""The training step of each run: given, or read from its name or folder."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from math import isfinite

from sgcore.errors import InputError
from sgcore.wording import count_of, some_of
from sgeval.analysis.results import Run

# A number without such a word may be a seed, a size or a version. One that runs on, as 1e4 or 1_000 do, is not cut.
_STEP = re.compile(
    r"(?<![a-z])(?:checkpoint|ckpt|steps?|iter(?:ation)?)[-_= ]?([0-9]+(?:\.[0-9]+(?=k))?)(k?)(?![a-z0-9]|[-.,_][0-9])",
    re.IGNORECASE,
)
_REMEDY = "Give a step for each run, in their order: --steps 0,500,1000"


def steps_of(runs: Sequence[Run], given: Sequence[float] | None = None) -> list[float]:
    """Distinct, and in the runs' order."""
    places = [str(run.path or run.model) for run in runs]
    named = _named_steps(runs)
    steps = _only_steps(places, named) if given is None else _checked(list(given), places, named)
    for step in steps:
        if len(sharing := [place for place, own in zip(places, steps, strict=True) if own == step]) > 1:
            raise InputError(f"{some_of(sharing)}: all are at step {step:.12g}. Pass one run for each step.")
    return steps


def _named_steps(runs: Sequence[Run]) -> list[set[float]]:
    """What all runs share, such as the checkpoint that training began from, tells none of them apart."""
    texts = [{run.model, *(run.path.absolute().parts if run.path else ())} for run in runs]
    shared = set.intersection(*texts)
    return [
        {float(Decimal(n) * (1000 if k else 1)) for text in own - shared for n, k in _STEP.findall(text)}
        for own in texts
    ]


def _only_steps(places: Sequence[str], named: Sequence[set[float]]) -> list[float]:
    if lacking := [place for place, found in zip(places, named, strict=True) if not found]:
        raise InputError(
            f"{some_of(lacking)}: no step of its own, such as step-500 or checkpoint-500, is in the name or folder. "
            f"{_REMEDY}."
        )
    for place, found in zip(places, named, strict=True):
        if len(found) > 1:
            listed = " and ".join(f"{step:.12g}" for step in sorted(found))
            raise InputError(f"{place}: its name and folder give the steps {listed}. {_REMEDY}.")
    return [min(found) for found in named]


def _checked(steps: list[float], places: Sequence[str], named: Sequence[set[float]]) -> list[float]:
    if len(steps) != len(places):
        raise InputError(f"{count_of(len(steps), 'step')} cannot name {count_of(len(places), 'run')}. {_REMEDY}.")
    if unfit := [step for step in steps if isinstance(step, str) or not isfinite(step) or step < 0]:
        raise InputError(f"a step cannot be {unfit[0]!r}. Give numbers from 0 up.")
    # A shell lists step-1000 before step-500, which would put each score at another run's step.
    known = sorted((step, min(own), at) for step, own, at in zip(steps, named, places, strict=True) if len(own) == 1)
    for (early, own, place), (late, other, later) in pairwise(known):
        if own > other:
            raise InputError(
                f"{place} would be at step {early:.12g}, before {later} at {late:.12g}, against their names. "
                "List the runs in the order of the steps."
            )
    return steps
