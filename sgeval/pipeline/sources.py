"""What `sgeval run` is given: a suite, XTC-Bench's bundles or a benchmark's data, in a folder or on the hub."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from sgcore.errors import InputError
from sgcore.io.paths import listed
from sgcore.suite import is_query_suite
from sgeval.benchmarks.registry import BENCHMARKS, find_bundle, recognise_data, running_of
from sgeval.models.cache import cache_folder
from sgeval.models.under_test import ModelChoice, ModelUnderTest, load_under_test
from sgeval.models.workers.process import WorkerOptions
from sgeval.pipeline.benchmark import BenchmarkJob, BenchmarkOptions, known_tags, task_names
from sgeval.pipeline.inference import InferenceReport
from sgeval.pipeline.run import InferenceJob
from sgeval.support.packages import summary_of_error

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(\w[\w./-]*))?")


def find_data(name: str | Path) -> Path:
    """A name that is nothing here is that of a data set on the hub, or of a folder inside one."""
    path, on_hub = Path(name).expanduser(), _HUB_NAME.fullmatch(Path(name).as_posix())
    if path.exists():
        return path
    if not on_hub or Path(path.parts[0]).exists():
        raise InputError(f"{name}: does not exist. Check the path.")
    from huggingface_hub import snapshot_download

    folder, inside = (cache_folder() or user_cache_path("sgeval", appauthor=False)) / "datasets" / on_hub[1], on_hub[2]
    # A download that has finished is kept in use, so that an update on the hub never changes a score unasked.
    done = folder / (inside or "") / ".downloaded"
    if not (done.exists() or (folder / done.name).exists()):
        try:
            snapshot_download(on_hub[1], repo_type="dataset", local_dir=folder, allow_patterns=inside and f"{inside}/*")
            done.touch()
        except Exception as error:
            raise InputError(
                f"{name}: does not exist here, and cannot be downloaded as a data set ({summary_of_error(error)}). "
                "Check the name, or download it and pass its folder."
            ) from error
    return done.parent


@dataclass(frozen=True)
class RunOptions:
    """`base_model` runs the benchmark's baseline. The last three are for suites."""

    benchmark: str | None = None
    chosen: BenchmarkOptions = field(default_factory=BenchmarkOptions)
    base_model: str | None = None
    ask_about: str | None = None
    samples: int | None = None
    no_image: bool = False


class RunPlan:
    """The jobs of one command, each with its model. `suites` are those that eval scores, with their outputs."""

    def __init__(self, source: str | Path, output: Path, model: ModelChoice, options: RunOptions) -> None:
        folder, self.output = find_data(source), output
        if not folder.is_dir():
            raise InputError(
                f"{folder}: is a file. Pass a data set's folder, or build a suite of it with sgeval build."
            )
        is_suite = listed(folder, "suite.json") or is_query_suite(folder) or find_bundle(folder)
        named = options.benchmark if options.benchmark and BENCHMARKS[options.benchmark].is_run_from_data else None
        self.benchmark = named or (None if is_suite else recognise_data(folder))
        if self.benchmark and options.benchmark not in (None, self.benchmark):
            raise InputError(f"{folder}: is the data of {self.benchmark}, not of {options.benchmark}. Check the path.")
        self.suites: list[tuple[Path, Path]] = []
        self._jobs: list[tuple[BenchmarkJob | InferenceJob, ModelChoice]]
        if self.benchmark:
            self._jobs = list(self._of_benchmark(self.benchmark, folder, model, options))
            return
        chosen = options.chosen
        bundles = [] if is_suite else [inner for inner in listed(folder) if find_bundle(inner)]
        tasks = set(task_names(chosen.tasks))
        if tasks - {bundle.name for bundle in bundles} or chosen.limit or chosen.templates or options.base_model:
            raise InputError(
                f"{folder}: is a suite, whose prompts and questions are fixed. "
                "Leave out --tasks, --limit, --templates and --base-model; for a part of it, use --shard."
            )
        self._refuse_foreign(chosen, ())
        self.suites = [(b, output / b.name) for b in bundles if b.name in tasks or not tasks] or [(folder, output)]
        asked = options.ask_about, options.samples, chosen.seed or 0, chosen.shard, options.no_image
        self._jobs = [(InferenceJob(suite, outputs, *asked), model) for suite, outputs in self.suites]

    def _of_benchmark(
        self, name: str, folder: Path, model: ModelChoice, options: RunOptions
    ) -> Iterator[tuple[BenchmarkJob, ModelChoice]]:
        running, chosen = running_of(name), options.chosen
        if options.ask_about or options.samples or options.no_image:
            raise InputError(f"{name} has its own protocol. Leave out --ask-about, --samples and --no-image.")
        self._refuse_foreign(chosen, BENCHMARKS[name].run_options)
        tags, baseline = known_tags(running, chosen.tasks), running.baseline
        if options.base_model and not baseline:
            raise InputError(f"{name} has no run of a base model. Leave out --base-model.")
        modes = {tag for group in running.tags if baseline in group for tag in group if tag in tags}
        if modes != {baseline} and (model.model is not None or model.draw or not options.base_model):
            yield BenchmarkJob(name, folder, self.output, chosen), model
        if baseline and (options.base_model or baseline in modes):
            if not options.base_model and modes != {baseline}:
                raise InputError(f"--tasks {baseline} needs its own model. Name that with --base-model.")
            own = replace(chosen, tasks=[tag for tag in tags if tag not in modes])
            # The limits stay, but not the unified model's environment, nor its way with several images.
            base = replace(model, model=options.base_model, draw="none", several_images="all", workers=WorkerOptions())
            yield BenchmarkJob(name, folder, self.output / baseline, own, True), base if options.base_model else model

    @staticmethod
    def _refuse_foreign(chosen: BenchmarkOptions, allowed: tuple[str, ...]) -> None:
        if foreign := [name for name, value in chosen.own.items() if value and name not in allowed]:
            raise InputError(f"--{foreign[0].replace('_', '-')} is for another benchmark. Leave it out.")

    def count_calls(self, force: bool) -> dict[str, int]:
        calls = Counter[str]()
        for job, choice in self._jobs:
            quiet = replace(choice, workers=replace(choice.workers, logs=None))
            calls.update(job.count_calls(load_under_test(quiet), force))
        return dict(calls)

    def run(self, force: bool, load: Callable[[ModelChoice], ModelUnderTest] | None = None) -> InferenceReport:
        """One model is held at a time, unless `load` keeps them."""
        load = load or partial(load_under_test, force=force)
        report, model, loaded = InferenceReport(), None, None
        for job, choice in self._jobs:
            if choice is not loaded:
                model = None
            model, loaded = model or load(choice), choice
            report.add(job.run(model, force))
        return report
