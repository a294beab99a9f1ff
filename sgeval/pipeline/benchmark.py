"""`sgeval run` on a benchmark's data: its chains, its extra queries, and its results in the authors' formats."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.io.atomic import exclusive
from sgcore.io.json_files import write_record, write_records
from sgcore.io.paths import listed
from sgcore.protocols import NO_JUDGE, Ability, ModelQuery
from sgcore.responses import IMAGE_SIDE, OWN_FILES, SEVERAL_IMAGES, ModelAnswer, differences
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.chains import Call, Chain, Export, Running, Setting, Steps, Templates
from sgeval.benchmarks.registry import running_of
from sgeval.models.served.endpoint import LONGEST_SIDE
from sgeval.models.under_test import ModelUnderTest
from sgeval.pipeline.calls import CALLS, CallRunner
from sgeval.pipeline.inference import InferenceReport
from sgeval.pipeline.results import EXTRA_ANSWERS, RECORD, ResultsRecord, Selection, stored_results
from sgeval.pipeline.score import load_job
from sgeval.pipeline.shards import Shard, ShardStatus
from sgeval.support.console import note, warn

_EXTRA, _EXTRA_TOKENS = "extra", 64
_COUNTED = {"draw": "drawings", "edit": "edits", "answer": "questions"}


@dataclass(frozen=True)
class BenchmarkOptions:
    """`own` are the flags that only this benchmark has. `seed` is None where the user gave none.

    With `adds`, the results also keep the items and the own flags of earlier commands.
    """

    tasks: Sequence[str] = ()
    limit: int | None = None
    templates: Path | None = None
    extra_queries: bool = True
    own: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    shard: Shard | None = None
    adds: bool = True


def task_names(lists: Sequence[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


def known_tags(running: Running, names: Sequence[str]) -> list[str]:
    """As the benchmark spells them."""
    known = {tag.lower(): tag for group in running.tags for tag in group}
    names = task_names(names)
    if unknown := [name for name in names if name.lower() not in known]:
        raise InputError(f"--tasks {unknown[0]}: no such task. Choose from {some_of(list(known.values()), 80)}.")
    return sorted({known[name.lower()] for name in names})


class BenchmarkJob:
    """With `is_baseline`, the model runs only as the benchmark's baseline."""

    def __init__(
        self, name: str, data: Path, output: Path, options: BenchmarkOptions, is_baseline: bool = False
    ) -> None:
        self._name, self._data, self._output, self._options = name, data.absolute(), output.absolute(), options
        self._running, self._is_baseline = running_of(name), is_baseline
        self._templates = Templates.read(name, options.templates)
        self._selection = Selection(tasks=known_tags(self._running, options.tasks), limit=options.limit)
        if not self._running.recognises(data):
            raise InputError(f"{data}: holds none of the data files of {name}. Pass the data set's own folder.")
        if output.resolve() == data.resolve():
            raise InputError(f"{output}: holds the data, which the results would overwrite. Choose another folder.")

    def count_calls(self, model: ModelUnderTest, force: bool) -> dict[str, int]:
        """Where a dialogue can end early, the most that there can be. Extra queries depend on the results."""
        record = self._record(model, force)
        with TemporaryDirectory() as scratch:
            runner, skipped, lacking = self._runner(record, force), dict[str, str](), dict[str, str]()
            every, _ = self._chains(record, Path(scratch))
            chains = self._runnable(self._own(every, self._options.shard), record, skipped, lacking)
            waiting = runner.run(chains, None, is_dry=True).waiting
        warn(*self._kept_flags(record), *_of_skipped(skipped), *(f"{scene}: {why}" for scene, why in lacking.items()))
        if record.extra_queries and not record.is_baseline:
            note("The extra queries for CCTA depend on the results, and are not counted (see --no-extra-queries).")
        return {name: waiting[kind] for kind, name in _COUNTED.items()}

    def run(self, model: ModelUnderTest, force: bool) -> InferenceReport:
        self._record(model, force)  # any refusal comes before the folder is made
        with exclusive(self._output, note):
            return self.complete(self._record(model, force), model, force)

    def complete(self, record: ResultsRecord, model: ModelUnderTest | None, force: bool) -> InferenceReport:
        """Without a model, it only exports the calls that the folder holds."""
        skipped, failures, shard = dict[str, str](), dict[str, str](), self._options.shard
        every, extent = self._chains(record, self._output / OWN_FILES / "inputs")
        job = digest_json([_identity(record), record.options, record.extra_queries, extent["part"]])
        scenes = list(dict.fromkeys(chain.scene for chain in every))
        status = ShardStatus(self._output, "results", shard, scenes, job, force)
        lacking = dict[str, str]()
        if not self._runnable(every, record, skipped, lacking) and not lacking:
            why = "; ".join(f"{mode}: {reason}" for mode, reason in skipped.items()) or "--tasks chooses no item"
            raise InputError(f"there is nothing to run ({why}).")
        chains = self._runnable(self._own(every, shard), record, {}, failures)
        # A command that is given up must not be carried out by a later one that chooses less.
        earlier = None if force else stored_results(self._output)
        done_before = [chosen for chosen in record.selections if earlier and chosen in earlier.selections]
        if force and model:
            (self._output / CALLS).unlink(missing_ok=True)
            if model.answers and model.answers.cache:
                model.answers.cache.start_afresh()
        status.begin()
        write_record(self._output / RECORD, record.model_copy(update={"selections": done_before}))
        runner = self._runner(record, False)
        progress = runner.run(chains, model)
        failures |= {chain.scene: f"{chain.mode}, {why}" for chain, why in progress.failed}
        finished = [(chain, value) for chain, value in progress.finished if chain.scene not in failures]
        (self._output / EXTRA_ANSWERS).unlink(missing_ok=True)
        self._running.export(Export(self._output, record.model, record.stamp, finished))
        report = InferenceReport(failures=dict(failures))
        if finished and record.extra_queries and not record.is_baseline:
            report.failures |= self._ask_extra(record, runner, model)
        done = {"complete": True, "skipped": skipped, "failures": failures, **extent}
        write_record(self._output / RECORD, record.model_copy(update=done))
        status.finish(report.failures)
        report.answered, report.drawn = runner.made["answer"], runner.made["draw"] + runner.made["edit"]
        report.skipped = runner.reused
        report.warnings += [*self._kept_flags(record), *_of_skipped(skipped)]
        if withheld := runner.withheld:
            counts = ", ".join(f"{count} {why}" for why, count in withheld.items())
            report.warnings.append(f"replies that hold nothing, and count against the model: {counts}")
        if runner.truncated:
            report.warnings.append(f"{count_of(runner.truncated, 'reply')} cut off at the length limit (--max-tokens)")
        return report

    def _kept_flags(self, record: ResultsRecord) -> list[str]:
        return [
            f"--{name.replace('_', '-')}{'' if value is True else f' {value}'} still holds from an earlier command. "
            "Choose another folder to do without"
            for name, value in record.options.items()
            if not self._options.own.get(name)
        ]

    def _record(self, model: ModelUnderTest, force: bool) -> ResultsRecord:
        chosen, answers, draws = self._options, model.answers, model.draws
        limit: dict[str, JsonValue] = {"max_tokens": model.stated_limit or "the benchmark's"}
        is_limited = answers and "max_tokens" in answers.settings and getattr(answers.model, "passes_limit", True)
        settings: dict[str, JsonValue] = {
            "answering": {"model": answers.name, **answers.settings, **(limit if is_limited else {})}
            if answers
            else None,
            "drawing": {"model": draws.name, **draws.settings} if draws and not self._is_baseline else None,
            "seed": chosen.seed,
            "max_tokens": model.stated_limit,
            SEVERAL_IMAGES: model.several_images,
        }
        able: list[Ability] = sorted(model.abilities)
        record = ResultsRecord(
            benchmark=self._name,
            model=answers.name if answers and self._is_baseline else model.name,
            data=str(self._data),
            stamp=f"{datetime.now():%Y%m%d_%H%M%S}",
            settings=settings,
            wording=self._templates.signature,
            is_baseline=self._is_baseline,
            longest_side=_longest_side(model),
            templates=self._templates.given,
            options={name: value for name, value in chosen.own.items() if value},
            selections=[self._selection],
            extra_queries=chosen.extra_queries,
            abilities=list(able),
            several=[ability for ability in able if model.takes_several(ability)],
        )
        if force:
            return record
        if (earlier := stored_results(self._output)) is None:
            ours = (OWN_FILES, self._running.baseline, "shard.json")
            if others := [
                p.name for p in listed(self._output) if p.name not in ours and not p.name.startswith("worker")
            ]:
                raise InputError(
                    f"{self._output}: holds other files ({some_of(others)}). Choose another, or pass --force."
                )
            return record
        if differing := differences([_identity(earlier), _identity(record)]):
            raise InputError(
                f"{self._output}: holds results of another model or settings (they differ in {some_of(differing)}). "
                "Choose another folder, or pass --force to replace them."
            )
        selections = [*(old for old in earlier.selections if old != self._selection), self._selection]
        added = {"selections": selections, "options": earlier.options | record.options} if chosen.adds else {}
        return record.model_copy(update={"stamp": earlier.stamp, **added})

    def _runner(self, record: ResultsRecord, force: bool) -> CallRunner:
        seed, limit = (
            value if isinstance(value := record.settings[name], int) else None for name in ("seed", "max_tokens")
        )
        runner = CallRunner(self._output, seed or 0, self._running.seed if seed is None else None, limit)
        if force:
            runner.forget()
        return runner

    def _chains(self, record: ResultsRecord, scratch: Path) -> tuple[list[Chain], dict[str, Any]]:
        """Also the fields of the record that say how much of the benchmark they are."""
        left_out_by = set[str]()

        def is_named(selection: Selection, tags: Collection[str]) -> bool:
            named = (set(selection.tasks).intersection(group) for group in self._running.tags)
            return all(not some or not some.isdisjoint(tags) for some in named)

        def is_wanted(tags: Collection[str], position: int) -> bool:
            if (self._running.baseline in tags) != record.is_baseline:
                return False
            limits = [selection.limit for selection in record.selections if is_named(selection, tags)]
            if any(limit is None or position < limit for limit in limits):
                return True
            left_out_by.add("limit" if limits else "tasks")
            return False

        templates = Templates(self._name, record.templates)
        setting = Setting(Path(record.data), templates, record.options, record.abilities, scratch, is_wanted)
        chains = list(self._running.chains(setting))
        part = digest_json(sorted({f"{chain.scene}/{chain.run}" for chain in chains}))[:8] if left_out_by else None
        return chains, {"part": part, "is_cut": "limit" in left_out_by}

    @staticmethod
    def _own(chains: Sequence[Chain], shard: Shard | None) -> list[Chain]:
        own = shard.pick({chain.scene for chain in chains}) if shard else None
        return [chain for chain in chains if own is None or chain.scene in own]

    @staticmethod
    def _runnable(
        chains: Iterable[Chain], record: ResultsRecord, skipped: dict[str, str], failures: dict[str, str]
    ) -> list[Chain]:
        able, narrowed = [], dict[str, dict[str, None]]()
        for chain in chains:
            if lacking := [need for need in chain.needs if need not in record.abilities]:
                skipped[chain.mode] = f"the model cannot {lacking[0]}"
            elif not set(chain.several) <= set(record.several):
                narrowed.setdefault(chain.mode, {})[chain.task] = None
            elif chain.missing is not None:
                failures[chain.scene] = f"skipped, as the data lacks {chain.missing}"
            else:
                able.append(chain)
        for mode, tasks in narrowed.items():
            why = f"the model takes one image, and {some_of(list(tasks), 3)} needs more (see --several-images)"
            skipped[mode] = why
        return [chain for chain in able if chain.scene not in failures]

    def _ask_extra(self, record: ResultsRecord, runner: CallRunner, model: ModelUnderTest | None) -> dict[str, str]:
        """Scoring with no judge tells which queries would give more facts their second side."""
        queries: list[ModelQuery] = []
        with suppress(InputError):  # nothing can be scored yet
            job = load_job(self._name, [self._output], None, None, must_be_whole=False, judge=NO_JUDGE)
            job.benchmark.score(record.model)
            queries = job.context.model.queries if job.context else []
        progress = runner.run(self._runnable(map(_extra_chain, queries), record, {}, {}), model)
        by_fact, answers = {query.fact: query for query in queries}, []
        for chain, outcome in progress.finished:
            text = str(outcome.image.relative_to(self._output / OWN_FILES)) if outcome.image else outcome.text
            answers.append({"fact": chain.item, "answer": text, "truncated": outcome.truncated})
        answers += [{"fact": chain.item, "answer": None, "error": why} for chain, why in progress.failed]
        if answers:
            about = ({"item": by_fact[a["fact"]].item} | a for a in answers)
            write_records(self._output / EXTRA_ANSWERS, map(ModelAnswer.model_validate, about))
        return {f"{by_fact[chain.item].item} (extra query)": why for chain, why in progress.failed}


def _of_skipped(skipped: Mapping[str, str]) -> list[str]:
    return [f"{mode} is skipped: {why}" for mode, why in skipped.items()]


def _longest_side(model: ModelUnderTest) -> int | None:
    settings = model.answers.settings if model.answers else {}
    side = settings.get(IMAGE_SIDE) or settings.get("longest_side")
    return side if isinstance(side, int) else LONGEST_SIDE if model.answers and model.answers.is_served else None


def _identity(record: ResultsRecord) -> dict[str, Any]:
    """Without the benchmark's own options: a call that they change has another key."""
    parts: dict[str, Any] = {"benchmark": record.benchmark, "templates": record.templates}
    for name, value in record.settings.items():
        parts |= {f"{name} {key}": inner for key, inner in value.items()} if isinstance(value, dict) else {name: value}
    return parts


def _extra_chain(query: ModelQuery) -> Chain:
    kind: Ability = "answer" if query.wants == "text" else "edit" if query.images else "draw"
    call = Call(kind, "query", query.prompt, query.images, _EXTRA_TOKENS, f"{OWN_FILES}/edits/{query.fact}.png")
    several = (kind,) if len(query.images) > 1 else ()
    return Chain(_EXTRA, _EXTRA, query.fact, (), (kind,), partial(_one_call, call), several)


def _one_call(call: Call) -> Steps:
    [outcome] = yield [call]
    return outcome
