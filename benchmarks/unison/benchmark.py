"""One model's result folder, behind the benchmark protocol."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from sgcore.errors import InputError
from sgcore.fact_table import as_table
from sgcore.ids import digest_file, digest_json
from sgcore.protocols import NO_JUDGE, RECORDED, ImageJudge, ResponseSource
from sgcore.wording import Notes, as_file_name
from sgeval.benchmarks.chains import Ran
from sgeval.benchmarks.images import ImageFinder
from sgeval.benchmarks.protocol import (
    Benchmark,
    BenchmarkResult,
    JudgeLoader,
    NativeScores,
    PaperTable,
    Plugin,
    RunIdentity,
    only_source,
)
from sgeval.benchmarks.unison import BENCHMARK, TASKS
from sgeval.benchmarks.unison.context import QueryPlan, UnisonContext
from sgeval.benchmarks.unison.data import TaskData, digest_data, read_data
from sgeval.benchmarks.unison.finished import FinishedUnison
from sgeval.benchmarks.unison.ggu import score_ggu
from sgeval.benchmarks.unison.ic import score_ic
from sgeval.benchmarks.unison.judge_log import JudgeLog
from sgeval.benchmarks.unison.me import score_me
from sgeval.benchmarks.unison.native import NAMES, Scores, TaskScores, eval_file, figure_table, flatten, image_name
from sgeval.benchmarks.unison.regions import BoxScale, size_of
from sgeval.benchmarks.unison.results import TaskResults, choose_scale, read_results, with_lost_items
from sgeval.benchmarks.unison.running import RUNNING
from sgeval.benchmarks.unison.synergy import SYNERGY
from sgeval.benchmarks.unison.ugg import score_ugg

_MAKING = {"IC": "draw", "GGU": "draw", "UGG": "edit", "ME": "edit"}


@dataclass(frozen=True)
class Unison:
    folder: Path
    model: str
    results: dict[str, TaskResults]
    data: dict[str, TaskData]
    judge: ImageJudge
    has_judge: bool
    under_test: ResponseSource
    root: Path | None = None
    box_scale: BoxScale | None = None
    controls: bool = False
    ran: Ran | None = None
    name: str = BENCHMARK

    def models(self) -> list[str]:
        return [self.model]

    def origin(self, model: str) -> RunIdentity:
        signature = {
            "data": digest_data(self.data)[:12],
            "box": self._scale,
            "controls": "on" if self.controls else "off",
        }
        files = {task: digest_json(list(map(digest_file, held.files))) for task, held in self.results.items()}
        return RunIdentity(signature, files)

    def score(self, model: str) -> BenchmarkResult:
        context = self._context(model)
        tasks = {task: self._score_task(context, task) for task in self.results}
        native = self._native(tasks, context)
        corrected = flatten({task: scores.corrected() for task, scores in tasks.items()}, TASKS)
        facts = [fact for scores in tasks.values() for fact in scores.facts]
        if native["overall"] is not None and (lacking := [t for t in TASKS if corrected[f"{t}/uni"] is None]):
            context.notes.add(
                f"native has an Overall, but corrected has none, for want of Uni. in {', '.join(lacking)}"
            )
        if context.images.moved:
            context.notes.add(f"images were taken from {self.folder}, not from where the results say")
        tables = [figure_table("By Unison's own arithmetic", native)]
        return BenchmarkResult(
            as_table(facts),
            context.notes.messages(),
            context.failures,
            native,
            corrected,
            tables=tables if corrected == native else [*tables, figure_table("Corrected", corrected)],
            files={f"eval_{as_file_name(model)}.json": eval_file(model, native, tasks)},
            traces=context.traces,
        )

    def _native(self, tasks: dict[str, TaskScores], context: UnisonContext) -> NativeScores:
        """What sgeval skipped is no 0, and an Overall without a task would reward the model that cannot do it."""
        if not self.ran:
            return flatten({t: s.native() for t, s in tasks.items()}, [t for t, s in tasks.items() if s.details])
        scores = {task: found.native() for task, found in tasks.items()}
        return flatten({t: s if _MAKING[t] in context.makes else Scores(s.und) for t, s in scores.items()}, TASKS)

    @cached_property
    def _scale(self) -> BoxScale:
        return self.box_scale or choose_scale(self.folder.name, any(r.is_torchumm for r in self.results.values()))

    def _score_task(self, context: UnisonContext, task: str) -> TaskScores:
        data = self.data[task]
        results = with_lost_items(task, self.folder, self.results[task], data, context.notes)
        if task == "IC":
            return score_ic(context, results, data, self.controls)
        if task != "UGG":
            return (score_ggu if task == "GGU" else score_me)(context, results, data)
        if self.box_scale is None:
            unit = "pixels" if self._scale == "pixel" else "relative (0 to 1000, or 0 to 1)"
            context.notes.add(
                f"UGG: boxes are read as {unit}, by Unison's rule for a folder named {self.folder.name}. "
                "State the model's convention with --box-scale"
            )
        side = self.ran.longest_side if self.ran and self._scale == "pixel" else None
        for number, item in data.items.items():
            if side and number in results.whole and max(size_of(item.image) or (0,)) > side:
                context.notes.add(
                    f"the model saw its image shrunk to {side} pixels, so a box in pixels is too small. "
                    "Run it again with a larger --longest-side",
                    f"{task} {number}",
                )
        return score_ugg(context, results, data, self._scale)

    def _context(self, model: str) -> UnisonContext:
        base, notes, named = self.root or self.folder.parent.parent, Notes("item"), list(self._images_named())
        names = [name for _, name in named]
        images, sources = (ImageFinder(self.folder, [base], self.root, listed) for listed in (names, ()))
        if len(names) > 1 and self.has_judge and not any(map(images.find, names)):
            raise InputError(
                f"{base}: has none of the results' images, such as {names[0]!r:.200}. "
                "Pass --root with the folder that these paths start from."
            )
        makes = set(self.ran.abilities) if self.ran else {making for making, _ in named}
        for making in () if self.ran else sorted({_MAKING[task] for task in self.results} - makes):
            notes.add(f"no row shows that the model can {making}: native counts 0 for that, and corrected has null")
        queries = QueryPlan(self.judge, notes)
        return UnisonContext(model, queries, self.under_test, images, sources, base, makes, self.has_judge, notes)

    def _images_named(self) -> Iterator[tuple[str, str]]:
        for task, results in self.results.items():
            for dialogue in results.whole.values():
                made = (call for call in dialogue.successes if call.operation != "understanding")
                yield from ((_MAKING[task], name) for call in made if (name := image_name(call.reply)))


_SCALES: dict[str, BoxScale] = {"pixel": "pixel", "pixels": "pixel", "1000": "1000", "relative": "1000", "1": "1"}


def load_benchmark(
    sources: Sequence[Path],
    model: str | None,
    judges: JudgeLoader,
    *,
    data: Path | None = None,
    root: Path | None = None,
    box_scale: str | int | None = None,
    controls: bool = False,
    judge_log: Path | None = None,
    judge: str | None = None,
    replies: Path | None = None,
    answers: Path | None = None,
    ran: Ran | None = None,
    **judge_options: Any,
) -> Benchmark:
    # Links are not followed: the folder's name is the model's, and decides the box convention.
    source = Path(os.path.normpath(Path(only_source(sources)).absolute()))
    if source.is_file():
        is_dry = judge_options.get("dry_run")
        if any((box_scale, controls, judge_log, judge not in (None, NO_JUDGE), replies, answers, is_dry)):
            raise InputError(
                f"{source}: an eval file holds no answers to judge or pair. Name it without further options, "
                "or name the model's result folder, with --data."
            )
        return FinishedUnison.read(source, model)
    if ran:
        data, box_scale = data or ran.data, box_scale or cast(str | None, ran.options.get("box_scale"))
    if box_scale is not None and str(box_scale).lower() not in _SCALES:
        raise InputError(f"there is no box scale {box_scale!r}. Choose from {', '.join(_SCALES)}.")
    if judge_log and (judge or replies):
        raise InputError("--judge-log takes the place of --judge and --replies. Pass one of them.")
    results = read_results(source)
    if data is None:
        raise InputError(f"{source}: its results are scored against Unison's data folder. Name that with --data.")
    items = read_data(Path(data), list(results))
    log = JudgeLog(Path(judge_log), RECORDED) if judge_log else None
    loaded, under_test = judges.for_images(log, judge=judge, replies=replies, answers=answers, **judge_options)
    return Unison(
        source,
        model or source.name,
        results,
        items,
        loaded,
        judge != NO_JUDGE,
        under_test,
        Path(root).absolute() if root else None,
        _SCALES.get(str(box_scale).lower()),
        controls,
        ran,
    )


_PAPER = PaperTable(
    "Unison (%)",
    {"": {f"{task} {name.title()}.": f"{task}/{name}" for task in TASKS for name in NAMES} | {"Overall": "overall"}},
    "IC is internal consistency, UGG understanding-guided generation, GGU generation-guided understanding, and ME "
    "mutual enhancement. Und. is understanding, Gen. generation, and Uni. the two together.",
)
PLUGIN = Plugin(load_benchmark, synergy=SYNERGY, running=RUNNING, paper=_PAPER)
