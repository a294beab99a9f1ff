from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.correlating import Correlations, Matrix

_PAIRS_SHOWN = 10


@click.command("correlate")
@click.argument("sources", nargs=-1, required=True, type=options.EXISTING, metavar="RUN_OR_CSV...")
@click.option("--without", multiple=True, metavar="NAME", help="A run to leave out. Repeatable.")
@click.option("--corrected", is_flag=True, help="Use the runs' corrected scores, not the native ones.")
@click.option("--shuffles", type=click.IntRange(min=1), default=1000, show_default=True, help="Deals for the null.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Of the shuffles.")
@options.as_json
def command(
    sources: tuple[Path, ...], without: tuple[str, ...], corrected: bool, shuffles: int, seed: int, as_json: bool
) -> None:
    """Correlate UniG2U's subtasks, and models, by their gains over the base.

    Takes folders of sgeval score unig2u, or a CSV file with the columns run, base and one for each subtask. Beside
    each figure stands what it would be with the bases dealt to the runs at random.

    \b
    Examples:
      sgeval correlate runs/*
      sgeval correlate scores.csv --json
    """
    from sgeval.console import warn
    from sgeval.correlating import correlate

    found = correlate(sources, without, corrected, shuffles, seed)
    for warning in found.warnings:
        warn(warning)
    if as_json:
        options.print_json(found.model_dump(mode="json"))
    else:
        _show(found)


def _show(found: "Correlations") -> None:
    from sgcore.wording import as_score
    from sgeval.console import say, show_table
    from sgeval.summary_tables import as_interval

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


def _strongest(matrix: "Matrix") -> list[tuple[int, int]]:
    pairs = combinations(range(len(matrix)), 2)
    return sorted(pairs, key=lambda pair: -abs(matrix[pair[0]][pair[1]] or 0))[:_PAIRS_SHOWN]
