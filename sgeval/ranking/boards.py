"""The leaderboards, the rank correlations and the table of models by benchmarks, laid out for people."""

from collections.abc import Sequence

from sgcore.wording import as_score, count_of
from sgeval.metrics.bootstrap import FEWEST_FACTS
from sgeval.metrics.bounds import Bounds
from sgeval.ranking.comparison import Comparison
from sgeval.ranking.standings import FEW_POINTS, Standing
from sgeval.ranking.verdicts import against_leader
from sgeval.summary_tables import HEADLINE, TITLES, as_p
from sgeval.typesetting import Figure, Sheet

_MARK = " (!)"
_UNRANKED = " (?)"
_MARKED = "(!) Not scored like the other runs, so its figures are not comparable with theirs."


def leaderboards(comparison: Comparison) -> list[Sheet]:
    return [_leaderboard(comparison, benchmark, board) for benchmark, board in comparison.boards.items()]


def _leaderboard(comparison: Comparison, benchmark: str, board: list[Standing]) -> Sheet:
    metric, title = board[0].ranked_by, TITLES[board[0].ranked_by]
    measured = [name for name in HEADLINE if any(row.metrics[name].value is not None for row in board)]
    against = against_leader(board, comparison.tests)
    tested = [against.get(row.run, (None, "-")) for row in board]
    columns: dict[str, Sequence[Figure | str]] = {
        "#": [str(row.rank or "-") for row in board],
        "Model": [row.model + _MARK * (not row.comparable) for row in board],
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
    return Sheet(heading, list(columns), rows, notes + _marked(board), verdict=comparison.verdicts.get(benchmark, ""))


def _bounds(row: Standing) -> str:
    if (own := row.bounds.get(row.ranked_by)) is None:
        return "-"
    return f"{as_score(own.least)} to {as_score(own.most)}" if own.missing else as_score(own.least)


def _figure(row: Standing, metric: str, board: Sequence[Standing]) -> Figure:
    """The best is singled out only among runs that were scored alike, and only if no missing fact could beat it."""
    rivals = [r.bounds[metric] for r in board if r is not row and r.comparable and metric in r.bounds]
    is_contest = row.comparable and row.contends(metric) and bool(rivals)
    return Figure(row.metrics[metric], is_contest and all(_holds(row.bounds[metric], rival) for rival in rivals))


def _holds(own: Bounds, rival: Bounds) -> bool:
    """Scores that print alike are both the best."""
    is_tie = not own.missing and not rival.missing and as_score(own.least) == as_score(rival.most)
    return is_tie or own.is_above(rival)


def _marked(rows: Sequence[Standing]) -> list[str]:
    return [] if all(row.comparable for row in rows) else [_MARKED]


def correlation_sheets(comparison: Comparison) -> list[Sheet]:
    sheets = []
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
            sheets.append(Sheet(f"Rank correlation across the models of {benchmark}", headers, rows, notes))
    return sheets


def _is_unranked(row: Standing) -> bool:
    return row.rank is None and row.ranked_by in row.bounds


def benchmark_sheets(comparison: Comparison) -> list[Sheet]:
    boards = comparison.boards

    def cell(row: Standing | None) -> Figure | str:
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
    return [Sheet(title, headers, rows, notes + _marked(comparison.leaderboard))]
