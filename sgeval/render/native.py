"""Each benchmark's own table, as its paper prints it, for any number of runs."""

import re
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal

from sgcore.errors import InputError
from sgcore.run import Summary
from sgcore.wording import some_of
from sgeval.benchmarks.protocol import PaperTable
from sgeval.benchmarks.registry import find_plugin
from sgeval.metrics.registry import TITLES
from sgeval.render.tables import GROUP, Table

_CORRECTED = "corrected"
_WHY_CORRECTED = "Corrected repairs known faults of the benchmark's scorer, and divides by the items that were run."
_TOTALS = ("Overall", "Total", "Delta", *TITLES.values())
Figures = Mapping[str, float | None]


def native_tables(runs: Mapping[str, Summary], published: bool = False, order: str | None = None) -> list[Table]:
    """`runs` are by name. `order` is a native key, by which they are ranked."""
    if order and not any(summary.native.get(order) is not None for summary in runs.values()):
        keys = [key for summary in runs.values() for key, value in summary.native.items() if value is not None]
        raise InputError(
            f"runs cannot be ranked by {order!r}. Their native keys are {some_of(list(dict.fromkeys(keys)), 60)}."
        )
    tables = []
    for benchmark in dict.fromkeys(summary.benchmark for summary in runs.values()):
        own = {name: summary for name, summary in runs.items() if summary.benchmark == benchmark and summary.native}
        if own and (plugin := find_plugin(benchmark)) and plugin.paper:
            tables.append(_table(benchmark, plugin.paper, own, published, order))
    return tables


def native_headline(summary: Summary) -> list[str]:
    """The totals of a run's own table, in a few lines. A run of some tasks only has no total, and gives its parts."""
    if not (summary.native and (plugin := find_plugin(summary.benchmark)) and (paper := plugin.paper)):
        return []
    cells = [
        (variant * (len(paper.rows) > 1), header, key)
        for variant, keys in paper.rows.items()
        for header, key in keys.items()
        if summary.native.get(key) is not None or summary.corrected.get(key) is not None
    ]
    cells = [cell for cell in cells if cell[1] in _TOTALS] or cells
    if not cells:
        return []
    is_one_column = len({header for _, header, _ in cells} - {*paper.signed}) == 1

    def listed(figures: Figures) -> str:
        parts: dict[str, list[str]] = {}
        for variant, header, key in cells:
            is_signed = header in paper.signed
            label = "" if variant and is_one_column and header in _TOTALS and not is_signed else f"{header} "
            parts.setdefault(variant, []).append(label + _cell(paper, figures.get(key), is_signed))
        return "; ".join(f"{variant} {', '.join(own)}".strip() for variant, own in parts.items())

    lines = [f"{paper.title}: {listed(summary.native)}"]
    words = {word for cell in cells for text in cell[:2] for word in text.split()}
    remarks = [sentence for sentence in re.split(r"(?<=\.) (?=[A-Z])", paper.terms) if sentence.split()[0] in words]
    if summary.corrected and listed(summary.corrected) != listed(summary.native):
        lines.append(f"Corrected: {listed(summary.corrected)}")
        remarks.append(_WHY_CORRECTED)
    remarks += [str(summary.analysis["comparability"])] if "comparability" in summary.analysis else []
    return [*lines, *[" ".join(remarks)] * bool(remarks)]


def _table(benchmark: str, paper: PaperTable, runs: Mapping[str, Summary], published: bool, order: str | None) -> Table:
    entries: list[tuple[str, str, Figures]] = [(name, s.group or "-", s.native) for name, s in runs.items()]
    remarks = {name: str(s.analysis["comparability"]) for name, s in runs.items() if "comparability" in s.analysis}
    notes = [paper.terms]
    for remark in dict.fromkeys(remarks.values()):
        about = [name for name, own in remarks.items() if own == remark]
        notes.append(remark if len(about) == len(runs) else f"{', '.join(about)}: {remark}")
    if published:
        from sgeval.plots.entries import published_entries, source_note

        for entry in published_entries(benchmark):
            figures = {key.removeprefix("kind/"): estimate.value for key, estimate in entry.figures.items()}
            synergy = plugin.synergy if (plugin := find_plugin(benchmark)) else None
            for gain, (later, earlier) in synergy.differences.items() if synergy else ():
                if (after := figures.get(later)) is not None and (before := figures.get(earlier)) is not None:
                    figures[gain] = after - before
            entries.append((entry.name, "published", figures))
        notes.append(source_note(benchmark, paper.published_caveat))
    if order:
        entries.sort(key=lambda entry: (entry[2].get(order) is None, -(entry[2].get(order) or 0)))
    first = next(iter(runs.values()))
    differing = [
        name for name, s in runs.items() if s.corrected and _rows(paper, s.corrected) != _rows(paper, s.native)
    ]
    if differing and len(runs) == 1:
        place = [name for name, _, _ in entries].index(differing[0]) + 1
        entries.insert(place, (f"{differing[0]}, {_CORRECTED}", first.group or "-", first.corrected))
        notes.append(_WHY_CORRECTED)
    elif differing:
        notes.append(f"Corrected figures differ for {some_of(differing)}, whose own summaries give them and say why.")
    is_grouped, has_variants = any(s.group for s in runs.values()), len(paper.rows) > 1
    columns = list(next(iter(paper.rows.values())))
    is_listed = not order or any(order in keys.values() for keys in paper.rows.values())
    rows = [
        [
            name,
            *[group] * is_grouped,
            *[variant] * has_variants,
            *cells,
            *[_cell(paper, figures.get(order or ""))] * (not is_listed),
        ]
        for name, group, figures in entries
        for variant, cells in _rows(paper, figures).items()
    ]
    headers = ["Model", *[GROUP] * is_grouped, *["Run"] * has_variants, *columns, *[order or ""] * (not is_listed)]
    return Table(paper.title + f", by {order}" * bool(order), headers, rows, notes)


def _rows(paper: PaperTable, figures: Figures) -> dict[str, list[str]]:
    rows = {
        variant: [_cell(paper, figures.get(key), header in paper.signed) for header, key in keys.items()]
        for variant, keys in paper.rows.items()
    }
    return {variant: cells for variant, cells in rows.items() if set(cells) != {"-"}}


def _cell(paper: PaperTable, value: float | None, is_signed: bool = False) -> str:
    """Half up, as the papers round. Twelve places shed the binary error that would decide a tie."""
    if value is None:
        return "-"
    rounded = (Decimal(f"{value:.12f}") * paper.scale).quantize(Decimal(10) ** -paper.decimals, ROUND_HALF_UP)
    return f"{rounded:{'+' * is_signed}z}"


def upright(table: Table) -> Table:
    """With a line for each figure, where that is narrower: a terminal cannot hold a paper's dozen columns."""
    labels = [at for at, header in enumerate(table.headers) if header in ("Model", GROUP, "Run")]
    if len(table.headers) - len(labels) <= max(len(table.rows), 6):
        return table
    is_one = len({str(row[0]).removesuffix(f", {_CORRECTED}") for row in table.rows}) == 1

    def heading(row: Sequence[object]) -> str:
        own = [str(row[at]) for at in labels if table.headers[at] == "Run"]
        name = [_CORRECTED] * str(row[0]).endswith(f", {_CORRECTED}") if is_one else [str(row[0])]
        return ", ".join(own + name if is_one else name + own) or "Native"

    rows = [[header, *(row[at] for row in table.rows)] for at, header in enumerate(table.headers) if at not in labels]
    return table._replace(headers=["", *map(heading, table.rows)], rows=[row for row in rows if set(row[1:]) != {"-"}])
