"""The models that score, loaded once, and the facts of images that have no file."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from PIL.Image import Image

from sgcore.errors import InputError, SgevalError
from sgcore.facts import Side
from sgcore.graph import Graph
from sgcore.images import is_blank
from sgcore.lexicon import load_lexicon
from sgcore.responses import GivenAnswer
from sgcore.suite import Suite
from sgeval.benchmarks.protocol import BenchmarkResult
from sgeval.benchmarks.scenegraph.generation import plans_of
from sgeval.benchmarks.scenegraph.scoring import requests_of, score_suite
from sgeval.extractors.collages import asks_for_collage, is_collage
from sgeval.extractors.coverage import ExtractorCoverage
from sgeval.extractors.guided.plan import Plan
from sgeval.judges.runner import TextJudgeRunner, judge_signature
from sgeval.metrics.judging.judge import DEFAULT_JUDGE, RULES_ONLY, RulesThenModel
from sgeval.metrics.parsers.reply import added_markers
from sgeval.models.cache import without_cache
from sgeval.models.extractor import ImageToExtract, extract_batch
from sgeval.models.load import load_model
from sgeval.models.loaded import raise_if_device_fault
from sgeval.models.settings import read_settings
from sgeval.models.workers.host import told
from sgeval.pipeline.build import suite_of_graphs
from sgeval.pipeline.evaluate import signature_parts
from sgeval.pipeline.parse import Parser
from sgeval.support.console import without_progress
from sgeval.support.final_answers import read_markers
from sgeval.support.signatures import write_signature

COLLAGE = "collage"
_ITEM = "image"
_REMEMBERED = 256


class Target(NamedTuple):
    """What one prompt or graph asks of an image, as a suite of one item."""

    suite: Suite
    plan: Plan | None


@dataclass(frozen=True)
class Sample:
    """An image, its target or why it has none, and the answers to the target's questions, by fact."""

    image: Image
    target: Target | str
    answers: Mapping[str, GivenAnswer] | None = None
    allows_collage: bool = False


class Scorer:
    """Every call is made inside `working`."""

    def __init__(
        self,
        flags: Mapping[str, Any],
        config: Path | None,
        lexicons: Sequence[Path],
        judge: str | None,
        parser: str | None,
        cache: bool,
    ) -> None:
        settings = read_settings(config, flags, None)
        self.lexicon, self.judge_name = load_lexicon(lexicons), judge
        self._parser_name, self._cache, self._lock = parser, cache, RLock()
        # Read once: the file may be edited, or the working folder change, in the middle of training.
        self._markers = read_markers(config)
        self._targets, self._judges = OrderedDict[str, Target | str](), dict[str, Any]()
        with self.working():
            self.extractor = load_model(settings, "extract")
        self.settings = self.extractor.settings
        if self.settings.depends_on_ids:
            raise InputError("stored segments and relations are of images in files. Score those with sgeval eval.")
        self._coverage = None if self.settings.is_guided else ExtractorCoverage(self.lexicon, self.settings.vocabulary)

    @contextmanager
    def working(self) -> Iterator[None]:
        from sgeval.models.local.host_state import apart_from_host

        with self._lock, apart_from_host(), self.caching(), without_progress(), added_markers(self._markers):
            yield

    def caching(self) -> AbstractContextManager[None]:
        return nullcontext() if self._cache else without_cache()

    @cached_property
    def parser(self) -> Parser:
        return Parser(self._parser_name, self.lexicon, self.settings.device)

    @cached_property
    def signature(self) -> str:
        """The judge goes by its name, so that rewards without answers never load it."""
        suite = Suite([], [], [], parsed_by=self.parser.signature)
        parts = signature_parts(suite, self.extractor, self.lexicon, self.judge_name or DEFAULT_JUDGE, "generated")
        return write_signature({name: part for name, part in parts.items() if name != "data"})

    def judge(self, name: str) -> tuple[RulesThenModel, str, dict[str, dict[str, str]]]:
        """With its signature and its models. It is new each time, so that it remembers no verdict, failed or not."""
        if name != RULES_ONLY and name not in self._judges:
            self._judges[name] = load_model(name, "judge", device=self.settings.device)
        model = self._judges.get(name)
        judge = RulesThenModel(self.lexicon, model and TextJudgeRunner(model))
        return judge, judge_signature(model), model.models if model else {}

    def targets(self, references: Sequence[str | Graph]) -> list[Target | str]:
        """A text says why a prompt has none."""
        keys = [f"prompt {each}" if isinstance(each, str) else each.model_dump_json() for each in references]
        found = {key: self._targets[key] for key in keys if key in self._targets}
        new = {key: each for key, each in zip(keys, references, strict=True) if key not in found}
        texts = {key: each for key, each in new.items() if isinstance(each, str)}
        graphs, failures = (
            self.parser.graphs({str(at): text for at, text in enumerate(texts.values())}) if texts else ([], {})
        )
        parsed = {list(texts)[int(graph.id)]: graph for graph in graphs}
        found |= {key: self._target(each) for key, each in (new | parsed).items() if isinstance(each, Graph)}
        for key, target in found.items():
            self._targets[key] = target
            self._targets.move_to_end(key)
        while len(self._targets) > _REMEMBERED:
            self._targets.popitem(last=False)
        found |= {list(texts)[int(at)]: reason for at, reason in failures.items()}
        return [found[key] for key in keys]

    def _target(self, graph: Graph) -> Target | str:
        if not (graph.nodes or graph.counts):
            said = graph.id if graph.prompt is None else graph.prompt
            return f"{said!r:.80} states no fact that an image could be checked for"
        try:
            named = graph.model_copy(update={"id": _ITEM, "image": graph.image and str(Path(graph.image).resolve())})
            suite = suite_of_graphs([named], Path(), Path(), self.lexicon, None, None)[0].about_generated()
            plan = self.plans(suite).get(_ITEM)
        except InputError as error:
            return str(error).removeprefix(".: ").rstrip(".")
        return Target(replace(suite, graphs=[suite.graphs[0].model_copy(update={"image": named.image})]), plan)

    def plans(self, suite: Suite) -> dict[str, Plan]:
        return plans_of(suite, self.lexicon) if self.settings.is_guided else {}

    def extract(self, images: Sequence[tuple[Image, Plan | None]]) -> list[Graph | Side]:
        """Where there is no graph, the g that each of the image's facts gets."""
        found: dict[str, Graph | Side] = {}
        wanted = [ImageToExtract(f"image {at}", *pair) for at, pair in enumerate(images) if not is_blank(pair[0])]
        size = self.settings.batch_size or 1
        for start in range(0, len(wanted), size):
            batch = extract_batch(self.extractor, wanted[start : start + size])
            found |= {graph.id: graph for graph in batch.graphs}
            found |= {
                name: Side(status="unscored", reason=why.removeprefix(f"{name}: "))
                for name, why in batch.failed.items()
            }
        return [found.get(f"image {at}") or Side.no_output("blank_image") for at in range(len(images))]

    def score(
        self,
        suite: Suite,
        model: str,
        drawings: Mapping[str, Graph | Side] | None,
        answers: Mapping[str, GivenAnswer] | None,
        judge: RulesThenModel,
    ) -> BenchmarkResult:
        judge.judge_batch(requests_of(suite, answers, self.lexicon))
        named = drawings and {
            item: each.model_copy(update={"id": item}) if isinstance(each, Graph) else each
            for item, each in drawings.items()
        }
        return score_suite(suite, model, named, answers, judge, self.lexicon, self._coverage, suite.benchmark)

    def _settled(self, sample: Sample) -> Side | None:
        """The g of all its facts, where its image need not be extracted."""
        if (
            isinstance(sample.target, str)
            or sample.allows_collage
            or asks_for_collage(sample.target.suite.prompts[0].prompt)
        ):
            return None
        try:
            return Side.no_output(COLLAGE) if is_collage(sample.image, self.extractor.model.vlm) else None
        except SgevalError:
            raise
        except Exception as error:
            raise_if_device_fault(error)
            return Side(status="unscored", reason=f"the check for a collage failed ({told(error)})")

    def score_samples(self, samples: Sequence[Sample]) -> list[BenchmarkResult | str]:
        """A text says why we could not score one."""
        settled = list(map(self._settled, samples))
        fit = [
            (s.image, s.target.plan)
            for s, side in zip(samples, settled, strict=True)
            if isinstance(s.target, Target) and not side
        ]
        drawings, results = iter(self.extract(fit)), list[BenchmarkResult | str]()
        is_asked = any(sample.answers is not None for sample in samples)
        judge, _, _ = self.judge((self.judge_name or DEFAULT_JUDGE) if is_asked else RULES_ONLY)
        for sample, side in zip(samples, settled, strict=True):
            if isinstance(sample.target, str):
                results.append(sample.target)
            elif isinstance(drawing := side or next(drawings), Side) and drawing.reason:
                results.append(drawing.reason)
            else:
                results.append(self.score(sample.target.suite, "model", {_ITEM: drawing}, sample.answers, judge))
        return results
