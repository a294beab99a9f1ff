"""One model's result folder, behind the benchmark protocol."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sgcore.errors import InputError
from sgcore.fact_table import as_table
from sgcore.ids import digest_file, digest_json
from sgcore.protocols import ImageJudge, ResponseSource
from sgcore.wording import as_file_name
from sgeval.benchmarks.pictures import ImageFinder
from sgeval.benchmarks.protocol import BenchmarkResult, RunIdentity
from sgeval.benchmarks.unison import BENCHMARK, TASKS
from sgeval.benchmarks.unison.context import QueryPlan, UnisonContext
from sgeval.benchmarks.unison.data import TaskData, digest_data
from sgeval.benchmarks.unison.ggu import score_ggu
from sgeval.benchmarks.unison.ic import score_ic
from sgeval.benchmarks.unison.me import score_me
from sgeval.benchmarks.unison.native import TaskScores, eval_file, figure_table, flatten, image_name
from sgeval.benchmarks.unison.notes import Notes
from sgeval.benchmarks.unison.regions import BoxScale
from sgeval.benchmarks.unison.results import TaskResults, choose_scale, questions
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
        native = flatten({t: s.native() for t, s in tasks.items()}, [t for t, s in tasks.items() if s.details])
        corrected = flatten({task: scores.corrected() for task, scores in tasks.items()}, TASKS)
        facts = [fact for scores in tasks.values() for fact in scores.facts]
        if native["overall"] is not None and (lacking := [t for t in TASKS if corrected[f"{t}/uni"] is None]):
            context.notes.say(
                f"native has an Overall, but corrected has none, for want of Uni. in {', '.join(lacking)}"
            )
        if context.images.moved:
            context.notes.say(f"images were taken from {self.folder}, not from where the results say")
        tables = [figure_table("By Unison's own arithmetic", native)]
        return BenchmarkResult(
            as_table(facts),
            context.notes.warnings(),
            context.failures,
            native,
            corrected,
            tables=tables if corrected == native else [*tables, figure_table("Corrected", corrected)],
            files={f"eval_{as_file_name(model)}.json": eval_file(model, native, tasks)},
            traces=context.traces,
        )

    @cached_property
    def _scale(self) -> BoxScale:
        return self.box_scale or choose_scale(self.folder.name, any(r.is_torchumm for r in self.results.values()))

    def _score_task(self, context: UnisonContext, task: str) -> TaskScores:
        data = self.data[task]
        results = questions(task, self.folder, self.results[task], data, context.notes)
        if task == "IC":
            return score_ic(context, results, data, self.controls)
        if task != "UGG":
            return (score_ggu if task == "GGU" else score_me)(context, results, data)
        if self.box_scale is None:
            unit = "pixels" if self._scale == "pixel" else "relative (0 to 1000, or 0 to 1)"
            context.notes.say(
                f"UGG: boxes are read as {unit}, by Unison's rule for a folder named {self.folder.name}. "
                "State the model's convention with --box-scale"
            )
        return score_ugg(context, results, data, self._scale)

    def _context(self, model: str) -> UnisonContext:
        base, notes, named = self.root or self.folder.parent.parent, Notes(), list(self._images_named())
        names = [name for _, name in named]
        images, sources = (ImageFinder(self.folder, [base], self.root, listed) for listed in (names, ()))
        if len(names) > 1 and self.has_judge and not any(map(images.find, names)):
            raise InputError(
                f"{base}: has none of the results' images, such as {names[0]!r:.200}. "
                "Pass --root with the folder that these paths start from."
            )
        makes = {making for making, _ in named}
        for making in sorted({_MAKING[task] for task in self.results} - makes):
            notes.say(f"no row shows that the model can {making}: native counts 0 for that, and corrected has null")
        queries = QueryPlan(self.judge, notes)
        return UnisonContext(model, queries, self.under_test, images, sources, base, makes, self.has_judge, notes)

    def _images_named(self) -> Iterator[tuple[str, str]]:
        for task, results in self.results.items():
            for dialogue in results.whole.values():
                made = (call for call in dialogue.successes if call.operation != "understanding")
                yield from ((_MAKING[task], name) for call in made if (name := image_name(call.reply)))
