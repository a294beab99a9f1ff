"""A comparison of runs, as tables and as documents."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import as_csv, as_rows
from sgcore.facts import PASS_SCORE
from sgcore.wording import as_score, clipped, count_of
from sgeval.analysis.comparable import display_names
from sgeval.analysis.comparison import Comparison, as_frame, scenes_named
from sgeval.analysis.filters import item_name, short_ids, subject_matter
from sgeval.analysis.leaderboard import LeaderboardRow, against_leader, named_verdict
from sgeval.analysis.results import Run, data_of
from sgeval.analysis.summary import as_fact_score, as_found, as_p, explained
from sgeval.metrics.bootstrap import FEWEST_FACTS
from sgeval.metrics.registry import COMPARED, HEADLINE, TITLES
from sgeval.metrics.stats.correlation import FEW_POINTS, FEWEST_POINTS
from sgeval.metrics.stats.significance import Bounds, PairedTest
from sgeval.render.native import native_tables, upright
from sgeval.render.tables import (
    GROUP,
    Figure,
    Table,
    as_latex,
    as_markdown,
    latex_text,
    markdown_text,
    show_in_terminal,
)
from sgeval.support.console import say

# The leaderboards, the rank correlations and the table of models by benchmarks, laid out for people.

_MARK = " (!)"
_UNRANKED = " (?)"
_MARKED = "(!) Not scored like the other runs, so its figures are not comparable with theirs."


def leaderboards(comparison: Comparison) -> list[Table]:
    return [_leaderboard(comparison, benchmark, board) for benchmark, board in comparison.boards.items()]


def _leaderboard(comparison: Comparison, benchmark: str, board: list[LeaderboardRow]) -> Table:
    metric, title = board[0].ranked_by, TITLES[board[0].ranked_by]
    measured = [name for name in HEADLINE if any(row.metrics[name].value is not None for row in board)]
    against = against_leader(board, comparison.tests)
    tested = [against.get(row.run, (None, "-")) for row in board]
    columns: dict[str, Sequence[Figure | str]] = {
        "#": [str(row.rank or "-") for row in board],
        "Model": [row.model + _MARK * (not row.comparable) for row in board],
        **({GROUP: [row.group or "-" for row in board]} if any(row.group for row in board) else {}),
        **{TITLES[name]: [_figure(row, name, board) for row in board] for name in (*measured, metric)},
        "Facts": [str(row.facts.behind(metric)) for row in board],
    }
    notes = ["Brackets hold 95% intervals."]
    if any(row.lacks(metric) for row in board):
        columns["Bounds"] = [_bounds(row) for row in board]
        notes += [f"Bounds are {title} with the facts that only other runs scored all wrong, and all right."]
    columns["p (Holm)"] = [as_p(p) for p, _ in tested]
    if against:
        columns["Verdict"] = [verdict for _, verdict in tested]
        notes += [f"p and the verdict are from a paired test of {title} against the first row, with Holm's correction."]
    notes += [f"{row.model} has no rank: {row.why_unranked}." for row in board if row.why_unranked]
    if lacking := [f"{row.facts.unscored} of {row.model}" for row in board if row.facts.unscored]:
        notes += [f"Unscored facts are left out of the scores: {', '.join(lacking)}."]
    heading = f"Leaderboard of {benchmark}, by {title}" + ", balanced" * comparison.balanced
    rows = list(zip(*columns.values(), strict=True))
    return Table(heading, list(columns), rows, notes + _marked(board), verdict=comparison.verdicts.get(benchmark, ""))


def _bounds(row: LeaderboardRow) -> str:
    if (own := row.bounds.get(row.ranked_by)) is None:
        return "-"
    return f"{as_score(own.least)} to {as_score(own.most)}" if own.missing else as_score(own.least)


def _figure(row: LeaderboardRow, metric: str, board: Sequence[LeaderboardRow]) -> Figure:
    """The best is singled out only among runs that were scored alike, and only if no missing fact could beat it."""
    rivals = [r.bounds[metric] for r in board if r is not row and r.comparable and metric in r.bounds]
    is_contest = row.comparable and row.contends(metric) and bool(rivals)
    return Figure(row.metrics[metric], is_contest and all(_holds(row.bounds[metric], rival) for rival in rivals))


def _holds(own: Bounds, rival: Bounds) -> bool:
    """Scores that print alike are both the best."""
    is_tie = not own.missing and not rival.missing and as_score(own.least) == as_score(rival.most)
    return is_tie or own.is_above(rival)


def _marked(rows: Sequence[LeaderboardRow]) -> list[str]:
    return [] if all(row.comparable for row in rows) else [_MARKED]


def correlation_tables(comparison: Comparison) -> list[Table]:
    tables = []
    for benchmark, board in comparison.boards.items():
        if found := [row for row in comparison.correlations if row.benchmark == benchmark]:
            rows = [[TITLES[c.first], TITLES[c.second], as_score(c.spearman), as_p(c.p), str(c.models)] for c in found]
            fewest = min(row.models for row in found)
            notes = [f"An order of {count_of(fewest, 'model')} says little."] if fewest < FEW_POINTS else []
            notes += ["Some of these runs were not scored alike."] if _marked(board) else []
            used = [(row, name) for row in board for c in found for name in (c.first, c.second) if name in row.bounds]
            if any(row.lacks(name) for row, name in used):
                notes += ["Each score is on its run's own facts, and some runs lack facts that others scored."]
            if not all(row.contends(name) for row, name in used):
                notes += [f"Some scores rest on under {FEWEST_FACTS} facts."]
            headers = ["Metric", "With", "Spearman", "p", "Models"]
            tables.append(Table(f"Rank correlation across the models of {benchmark}", headers, rows, notes))
    return tables


def _is_unranked(row: LeaderboardRow) -> bool:
    return row.rank is None and row.ranked_by in row.bounds


def benchmark_tables(comparison: Comparison) -> list[Table]:
    boards = comparison.boards

    def cell(row: LeaderboardRow | None) -> Figure | str:
        if row is None:
            return "-"
        figure = _figure(row, row.ranked_by, boards[row.benchmark])
        return figure._replace(mark=_MARK * (not row.comparable) + _UNRANKED * _is_unranked(row))

    headers = ["Model", *(f"{name} {TITLES[board[0].ranked_by]}" for name, board in boards.items())]
    rows = [[model, *(cell(own.get(name)) for name in boards)] for model, own in comparison.by_model.items()]
    notes = ["Brackets hold 95% intervals. Compare down a column: benchmarks ask different things."]
    if any(map(_is_unranked, comparison.leaderboard)):
        notes += ["(?) On too few facts for a rank, or without facts that could change it."]
    title = "Models by benchmark" + ", balanced" * comparison.balanced
    return [Table(title, headers, rows, notes + _marked(comparison.leaderboard))]


# The paired tests and the flipped facts, laid out for people.

FLIP_HEADERS = ("To", "Side", "Facts", "Lost", "Gained", "Items that lost most (net)")
_TESTED = ["Difference", "p", "p (Holm)", "Facts", "Scenes", "Verdict"]
_LONGEST_TEXT = 80


def paired_test_tables(comparison: Comparison) -> list[Table]:
    return [table for table, _ in tests_by_table(comparison)]


def tests_by_table(comparison: Comparison) -> list[tuple[Table, list[PairedTest]]]:
    """A test for each row. Two runs are shown on every metric, and more on the one that they are ranked by."""
    tables = []
    for group in comparison.groups:
        labels = {entry.name: entry.label for entry in group.entries}
        tests = [test for test in comparison.tests if test.first in labels and test.p is not None]
        notes = ["Each test is on the facts that both runs scored. The difference is the first less the second."]
        notes += ["These runs were not all scored alike."] if group.objections() else []
        if len(labels) == 2:
            title, headers = f"Paired tests on {group.benchmark}", ["Metric", *labels.values()]
            rows = [
                [TITLES[test.metric], as_score(test.first_value), as_score(test.second_value), *_result(test, labels)]
                for test in tests
            ]
        else:
            metric = comparison.boards[group.benchmark][0].ranked_by
            title, headers = f"Paired tests of {TITLES[metric]} on {group.benchmark}", ["First", "Second"]
            tests = [test for test in tests if test.metric == metric]
            rows = [[labels[test.first], labels[test.second], *_result(test, labels)] for test in tests]
            notes += ["The verdict follows p (Holm), which allows for the number of pairs; the interval follows p."]
        tables += [(Table(title, [*headers, *_TESTED], rows, notes), tests)] if rows else []
    return tables


def _result(test: PairedTest, labels: Mapping[str, str]) -> list[Figure | str]:
    figures = as_p(test.p), as_p(test.p_holm), str(test.facts), str(test.scenes)
    return [Figure(test.difference), *figures, named_verdict(test, labels)]


def flip_tables(comparison: Comparison) -> list[Table]:
    tables = []
    for group in comparison.groups:
        first, labels = group.entries[0], {entry.name: entry.label for entry in group.entries}
        rows: list[list[Figure | str]] = [
            [labels[c.second], c.side, str(c.facts), str(c.lost), str(c.gained), scenes_named(c) or "-"]
            for c in comparison.flips
            if c.first == first.name
        ]
        notes = ["A lost fact was right and is wrong; a gained one was wrong and is right."]
        tables += [Table(f"Flips from {first.name}", FLIP_HEADERS, rows, notes)] if rows else []
    return tables


def flipped_tables(comparison: Comparison, limit: int | None) -> list[Table]:
    tables = []
    facts = {entry.name: entry.facts["fact"] for group in comparison.groups for entry in group.entries}
    for (first, second), flips in comparison.flipped().groupby(["first", "second"], sort=False):
        shown = flips[: limit or None]
        # A start must lead to the fact in either run.
        ids = (short_ids(shown["fact"], facts[name]) for name in (first, second))
        rows = [
            [max(starts, key=len), item_name(row), _about(row), row["side"], _said(row, "first"), _said(row, "second")]
            for *starts, row in zip(*ids, as_rows(shown), strict=True)
        ]
        cut = f"These are the first {len(shown)} of {len(flips)}, losses first. --limit 0 shows them all."
        headers = ["Id", "Item", "Fact", "Side", "Before", "After"]
        notes = [cut] if len(shown) < len(flips) else []
        tables.append(Table(f"Facts that flipped from {first} to {second}", headers, rows, notes, unbroken=("Id",)))
    return tables


def _about(row: Mapping[str, Any]) -> str:
    return clipped(subject_matter(row), _LONGEST_TEXT)


def _said(row: Mapping[str, Any], run: str) -> str:
    cause = f"({row[f'{run}_cause'].replace('_', ' ')})" if row[f"{run}_cause"] else ""
    score, answer = row[f"{run}_score"], row[f"{run}_answer"] or ""
    answer = as_found(answer, score >= PASS_SCORE) if row["side"] == "g" else answer
    return " ".join(filter(None, (as_fact_score(score), clipped(answer, _LONGEST_TEXT), cause)))


# The parts of a comparison that were asked for, in one of the formats.

FLIPPED_SHOWN = 10

_NO_PAIR = "no two of these runs scored the same facts"
_WHY_EMPTY = {
    "native": "none of these runs is of a benchmark that has a table of its own",
    "tests": _NO_PAIR,
    "flips": _NO_PAIR,
    "correlations": f"they take {FEWEST_POINTS} runs of one benchmark with paired facts",
}


NATIVE = "native"


class ComparisonView:
    """A `metric` that is a native key, `published` and `native` alone need no second run."""

    def __init__(
        self,
        runs: Sequence[Run],
        parts: Sequence[str] = (),
        metric: str | None = None,
        balanced: bool = False,
        limit: int | None = None,
        published: bool = False,
        by_group: bool = False,
    ) -> None:
        data, order = data_of(runs), None if metric in COMPARED else metric
        self._parts = list(parts) or ([NATIVE] if order or published else [])
        self._limit, self._by_group = limit, by_group
        if (order or published) and NATIVE not in self._parts:
            raise InputError(f"--published, and a native key as --metric, are for --show {NATIVE}. Add that.")
        if by_group and not any(run.summary.group for run in data):
            raise InputError("--by-group: none of these runs has a group. Name one for each model of a study.")
        # A model's runs on two benchmarks are in two tables, so they need no distinct names.
        benchmarks = [
            [run for run in data if run.summary.benchmark == b]
            for b in dict.fromkeys(r.summary.benchmark for r in data)
        ]
        named = [dict(zip(display_names(own), (run.summary for run in own), strict=True)) for own in benchmarks]
        ranked = [own for own in named if any(s.native.get(order or "") is not None for s in own.values())] or named
        self._native = [t for own in named for t in native_tables(own, published, order if own in ranked else None)]
        self._native_scores = [
            {"benchmark": s.benchmark, "run": name, "native": s.native} for own in named for name, s in own.items()
        ]
        is_alone = self._parts == [NATIVE] and len(runs) == 1
        self.comparison = None if is_alone else Comparison(data, balanced, None if order else metric)
        self.warnings = self.comparison.warnings if self.comparison else []
        self._signatures = self.comparison.signatures if self.comparison else {runs[0].model: runs[0].signature}

    def as_json(self) -> dict[str, Any]:
        record = self.comparison.record(self._limit).model_dump(mode="json") if self.comparison else {}
        return record | {NATIVE: self._native_scores}

    def show(self) -> None:
        for table in (tables := self._tables()):
            show_in_terminal(upright(table) if table.headers[0] == "Model" and NATIVE in self._parts else table)
        metrics = (row[0] for table in tables if table.headers[0] == "Metric" for row in table.rows)
        titles = [*(header for table in tables for header in table.headers), *map(str, metrics)]
        titles += ["Balanced"] * bool(self.comparison and self.comparison.balanced)
        for line in (*explained(titles), *_signatures(self._signatures)):
            say(line, "dim")

    def as_document(self, form: str) -> str:
        """Warnings and signatures go along, as the file will travel without the terminal."""
        if form == "csv":
            return as_csv(self._frame(self._parts[0] if self._parts else "leaderboard"))
        tables, remarks = (
            self._tables(),
            [*(f"Warning: {text}" for text in self.warnings), *_signatures(self._signatures)],
        )
        if form == "markdown":
            return "\n".join([*map(as_markdown, tables), *(f"{markdown_text(line)}\n" for line in remarks)])
        comments = [r"Needs \usepackage{booktabs,graphicx}", *(_as_comment(line) for line in remarks)]
        return "\n".join(["".join(f"% {line}\n" for line in comments), *map(as_latex, tables)])

    def _frame(self, part: str) -> pd.DataFrame:
        if part != NATIVE and self.comparison:
            frame = as_frame(self.comparison, part, self._limit)
            if frame.empty and part in _WHY_EMPTY:
                raise _nothing_to_show(part)
            return frame
        if len(self._native) != 1:
            raise InputError("a CSV file holds one benchmark's table. Pass runs of one that has its own.")
        frame = pd.DataFrame(self._native[0].rows, columns=self._native[0].headers)
        figures = frame.columns.difference(["Model", GROUP, "Run"])
        return frame.assign(**{name: pd.to_numeric(frame[name], errors="coerce") for name in figures})

    def _tables(self) -> list[Table]:
        others, tables = [part for part in self._parts if part != NATIVE], self._native * (NATIVE in self._parts)
        if NATIVE in self._parts and not tables:
            raise _nothing_to_show(NATIVE)
        if self.comparison and (others or not self._parts):
            tables = tables + _tables(self.comparison, others, self._limit)
        return [part for table in tables for part in table.by_group()] if self._by_group else tables


def show_study(runs: Sequence[Run]) -> None:
    parts = [NATIVE] * any(run.summary["native"] for run in runs) + ["leaderboard"] * (len(runs) > 1)
    if parts:
        ComparisonView(runs, parts).show()


def _as_comment(line: str) -> str:
    """Only the end of a line ends a comment, so one that is printable can stay as it is."""
    return line if line.isprintable() else latex_text(line)


def _signatures(signatures: Mapping[str, str]) -> list[str]:
    holders: dict[str, list[str]] = {}
    for name, signature in signatures.items():
        holders.setdefault(signature, []).append(name)
    whose = {signature: f" of {', '.join(names)}" if len(holders) > 1 else "" for signature, names in holders.items()}
    return [f"Signature{names}: {signature}" for signature, names in whose.items()]


def _tables(comparison: Comparison, parts: Sequence[str], limit: int | None) -> list[Table]:
    makers: dict[str, Callable[[Comparison], list[Table]]] = {
        "leaderboard": leaderboards,
        "tests": paired_test_tables,
        "flips": flip_tables,
        "flipped": lambda found: _flipped(found, FLIPPED_SHOWN if limit is None else limit, bool(parts)),
        "correlations": correlation_tables,
        "benchmarks": benchmark_tables,
    }
    made = {part: makers[part](comparison) for part in parts or _usual_parts(comparison)}
    if empty := [part for part in parts if not made[part]]:
        raise _nothing_to_show(empty[0])
    return [table for tables in made.values() for table in tables]


def _flipped(comparison: Comparison, limit: int, was_asked_for: bool) -> list[Table]:
    """That nothing flipped is an answer, and the counts give it."""
    return flipped_tables(comparison, limit) or flip_tables(comparison) * was_asked_for


def _usual_parts(comparison: Comparison) -> list[str]:
    if len(comparison.groups) > 1:
        return ["leaderboard", "correlations", "benchmarks"]
    return ["leaderboard", "tests", "flips", "flipped" if len(comparison.leaderboard) == 2 else "correlations"]


def _nothing_to_show(part: str) -> InputError:
    what = "native tables" if part == NATIVE else part
    return InputError(f"there are no {what} to show: {_WHY_EMPTY.get(part, _NO_PAIR)}. Pass more runs, or drop --show.")
