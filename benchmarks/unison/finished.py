"""An `eval_<Model>.json`, which keeps only each item's means."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from sgcore.errors import InputError
from sgcore.fact_table import as_table
from sgcore.facts import Fact, Side
from sgcore.ids import digest_file, fact_id
from sgcore.io.json_files import read_entries
from sgcore.records import Row
from sgcore.wording import Notes
from sgeval.benchmarks.claims.reading import Typed
from sgeval.benchmarks.protocol import BenchmarkResult, RunIdentity
from sgeval.benchmarks.unison import BENCHMARK, TASKS
from sgeval.benchmarks.unison.context import make_fact
from sgeval.benchmarks.unison.native import NAMES, Scores, figure_table, flatten, mean

# Published figures are rounded to 0.001, and the bound on IC adds up three of them.
_ROUNDING = 0.0015
_UNKEPT = Side.not_measured("the eval file does not hold it; score the result folder")


def _check_fraction(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"{value} is not between 0 and 1. Divide percentages by 100")
    return value


_Fraction = Annotated[float, AfterValidator(_check_fraction)] | None


class _Task(Row):
    understanding_score: _Fraction = None
    generation_score: _Fraction = None
    unified_score: _Fraction = None


class _Summary(Row):
    overall_score: _Fraction = None
    tasks: dict[str, _Task]


class _Detail(Row):
    dialogue_index: int
    understanding_item: _Fraction
    generation_item: _Fraction
    unified_item: _Fraction
    num_questions: Annotated[int, Field(ge=0, le=10_000)] = 0


class _EvalFile(Row):
    model_name: str = ""
    summary: _Summary
    details: dict[str, list[_Detail]] = {}


@dataclass(frozen=True)
class FinishedUnison:
    path: Path
    model: str
    stored: _EvalFile
    name: str = BENCHMARK

    @classmethod
    def read(cls, path: Path, model: str | None) -> Self:
        entries = [entry for _, entry in read_entries(path)] if path.suffix.lower() == ".json" else []
        if len(entries) != 1 or not isinstance(entries[0], dict) or "summary" not in entries[0]:
            raise InputError(f'{path}: is no eval_<Model>.json, which has a "summary". Name one, or a result folder.')
        stored = _EvalFile.parse(entries[0], str(path))
        return cls(path, model or stored.model_name.strip() or path.stem.removeprefix("eval_"), stored)

    def models(self) -> list[str]:
        return [self.model]

    def origin(self, model: str) -> RunIdentity:
        signature = {"data": "unstated", "judge": "unison-eval-file"}
        return RunIdentity(signature, {"eval": digest_file(self.path)}, reads_replies=False)

    def score(self, model: str) -> BenchmarkResult:
        notes, summary = Notes("item"), self.stored.summary
        notes.add(
            "an eval file counts the judge's failures and missing capabilities as 0, and does not say which question "
            "is which. For those, and for corrected figures, score the result folder"
        )
        tasks = {
            task: Scores(*(getattr(summary.tasks.get(task, _Task()), f"{name}_score") for name in NAMES.values()))
            for task in TASKS
        }
        native = flatten(tasks, [task for task, scores in tasks.items() if scores.uni is not None])
        if "overall_score" in summary.model_fields_set:
            if _differ(summary.overall_score, native["overall"]):
                notes.add("the file's Overall is not the mean of its tasks' Uni.")
            native["overall"] = summary.overall_score
        if not _is_possible(tasks["IC"]):
            notes.add("IC: no set of answers gives this Uni. with this Und. and Gen.")
        facts = [fact for task in TASKS for fact in self._facts(task, tasks[task], notes)]
        tables = [figure_table("By Unison's own arithmetic", native)]
        return BenchmarkResult(
            as_table(facts), notes.messages(), native=native, corrected=dict.fromkeys(native), tables=tables
        )

    def _facts(self, task: str, stated: Scores, notes: Notes) -> Iterator[Fact]:
        rows = self.stored.details.get(task, [])
        if len({row.dialogue_index for row in rows}) < len(rows):
            raise InputError(f"{self.path}: lists an item of {task} twice. Keep one run's details.")
        means = (mean(getattr(row, f"{name}_item") for row in rows) for name in NAMES.values())
        if rows and any(map(_differ, means, stated)):
            notes.add(f"{task}: the file's summary is not the mean of its details")
        for row in rows:
            yield from _questions(self.model, row, notes) if task == "IC" else [_whole_item(self.model, task, row)]


def _differ(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and abs(one - other) > _ROUNDING


def _is_possible(scores: Scores) -> bool:
    und, gen, uni = scores
    return und is None or gen is None or uni is None or und + gen - 1 - _ROUNDING <= uni <= min(und, gen) + _ROUNDING


def _side(score: float | None, cause: str) -> Side:
    return _UNKEPT if score is None else Side.scored(score, None, cause)


def _questions(model: str, row: _Detail, notes: Notes) -> Iterator[Fact]:
    """The three means fix how many questions had each pair of outcomes."""
    size, shares = row.num_questions, (row.understanding_item, row.generation_item, row.unified_item)
    und, gen, both = (round((share or 0) * size) for share in shares)
    cells = {(1, 1): both, (0, 1): und - both, (1, 0): gen - both, (0, 0): size - und - gen + both}
    if not size or min(cells.values()) < 0 or any(map(_differ, shares, (n / size for n in (und, gen, both)))):
        notes.add("its means fit no set of questions, so it has no facts", f"IC {row.dialogue_index}")
        return
    for place, (g, u) in enumerate(pair for pair, count in cells.items() for _ in range(count)):
        sides = _side(None if None in shares else g, "wrong_drawing"), _side(u, "wrong_answer")
        about = {
            "statement": "one of the item's questions",
            "question": "(not kept)",
            "gold": "yes",
            "same_answer": None,
        }
        fact = fact_id("IC", str(row.dialogue_index), "unnamed", str(place))
        yield make_fact(model, "IC", row.dialogue_index, Typed("other"), "native", *sides, fact=fact, **about)


def _whole_item(model: str, task: str, row: _Detail) -> Fact:
    """GGU's Gen. is about other statements than its Und., and not even a proxy."""
    g, u = (
        _side(None if task == "GGU" else row.generation_item, "wrong_edit"),
        _side(row.understanding_item, "wrong_answer"),
    )
    about = {"statement": "the whole item", "question": "(not kept)", "gold": "(not kept)"}
    kind, fact = Typed("other" if task == "GGU" else "edit"), fact_id(task, str(row.dialogue_index), "whole")
    return make_fact(
        model, task, row.dialogue_index, kind, "none" if task == "GGU" else "proxy", g, u, fact=fact, **about
    )
