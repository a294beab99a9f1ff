"""`sgeval run` as a job: the model under test generates images, and then answers."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sgcore.errors import ImageError, InputError
from sgcore.ids import digest_file, digest_json, fact_id, item_finder
from sgcore.images import as_png, find_images, load_image
from sgcore.io.atomic import atomic_write, exclusive
from sgcore.io.journal import Journal, read_journal
from sgcore.io.json_files import write_records
from sgcore.protocols import ImageGenerator, ImageOutput, Reply
from sgcore.responses import DrawingRecord, ModelAnswer, differences, fits, required_part
from sgcore.suite import Suite, is_query_suite, read_query_suite
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.scenegraph.outputs import ANSWERS, DRAWINGS, images_folder, mixtures, read_drawings, samples_in
from sgeval.models.under_test import Artist, Examinee
from sgeval.models.workers.pool import InProcess, WorkerFailure
from sgeval.pipeline.build import load_suite
from sgeval.pipeline.requests import AnswerRequest, RequestSet, requests_of_queries, requests_of_suite
from sgeval.pipeline.shards import Shard, ShardStatus
from sgeval.support.console import note, progress

# Having the model under test draw a suite's prompts.


@dataclass
class GenerationReport:
    drawn: int = 0
    skipped: int = 0
    withheld: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


class GenerationJob:
    """A drawing's record is written before its image, so an image that has no record is the user's."""

    def __init__(self, suite: Suite, artist: Artist, outputs: Path, seed: int, force: bool) -> None:
        self._artist, self._outputs, samples = artist, outputs, suite.samples
        orders = {
            prompt.item: DrawingRecord(
                item=prompt.item,
                prompt=prompt.prompt,
                model=artist.name,
                # From the item, not from its turn, so that shards and reruns draw the same.
                seed=int(fact_id(str(seed), prompt.item), 16) % 2**31 if artist.takes_seeds else None,
                run_seed=seed if artist.takes_seeds else None,
                samples=samples,
                settings=artist.settings,
                drawn_for=artist.drawn_for,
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
        find_item = item_finder({graph.id for graph in suite.whole.graphs})
        self._in_the_way = [
            path
            for name, path in images.items()
            if name not in finished and (find_item(name) in orders or name in stored)
        ]
        if not force and (others := [*(stored.keys() - ours.keys()), *(path.stem for path in self._in_the_way)]):
            raise InputError(
                f"{outputs}: holds drawings of another model, prompt or settings ({some_of(sorted(set(others)))}). "
                "Choose another folder, or pass --force to replace them."
            )
        self.waiting = [order for item, order in orders.items() if item not in finished]

    def run(self) -> GenerationReport:
        for path in self._in_the_way:
            path.unlink()
        write_records(self._outputs / DRAWINGS, self._kept)
        folder = images_folder(self._outputs)
        folder.mkdir(exist_ok=True)
        journal, report = Journal(self._outputs / DRAWINGS), GenerationReport(skipped=len(self._kept))
        report.withheld = {record.item: record.withheld for record in self._kept if record.withheld}
        with progress("Drawing", len(self.waiting)) as advance:
            for order, outcome in InProcess(self._artist.generator, self._artist.concurrency).map(_draw, self.waiting):
                drawn = ImageOutput(error=outcome.reason) if isinstance(outcome, WorkerFailure) else outcome
                content = as_png(drawn.image) if drawn.image else None
                told = {name: getattr(drawn, name) for name in ("withheld", "error", "revised_prompt")}
                journal.append(
                    order.model_copy(update=told | {"image_sha256": content and hashlib.sha256(content).hexdigest()})
                )
                if content:
                    with atomic_write(folder / f"{order.item}.png") as file:
                        file.write(content)
                    report.drawn += 1
                elif drawn.withheld:
                    report.withheld[order.item] = drawn.withheld
                else:
                    report.failures[order.item] = drawn.error or ""
                advance()
        return report


def _draw(generator: ImageGenerator, order: DrawingRecord) -> ImageOutput:
    return generator.draw(order.prompt, order.seed)


# Putting an exam's questions to the model under test.


@dataclass
class AnsweringReport:
    answered: int = 0
    skipped: int = 0
    cached: int = 0
    failures: dict[str, str] = field(default_factory=dict)


class AnsweringJob:
    def __init__(self, requests: RequestSet, examinee: Examinee, outputs: Path, force: bool) -> None:
        self._requests, self._path = requests, outputs / ANSWERS
        self._examinee = replace(examinee, settings=examinee.settings | requests.settings)
        self._kept = [] if force else self._still_good()
        answered = {answer.fact for answer in self._kept}
        self.waiting = [question for question in requests.questions if question.fact not in answered]

    def run(self) -> AnsweringReport:
        write_records(self._path, self._kept)
        batches: dict[object, list[AnswerRequest]] = defaultdict(list)
        for question in self.waiting:
            batches[question.item, question.images].append(question)
        journal, report = Journal(self._path), AnsweringReport(skipped=len(self._kept))
        workers = InProcess(self._examinee, self._examinee.concurrency)
        with progress("Answering", len(batches)) as advance:
            for questions, replies in workers.map(self._ask, list(batches.values())):
                assert not isinstance(replies, WorkerFailure)
                journal.append(*map(self._record, questions, replies))
                if error := next((reply.error for reply in replies if reply.error), None):
                    report.failures[questions[0].item] = error
                report.answered += sum(not reply.error for reply in replies if questions[0].images is not None)
                report.cached += sum(reply.cached for reply in replies)
                advance()
        return report

    def _ask(self, examinee: Examinee, questions: Sequence[AnswerRequest]) -> list[Reply]:
        """A question that we could not put does not count against the model, unless it is its own image that lacks."""
        item, images = questions[0].item, questions[0].images
        if item in self._requests.undrawn:
            return [Reply("", error=self._requests.undrawn[item])] * len(questions)
        try:
            if images is None:
                raise ImageError(f"item {item!r} has no reference image. Add it, or build the suite with --root DIR.")
            return examinee.vlm.chat(list(map(load_image, images)), [q.prompt for q in questions], examinee.max_tokens)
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
            model=self._examinee.name,
            image_sha256=question.digest,
            settings=self._examinee.settings,
        )

    def _still_good(self) -> list[ModelAnswer]:
        # A failed call, or an answer left empty for want of a drawing, is due again and is nothing to lose.
        stored = [a for a in read_journal(self._path, ModelAnswer) if a.answer or a.withheld or not a.settings]
        asked = {(question.fact, question.text, question.digest) for question in self._requests.questions}
        ours = ModelAnswer(answer=None, model=self._examinee.name, settings=self._examinee.settings).maker
        for answer in stored:
            is_ours = fits(answer.maker, ours)
            if not is_ours or (answer.fact, answer.question, answer.image_sha256) not in asked:
                other = "" if is_ours else f" (they differ in {some_of(differences([answer.maker, ours]))})"
                raise InputError(
                    f"{self._path}: holds answers from another model, suite, images or settings{other}. "
                    "Choose another folder, or pass --force to replace them."
                )
        return stored


# `sgeval run` as a job: the model under test draws, and then answers.


@dataclass
class InferenceReport:
    """`skipped` counts the answers that were already there, and `kept` the drawings. `cached` are among `answered`."""

    answered: int = 0
    skipped: int = 0
    cached: int = 0
    drawn: int = 0
    kept: int = 0
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


class InferenceJob:
    def __init__(
        self, folder: Path, outputs: Path, ask_about: str | None, samples: int | None, seed: int, shard: Shard | None
    ) -> None:
        self._folder, self._outputs, self._seed, self._shard = folder, outputs, seed, shard
        self._ask_about, self._samples = ask_about or "reference", samples or samples_in(outputs)
        self._suite: Suite | None = None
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
            self._items, self._digest = [graph.id for graph in whole.graphs], whole.digest
            self._suite = whole.only(self._own_items)

    @property
    def _own_items(self) -> set[str]:
        return self._shard.pick(self._items) if self._shard else set(self._items)

    def count_calls(self, examinee: Examinee | None, artist: Artist | None, force: bool) -> dict[str, int]:
        """Those that the cache holds are counted too."""
        generation = self._generation(artist, force)
        calls = {"drawings": len(generation.waiting) if generation else 0, "questions": 0}
        if examinee and self._suite and calls["drawings"] and self._ask_about == "generated":
            calls["questions"] = self._suite.with_samples(self._samples).record.questions
        elif examinee:
            calls["questions"] = len(AnsweringJob(self._requests(), examinee, self._outputs, force).waiting)
        return calls

    def run(self, examinee: Examinee | None, artist: Artist | None, force: bool) -> InferenceReport:
        # Shards that were stored without the optional settings must still merge. Their records tell the rest.
        roles = [role and (role.name, required_part(role.settings)) for role in (examinee, artist)]
        job = digest_json([self._digest, roles, self._ask_about, self._samples, self._seed])
        report = InferenceReport()
        with exclusive(self._outputs, note):
            mark = ShardStatus(self._outputs, "outputs", self._shard, self._items, job, force)
            generation = self._generation(artist, force)
            if examinee and self._ask_about == "reference":
                AnsweringJob(self._requests(), examinee, self._outputs, force)  # any refusal comes before the drawing
            mark.begin()
            if force and examinee:
                self._give_up_answers(examinee)
            if generation:
                generated = generation.run()
                report.drawn, report.kept, report.failures = generated.drawn, generated.skipped, generated.failures
                if withheld := [f"{item} ({why})" for item, why in generated.withheld.items()]:
                    report.warnings.append(
                        f"the model gave no image for {count_of(len(withheld), 'prompt')}: {some_of(withheld)}"
                    )
            requests = self._requests() if examinee else RequestSet([])
            if examinee:
                answers = AnsweringJob(requests, examinee, self._outputs, force).run()
                report.answered, report.skipped, report.cached = answers.answered, answers.skipped, answers.cached
                report.failures, report.warnings = (
                    answers.failures | report.failures,
                    report.warnings + requests.warnings,
                )
            drawings = list(read_drawings(self._outputs).values())
            report.warnings += self._doubts(examinee, artist, drawings)
            mark.finish(report.failures, answers=len(requests.questions), drawings=len(drawings))
        return report

    def _give_up_answers(self, examinee: Examinee) -> None:
        """Before the drawing, or a job that is stopped there and then resumed would keep them."""
        if examinee.cache:
            examinee.cache.start_afresh()
        (self._outputs / ANSWERS).unlink(missing_ok=True)

    def _doubts(self, examinee: Examinee | None, artist: Artist | None, drawings: list[DrawingRecord]) -> list[str]:
        """Of whose the folder's outputs are. Answers that this job did not touch are left to eval."""
        answers = list(read_journal(self._outputs / ANSWERS, ModelAnswer)) if examinee else []
        doubts = mixtures(answers, drawings)
        for role, what, records in ((examinee, "answer", answers), (artist, "drawing", drawings)):
            unstated = [names for r in records if role and (names := role.settings.keys() - r.settings.keys())]
            if role and unstated:
                doubts.append(
                    f"{count_of(len(unstated), what)} stored with no {' or '.join(sorted(unstated[0]))}, and taken as "
                    "this model's. If that is wrong, pass --force"
                )
        return doubts

    def _generation(self, artist: Artist | None, force: bool) -> GenerationJob | None:
        if artist is None or self._suite is None:
            return None
        return GenerationJob(self._suite.with_samples(self._samples), artist, self._outputs, self._seed, force)

    def _requests(self) -> RequestSet:
        if self._suite is None:
            return requests_of_queries(self._folder, self._own_items)
        suite = self._suite.with_samples(self._samples) if self._ask_about == "generated" else self._suite
        return requests_of_suite(suite, self._folder, self._outputs, self._ask_about)
