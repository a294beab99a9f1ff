"""Putting a suite's questions to the model under test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import JsonValue

from benchmarks.scenegraph.outputs import ANSWERS
from sgcore.errors import ImageError, InputError
from sgcore.images import load_image
from sgcore.journal import Journal, read_journal
from sgcore.json_files import write_records
from sgcore.protocols import ChatModel
from sgcore.suite import ModelAnswer
from sgeval.console import progress
from sgeval.exams import Exam, Question


@dataclass(frozen=True)
class Examinee:
    name: str
    vlm: ChatModel
    max_tokens: int
    settings: dict[str, JsonValue]


@dataclass
class AnsweringReport:
    answered: int = 0
    skipped: int = 0
    failures: dict[str, str] = field(default_factory=dict)


def prepare_examinee(model: str, device: str, dtype: str, tiling: bool, max_tokens: int) -> Examinee:
    from sgeval.backends.checkpoints import find_checkpoint
    from sgeval.backends.devices import choose_placement
    from sgeval.backends.vlm import LocalVlm

    placement, checkpoint = choose_placement(device, dtype), find_checkpoint(model)
    settings: dict[str, JsonValue] = {
        "revision": checkpoint.revision,
        "dtype": placement.dtype_name,
        "tiling": tiling,
        "decoding": "greedy",
        "max_tokens": max_tokens,
    }
    name = Path(model).resolve().name if Path(model).is_dir() else model
    return Examinee(name, LocalVlm(checkpoint, placement, tiling), max_tokens, settings)


def sit_exam(exam: Exam, examinee: Examinee, outputs: Path, force: bool) -> AnsweringReport:
    path = outputs / ANSWERS
    examinee = replace(examinee, settings=examinee.settings | exam.settings)
    answered = _keep_answered(path, exam, examinee, force)
    waiting: dict[object, list[Question]] = defaultdict(list)
    for question in exam.questions:
        if question.fact not in answered:
            waiting[question.item, question.images].append(question)
    journal, report = Journal(path), AnsweringReport(skipped=len(answered))
    with progress("Answering", len(waiting)) as advance:
        for questions in waiting.values():
            for question, answer in zip(questions, _ask(examinee, questions, exam.is_about_drawings), strict=True):
                journal.append(answer)
                if answer.error:
                    report.failures[question.item] = answer.error
                else:
                    report.answered += question.images is not None
            advance()
    return report


def _ask(examinee: Examinee, questions: Sequence[Question], about_drawings: bool) -> list[ModelAnswer]:
    """A question that we could not put does not count against the model, unless it is the model's image that lacks."""
    item, images = questions[0].item, questions[0].images
    outcomes: list[dict[str, object]]
    try:
        if images is None:
            raise ImageError(f"item {item!r} has no reference image. Add it, or build the suite again with --root DIR.")
        replies = examinee.vlm.chat(list(map(load_image, images)), [q.prompt for q in questions], examinee.max_tokens)
        outcomes = [{"answer": reply.text, "truncated": reply.truncated} for reply in replies]
    except ImageError as error:
        outcomes = [{"answer": ""} if about_drawings else {"error": str(error)}] * len(questions)
    shared = {"item": item, "model": examinee.name, "settings": examinee.settings}
    return [
        ModelAnswer.model_validate({"fact": q.fact, "question": q.text, "image_sha256": q.digest, **outcome, **shared})
        for q, outcome in zip(questions, outcomes, strict=True)
    ]


def _keep_answered(path: Path, exam: Exam, examinee: Examinee, force: bool) -> set[str | None]:
    everything = list(read_journal(path, ModelAnswer))
    # An answer that was left empty for want of a drawing is due again, and is nothing to lose.
    stored = [answer for answer in everything if answer.answer or answer.error or not answer.settings]
    asked = {(question.fact, question.text, question.digest) for question in exam.questions}
    ours = [
        answer
        for answer in stored
        if (answer.model, answer.settings) == (examinee.name, examinee.settings)
        and (answer.fact, answer.question, answer.image_sha256) in asked
    ]
    if len(ours) < len(stored) and not force:
        raise InputError(
            f"{path}: holds answers from another model, suite, images or settings. "
            "Choose another folder, or pass --force to replace them."
        )
    kept = [answer for answer in ours if not answer.error]
    if len(kept) < len(everything):
        write_records(path, kept)
    return {answer.fact for answer in kept}
