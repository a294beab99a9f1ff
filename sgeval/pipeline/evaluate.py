"""`sgeval eval`: a suite with one model's outputs, as a benchmark. Scoring it extracts, matches and judges."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.facts import Side
from sgcore.graph import Graph
from sgcore.graph_files import relinked
from sgcore.ids import digest_json
from sgcore.images import is_blank_file
from sgcore.io.journal import read_journal
from sgcore.lexicon import Lexicon
from sgcore.packed import Packed
from sgcore.protocols import JudgeRequest
from sgcore.run import RunFolder, Summary
from sgcore.suite import Suite
from sgcore.traces import SideImages
from sgcore.wording import as_file_name, some_of
from sgeval.benchmarks.protocol import BenchmarkResult, RunIdentity
from sgeval.benchmarks.registry import add_native, bundle_format
from sgeval.benchmarks.scenegraph.generation import plans_of
from sgeval.benchmarks.scenegraph.image_folders import ImageSet, cut_grids
from sgeval.benchmarks.scenegraph.outputs import (
    IMAGES,
    Outputs,
    answers_file,
    digests_of,
    image_sets,
    makers_of,
    read_outputs,
    samples_in,
)
from sgeval.benchmarks.scenegraph.scoring import requests_of, score_suite, scores_of
from sgeval.extractors.coverage import ExtractorCoverage
from sgeval.extractors.guided.plan import Plan
from sgeval.extractors.settings import Settings
from sgeval.judges.runner import load_text_judge
from sgeval.matching.refined import RefinedMatcher
from sgeval.metrics.judging.judge import DEFAULT_JUDGE, RULES_ONLY
from sgeval.metrics.parsers.reply import reader_signature
from sgeval.models.extractor import LoadedExtractor
from sgeval.models.load import load_model
from sgeval.pipeline.build import BuildModels, Built, build_folder, is_suite, load_suite
from sgeval.pipeline.extract import ExtractionJob, Overlays
from sgeval.pipeline.score import ScoringJob
from sgeval.pipeline.shards import Shard, stored_shard


@dataclass(frozen=True)
class EvalOptions:
    """The flags of `sgeval eval`. `grid` is the rows and columns of samples in each file."""

    model: str | None = None
    judge: str | None = None
    ask_about: str | None = None
    samples: int | None = None
    overlays: Overlays | None = None
    shard: Shard | None = None
    floor: Path | None = None
    grid: tuple[int, int] | None = None
    parser: str | None = None
    is_dry: bool = False


@contextmanager
def evaluations(
    source: Path, outputs: Path, output: Path, settings: Settings, lexicon: Lexicon, options: EvalOptions
) -> Iterator[list["Evaluation"]]:
    """One for each generator whose images `outputs` holds. A `source` of prompts or graphs is first built."""
    with TemporaryDirectory() as scratch:
        built = None
        if not is_suite(source):
            models = BuildModels(parser=options.parser, device=settings.device)
            built = build_folder(source, Path(scratch) / "suite", None, False, lexicon, models=models)
        elif options.parser:
            raise InputError(f"{source}: is a suite, so --parser has nothing to read. Leave it out.")
        folder = Path(scratch) / "suite" if built else source
        suite = load_suite(folder)
        sets: Mapping[str, ImageSet | None] = image_sets(outputs, suite) or {"": None}
        if len(sets) > 1 and (options.model or answers_file(outputs).exists() or RunFolder(output).record.exists()):
            raise InputError(
                f"{outputs}: holds the images of several generators ({some_of(list(sets))}), which get a run each. "
                "Leave out --model and answers, and write to a folder that is no run; or pass one generator's folder."
            )
        found = list[Evaluation]()
        for name, images in sets.items():
            run = output / as_file_name(name) if name else output
            if images and options.grid:
                images = cut_grids(images, options.grid, (Path(scratch) if options.is_dry else run) / "tiles")
            overlays = options.overlays and options.overlays._replace(
                folder=options.overlays.folder / as_file_name(name)
            )
            own = replace(options, model=name, overlays=overlays) if name else options
            found.append(Evaluation(suite, folder, outputs, run, settings, lexicon, own, images, built, *found[:1]))
        yield found


class Evaluation:
    """`settings` are the extractor's. It and the judge are loaded only if the outputs have images, and answers.

    A suite that was `built` for this run is kept in its folder. An evaluation `beside` another shares its extractor.
    """

    def __init__(
        self,
        whole: Suite,
        suite_folder: Path,
        outputs: Path,
        output: Path,
        settings: Settings,
        lexicon: Lexicon,
        options: EvalOptions,
        images: ImageSet | None,
        built: Built | None,
        beside: "Evaluation | None" = None,
    ) -> None:
        self._suite_folder, self._folder, self._built = suite_folder, RunFolder(output), built
        self._overlays, self._shard, self._grid = options.overlays, options.shard, options.grid
        shard, model, judge, floor = options.shard, options.model, options.judge, options.floor
        _check_shard(outputs, shard)
        suite = whole.only(shard.pick(whole.items)) if shard else whole
        self.suite = suite.with_samples(options.samples or max(samples_in(outputs), images.samples if images else 1))
        self.name, self.lexicon = whole.benchmark, lexicon
        self.outputs = read_outputs(outputs, self.suite, options.ask_about, images)
        self._model = (
            (model or "").strip()
            or self.outputs.model
            or (outputs.stem if outputs.is_file() else outputs.resolve().name)
        )
        if self.outputs.ask_about == "generated":
            self.suite = self.suite.about_generated()
        self._floor = self._read_floor(floor) if floor else None
        judge = RULES_ONLY if self.outputs.answers is None else judge or usual_judge(self.suite)
        self.judge = load_text_judge(judge, settings.device, lexicon)
        self.extractor: LoadedExtractor | None = beside.extractor if beside else None
        if self.outputs.images is not None and self.extractor is None:
            self.extractor = load_model(settings, "extract")

    def _read_floor(self, folder: Path) -> Outputs:
        _check_shard(folder, self._shard)
        floor = read_outputs(folder, self.suite)
        if not floor.saw_no_image:
            raise InputError(
                f"{folder}: holds no answers of sgeval run --no-image. Pass that command's folder as --floor."
            )
        if self.outputs.answers is None or self.outputs.saw_no_image:
            raise InputError("--floor goes beside answers that were given with the image. Pass those as OUTPUTS.")
        ours, theirs = ({maker.model for maker in makers_of(each.answers)} - {None} for each in (self.outputs, floor))
        if ours and ours != theirs:
            raise InputError(f"{folder}: holds the answers of {floor.model}. Run the model under test with --no-image.")
        return floor

    def run(self, force: bool) -> Summary:
        models = (self.extractor.models if self.extractor else {}) | self.judge.models
        job = ScoringJob(self, models, writes_as_it_goes=True, shard=self._shard, items=self.suite.whole.items)
        [finished] = job.run(self.models(), self._folder.path, force)
        if self._built:
            copytree(self._suite_folder, self._folder.suite, dirs_exist_ok=True)
        return finished.summary

    @property
    def output(self) -> Path:
        return self._folder.path

    @cached_property
    def _blank(self) -> list[str]:
        return [item for item, path in (self.outputs.images or {}).items() if is_blank_file(path)]

    def count_calls(self) -> dict[str, int]:
        unsettled = self.judge.model.beyond_rules(self._requests())
        waiting = self._extraction(self.extractor).count_waiting() if self.extractor else 0
        blank = {"blank_images": len(self._blank)} if self._blank else {}
        return {"images_to_extract": waiting, "answers_to_judge": len(unsettled)} | blank

    def _requests(self) -> Iterator[JudgeRequest]:
        for outputs in filter(None, (self.outputs, self._floor)):
            yield from requests_of(self.suite, outputs.answers, self.lexicon)

    def models(self) -> list[str]:
        return [self._model]

    def origin(self, model: str) -> RunIdentity:
        answers, suite = self.outputs.answers, self.suite.whole.digest
        judge = None if answers is None else self.judge.signature
        parts = signature_parts(self.suite, self.extractor, self.lexicon, judge, self.outputs.ask_about)
        if self._grid:
            parts["grid"] = "x".join(map(str, self._grid))
        if self.outputs.saw_no_image:
            parts["image"] = "none"
        asking = {digest_json(a.settings): a.settings for a in makers_of(answers) if a.settings}
        drawing = {digest_json(d.maker): d.maker for d in self.outputs.drawings.values()}
        settings: dict[str, JsonValue] = {
            "extractor": self.extractor.settings.model_dump() if self.extractor else None,
            "answering": list(asking.values()),
            "drawing": list(drawing.values()),
            "seeds": {item: drawn.seed for item, drawn in self.outputs.drawings.items()},
        }
        images = digests_of(self.outputs.images or {})
        inputs = {"suite": suite} | {f"images/{item}": digest for item, digest in images.items()}
        if answers is not None:
            inputs["answers"] = digest_json({fact: answer.answer for fact, answer in answers.items()})
        if self._floor:
            inputs["floor"] = digest_json({fact: given.answer for fact, given in (self._floor.answers or {}).items()})
        return RunIdentity(parts, inputs, settings, reads_replies=answers is not None)

    def score(self, model: str) -> BenchmarkResult:
        suite, answers, judge = self.suite, self.outputs.answers, self.judge.model
        vocabulary = self.extractor.settings.vocabulary if self.extractor else []
        coverage = ExtractorCoverage(self.lexicon, vocabulary) if self._plans is None else None
        # First, since a judge that refuses our key should say so before hours of extraction.
        judge.judge_batch(self._requests())
        warnings = (self._built.warnings if self._built else []) + suite.warnings + self.outputs.warnings
        failures = dict(self._built.failures if self._built else {})
        generated = self._generated_graphs(warnings, failures)
        result = score_suite(suite, model, generated, answers, judge, self.lexicon, coverage, self.name)
        result.warnings, result.failures = warnings + result.warnings, failures | result.failures
        if self.outputs.saw_no_image:
            result.warnings.append("the model was shown grey (--no-image), so this U is a floor. See eval --floor")
        if self._floor:
            blind = scores_of(suite, self._floor.answers or {}, judge, self.lexicon)
            result.table["u_no_image"] = result.table["fact"].map(blind).astype(float)
            result.warnings += [
                f"--floor: {warning}" for warning in self._floor.warnings if IMAGES + "/" not in warning
            ]
        home = self._folder.suite if self._built else self._suite_folder
        result.references = Packed(relinked(graph, home, self._folder.path) for graph in suite.graphs)
        # An image that gave no graph is still worth a look.
        views = {item: SideImages.of(path) for item, path in (self.outputs.images or {}).items()}
        for fact, trace in result.traces.items():
            if trace.graph in views:
                result.traces[fact] = trace._replace(generated=views[trace.graph])
        add_native(self.name, result)
        return result

    @cached_property
    def _plans(self) -> dict[str, Plan] | None:
        return plans_of(self.suite, self.lexicon) if self.extractor and self.extractor.settings.is_guided else None

    def _extraction(self, extractor: LoadedExtractor) -> ExtractionJob:
        blank = set(self._blank)
        images = {item: path for item, path in (self.outputs.images or {}).items() if item not in blank}
        return ExtractionJob(images, self._folder.generated_graphs, extractor, self._overlays, self._plans)

    def _generated_graphs(self, warnings: list[str], failures: dict[str, str]) -> dict[str, Graph | Side] | None:
        images = self.outputs.images
        if images is None:
            return None
        items = set(self.suite.items) - images.keys()
        absent: dict[str, Graph | Side] = {}
        for item, drawn in self.outputs.drawings.items():
            if item in items and drawn.error:
                absent[item], failures[item] = Side(status="unscored", reason=drawn.error), drawn.error
            elif item in items and drawn.withheld:
                absent[item] = Side.no_output(f"{drawn.withheld}_image")
        if self._blank:
            absent |= dict.fromkeys(self._blank, Side.no_output("blank_image"))
            warnings.append(
                f"{len(self._blank)} of {len(images)} images are all black, as a safety filter leaves them, "
                f"and score g = 0: {some_of(self._blank)}"
            )
        if len(self._blank) == len(images) or self.extractor is None:
            return absent
        report = self._extraction(self.extractor).run(force=True)
        failures |= report.failures
        warnings += report.warnings
        found: dict[str, Graph | Side] = {g.id: g for g in read_journal(self._folder.generated_graphs, Graph)}
        # A broken file is the model's failure to draw. Left out of G, it would be a way to raise G.
        found |= {item: Side.no_output("unreadable_image") for item in report.unreadable}
        found |= {item: Side(status="unscored", reason=message) for item, message in report.failed.items()}
        return absent | {item: found[item] for item in sorted(images) if item not in absent}


def signature_parts(
    suite: Suite, extractor: LoadedExtractor | None, lexicon: Lexicon, judge: str | None, ask_about: str | None
) -> dict[str, str]:
    """`extractor` is None where there are no images, and `judge` where there are no answers."""
    parts = {
        "data": suite.whole.digest[:12],
        "extractor": extractor.signature if extractor else "none",
        "matcher": RefinedMatcher.name,
        "lexicon": lexicon.digest[:12],
        "judge": judge or "none",
        "ask": ask_about or "unstated",
    }
    if bundle := bundle_format(suite.benchmark):
        parts |= bundle.signature(suite.whole)
    if extractor and (method := extractor.settings.method):
        parts["extraction"] = method
    if judge:
        parts["replies"] = reader_signature()
    if suite.parsed_by:
        parts["parser"] = suite.parsed_by
    if suite.samples > 1:
        parts["samples"] = str(suite.samples)
    return parts


def usual_judge(suite: Suite) -> str:
    is_choice = not bundle_format(suite.benchmark) and all(f.is_lettered for f in suite.facts if f.question)
    return RULES_ONLY if is_choice and any(fact.question for fact in suite.facts) else DEFAULT_JUDGE


def _check_shard(outputs: Path, shard: Shard | None) -> None:
    part = stored_shard(outputs) if outputs.is_dir() else None
    if part:
        part.refuse_half_merged(outputs)
    if part and (part.shard != shard or not part.complete):
        remedy = f"Pass --shard {part.shard}, or join the shards with sgeval merge" if part.complete else "Finish it"
        raise InputError(f"{outputs}: holds only shard {part.shard}. {remedy}.")
