"""The benchmarks' own measures of what one ability gains from the other."""

from collections.abc import Mapping, Sequence
from math import isclose

from sgcore.errors import InputError
from sgcore.run import Estimate
from sgeval.benchmarks.registry import BENCHMARKS, load_plugin
from sgeval.benchmarks.synergy import Entry, Panel, Synergy
from sgeval.plots.chart import Chart
from sgeval.plots.entries import Measured, choose, interval_note, published_entries, require, source_note
from sgeval.plots.rows import in_rows

_NOTABLE = 0.01


def synergy(
    runs: Sequence[Measured], published: bool = False, benchmark: str | None = None, corrected: bool | None = None
) -> Chart:
    layouts = {name: found for name in sorted(BENCHMARKS) if (found := load_plugin(name).synergy)}
    listed = ", ".join(layouts)
    require(runs, lambda e: e.summary.benchmark in layouts, "its benchmark has no synergy", f"Pass runs of {listed}")
    if not runs and benchmark is None:
        raise InputError(f"with no run, synergy needs a benchmark. Choose from {listed}.")
    name = choose("benchmark", benchmark or runs[0].summary.benchmark, list(layouts))
    require(runs, lambda e: e.summary.benchmark == name, f"not a run of {name}", "Plot each benchmark apart")
    if corrected and published:
        raise InputError("published figures are native, and cannot stand beside corrected ones. Drop one option.")
    own = layouts[name]
    corrected = bool(own.corrected_note) and not published if corrected is None else corrected
    figures = {entry.name: _figures(entry, own, corrected) for entry in runs}
    require(runs, lambda e: any(key.startswith(own.needed) for key in figures[e.name]), own.lack, "Score the rest")
    entries = [Entry(model, found) for model, found in figures.items()]
    papers = [_with_differences(entry, own.differences) for entry in published_entries(name)] if published else []
    panels, series, columns = own.layout([*entries, *papers])
    if not any(panel.ends() for panel in panels):
        raise InputError("these runs have no totals, as tasks are missing. Plot each alone, to see its parts.")
    notes = [f"{'Corrected' if corrected else 'Native'} scores."] * bool(runs)
    notes += [own.corrected_note] * bool(own.corrected_note and corrected)
    if runs and not corrected:
        mended = [Entry(e.name, {k: Estimate(value=v) for k, v in e.summary.corrected.items()}) for e in runs]
        if (most := _largest_difference(panels, own.layout([*mended, *papers])[0])) > _NOTABLE:
            notes = [f"Native scores; corrected ones differ by up to {most:.2f}."]
    if any(found.low is not None for found in _cells(panels).values()):
        notes = [" ".join([*notes, *interval_note(runs)])]
    return in_rows(panels, series, notes + [source_note(name)] * published, papers, columns=columns)


def _figures(entry: Measured, own: Synergy, corrected: bool) -> dict[str, Estimate]:
    """A figure gets an interval only from an estimate of that very figure."""
    items = own.item_estimates(entry.run.path, corrected) if entry.run.path else {}
    estimates = {**items, **entry.figures} if corrected else {**entry.figures, **items}
    figures = {}
    for key, value in (entry.summary.corrected if corrected else entry.summary.native).items():
        if value is not None:
            offered = (estimates[name] for name in (f"corrected/{key}" * corrected, key) if name in estimates)
            same = (found for found in offered if found.value is not None and isclose(found.value, value, abs_tol=1e-6))
            figures[key] = next(same, Estimate(value=value))
    if corrected:
        # Where an item is unscored one way, a difference of two totals would compare different items.
        figures |= {key: found for key, found in entry.figures.items() if key.startswith("gap/") and entry.has(key)}
    return figures


def _cells(panels: Sequence[Panel]) -> dict[tuple[str, str, str], Estimate]:
    return {(p.title, row, name): found for p in panels for row, own in p.cells.items() for name, found in own.items()}


def _largest_difference(shown: Sequence[Panel], corrected: Sequence[Panel]) -> float:
    others = _cells(corrected)
    pairs = ((found.value, others.get(key, Estimate()).value) for key, found in _cells(shown).items())
    return max((abs(one - other) for one, other in pairs if one is not None and other is not None), default=0)


def _with_differences(entry: Entry, terms: Mapping[str, tuple[str, str]]) -> Entry:
    found = {key: Estimate(value=entry.value(a) - entry.value(b)) for key, (a, b) in terms.items() if entry.has(a, b)}
    return Entry(entry.name, {**entry.figures, **found})
