"""A live model on a suite, a few items at a time: what `run` and then `eval` give, with no files between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from PIL.Image import Image
from pydantic import JsonValue

from sgcore.errors import ImageError, InputError
from sgcore.facts import Side
from sgcore.graph import Graph
from sgcore.graph_files import image_path, image_reference, relinked
from sgcore.ids import digest_json
from sgcore.images import digest_pixels, load_image, save_png
from sgcore.io.atomic import exclusive
from sgcore.protocols import ImageRequest
from sgcore.responses import GivenAnswer
from sgcore.run import RunFolder
from sgcore.suite import Prompt, Suite, SuiteFact
from sgcore.traces import SideImages
from sgcore.wording import count_of
from sgeval.analysis.results import Run
from sgeval.benchmarks.protocol import RunIdentity
from sgeval.benchmarks.registry import add_native
from sgeval.metrics.judging.judge import RULES_ONLY
from sgeval.models.under_test import ModelUnderTest
from sgeval.pipeline.evaluate import signature_parts, usual_judge
from sgeval.pipeline.inference import seed_of
from sgeval.pipeline.requests import as_asked, asking_settings
from sgeval.pipeline.score import begin_record, summary_of, write_run
from sgeval.support.console import note
from sgeval.training.scorer import Scorer


@dataclass
class LiveRun:
    """`home` is where the suite's image paths start from. With an `output`, the drawings and the run are kept there."""

    scorer: Scorer
    model: ModelUnderTest
    suite: Suite
    home: Path
    ask_about: str
    seed: int
    output: Path | None
    _drawings: dict[str, Graph | Side] = field(default_factory=dict)
    _answers: dict[str, GivenAnswer] = field(default_factory=dict)
    _digests: dict[str, str] = field(default_factory=dict)

    def run(self, name: str, force: bool) -> Run:
        if self.ask_about == "generated" and self.model.answers:
            self.suite = self.suite.about_generated()
        if self.output is None:
            return self._run(name)
        with exclusive(self.output, note):
            if not force and any(path.exists() for path in (*RunFolder(self.output).files, self.output / "images")):
                raise InputError(f"{self.output}: holds a run, or images. Choose another folder, or pass force=True.")
            # Or an earlier run would seem whole, while its images are being replaced.
            RunFolder(self.output).record.unlink(missing_ok=True)
            return self._run(name)

    def _run(self, name: str) -> Run:
        suite, scorer, model = self.suite, self.scorer, self.model
        draws = "draw" in model.abilities
        with scorer.working():
            plans = scorer.plans(suite) if draws else {}
            judge, judged_by, judges = scorer.judge(
                (scorer.judge_name or usual_judge(suite)) if model.answers else RULES_ONLY
            )
        prompts, size = (
            {prompt.item: prompt for prompt in suite.prompts},
            max(model.batch_size, scorer.settings.batch_size or 1),
        )
        for _, numbered in groupby(enumerate(suite.by_scene()), lambda entry: entry[0] // size):
            scenes = [scene for _, scene in numbered]
            images = self._draw([prompts[graph.id] for graph, _ in scenes]) if draws else {}
            for graph, facts in scenes if model.answers else ():
                self._ask(graph, [fact for fact in facts if fact.question], images.get(graph.id))
            with scorer.working():
                found = scorer.extract([(image, plans.get(item)) for item, image in images.items()])
            self._drawings |= dict(zip(images, map(self._with_file, images, found), strict=True))
        answers = self._answers if model.answers else None
        with scorer.working():
            result = scorer.score(suite, name, self._drawings if draws else None, answers, judge)
            add_native(suite.benchmark, result)
            result.warnings = suite.warnings + result.warnings
            if cut := sum(answer.truncated for answer in self._answers.values()):
                result.warnings.append(f"{count_of(cut, 'answer')} cut off at the length limit. Raise max_tokens")
            result.failures |= {
                i: each.reason for i, each in self._drawings.items() if isinstance(each, Side) and each.reason
            }
            models = (scorer.extractor.models if draws else {}) | judges
            record = begin_record(suite.benchmark, name, self._identity(draws, judged_by), models, None)
            summary = summary_of(record, result)
            if self.output:
                result.references = [relinked(graph, self.home, self.output) for graph in suite.graphs]
                for fact, trace in result.traces.items():
                    if trace.graph in self._digests:
                        result.traces[fact] = trace._replace(generated=SideImages.of(self._file(trace.graph)))
                write_run(RunFolder(self.output), record, result, summary)
        return Run(summary, result.table, self.output)

    def _file(self, item: str) -> Path:
        assert self.output
        return self.output / "images" / f"{item}.png"

    def _with_file(self, item: str, found: Graph | Side) -> Graph | Side:
        if self.output is None or isinstance(found, Side):
            return found
        return found.model_copy(update={"image": image_reference(self._file(item), self.output)})

    def _draw(self, prompts: Sequence[Prompt]) -> dict[str, Image]:
        images = {}
        requests = [ImageRequest(prompt.prompt, seed_of(self.seed, prompt.item)) for prompt in prompts]
        for prompt, drawn in zip(prompts, self.model.draw(requests), strict=True):
            if self.output:  # or an earlier run's image would stand for one that was not drawn
                self._file(prompt.item).unlink(missing_ok=True)
            if drawn.image:
                images[prompt.item], self._digests[prompt.item] = drawn.image, digest_pixels(drawn.image)
                if self.output:
                    save_png(drawn.image, self._file(prompt.item))
            elif drawn.error:
                self._drawings[prompt.item] = Side(status="unscored", reason=drawn.error)
            else:
                self._drawings[prompt.item] = Side.no_output(f"{drawn.withheld}_image")
        return images

    def _ask(self, graph: Graph, facts: Sequence[SuiteFact], image: Image | None) -> None:
        """A question that we could not put does not count against the model, unless it is its own image that lacks."""
        error = None
        if self.ask_about == "reference":
            try:
                path = image_path(graph, self.home)
                image, error = (load_image(path), None) if path else (None, f"item {graph.id!r} has no reference image")
            except ImageError as unreadable:
                image, error = None, str(unreadable)
        elif isinstance(undrawn := self._drawings.get(graph.id), Side):
            error = undrawn.reason
        if image is None or not facts:
            self._answers |= {fact.fact: GivenAnswer(None, error) for fact in facts}
            return
        replies = self.model.ask([image], [as_asked(fact, self.suite) for fact in facts], self.model.max_tokens)
        for fact, reply in zip(facts, replies, strict=True):
            self._answers[fact.fact] = GivenAnswer(
                reply.raw or reply.text, reply.error, reply.withheld, reply.truncated
            )

    def _identity(self, draws: bool, judge: str) -> RunIdentity:
        answers, extractor = self.model.answers, self.scorer.extractor if draws else None
        asked = self.ask_about if answers else None
        parts = signature_parts(self.suite, extractor, self.scorer.lexicon, judge if answers else None, asked)
        inputs = {"suite": self.suite.whole.digest} | {f"pixels/{item}": own for item, own in self._digests.items()}
        inputs["answers"] = digest_json({fact: given.answer for fact, given in self._answers.items()})
        settings: dict[str, JsonValue] = {
            "extractor": extractor.settings.model_dump() if extractor else None,
            "answering": [answers.settings | asking_settings(self.suite, self.ask_about)] if answers else [],
            "seeds": {item: seed_of(self.seed, item) for item in self._digests if self.model.takes_seeds},
        }
        return RunIdentity(parts, inputs, settings)
