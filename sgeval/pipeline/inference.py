"""The model under test at work: it generates a suite's images, and answers its questions."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pydantic import JsonValue

from sgcore.errors import ImageError, InputError
from sgcore.ids import digest_file, fact_id, item_finder
from sgcore.images import as_png, find_images, is_blank, load_image, save_png
from sgcore.io.atomic import atomic_write
from sgcore.io.journal import Journal, read_journal
from sgcore.io.json_files import write_records
from sgcore.protocols import Ability, ImageOutput, ImageRequest, Reply
from sgcore.responses import EDITED_BY, SEVERAL_IMAGES, DrawingRecord, ModelAnswer, differences, fits
from sgcore.suite import Suite
from sgcore.wording import as_file_name, count_of, some_of
from sgeval.benchmarks.scenegraph.outputs import (
    ANSWERS,
    DRAWINGS,
    EDITS,
    images_folder,
)
from sgeval.extractors.views import blank
from sgeval.models.under_test import EmptyStart, ModelUnderTest
from sgeval.models.workers.pool import WorkerFailure, resumable_map
from sgeval.pipeline.requests import AnswerRequest, RequestSet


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

    def add(self, other: "InferenceReport") -> None:
        for name, value in vars(other).items():
            own = getattr(self, name)
            setattr(self, name, own | value if isinstance(own, dict) else own + value)


def seed_of(seed: int, name: str) -> int:
    """From the item, not from its turn, so that shards and reruns draw the same."""
    return int(fact_id(str(seed), name), 16) % 2**31


class GenerationJob:
    """An image's record is written before it, so an image that has no record is the user's."""

    def __init__(self, suite: Suite, model: ModelUnderTest, outputs: Path, seed: int, force: bool) -> None:
        assert model.draws
        self._tested, self._model, self._outputs = model, model.draws, outputs
        samples, takes_seeds = suite.samples, model.takes_seeds
        orders = {
            prompt.item: DrawingRecord(
                item=prompt.item,
                prompt=prompt.prompt,
                model=self._model.name,
                seed=seed_of(seed, prompt.item) if takes_seeds else None,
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
        self._start = EmptyStart(self._model, "image", any(record.image_sha256 for record in self._kept))
        workers, most = self._tested.workers(self._model), self._tested.batch_size
        with self._start.guarding(partial(write_records, self._outputs / DRAWINGS, self._kept)):
            resumable_map("Generating", workers, _generate, self._orders, self, most=most)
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

    def keep(self, orders: Sequence[DrawingRecord], outcome: list[ImageOutput] | WorkerFailure) -> None:
        outputs = [ImageOutput(error=outcome.reason)] if isinstance(outcome, WorkerFailure) else outcome
        for order, output in zip(orders, outputs, strict=True):
            self._keep(order, output)
        self._start.see_all([(output.image is not None, output.withheld) for output in outputs])

    def _keep(self, order: DrawingRecord, output: ImageOutput) -> None:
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


def _generate(model: ModelUnderTest, orders: Sequence[DrawingRecord]) -> list[ImageOutput]:
    return model.draw([ImageRequest(order.prompt, order.seed) for order in orders])


# For an item that has no reference image.
_GREY_SIZE = 512, 512


class AnsweringJob:
    """An answer that is an image is a file in `edits/`, whose path stands in place of the text."""

    def __init__(self, requests: RequestSet, model: ModelUnderTest, outputs: Path, seed: int, force: bool) -> None:
        self._requests, self._path, self._tested, self._seed = requests, outputs / ANSWERS, model, seed
        # An edit is recorded as the answering model's, so one that only edits joins the answers that are there.
        texts = (
            [] if model.answers else [a for a in read_journal(self._path, ModelAnswer) if EDITED_BY not in a.settings]
        )
        self._name = model.answers.name if model.answers else texts[0].model if texts else model.name
        self._settings = (
            model.answers.settings if model.answers else texts[0].settings if texts else {}
        ) | requests.settings
        several: dict[str, JsonValue] = {} if model.several_images == "all" else {SEVERAL_IMAGES: model.several_images}
        self._editor: JsonValue = None
        if model.draws:
            self._editor = {"model": model.draws.name, "run_seed": seed, **model.draws.settings, **several}
        self._questions = requests.questions if model.answers else []
        self._edits = [edit for edit in requests.edits if _ability_for(edit) in model.abilities]
        self._kept = self._of_the_other_side() if force else self._still_good()
        self._answered = {answer.fact for answer in self._kept}

    def __len__(self) -> int:
        return len(self._questions) + len(self._edits)

    def run(self, report: InferenceReport) -> None:
        write_records(self._path, self._kept)
        self._journal, self._report, report.skipped = Journal(self._path), report, len(self._kept)
        self._withheld, model = Counter(answer.withheld for answer in self._kept if answer.withheld), self._tested
        self._cut = 0
        if model.answers:
            self._start = EmptyStart(model.answers, "answer", any(answer.answer for answer in self._kept))
            ask = partial(_ask, replace(self._requests, questions=[], edits=[]))
            with self._start.guarding(partial(write_records, self._path, self._kept)):
                workers = model.workers(model.answers)
                resumable_map("Answering", workers, ask, self._questions, self, lambda q: (q.item, q.images), None)
        if model.draws and self._edits:
            self._start = EmptyStart(
                model.draws, "image", any(EDITED_BY in a.settings and a.answer for a in self._kept)
            )
            edit, so_far = partial(_edit, self._seed), list(read_journal(self._path, ModelAnswer))
            with self._start.guarding(partial(write_records, self._path, so_far)):
                workers = model.workers(model.draws)
                resumable_map("Editing", workers, edit, self._edits, self, _ability_for, model.batch_size)
        report.warnings += self._requests.warnings
        if self._withheld:
            counts = ", ".join(f"{count} {why}" for why, count in self._withheld.items())
            report.warnings.append(f"replies that hold nothing, and will score 0: {counts}")
        if self._cut:
            report.warnings.append(
                f"{count_of(self._cut, 'answer')} cut off at the length limit. If the model reasons before it answers, "
                "raise --max-tokens, or a served model's thinking_tokens"
            )
        if unable := len(self._requests.edits) - len(self._edits):
            report.warnings.append(
                f"left out {count_of(unable, 'query')} for an edited image, as the model cannot edit. "
                "Give it edit(images, prompt, seed), or name one that can with --draw"
            )

    def count_waiting(self) -> int:
        return sum(not self.has(question) for question in self._questions)

    def count_waiting_edits(self) -> int:
        return sum(not self.has(edit) for edit in self._edits)

    def has(self, question: AnswerRequest) -> bool:
        return question.fact in self._answered

    def keep(self, questions: Sequence[AnswerRequest], outcome: Sequence[Reply | ImageOutput] | WorkerFailure) -> None:
        outputs = [Reply("", error=outcome.reason)] if isinstance(outcome, WorkerFailure) else outcome
        records = list(map(self._record, questions, outputs))
        self._journal.append(*records)
        for question, record in zip(questions, records, strict=True):
            if record.error:
                self._report.failures.setdefault(question.item, record.error)
            self._report.answered += not record.error and question.images is not None
            self._cut += record.truncated and not record.withheld
            self._withheld.update(filter(None, [record.withheld]))
        self._report.cached += sum(isinstance(output, Reply) and output.cached for output in outputs)
        self._start.see_all(
            [(bool(record.answer) and record.withheld != "empty", record.withheld) for record in records]
        )

    def _record(self, question: AnswerRequest, output: Reply | ImageOutput) -> ModelAnswer:
        if isinstance(output, Reply):
            text, settings = output.raw or output.text, self._settings
        else:
            text, settings = "", self._settings | {EDITED_BY: self._editor}
            if output.image:
                save_png(output.image, self._path.parent / (text := f"{EDITS}/{as_file_name(question.fact)}.png"))
        return ModelAnswer(
            fact=question.fact,
            item=question.item,
            question=question.text,
            answer=None if output.error else text,
            error=output.error,
            withheld=output.withheld,
            truncated=isinstance(output, Reply) and output.truncated,
            model=self._name,
            image_sha256=question.digest,
            settings=settings,
        )

    def _of_the_other_side(self) -> list[ModelAnswer]:
        """What --force leaves: the texts if the model only edits, and the edits if it only answers."""
        if not self._requests.edits or (self._questions and self._edits):
            return []
        ours = ModelAnswer(answer=None, model=self._name, settings=self._settings).maker
        stored = (answer for answer in read_journal(self._path, ModelAnswer) if not answer.error)
        return [a for a in stored if (EDITED_BY in a.settings) != bool(self._edits) and fits(a.maker, ours)]

    def _still_good(self) -> list[ModelAnswer]:
        # A failed call, or an answer left empty for want of an image, is due again and is nothing to lose.
        stored = [a for a in read_journal(self._path, ModelAnswer) if a.answer or a.withheld or not a.settings]
        answers = self._tested.answers
        if answers and answers.is_served and all(answer.withheld in ("empty", "truncated") for answer in stored):
            return []  # the server was set up wrongly
        asked = {(q.fact, q.text, q.digest) for q in (*self._requests.questions, *self._requests.edits)}
        ours = ModelAnswer(answer=None, model=self._name, settings=self._settings).maker
        for answer in stored:
            is_ours = fits(answer.maker, ours)
            is_our_edit = not self._edits or answer.settings.get(EDITED_BY, self._editor) == self._editor
            if not (is_ours and is_our_edit) or (answer.fact, answer.question, answer.image_sha256) not in asked:
                other = "" if is_ours else f" (they differ in {some_of(differences([answer.maker, ours]))})"
                raise InputError(
                    f"{self._path}: holds answers from another model, suite, images or settings{other}. "
                    "Choose another folder, or pass --force to replace them."
                )
        return [
            a for a in stored if not (EDITED_BY in a.settings and a.answer) or (self._path.parent / a.answer).is_file()
        ]


def _ability_for(edit: AnswerRequest) -> Ability:
    return "edit" if edit.images else "draw"


def _ask(requests: RequestSet, model: ModelUnderTest, questions: Sequence[AnswerRequest]) -> list[Reply]:
    """A question that we could not put does not count against the model, unless it is its own image that lacks."""
    item, images = questions[0].item, questions[0].images
    if item in requests.undrawn:
        return [Reply("", error=requests.undrawn[item])] * len(questions)
    try:
        if images is None:
            raise ImageError(f"item {item!r} has no reference image. Add it, or build the suite with --root DIR.")
        shown = list(map(load_image, images))
        if requests.shows_grey:
            shown = [blank(image.size) for image in shown] or [blank(_GREY_SIZE)]
        return model.ask(shown, [question.prompt for question in questions], model.max_tokens)
    except ImageError as error:
        return [Reply("", error=None if requests.is_about_drawings else str(error))] * len(questions)


def _edit(seed: int, model: ModelUnderTest, edits: Sequence[AnswerRequest]) -> list[ImageOutput]:
    try:
        shown = [list(map(load_image, edit.images or ())) for edit in edits]
    except ImageError as error:
        if len(edits) > 1:
            return [output for edit in edits for output in _edit(seed, model, [edit])]
        return [ImageOutput(error=str(error))]
    return model.draw([ImageRequest(e.prompt, seed_of(seed, e.fact), own) for e, own in zip(edits, shown, strict=True)])
