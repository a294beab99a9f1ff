"""RealUnify in the synergy plot: what working in steps gains."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from sgcore.run import Estimate
from sgeval.benchmarks.realunify import PROTOCOLS
from sgeval.benchmarks.synergy import Entry, Panel, Synergy, SynergyLayout, read_item_scores
from sgeval.metrics.estimates import estimate_mean

_GAP = "Stepwise \u2212 direct"
_PROTOCOLS = dict(zip(PROTOCOLS, ("Direct", "Stepwise"), strict=True))
_AXES = {"UEG": "UEG: reason, then draw", "GEU": "GEU: draw, then answer", "total": "Total"}


def _layout(entries: Sequence[Entry]) -> SynergyLayout:
    def pair(title: str, rows: Mapping[str, tuple[Entry, str]]) -> tuple[Panel, Panel]:
        scores = {row: {n: e[f"{p}/{scope}"] for p, n in _PROTOCOLS.items()} for row, (e, scope) in rows.items()}
        gaps = {row: {_GAP: entry[f"gap/{scope}"]} for row, (entry, scope) in rows.items()}
        return Panel(title, "Accuracy", scores), Panel(title * (len(entries) > 1), "Gain", gaps, signed=True)

    series, [first, *others] = [*_PROTOCOLS.values(), _GAP], entries
    if not others:
        scopes = dict.fromkeys(key.partition("/")[2] for key in first.figures if key.partition("/")[0] in PROTOCOLS)
        names = {s.replace("/", ": ").replace("_", " ") + ": all" * (s in ("UEG", "GEU")): s for s in scopes}
        return (
            list(
                pair(
                    first.name,
                    {_AXES["total"] if name == "total" else name: (first, scope) for name, scope in names.items()},
                )
            ),
            series,
            2,
        )
    pairs = [pair(title, {entry.name: (entry, axis) for entry in entries}) for axis, title in _AXES.items()]
    pairs = [found for found in pairs if found[1].ends()]
    return [found[row] for row in (0, 1) for found in pairs], series, len(pairs)


def _item_scores(path: Path, corrected: bool) -> Iterator[tuple[str, pd.Series]]:
    items = pd.read_csv(path)
    scopes = [("total", items), *items.groupby("axis"), *items.groupby(items["axis"] + "/" + items["task_type"])]
    for scope, rows in scopes:
        direct, step = (rows[f"{protocol}_{'corrected' if corrected else 'native'}"] for protocol in PROTOCOLS)
        yield from ((f"{protocol}/{scope}", found) for protocol, found in zip(PROTOCOLS, (direct, step), strict=True))
        yield f"gap/{scope}", step - direct


def _item_estimates(folder: Path, corrected: bool) -> dict[str, Estimate]:
    known = read_item_scores(folder, "items.csv", partial(_item_scores, corrected=corrected))
    return {
        key: estimate_mean(values, limits=(-1 if key.startswith("gap/") else 0, 1)) for key, values in known.items()
    }


SYNERGY = Synergy(
    _layout,
    ("gap/",),
    "no category was scored both direct and stepwise",
    {f"gap/{axis}": (f"step/{axis}", f"direct/{axis}") for axis in _AXES},
    _item_estimates,
    # Its native scores have fixed denominators, and its paired intervals are of the corrected ones.
    corrected_note="Gains are on the items scored both ways.",
)
