"""`sgeval run` as a job: the model under test generates images, and then answers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sgcore.errors import ImageError, InputError
from sgcore.ids import digest_file, digest_json, fact_id, item_finder
from sgcore.images import as_png, find_images, is_blank, load_image
from sgcore.io.atomic import atomic_write, exclusive
from sgcore.io.journal import Journal, read_journal
from sgcore.io.json_files import write_records
from sgcore.protocols import ImageGenerator, ImageOutput, Reply, TextGenerator
from sgcore.responses import NO_IMAGE, DrawingRecord, ModelAnswer, differences, fits, required_part
from sgcore.suite import Suite, is_query_suite, read_query_suite
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.registry import bundle_format
from sgeval.benchmarks.scenegraph.outputs import ANSWERS, DRAWINGS, images_folder, mixtures, read_drawings, samples_in
from sgeval.extractors.views import blank
from sgeval.models.load import ModelUnderTest
from sgeval.models.loaded import Loaded
from sgeval.models.workers.pool import WorkerFailure, resumable_map
from sgeval.pipeline.build import load_suite
from sgeval.pipeline.requests import AnswerRequest, RequestSet, requests_of_queries, requests_of_suite
from sgeval.pipeline.shards import Shard, ShardStatus
from sgeval.support.console import note


@dataclass
class InferenceReport:
    """`skipped` counts the answers that were already there, and `kept` the images. `cached` are among `answered`."""

    answered: int = 0
    skipped: int = 0
    cached: int = 0
    drawn: int = 0
    kept: int = 0
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


class GenerationJob:
    """An image's record is written before it, so an image that has no record is the user's."""

    def __init__(self, suite: Suite, model: ModelUnderTest, outputs: Path, seed: int, force: bool) -> None:
        assert model.draws
        self._model, self._outputs, samples = model.draws, outputs, suite.samples
        takes_seeds = self._model.model.takes_seeds
        orders = {
            prompt.item: DrawingRecord(
                item=prompt.item,
                prompt=prompt.prompt,
                model=self._model.name,
                # From the item, not from its turn, so that shards and reruns draw the same.
                seed=int(fact_id(str(seed), prompt.item), 16) % 2**31 if takes_seeds else None,
                run_seed=seed if takes_seeds else None,
                samples=samples,
                settings=self._model.settings,
                drawn_for=model.drawn_for,
            )
            for prompt in suite.prompts
        }
        images = find_images([images_folder(outputs)]) if images_folder(outputs).is_dir() else {}
        stored = {record.item: record for record in read_journal(outputs / DRAWINGS, DrawingRecord)}
        ours = {item: record for item, record in stored.items() if item in orders and record.fulfils(orders[item])}
        self._kept = [
            record.model_copy(update=orders[item].model_dump(include={"samples", "run_seed", "drawn_for"}))
            for item, record in ours.items()
            if not force and (record.withheld or (item in images and digest_file(images[item]) == record.image_sha256))
        ]
        finished = {record.item for record in self._kept}
        find_item = item_finder(set(suite.whole.items))
        self._in_the_way = [
            path
            for name, path in images.items()
            if name not in finished and (find_item(name) in orders or name in stored)
        ]
        if not force and (others := [*(stored.keys() - ours.keys()), *(path.stem for path in self._in_the_way)]):
            raise InputError(
                f"{outputs}: holds images of another model, prompt or settings ({some_of(sorted(set(others)))}). "
                "Choose another folder, or pass --force to replace them."
            )
        self._orders, self._finished = list(orders.values()), finished

    def run(self, report: InferenceReport) -> None:
        for path in self._in_the_way:
            path.unlink()
        write_records(self._outputs / DRAWINGS, self._kept)
        self._folder = images_folder(self._outputs)
        self._folder.mkdir(exist_ok=True)
        self._journal, self._report, report.kept = Journal(self._outputs / DRAWINGS), report, len(self._kept)
        self._withheld = [f"{record.item} ({record.withheld})" for record in self._kept if record.withheld]
        self._blank = list[str]()
        resumable_map("Generating", self._model.workers, _generate, self._orders, self)
        if blank := self._blank:
            report.warnings.append(
                f"{len(blank)} of {report.drawn} images are all black, as a safety filter leaves them, "
                f"and will score g = 0: {some_of(blank)}"
            )
        if withheld := self._withheld:
            report.warnings.append(
                f"the model gave no image for {count_of(len(withheld), 'prompt')}: {some_of(withheld)}"
            )

    def count_waiting(self) -> int:
        return len(self._orders) - len(self._finished)

    def has(self, order: DrawingRecord) -> bool:
        return order.item in self._finished

    def keep(self, orders: Sequence[DrawingRecord], outcome: ImageOutput | WorkerFailure) -> None:
        [order], output = orders, ImageOutput(error=outcome.reason) if isinstance(outcome, WorkerFailure) else outcome
        content = as_png(output.image) if output.image else None
        self._blank += [order.item] if output.image and is_blank(output.image) else []
        told = {name: getattr(output, name) for name in ("withheld", "error", "revised_prompt")}
        digest = content and hashlib.sha256(content).hexdigest()
        self._journal.append(order.model_copy(update=told | {"image_sha256": digest}))
        if content:
            with atomic_write(self._folder / f"{order.item}.png") as file:
                file.write(content)
            self._report.drawn += 1
        elif output.withheld:
            self._withheld.append(f"{order.item} ({output.withheld})")
        else:
            self._report.failures[order.item] = output.error or ""


def _generate(generator: Loaded[ImageGenerator], orders: Sequence[DrawingRecord]) -> ImageOutput:
    return generator.model.draw(orders[0].prompt, orders[0].seed)


# For an item that has no reference image.
_GREY_SIZE = 512, 512


class AnsweringJob:
    def __init__(self, requests: RequestSet, model: ModelUnderTest, outputs: Path, force: bool) -> None:
        assert model.answers
        self._requests, self._path, self._max_tokens = requests, outputs / ANSWERS, model.max_tokens
        self._model = replace(model.answers, settings=model.answers.settings | requests.settings)
        self._kept = [] if force else self._still_good()
        self._answered = {answer.fact for answer in self._kept}

    def run(self, report: InferenceReport) -> None:
        write_records(self._path, self._kept)
        self._journal, self._report, report.skipped = Journal(self._path), report, len(self._kept)
        questions = self._requests.questions
        resumable_map("Answering", self._model.workers, self._ask, questions, self, lambda q: (q.item, q.images), None)
        report.warnings += self._requests.warnings

    def count_waiting(self) -> int:
        return sum(not self.has(question) for question in self._requests.questions)

    def has(self, question: AnswerRequest) -> bool:
        return question.fact in self._answered

    def keep(self, questions: Sequence[AnswerRequest], replies: list[Reply] | WorkerFailure) -> None:
        assert not isinstance(replies, WorkerFailure)
        self._journal.append(*map(self._record, questions, replies))
        if error := next((reply.error for reply in replies if reply.error), None):
            self._report.failures.setdefault(questions[0].item, error)
        self._report.answered += sum(not reply.error for reply in replies if questions[0].images is not None)
        self._report.cached += sum(reply.cached for reply in replies)

    def _ask(self, loaded: Loaded[TextGenerator], questions: Sequence[AnswerRequest]) -> list[Reply]:
        """A question that we could not put does not count against the model, unless it is its own image that lacks."""
        item, images = questions[0].item, questions[0].images
        if item in self._requests.undrawn:
            return [Reply("", error=self._requests.undrawn[item])] * len(questions)
        try:
            if images is None:
                raise ImageError(f"item {item!r} has no reference image. Add it, or build the suite with --root DIR.")
            shown = list(map(load_image, images))
            if self._requests.shows_grey:
                shown = [blank(image.size) for image in shown] or [blank(_GREY_SIZE)]
            return loaded.model.chat(shown, [q.prompt for q in questions], self._max_tokens)
        except ImageError as error:
            return [Reply("", error=None if self._requests.is_about_drawings else str(error))] * len(questions)

    def _record(self, question: AnswerRequest, reply: Reply) -> ModelAnswer:
        return ModelAnswer(
            fact=question.fact,
            item=question.item,
            question=question.text,
            answer=None if reply.error else reply.raw or reply.text,
            error=reply.error,
            withheld=reply.withheld,
            truncated=reply.truncated,
            model=self._model.name,
            image_sha256=question.digest,
            settings=self._model.settings,
        )

    def _still_good(self) -> list[ModelAnswer]:
        # A failed call, or an answer left empty for want of an image, is due again and is nothing to lose.
        stored = [a for a in read_journal(self._path, ModelAnswer) if a.answer or a.withheld or not a.settings]
        asked = {(question.fact, question.text, question.digest) for question in self._requests.questions}
        ours = ModelAnswer(answer=None, model=self._model.name, settings=self._model.settings).maker
        for answer in stored:
            is_ours = fits(answer.maker, ours)
            if not is_ours or (answer.fact, answer.question, answer.image_sha256) not in asked:
                other = "" if is_ours else f" (they differ in {some_of(differences([answer.maker, ours]))})"
                raise InputError(
                    f"{self._path}: holds answers from another model, suite, images or settings{other}. "
                    "Choose another folder, or pass --force to replace them."
                )
        return stored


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
        elif model.answers:
            calls["questions"] = AnsweringJob(self._requests(), model, self._outputs, force).count_waiting()
        return calls

    def run(self, model: ModelUnderTest, force: bool) -> InferenceReport:
        # Shards that were stored without the optional settings must still merge. Their records tell the rest.
        roles = [role and (role.name, required_part(role.settings)) for role in (model.answers, model.draws)]
        job = digest_json(
            [self._digest, roles, self._ask_about, self._samples, self._seed, *[NO_IMAGE] * self._no_image]
        )
        report, requests = InferenceReport(), RequestSet([])
        with exclusive(self._outputs, note):
            status = ShardStatus(self._outputs, "outputs", self._shard, self._items, job, force)
            generation = self._generation(model, force)
            if model.answers and self._ask_about == "reference":
                AnsweringJob(self._requests(), model, self._outputs, force)  # any refusal comes before the generation
            status.begin()
            if force and model.answers:
                self._give_up_answers(model.answers)
            if generation:
                generation.run(report)
            if model.answers:
                requests = self._requests()
                AnsweringJob(requests, model, self._outputs, force).run(report)
            drawings = list(read_drawings(self._outputs).values())
            report.warnings += self._doubts(model, drawings)
            status.finish(report.failures, answers=len(requests.questions), drawings=len(drawings))
        return report

    def _give_up_answers(self, model: Loaded[TextGenerator]) -> None:
        """Before the generation, or a job that is stopped there and then resumed would keep them."""
        if model.cache:
            model.cache.start_afresh()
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
        if model.draws is None and self._needs_generator:
            raise InputError("--samples needs a model that draws.")
        if self._no_image and model.answers is None:
            raise InputError("--no-image needs a model that answers.")
        if model.draws is None or self._suite is None or self._no_image:
            return None
        return GenerationJob(self._suite.with_samples(self._samples), model, self._outputs, self._seed, force)

    def _requests(self) -> RequestSet:
        if self._suite is None:
            return requests_of_queries(self._folder, self._own_items)
        suite = self._suite.with_samples(self._samples) if self._ask_about == "generated" else self._suite
        return requests_of_suite(suite, self._folder, self._outputs, self._ask_about, self._no_image)
