"""The benchmarks' own measures of what one ability gains from the other."""

from collections.abc import Mapping, Sequence
from math import isclose

from sgcore.errors import InputError
from sgcore.run import Estimate
from sgeval.benchmarks.realunify import PROTOCOLS
from sgeval.benchmarks.unig2u.native import DELTAS, OVERALL, key_of
from sgeval.benchmarks.unig2u.tasks import REGIMES, RUNS
from sgeval.benchmarks.unison import TASKS
from sgeval.benchmarks.unison.native import NAMES
from sgeval.plots.chart import Chart
from sgeval.plots.entries import Entry, Measured, choose, interval_note, published_entries, require, source_note
from sgeval.plots.item_scores import item_estimates
from sgeval.plots.rows import Panel, in_rows

_GAP = "Stepwise \u2212 direct"
_PROTOCOLS = dict(zip(PROTOCOLS, ("Direct", "Stepwise"), strict=True))
_AXES = {"UEG": "UEG: reason, then draw", "GEU": "GEU: draw, then answer", "total": "Total"}
_RUNS = dict(zip(RUNS, ("base", "Direct", "GtA"), strict=True))
_DELTAS = {name: f"{_RUNS[later]} \u2212 {_RUNS[earlier]}" for name, (later, earlier) in DELTAS.items()}
_SCORES = {name: words.capitalize() for name, words in NAMES.items()}
_TASKS = ("Internal consistency", "Und.-guided generation", "Gen.-guided understanding", "Mutual enhancement")
_NOTABLE = 0.01

Layout = tuple[list[Panel], list[str], int]


def synergy(
    runs: Sequence[Measured], published: bool = False, benchmark: str | None = None, corrected: bool | None = None
) -> Chart:
    layouts = {"realunify": _realunify, "unig2u": _unig2u, "unison": _unison}
    listed = ", ".join(layouts)
    require(runs, lambda e: e.summary.benchmark in layouts, "its benchmark has no synergy", f"Pass runs of {listed}")
    if not runs and benchmark is None:
        raise InputError(f"with no run, synergy needs a benchmark. Choose from {listed}.")
    name = choose("benchmark", benchmark or runs[0].summary.benchmark, list(layouts))
    require(runs, lambda e: e.summary.benchmark == name, f"not a run of {name}", "Plot each benchmark apart")
    if corrected and published:
        raise InputError("published figures are native, and cannot stand beside corrected ones. Drop one option.")
    # RealUnify's native scores have fixed denominators, and its paired intervals are of the corrected ones.
    corrected = name == "realunify" and not published if corrected is None else corrected
    figures = {entry.name: _figures(entry, corrected) for entry in runs}
    needed, lack = {
        "realunify": (("gap/",), "no category was scored both direct and stepwise"),
        "unig2u": (
            [key_of(d, g) for d in DELTAS for g in REGIMES],
            "no regime was scored in two of base, direct and gta",
        ),
        "unison": (TASKS, "no task has a score"),
    }[name]
    require(runs, lambda e: any(key.startswith(tuple(needed)) for key in figures[e.name]), lack, "Score the rest")
    entries = [Entry(model, found) for model, found in figures.items()]
    papers = [_with_differences(entry) for entry in published_entries(name)] if published else []
    panels, series, columns = layouts[name]([*entries, *papers])
    if not any(panel.ends() for panel in panels):
        raise InputError("these runs have no totals, as tasks are missing. Plot each alone, to see its parts.")
    notes = [f"{'Corrected' if corrected else 'Native'} scores."] * bool(runs)
    notes += ["Gains are on the items scored both ways."] * (name == "realunify" and corrected)
    if runs and not corrected:
        mended = [Entry(e.name, {k: Estimate(value=v) for k, v in e.summary.corrected.items()}) for e in runs]
        if (most := _largest_difference(panels, layouts[name]([*mended, *papers])[0])) > _NOTABLE:
            notes = [f"Native scores; corrected ones differ by up to {most:.2f}."]
    if any(found.low is not None for found in _cells(panels).values()):
        notes = [" ".join([*notes, *interval_note(runs)])]
    return in_rows(panels, series, notes + [source_note(name)] * published, papers, columns=columns)


def _figures(entry: Measured, corrected: bool) -> dict[str, Estimate]:
    """A figure gets an interval only from an estimate of that very figure."""
    items = item_estimates(entry, corrected)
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


def _with_differences(entry: Entry) -> Entry:
    terms = {f"gap/{axis}": (f"step/{axis}", f"direct/{axis}") for axis in _AXES}
    terms |= {delta: (key_of(later, OVERALL), key_of(earlier, OVERALL)) for delta, (later, earlier) in DELTAS.items()}
    found = {key: Estimate(value=entry.value(a) - entry.value(b)) for key, (a, b) in terms.items() if entry.has(a, b)}
    return Entry(entry.name, {**entry.figures, **found})


def _realunify(entries: Sequence[Entry]) -> Layout:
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


def _unig2u(entries: Sequence[Entry]) -> Layout:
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


def _unison(entries: Sequence[Entry]) -> Layout:
    def cells(entry: Entry, task: str) -> dict[str, Estimate]:
        if task == OVERALL:
            return {_SCORES["uni"]: entry[OVERALL]}
        return {name: entry[f"{task}/{score}"] for score, name in _SCORES.items()}

    titles = dict(zip((*TASKS, OVERALL), (*_TASKS, "Overall"), strict=True))
    if len(entries) == 1:
        panels = [Panel(entries[0].name, "Score", {title: cells(entries[0], task) for task, title in titles.items()})]
    else:
        panels = [Panel(title, "Score", {e.name: cells(e, task) for e in entries}) for task, title in titles.items()]
    return panels, list(_SCORES.values()), len(titles)
