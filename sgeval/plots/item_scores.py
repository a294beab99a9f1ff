"""Intervals for RealUnify's and Unison's own figures, from the item scores in a run folder."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.run import Estimate
from sgeval.benchmarks.realunify import PROTOCOLS
from sgeval.benchmarks.unison.native import NAMES
from sgeval.metrics.estimates import estimate_mean
from sgeval.plots.entries import Measured

Scores = Iterator[tuple[str, pd.Series]]


def item_estimates(entry: Measured, corrected: bool) -> dict[str, Estimate]:
    """Empty for a run that has no folder."""
    pattern = {"realunify": "items.csv", "unison": "eval_*.json"}.get(entry.summary.benchmark)
    if not (entry.run.path and pattern and (path := min(entry.run.path.glob(pattern), default=None))):
        return {}
    try:
        scores = _realunify(path, corrected) if path.suffix == ".csv" else _unison(path)
        known = {key: np.asarray(values.dropna(), dtype=float) for key, values in scores}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is not as sgeval score wrote it ({error}). Score the run again.") from None
    estimates = {
        key: estimate_mean(values, limits=(-1 if key.startswith("gap/") else 0, 1))
        for key, values in known.items()
        if len(values)
    }
    if tasks := [known[key] for key in estimates if key.endswith("/uni")]:
        # Unison's overall score weighs its tasks equally.
        weights = np.concatenate([np.full(len(values), 1 / len(values)) for values in tasks])
        estimates["overall"] = estimate_mean(np.concatenate(tasks), weights)
    return estimates


def _realunify(path: Path, corrected: bool) -> Scores:
    items = pd.read_csv(path)
    scopes = [("total", items), *items.groupby("axis"), *items.groupby(items["axis"] + "/" + items["task_type"])]
    for scope, rows in scopes:
        direct, step = (rows[f"{protocol}_{'corrected' if corrected else 'native'}"] for protocol in PROTOCOLS)
        yield from ((f"{protocol}/{scope}", found) for protocol, found in zip(PROTOCOLS, (direct, step), strict=True))
        yield f"gap/{scope}", step - direct


def _unison(path: Path) -> Scores:
    for task, rows in json.loads(path.read_bytes())["details"].items():
        yield from (
            (f"{task}/{name}", pd.Series([row[f"{long}_item"] for row in rows])) for name, long in NAMES.items()
        )
