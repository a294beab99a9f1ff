"""`sgeval study`: every model of a TOML file on every benchmark of it, run and scored."""

from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt

from sgcore.errors import InputError, SgevalError
from sgcore.io.json_files import write_record
from sgcore.io.text_files import read_toml
from sgcore.lexicon import default_lexicon
from sgcore.records import Record, Text
from sgcore.run import RunFolder
from sgcore.wording import as_file_name
from sgeval.benchmarks.registry import BENCHMARKS, running_of
from sgeval.metrics.judging.judge import DEFAULT_JUDGE
from sgeval.models.load import is_local
from sgeval.models.settings import read_settings
from sgeval.models.under_test import ModelChoice, ModelUnderTest, SeveralImages, load_under_test
from sgeval.models.workers.process import WorkerOptions
from sgeval.pipeline.benchmark import BenchmarkOptions
from sgeval.pipeline.evaluate import EvalOptions, evaluations
from sgeval.pipeline.results import stored_results
from sgeval.pipeline.score import load_job
from sgeval.pipeline.sources import RunOptions, RunPlan
from sgeval.support.console import note, warn


class StudyModel(Record):
    """The flags of `sgeval run`. `base` is the model that it was built on, and `group` any label."""

    model_config = ConfigDict(extra="forbid")

    model: Text | None = None
    draw: Text | None = None
    base: Text | None = None
    group: Text | None = None
    python: Text | None = None
    workers: PositiveInt | None = None
    timeout: PositiveFloat | None = None
    several_images: SeveralImages = "all"
    box_scale: Annotated[Literal["pixel", "1000", "1"], BeforeValidator(str)] | None = None


class StudyBenchmark(Record):
    model_config = ConfigDict(extra="forbid")

    data: Text
    tasks: Annotated[list[Text], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)] = []
    limit: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    templates: Path | None = None
    judge: Text | None = None


class Study(Record):
    """`judge` is for each benchmark that names none. `preset` is the extractor's, for suites and XTC-Bench."""

    model_config = ConfigDict(extra="forbid")

    format: str = "sgeval-study/1"
    models: dict[str, StudyModel]
    benchmarks: dict[str, StudyBenchmark]
    judge: Text | None = None
    preset: Text | None = None
    device: Text | None = None
    seed: NonNegativeInt | None = None


@dataclass
class StudyReport:
    runs: list[Path] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    calls: dict[str, dict[str, int]] = field(default_factory=dict)


class _OneAtATime:
    """Keeps a model for the next benchmark, and lets its weights go before another's are loaded."""

    def __init__(self, force: bool) -> None:
        self._force, self._held = force, dict[ModelChoice, ModelUnderTest]()

    def __call__(self, choice: ModelChoice) -> ModelUnderTest:
        if choice not in self._held:
            self._held.clear()
            self._held[choice] = load_under_test(choice, self._force)
        return self._held[choice]


def run_study(file: Path, output: Path, force: bool, is_dry: bool) -> StudyReport:
    """Paths in the file start from its folder. A pair that fails is listed, and the others go on."""
    study, output, report = Study.parse(read_toml(file), str(file)), output.absolute(), StudyReport()
    if not study.models or not study.benchmarks:
        raise InputError(f"{file}: names no pair to run. Add a [models.NAME] and a [benchmarks.NAME] table.")
    with chdir(file.parent):
        plans = {
            (name, title): _plan(study, name, title, output / "results" / as_file_name(name) / as_file_name(title))
            for name in study.models
            for title in study.benchmarks
        }
        for (_, title), plan in plans.items():
            if plan.benchmark and not (study.benchmarks[title].judge or study.judge):
                raise InputError(f'{file}: {title} needs a judge. Add judge = "MODEL", or judge = "none".')
        ran, load = [], _OneAtATime(force)
        for name in study.models:
            for title in study.benchmarks:
                note(f"{name} on {title}", "bold")
                if _attempt(
                    report, name, title, partial(_run, plans[name, title], load, force, is_dry, report, name, title)
                ):
                    ran.append((name, title))
        del load  # the judge needs the memory
        for name, title in [] if is_dry else ran:
            folder = output / "runs" / as_file_name(name) / as_file_name(title)
            _attempt(report, name, title, partial(_score, study, name, title, plans[name, title], folder, report))
    return report


def _attempt(report: StudyReport, name: str, title: str, step: Callable[[], None]) -> bool:
    try:
        step()
    except SgevalError as error:
        report.failures[f"{name} on {title}"] = str(error)
        return False
    return True


def _plan(study: Study, name: str, title: str, results: Path) -> RunPlan:
    model, benchmark = study.models[name], study.benchmarks[title]
    workers = WorkerOptions(model.python, model.workers, model.timeout, results.parent)
    choice = ModelChoice(model.model, model.draw, benchmark.max_tokens, study.seed or 0, study.device)
    choice = replace(choice, several_images=model.several_images, workers=workers)
    if model.model is None and model.draw is None:
        raise InputError(f'[models.{name}] names no model. Add model = "MODEL".')
    templates = benchmark.templates and benchmark.templates.expanduser()
    chosen = BenchmarkOptions(benchmark.tasks, benchmark.limit, templates, seed=study.seed, adds=False)
    named = title.lower() if title.lower() in BENCHMARKS else None
    plan = RunPlan(benchmark.data, results, choice, RunOptions(named, chosen))
    if plan.benchmark is None:
        return plan
    own = {"box_scale": model.box_scale} if "box_scale" in BENCHMARKS[plan.benchmark].run_options else {}
    baseline = running_of(plan.benchmark).baseline
    base = model.base if baseline else None
    if baseline and not base and stored_results(results / baseline):
        raise InputError(f"{results / baseline}: holds a base model's run, but [models.{name}] has no base. Remove it.")
    return RunPlan(benchmark.data, results, choice, RunOptions(named, replace(chosen, own=own), base))


def _run(
    plan: RunPlan,
    load: Callable[[ModelChoice], ModelUnderTest],
    force: bool,
    is_dry: bool,
    report: StudyReport,
    name: str,
    title: str,
) -> None:
    if is_dry:
        report.calls[f"{name} on {title}"] = plan.count_calls(force)
    else:
        warn(*plan.run(force, load).warnings)  # what failed is listed when it is scored


def _score(study: Study, name: str, title: str, plan: RunPlan, folder: Path, report: StudyReport) -> None:
    judge, summaries = study.benchmarks[title].judge or study.judge, {}
    if plan.benchmark:
        job = load_job(plan.benchmark, [plan.output], name, folder, judge=judge, device=study.device)
        [finished] = job.run([name], folder, force=True)
        summaries[folder] = finished.summary
    settings = read_settings(None, {"preset": study.preset, "device": study.device}, None)
    if plan.suites and judge and not study.benchmarks[title].judge and is_local(judge):
        judge = None  # a suite's judge is a text model, and a local one reads either texts or images
        note(f"{title} names no judge, so answers beyond the rules go to {DEFAULT_JUDGE}.")
    options = EvalOptions(name, judge)
    for suite, outputs in plan.suites:
        run = folder / outputs.relative_to(plan.output)
        with evaluations(suite, outputs, run, settings, default_lexicon(), options) as [evaluation]:
            summaries[run] = evaluation.run(force=True)
    for run, summary in summaries.items():
        write_record(RunFolder(run).summary, summary.model_copy(update={"group": study.models[name].group}))
        report.runs.append(run)
        warn(*(f"{name} on {title}: {warning}" for warning in summary.warnings))
        report.failures |= {f"{name} on {title}: {item}": why for item, why in summary.failures.items()}


def summarise_calls(report: StudyReport) -> dict[str, Any]:
    return {
        kind: sum(c.get(kind, 0) for c in report.calls.values()) for calls in report.calls.values() for kind in calls
    }
