"""The tables of `sgeval compare`, with links from their cells to the facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from sgcore.errors import InputError
from sgcore.fact_table import SIDES
from sgcore.run import Summary
from sgeval.analysis.comparison import Comparison
from sgeval.analysis.results import Run, data_of
from sgeval.metrics.registry import TITLES
from sgeval.metrics.stats.significance import PairedTest
from sgeval.render.comparison import FLIP_HEADERS, benchmark_tables, correlation_tables, leaderboards, tests_by_table
from sgeval.render.native import native_tables
from sgeval.render.report.overview import facts_link, metric_link
from sgeval.render.tables import Figure, Link, Table


@dataclass
class Leaderboard:
    """`groups` holds the numbers of the runs that scored the same facts, by benchmark."""

    groups: dict[str, list[int]]
    boards: list[Table] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    natives: list[Table] = field(default_factory=list)

    def rivals(self, run: int) -> list[int]:
        return [other for group in self.groups.values() if run in group for other in group if other != run]


def rank(runs: Sequence[Run], summaries: Sequence[Summary], names: Sequence[str]) -> Leaderboard:
    """Runs that cannot be compared still get their own pages."""
    apart = {name: [number] for number, name in enumerate(names)}
    if len(runs) < 2:
        return Leaderboard(apart)
    try:
        return _ranked(Comparison(data_of(runs)), summaries)
    except InputError as error:
        return Leaderboard(apart, warnings=[f"there is no leaderboard: {error}"])


def _ranked(comparison: Comparison, summaries: Sequence[Summary]) -> Leaderboard:
    numbers: dict[str, int] = {}
    for entry in (entry for group in comparison.groups for entry in group.entries):
        numbers[entry.name] = next(
            n for n, summary in enumerate(summaries) if summary == entry.summary and n not in numbers.values()
        )
    ranks = [
        _ranked_rows(table, [numbers[row.run] for row in board], board[0].ranked_by)
        for table, board in zip(leaderboards(comparison), comparison.boards.values(), strict=True)
    ]
    tests = [_tests(*found, numbers) for found in tests_by_table(comparison)]
    correlations = correlation_tables(comparison)
    others = [*_by_benchmark(comparison, numbers), *tests, *correlations]
    groups = {c.benchmark: [numbers[entry.name] for entry in c.entries] for c in comparison.groups}
    named = ({entry.label: entry.summary for entry in group.entries} for group in comparison.groups)
    natives = [table for own in named for table in native_tables(own) if table.rows]
    return Leaderboard(groups, [*ranks, *_flips(comparison, numbers), *others], comparison.warnings, natives)


def _ranked_rows(table: Table, runs: Sequence[int], ranked_by: str) -> Table:
    metrics = {title: name for name, title in TITLES.items()} | {"Facts": ranked_by}

    def href(row: int, column: int) -> str | None:
        if (header := table.headers[column]) in metrics:
            return metric_link(runs[row], metrics[header])
        return f"#view=overview&run={runs[row]}" if header == "Model" else None

    return table.linked(href)


def _by_benchmark(comparison: Comparison, numbers: dict[str, int]) -> list[Table]:
    models, benchmarks = list(comparison.by_model.values()), ["", *comparison.boards]

    def href(row: int, column: int) -> str | None:
        ranked = models[row].get(benchmarks[column])
        return metric_link(numbers[ranked.run], ranked.ranked_by) if ranked else None

    return [table.linked(href) for table in benchmark_tables(comparison) if len(comparison.groups) > 1]


def _tests(table: Table, tests: Sequence[PairedTest], numbers: dict[str, int]) -> Table:
    """A difference leads to the facts that flipped on its metric's sides."""

    def href(row: int, column: int) -> str | None:
        since = {"from": numbers[tests[row].first]}
        is_difference = isinstance(table.rows[row][column], Figure)
        flip = tests[row].metric if tests[row].metric in SIDES else "any"
        return facts_link(numbers[tests[row].second], **since, flip=flip) if is_difference else None

    return table.linked(href)


def _flips(comparison: Comparison, numbers: dict[str, int]) -> list[Table]:
    notes = ["A lost fact was right and is wrong. For any other two runs, choose Since run among the filters of Facts."]
    tables = []
    for first, flips in groupby(comparison.flips, lambda flip: flip.first):
        rows, links = [], {}
        for row, flip in enumerate(flips):
            href = partial(facts_link, numbers[flip.second], **{"from": numbers[first]})
            counts = map(str, (flip.facts, flip.lost, flip.gained))
            rows.append([flip.second, flip.side, *counts, "" if flip.most_lost_in else "-"])
            links[row, 0] = [Link("", href(flip=flip.side))]
            links[row, 3] = [Link("", href(flip=f"{flip.side}_lost"), flip.lost)]
            links[row, 4] = [Link("", href(flip=f"{flip.side}_gained"), flip.gained)]
            for scene, net in flip.most_lost_in.items():
                links.setdefault((row, 5), []).append(
                    Link(f"{scene} ({net})", href(flip=f"{flip.side}_lost", scene=scene))
                )
        tables.append(Table(f"Facts that flipped from {first}", FLIP_HEADERS, rows, notes, links=links))
    return tables
