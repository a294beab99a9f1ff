"""`sgeval run` as a job: the model under test generates images, and then answers."""

from pathlib import Path

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.images import images_under
from sgcore.io.atomic import exclusive
from sgcore.io.journal import read_journal
from sgcore.protocols import TextGenerator
from sgcore.responses import IMAGE_SIDE, NO_IMAGE, DrawingRecord, ModelAnswer, required_part
from sgcore.suite import Suite, is_query_suite, read_query_suite
from sgcore.wording import count_of
from sgeval.benchmarks.registry import bundle_format
from sgeval.benchmarks.scenegraph.outputs import ANSWERS, images_folder, mixtures, read_drawings, samples_in
from sgeval.models.loaded import Loaded
from sgeval.models.under_test import ModelUnderTest
from sgeval.pipeline.build import load_suite
from sgeval.pipeline.inference import AnsweringJob, GenerationJob, InferenceReport
from sgeval.pipeline.requests import RequestSet, requests_of_queries, requests_of_suite
from sgeval.pipeline.shards import Shard, ShardStatus
from sgeval.support.console import note


class InferenceJob:
    def __init__(
        self,
        folder: Path,
        outputs: Path,
        ask_about: str | None,
        samples: int | None,
        seed: int,
        shard: Shard | None,
        no_image: bool = False,
    ) -> None:
        if no_image and (ask_about == "generated" or samples or is_query_suite(folder)):
            raise InputError(
                "--no-image shows grey in place of a suite's reference images, and draws nothing. "
                "Leave it out, or pass only a suite and --model."
            )
        self._no_image = no_image
        self._folder, self._outputs, self._seed, self._shard = folder, outputs, seed, shard
        self._ask_about, self._samples = ask_about or "reference", samples or samples_in(outputs)
        self._suite: Suite | None = None
        self._needs_generator = (samples or 1) > 1 and ask_about != "generated"
        if is_query_suite(folder):
            if ask_about or samples:
                raise InputError(f"{folder}: its queries name their own images. Leave out --ask-about and --samples.")
            queries = read_query_suite(folder)
            self._items, self._digest = (
                list({q.item: None for q in queries}),
                digest_json([q.model_dump() for q in queries]),
            )
        else:
            whole = load_suite(folder)
            self._items, self._digest = whole.items, whole.digest
            self._suite = whole.only(self._own_items)
            if (
                ask_about is None
                and not no_image
                and not any(graph.image for graph in whole.graphs)
                and not bundle_format(whole.benchmark)
            ):
                self._ask_about, self._needs_generator = "generated", False

    @property
    def _own_items(self) -> set[str]:
        return self._shard.pick(self._items) if self._shard else set(self._items)

    def count_calls(self, model: ModelUnderTest, force: bool) -> dict[str, int]:
        """Those that the cache holds are counted too."""
        generation = self._generation(model, force)
        calls = {"drawings": generation.count_waiting() if generation else 0, "questions": 0}
        if model.answers and self._suite and calls["drawings"] and self._ask_about == "generated":
            calls["questions"] = self._suite.with_samples(self._samples).about_generated().record.questions
        elif (answering := self._answering(model, force)) is not None:
            calls["questions"] = answering.count_waiting()
            calls |= {"edits": edits} if (edits := answering.count_waiting_edits()) else {}
        return calls

    def run(self, model: ModelUnderTest, force: bool) -> InferenceReport:
        # Shards that were stored without the optional settings must still merge. Their records tell the rest.
        roles = [role and (role.name, required_part(role.settings)) for role in (model.answers, model.draws)]
        job = digest_json(
            [self._digest, roles, self._ask_about, self._samples, self._seed, *[NO_IMAGE] * self._no_image]
        )
        report = InferenceReport()
        with exclusive(self._outputs, note):
            status = ShardStatus(self._outputs, "outputs", self._shard, self._items, job, force)
            generation = self._generation(model, force)
            if self._ask_about == "reference":
                self._answering(model, force)  # any refusal comes before the generation
            status.begin()
            if force and model.answers:
                self._give_up_answers(model.answers)
            if generation:
                generation.run(report)
            if (answering := self._answering(model, force)) is not None:
                answering.run(report)
            drawings = list(read_drawings(self._outputs).values())
            report.warnings += self._doubts(model, drawings)
            if (
                self._suite
                and not self._shard
                and not self._no_image
                and (bundle := bundle_format(self._suite.benchmark))
            ):
                bundle.export(self._folder, self._outputs, model.name)
            status.finish(report.failures, answers=len(answering or ()), drawings=len(drawings))
        return report

    def _give_up_answers(self, model: Loaded[TextGenerator]) -> None:
        """Before the generation, or a job that is stopped there and then resumed would keep them."""
        if model.cache:
            model.cache.start_afresh()
        if self._suite is not None:
            (self._outputs / ANSWERS).unlink(missing_ok=True)

    def _doubts(self, model: ModelUnderTest, drawings: list[DrawingRecord]) -> list[str]:
        """Of whose the folder's outputs are. Answers that this job did not touch are left to eval."""
        answers = list(read_journal(self._outputs / ANSWERS, ModelAnswer)) if model.answers else []
        doubts = mixtures(answers, drawings)
        for role, what, records in ((model.answers, "answer", answers), (model.draws, "image", drawings)):
            unstated = [names for r in records if role and (names := role.settings.keys() - r.settings.keys())]
            if role and unstated:
                doubts.append(
                    f"{count_of(len(unstated), what)} stored with no {' or '.join(sorted(unstated[0]))}, and taken as "
                    "this model's. If that is wrong, pass --force"
                )
        return doubts

    def _generation(self, model: ModelUnderTest, force: bool) -> GenerationJob | None:
        if "draw" not in model.abilities and self._needs_generator:
            raise InputError("--samples needs a model that draws.")
        if self._no_image and model.answers is None:
            raise InputError("--no-image needs a model that answers.")
        if "draw" not in model.abilities or self._suite is None or self._no_image or self._has_own_images(model):
            return None
        return GenerationJob(self._suite.with_samples(self._samples), model, self._outputs, self._seed, force)

    def _has_own_images(self, model: ModelUnderTest) -> bool:
        """Janus or Emu3, named only to answer about images that the user has put there."""
        is_unasked = model.answers and IMAGE_SIDE in model.answers.settings and model.drawn_for is None
        folder = images_folder(self._outputs)
        return bool(is_unasked and folder.is_dir() and any(images_under(folder)) and not read_drawings(self._outputs))

    def _answering(self, model: ModelUnderTest, force: bool) -> AnsweringJob | None:
        if model.answers is None and self._suite is not None:
            return None
        return AnsweringJob(self._requests(), model, self._outputs, self._seed, force)

    def _requests(self) -> RequestSet:
        if self._suite is None:
            return requests_of_queries(self._folder, self._own_items)
        suite = self._suite.with_samples(self._samples) if self._ask_about == "generated" else self._suite
        return requests_of_suite(suite, self._folder, self._outputs, self._ask_about, self._no_image)
