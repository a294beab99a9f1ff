"""The tables of `sgeval compare`, with links from their cells to the facts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sgcore.errors import InputError
from sgcore.run import Summary
from sgeval.analysis.comparison import Comparison
from sgeval.analysis.results import Run
from sgeval.analysis.summary import TITLES
from sgeval.metrics.stats.significance import PairedTest
from sgeval.render.comparison import FLIP_HEADERS, benchmark_sheets, correlation_sheets, leaderboards, tests_by_sheet
from sgeval.render.report.overview import Link, facts_link, metric_link
from sgeval.render.tables import NUMBER, Figure, Table


class Cell(NamedTuple):
    """`facts` is how many facts `href` lists, where the cell says so. `links` follow the value."""

    value: Figure | str
    href: str | None = None
    facts: int | None = None
    links: Sequence[Link] = ()

    @property
    def is_text(self) -> bool:
        return bool(self.links or (isinstance(self.value, str) and self.value and not NUMBER.fullmatch(self.value)))


class Board(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: list[list[Cell]]
    notes: Sequence[str]
    verdict: str = ""

    @property
    def text_columns(self) -> set[int]:
        """The first, and those that hold words. The others are aligned as numbers."""
        return {0} | {place for row in self.rows for place, cell in enumerate(row) if cell.is_text}


@dataclass
class Leaderboard:
    """`groups` holds the numbers of the runs that scored the same facts, by benchmark."""

    groups: dict[str, list[int]]
    boards: list[Board] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def rivals(self, run: int) -> list[int]:
        return [other for group in self.groups.values() if run in group for other in group if other != run]


def rank(runs: Sequence[Run], summaries: Sequence[Summary], names: Sequence[str]) -> Leaderboard:
    """Runs that cannot be compared still get their own pages."""
    apart = {name: [number] for number, name in enumerate(names)}
    if len(runs) < 2:
        return Leaderboard(apart)
    try:
        return _ranked(Comparison(runs), summaries)
    except InputError as error:
        return Leaderboard(apart, warnings=[f"there is no leaderboard: {error}"])


def _ranked(comparison: Comparison, summaries: Sequence[Summary]) -> Leaderboard:
    numbers: dict[str, int] = {}
    for entry in (entry for group in comparison.groups for entry in group.entries):
        numbers[entry.name] = next(
            n for n, summary in enumerate(summaries) if summary == entry.summary and n not in numbers.values()
        )
    ranks = [
        _ranked_rows(sheet, [numbers[row.run] for row in board], board[0].ranked_by)
        for sheet, board in zip(leaderboards(comparison), comparison.boards.values(), strict=True)
    ]
    tests = [_tests(*found, numbers) for found in tests_by_sheet(comparison)]
    correlations = [_linked(sheet, lambda *_: None) for sheet in correlation_sheets(comparison)]
    others = [*_by_benchmark(comparison, numbers), *tests, *correlations]
    groups = {c.benchmark: [numbers[entry.name] for entry in c.entries] for c in comparison.groups}
    return Leaderboard(groups, [*ranks, *_flips(comparison, numbers), *others], comparison.warnings)


def _ranked_rows(sheet: Table, runs: Sequence[int], ranked_by: str) -> Board:
    metrics = {title: name for name, title in TITLES.items()} | {"Facts": ranked_by}

    def href(row: int, column: int) -> str | None:
        if (header := sheet.headers[column]) in metrics:
            return metric_link(runs[row], metrics[header])
        return f"#view=overview&run={runs[row]}" if header == "Model" else None

    return _linked(sheet, href)


def _by_benchmark(comparison: Comparison, numbers: dict[str, int]) -> list[Board]:
    models, benchmarks = list(comparison.by_model.values()), ["", *comparison.boards]

    def href(row: int, column: int) -> str | None:
        ranked = models[row].get(benchmarks[column])
        return metric_link(numbers[ranked.run], ranked.ranked_by) if ranked else None

    return [_linked(sheet, href) for sheet in benchmark_sheets(comparison) if len(comparison.groups) > 1]


def _tests(sheet: Table, tests: Sequence[PairedTest], numbers: dict[str, int]) -> Board:
    """A difference leads to the facts that flipped."""

    def href(row: int, column: int) -> str | None:
        since = {"from": numbers[tests[row].first]}
        is_difference = isinstance(sheet.rows[row][column], Figure)
        return facts_link(numbers[tests[row].second], **since, flip="any") if is_difference else None

    return _linked(sheet, href)


def _linked(sheet: Table, href: Callable[[int, int], str | None]) -> Board:
    rows = [[Cell(value, href(y, x)) for x, value in enumerate(row)] for y, row in enumerate(sheet.rows)]
    return Board(sheet.title, sheet.headers, rows, sheet.notes, sheet.verdict)


def _flips(comparison: Comparison, numbers: dict[str, int]) -> list[Board]:
    rows: dict[str, list[list[Cell]]] = {}
    for flip in comparison.flips:
        run, since = numbers[flip.second], {"from": numbers[flip.first]}
        ways = [
            Cell(str(count), facts_link(run, **since, flip=f"{flip.side}_{way}"), count)
            for way, count in (("lost", flip.lost), ("gained", flip.gained))
        ]
        named = Cell(flip.second, facts_link(run, **since, flip="any"))
        scenes = [
            Link(f"{scene} ({net})", facts_link(run, **since, flip=f"{flip.side}_lost", scene=scene), None)
            for scene, net in flip.most_lost_in.items()
        ]
        row = [named, Cell(flip.side), Cell(str(flip.facts)), *ways, Cell("" if scenes else "-", links=scenes)]
        rows.setdefault(flip.first, []).append(row)
    notes = ["A lost fact was right and is wrong. For any other two runs, choose Since run among the filters of Facts."]
    return [Board(f"Facts that flipped from {first}", FLIP_HEADERS, own, notes) for first, own in rows.items()]
