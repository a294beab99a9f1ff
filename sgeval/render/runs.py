"""A run's summary and facts, as tables in the terminal."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sgcore.fact_table import SIDES, as_rows
from sgcore.facts import PASS_SCORE
from sgcore.images import load_image
from sgcore.run import Estimate, Slice, Summary
from sgcore.wording import as_score, clipped, count_of
from sgeval.analysis.filters import item_name, short_ids, subject_matter, why_of
from sgeval.analysis.summary import (
    HEADERS,
    answer_of,
    as_fact_score,
    as_interval,
    caveats,
    explained,
    meaning_of,
    metric_rows,
    notes,
    shows_paired,
    with_interval,
)
from sgeval.metrics.registry import HEADLINE, MAIN, TITLES
from sgeval.render.native import native_headline, native_tables, upright
from sgeval.render.tables import Table, show_in_terminal
from sgeval.support.console import say, show_image, show_table

if TYPE_CHECKING:
    from sgeval.pipeline.trial import Trial

_NO_SCORE = {"unscored": "unscored", "not_measured": "-"}
_SIDE_TITLES = {"g": "Drawn", "u": "Answered"}
_MOST_GROUPS_SHOWN, _MAIN_CAUSES = 16, 3


def show_summary(summary: Summary, verbose: bool = False) -> None:
    """One screen, unless `verbose`."""
    say(summary.model, "bold")
    if verbose:
        _show_in_full(summary)
        return
    native, counts = native_headline(summary), summary.facts
    for line in native:
        say(line)
    names = [name for name in HEADLINE if name != "sa"]  # CCTA stands for both measures of agreement
    rows = [
        (
            TITLES[name],
            meaning_of(TITLES[name]),
            as_score(summary.metrics[name].value),
            as_interval(summary.metrics[name]),
            f"{counts.behind(name)} ({100 * counts.behind(name) // counts.total}%)",
        )
        for name in names
        if name in summary.metrics and counts.behind(name)
    ]
    if rows:
        show_table(("", "", "Score", "95% interval", "Facts scored"), rows)
    for line in (_counts(summary), *caveats(summary), *_main_causes(summary)):
        say(line)
    if not native:
        _show_own_tables(summary)


def _counts(summary: Summary) -> str:
    counts = summary.facts
    left_out = [f"{counts.unscored} unscored, through no fault of the model"] * bool(counts.unscored)
    left_out += [f"{counts.proxies} whose two scores are not about one statement"] * bool(counts.proxies)
    line = f"{count_of(counts.total, 'fact')} in {count_of(counts.scenes, 'scene')}."
    line += f" Left out: {'; '.join(left_out)}." * bool(left_out)
    if lacking := [TITLES[side] for side in SIDES if not counts.behind(side)]:
        return f"{line} Not measured: {', '.join(lacking)} and CCTA."
    return line + " No fact has both scores, so there is no CCTA." * (not counts.paired)


def _main_causes(summary: Summary) -> list[str]:
    lines = []
    for side in SIDES:
        costs = {cost.cause: cost.costs[side].value or 0 for cost in summary.attribution if cost.side == side}
        if main := sorted(costs, key=lambda cause: -costs[cause])[:_MAIN_CAUSES]:
            listed = ", ".join(f"{as_score(costs[cause])} to {cause.replace('_', ' ')}" for cause in main)
            lines.append(f"{TITLES[side]} loses {listed}{', ...' if len(main) < len(costs) else '.'}")
    return lines


def _show_in_full(summary: Summary) -> None:
    for native in native_tables({summary.model: summary}):
        show_in_terminal(upright(native))
    rows = [row for row in metric_rows(summary) if row[HEADERS.index("Facts")] != "0"]
    show_table(HEADERS, rows)
    for line in explained([*(title for title, *_ in rows), "Paired", *HEADERS]):
        say(line, "dim")
    say()
    for line in notes(summary):
        say(line)
    for column, groups in summary.by.items():
        if 1 < len(groups) <= _MOST_GROUPS_SHOWN:
            show_slices(column, groups, intervals=False)
    if summary.attribution:
        names = [name for name in (*SIDES, MAIN) if summary.facts.behind(name)]
        show_table(
            ("Cause", "Facts", *(f"{TITLES[name]} lost" for name in names)),
            (
                (
                    cost.cause.replace("_", " "),
                    str(cost.facts),
                    *(as_score(cost.costs.get(name, Estimate()).value) for name in names),
                )
                for cost in summary.attribution
            ),
        )
    _show_own_tables(summary)
    say(f"Signature: {summary.signature}", "dim")


def _show_own_tables(summary: Summary) -> None:
    for table in summary.tables:
        show_in_terminal(Table.of(table))


def show_generators(summaries: Mapping[Path, Summary], verbose: bool = False) -> None:
    """Runs that have only G, side by side."""
    kinds = list(next(iter(summaries.values())).by["kind"])
    rows = (
        (
            s.model,
            with_interval(s.metrics["g"]),
            f"{s.facts.g_measured} of {s.facts.total}",
            *(as_score(s.by["kind"][kind].metrics["g"].value) for kind in kinds),
        )
        for s in summaries.values()
    )
    show_table(("Generator", "G", "Facts scored", *map(str.capitalize, kinds)), rows)
    say(f"{explained(['G'])[0]} Brackets hold 95% intervals.", "dim")
    for summary in summaries.values():
        if verbose:
            say()
            show_summary(summary, verbose)
        else:
            for line in _main_causes(summary):
                say(f"{summary.model}: {line}")


def show_next(folders: Sequence[Path], verbose: bool) -> None:
    if folders:
        say(f"Next, to see what failed: sgeval facts {shlex.join(map(str, folders))}")
    if not verbose:
        say("--verbose adds every metric, table and warning.", "dim")


def show_trial(trial: "Trial") -> None:
    say(f"{trial.model}, loaded in {trial.load_seconds:.1f} s", "bold")
    for call in trial.calls:
        say(f"\n{call.kind}, in {call.seconds:.2f} s: {call.prompt}")
        if call.image:
            show_image(load_image(Path(call.image)))
        if call.reply or call.image:
            say(f"  {call.reply or call.image}")
        if call.problem:
            say(f"  Problem: {call.problem}", "red")
    if trial.cannot:
        say(f"\nIt cannot {' or '.join(trial.cannot)}.")
    if trial.suite_seconds is not None:
        counts = ", ".join(count_of(count, name.removesuffix("s")) for name, count in trial.suite_calls.items())
        say(f"\nThe suite has {counts}: about {timedelta(seconds=round(trial.suite_seconds))}, one call at a time.")


def slice_terms(groups: Iterable[Slice]) -> list[str]:
    return [TITLES[name] for name in _measured(list(groups))]


def _measured(groups: Sequence[Slice]) -> list[str]:
    return [name for name in HEADLINE if any(found.facts.behind(name) for found in groups)]


def show_slices(column: str, groups: Mapping[str, Slice], intervals: bool = True) -> None:
    def cell(estimate: Estimate) -> str:
        return with_interval(estimate) if intervals else as_score(estimate.value)

    counts = {"Facts": "total"} | ({"Paired": "paired"} if shows_paired(groups.values()) else {})
    names = _measured(list(groups.values()))
    show_table(
        (column.capitalize(), *counts, *(TITLES[name] for name in names)),
        (
            (
                group,
                *(str(getattr(found.facts, count)) for count in counts.values()),
                *(cell(found.metrics.get(name, Estimate())) for name in names),
            )
            for group, found in groups.items()
        ),
    )


def show_facts(table: pd.DataFrame, every_id: pd.Series) -> None:
    sides = [side for side in SIDES if (table[f"{side}_status"] != "not_measured").any()] or list(SIDES)
    show_table(
        ("Id", "Item", "Fact", *(title for side in sides for title in (side, _SIDE_TITLES[side]))),
        (
            (fact, item_name(row), fact_cell(row), *(cell for side in sides for cell in side_cells(row, side)))
            for fact, row in zip(short_ids(table["fact"], every_id), as_rows(table), strict=True)
        ),
        unbroken=("Id", *SIDES),
    )
    say_what_scores_are(sides)


def say_what_scores_are(sides: Sequence[str]) -> None:
    meanings = {"g": "g scores the generated image", "u": "u scores the answer"}
    say(f"{' and '.join(meanings[side] for side in sides)}, from 0 to 1. Under {PASS_SCORE} fails.", "dim")


def fact_cell(row: Mapping[str, Any]) -> str:
    """The statement, and under it the question, unless that only repeats it."""
    about, question = subject_matter(row), row["question"]
    return clipped(about) + (f"\nQ: {clipped(question)}" if question and question not in about else "")


def side_cells(row: Mapping[str, Any], side: str) -> tuple[str, str]:
    score = _NO_SCORE.get(row[f"{side}_status"]) or as_fact_score(row[side])
    why = why_of(row, side)
    return score, " ".join(filter(None, (clipped(answer_of(row, side)), f"({why})" if why else "")))
