"""Putting an exam's questions to the model under test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sgcore.errors import ImageError, InputError
from sgcore.images import load_image
from sgcore.journal import Journal, read_journal
from sgcore.json_files import write_records
from sgcore.makers import differences, fits
from sgcore.protocols import Reply
from sgcore.responses import ModelAnswer
from sgcore.wording import some_of
from sgeval.benchmarks.scenegraph.outputs import ANSWERS
from sgeval.console import progress
from sgeval.examinees import Examinee
from sgeval.exams import Exam, Question
from sgeval.scaling.workers import InProcess, Lost


@dataclass
class AnsweringReport:
    answered: int = 0
    skipped: int = 0
    cached: int = 0
    failures: dict[str, str] = field(default_factory=dict)


class AnsweringJob:
    def __init__(self, exam: Exam, examinee: Examinee, outputs: Path, force: bool) -> None:
        self._exam, self._path = exam, outputs / ANSWERS
        self._examinee = replace(examinee, settings=examinee.settings | exam.settings)
        self._kept = [] if force else self._still_good()
        answered = {answer.fact for answer in self._kept}
        self.waiting = [question for question in exam.questions if question.fact not in answered]

    def run(self) -> AnsweringReport:
        write_records(self._path, self._kept)
        batches: dict[object, list[Question]] = defaultdict(list)
        for question in self.waiting:
            batches[question.item, question.images].append(question)
        journal, report = Journal(self._path), AnsweringReport(skipped=len(self._kept))
        workers = InProcess(self._examinee, self._examinee.concurrency)
        with progress("Answering", len(batches)) as advance:
            for questions, replies in workers.map(self._ask, list(batches.values())):
                assert not isinstance(replies, Lost)
                journal.append(*map(self._record, questions, replies))
                if error := next((reply.error for reply in replies if reply.error), None):
                    report.failures[questions[0].item] = error
                report.answered += sum(not reply.error for reply in replies if questions[0].images is not None)
                report.cached += sum(reply.cached for reply in replies)
                advance()
        return report

    def _ask(self, examinee: Examinee, questions: Sequence[Question]) -> list[Reply]:
        """A question that we could not put does not count against the model, unless it is its own image that lacks."""
        item, images = questions[0].item, questions[0].images
        if item in self._exam.undrawn:
            return [Reply("", error=self._exam.undrawn[item])] * len(questions)
        try:
            if images is None:
                raise ImageError(f"item {item!r} has no reference image. Add it, or build the suite with --root DIR.")
            return examinee.vlm.chat(list(map(load_image, images)), [q.prompt for q in questions], examinee.max_tokens)
        except ImageError as error:
            return [Reply("", error=None if self._exam.is_about_drawings else str(error))] * len(questions)

    def _record(self, question: Question, reply: Reply) -> ModelAnswer:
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
        asked = {(question.fact, question.text, question.digest) for question in self._exam.questions}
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
