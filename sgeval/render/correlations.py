"""What `sgeval correlate` prints."""

from itertools import combinations

from sgcore.wording import as_score
from sgeval.analysis.summary import as_interval
from sgeval.benchmarks.unig2u.correlations import Correlations, Matrix
from sgeval.support.console import say, show_table

_PAIRS_SHOWN = 10


def show_correlations(found: Correlations) -> None:

    say(f"Spearman correlations of run - base, over {len(found.runs)} runs and {len(found.subtasks)} subtasks", "bold")
    rows = [
        [found.runs[a], found.runs[b], as_score(found.models[a][b]), found.bases[a] or "-", found.bases[b] or "-"]
        for a, b in _strongest(found.models)
    ]
    show_table(("Run", "Run", "Correlation", "Base", "Base"), rows)
    if tasks := found.tasks:
        null = found.tasks_null
        rows = [
            [found.subtasks[a], found.subtasks[b], as_score(tasks[a][b]), as_score(null[a][b] if null else None)]
            for a, b in _strongest(tasks)
        ]
        show_table(("Subtask", "Subtask", "Correlation", "With shuffled bases"), rows)
    say("These are the strongest pairs; --json has them all.")
    if found.within_base is not None:
        say(f"Mean between runs: {as_score(found.within_base)} within a base, {as_score(found.between_bases)} across.")
    if found.p is not None:
        say(
            f"With shuffled bases, it is {as_score(found.within_base_null.value)} within a base "
            f"(95% range {as_interval(found.within_base_null)}); p = {found.p:.3f}."
        )


def _strongest(matrix: Matrix) -> list[tuple[int, int]]:
    pairs = combinations(range(len(matrix)), 2)
    return sorted(pairs, key=lambda pair: -abs(matrix[pair[0]][pair[1]] or 0))[:_PAIRS_SHOWN]
