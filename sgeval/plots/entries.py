"""What a plot compares: runs, and the figures that papers printed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from sgcore.errors import InputError
from sgcore.io.text_files import packaged_table
from sgcore.run import Estimate, Summary
from sgcore.wording import count_of, some_of
from sgeval.analysis.comparable import display_names, scoring_settings
from sgeval.analysis.results import Run, data_of
from sgeval.benchmarks.protocol import Plugin
from sgeval.benchmarks.registry import find_plugin
from sgeval.benchmarks.synergy import Entry
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.metrics.stats.significance import bound_scores
from sgeval.plots.style import shortened

XTC = "xtc"
MARK = "†"


@dataclass(frozen=True)
class Measured(Entry):
    run: Run
    summary: Summary

    @property
    def published(self) -> bool:
        return False

    @cached_property
    def facts(self) -> pd.DataFrame:
        return self.run.facts


def measured(runs: Sequence[Run], names: Sequence[str] = ()) -> list[Measured]:
    if names and len(names) != len(runs):
        raise InputError(f"there are {len(names)} names for {len(runs)} runs. Give one for each, in their order.")
    if len(set(names)) < len(names):
        raise InputError("two runs were given the same name. Give each its own.")
    summaries = [Summary.model_validate(run.summary) for run in runs]
    shown = shortened(names or display_names(data_of(runs)))
    return [Measured(name, s.metrics, run, s) for name, run, s in zip(shown, runs, summaries, strict=True)]


def published_entries(benchmark: str, *needed: str) -> list[Entry]:
    """Those that have every `needed` figure."""
    models: dict[str, dict[str, Estimate]] = {}
    for table in packaged_table("sgeval.plots", "published")[benchmark]["tables"]:
        for model, row in table["rows"].items():
            for column, printed in zip(table["columns"], row, strict=True):
                models.setdefault(model, {})[column] = Estimate(value=printed / table["out_of"])
    return [entry for model, figures in models.items() if (entry := Entry(model + MARK, figures)).has(*needed)]


def source_note(benchmark: str, caveat: str = "") -> str:
    source = packaged_table("sgeval.plots", "published")[benchmark]["source"]
    return f"{MARK} Published, and measured by another evaluator on its own data: {source}. {caveat}".strip()


def require(runs: Sequence[Measured], holds: Callable[[Measured], object], lack: str, remedy: str) -> None:
    if lacking := [str(entry.run.path or entry.name) for entry in runs if not holds(entry)]:
        raise InputError(f"{some_of(lacking)}: {lack}. {remedy}.")


def require_pairs(runs: Sequence[Measured]) -> None:
    remedy = "This plot needs facts with both scores; try breakdown or causes, or leave that run out"
    require(runs, lambda entry: entry.has("g"), "no fact has a generation score (G)", remedy)
    require(runs, lambda entry: entry.has("u"), "no fact has an understanding score (U)", remedy)
    require(runs, lambda entry: entry.has("ccta"), "no fact is paired (proxy pairs do not count)", remedy)


def choose(option: str, given: str, choices: Sequence[str]) -> str:
    if given not in choices:
        raise InputError(f"{option} cannot be {given!r} here. Choose from {some_of(choices, 20)}.")
    return given


def cautions(runs: Sequence[Measured], kind: str) -> list[str]:
    """What a reader must know before comparing the runs."""
    notes = []
    if len(benchmarks := sorted({entry.summary.benchmark for entry in runs})) > 1:
        notes.append(f"The runs are of different benchmarks ({', '.join(benchmarks)}), so they are not comparable.")
    elif len({frozenset(scoring.items()) for scoring in scoring_settings(data_of(e.run for e in runs))}) > 1:
        notes.append("The runs' signatures differ, or their limits on answers: they were not all scored alike.")
    elif len(runs) > 1 and kind != "synergy" and (lacking := _lacking_facts(runs)):
        notes.append(f"Without facts that other runs scored, which can flatter: {some_of(lacking)}.")
    if unscored := sum(entry.summary.facts.unscored for entry in runs):
        # Synergy shows the benchmarks' own scores, and some of those count such a fact as wrong.
        fate = " left out" * (kind != "synergy")
        notes.append(f"Unscored facts{fate}: {unscored:,} of {sum(e.summary.facts.total for e in runs):,}.")
    return notes


def _lacking_facts(runs: Sequence[Measured]) -> list[str]:
    bounds = zip(runs, bound_scores([entry.facts for entry in runs]), strict=True)
    return [entry.name for entry, own in bounds if any(own[name].missing for name in own.keys() & {"g", "u", "ccta"})]


def interval_note(runs: Sequence[Measured], subject: str = "Lines") -> list[str]:
    if not runs:
        return []
    fewest = min(entry.summary.facts.scenes for entry in runs)
    if max(entry.summary.facts.scenes for entry in runs) < 2:
        return ["One scene gives no interval."]
    return [f"{subject} are 95% intervals{f'; on under {FEW_SCENES} scenes they are rough' * (fewest < FEW_SCENES)}."]


def proxy_note(runs: Sequence[Measured]) -> list[str]:
    """`sgeval facts` and the report list them, so a plot that leaves them out must say so."""
    if not (proxies := sum(entry.summary.facts.proxies for entry in runs)):
        return []
    return [f"Left out: {count_of(proxies, 'proxy pair')}, whose two scores are not about one statement."]


def shared_plugin(runs: Sequence[Measured]) -> Plugin | None:
    """That of the runs' benchmark, if they have one in common."""
    benchmarks = {entry.summary.benchmark for entry in runs}
    return find_plugin(*benchmarks) if len(benchmarks) == 1 else None
