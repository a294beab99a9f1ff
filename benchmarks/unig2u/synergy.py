"""UniG2U in the synergy plot: what each run gains over the one before."""

from collections.abc import Sequence

from sgeval.benchmarks.synergy import Entry, Panel, Synergy, SynergyLayout
from sgeval.benchmarks.unig2u.native import DELTAS, OVERALL, key_of
from sgeval.benchmarks.unig2u.tasks import REGIMES, RUNS

_RUNS = dict(zip(RUNS, ("base", "Direct", "GtA"), strict=True))
_DELTAS = {name: f"{_RUNS[later]} \u2212 {_RUNS[earlier]}" for name, (later, earlier) in DELTAS.items()}


def _layout(entries: Sequence[Entry]) -> SynergyLayout:
    first, alone = entries[0], len(entries) == 1
    rows = (
        {group: (first, group) for group in REGIMES} | {"Overall": (first, OVERALL)}
        if alone
        else {e.name: (e, OVERALL) for e in entries}
    )
    cells = {
        row: {name: e[key_of(delta, group)] for delta, name in _DELTAS.items()} for row, (e, group) in rows.items()
    }
    return [Panel(first.name * alone, "Change in accuracy", cells, signed=True)], list(_DELTAS.values()), 1


SYNERGY = Synergy(
    _layout,
    tuple(key_of(delta, regime) for delta in DELTAS for regime in REGIMES),
    "no regime was scored in two of base, direct and gta",
    {delta: (key_of(later, OVERALL), key_of(earlier, OVERALL)) for delta, (later, earlier) in DELTAS.items()},
)
