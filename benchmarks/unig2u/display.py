"""The benchmark's own figures, as tables for people."""

from collections.abc import Mapping

from sgcore.run import Estimate, TextTable
from sgcore.wording import as_score
from sgeval.benchmarks.protocol import Figures
from sgeval.benchmarks.unig2u.effects import EFFECTS
from sgeval.benchmarks.unig2u.ratings import RATINGS
from sgeval.benchmarks.unig2u.tasks import REGIMES, RUNS
from sgeval.benchmarks.unig2u.totals import DELTAS, OVERALL, key_of

_TITLES = dict(
    zip((*RUNS, *DELTAS), ("Base", "Direct", "GtA", "Direct - base", "GtA - Direct", "GtA - base"), strict=True)
)


def figure_tables(
    native: Figures, corrected: Figures, estimates: Mapping[str, Estimate], effects: Mapping[str, Mapping[str, int]]
) -> list[TextTable]:
    tables = [_totals("UniG2U, as logged (native)", native, _TITLES | {rating: rating.upper() for rating in RATINGS})]
    if corrected != native:
        tables.append(_totals("With the careful parsers (corrected)", corrected, _TITLES))
    intervals = [
        [_TITLES[delta], delta, *map(_with_interval, (estimates[delta], estimates[f"corrected/{delta}"]))]
        for delta in DELTAS
        if estimates[delta].value is not None
    ]
    counts = [[group, *(str(found[effect]) for effect in EFFECTS)] for group, found in effects.items()]
    tables += [
        TextTable(title="Paired 95% intervals", headers=["Delta", "Key", "Native", "Corrected"], rows=intervals),
        TextTable(title="Items after drawing, as logged", headers=["Regime", *map(str.title, EFFECTS)], rows=counts),
    ]
    return [table for table in tables if table.rows]


def _totals(title: str, figures: Figures, columns: Mapping[str, str]) -> TextTable:
    groups = (OVERALL, *REGIMES)
    shown = [name for name in columns if any(figures[key_of(name, group)] is not None for group in groups)]
    rows = [[group, *(as_score(figures[key_of(name, group)]) for name in shown)] for group in groups if shown]
    return TextTable(title=title, headers=["Regime", *(columns[name] for name in shown)], rows=rows)


def _with_interval(estimate: Estimate) -> str:
    return f"{as_score(estimate.value)} ({as_score(estimate.low)} to {as_score(estimate.high)})"
