"""Putting a suite's questions to the model under test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from benchmarks.scenegraph.outputs import ANSWERS
from sgcore.errors import ImageError, InputError
from sgcore.graph_files import image_path
from sgcore.images import load_image
from sgcore.journal import Journal, read_journal
from sgcore.json_files import write_records
from sgcore.protocols import Vlm
from sgcore.suite import ModelAnswer, Suite, SuiteFact
from sgeval.console import progress

# Not for relations: told to be brief, a model names a pose ("Standing.") and drops the relation.
_BRIEFLY = " Answer briefly."


@dataclass(frozen=True)
class Examinee:
    name: str
    vlm: Vlm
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
        "instruction": _BRIEFLY.strip(),
        "ask_about": "reference",
    }
    name = Path(model).resolve().name if Path(model).is_dir() else model
    return Examinee(name, LocalVlm(checkpoint, placement, tiling), max_tokens, settings)


def check_has_images(suite: Suite, folder: Path) -> None:
    if not any(graph.image for graph in suite.graphs):
        raise InputError(
            f'{folder}: has no reference images to ask about. Build it from graphs whose "image" can be found.'
        )


def answer_suite(suite: Suite, folder: Path, examinee: Examinee, outputs: Path, force: bool) -> AnsweringReport:
    path = outputs / ANSWERS
    answered = _keep_answered(path, suite, examinee, force)
    waiting: dict[str, list[SuiteFact]] = defaultdict(list)
    for fact in suite.facts:
        if fact.question and fact.fact not in answered:
            waiting[fact.item].append(fact)
    images = {graph.id: image_path(graph, folder) for graph in suite.graphs}
    journal, report = Journal(path), AnsweringReport(skipped=len(answered))
    with progress("Answering", len(waiting)) as advance:
        for item, facts in waiting.items():
            for answer in _ask(examinee, images[item], suite.image_digests.get(item), facts):
                journal.append(answer)
                if answer.error:
                    report.failures[item] = answer.error
                else:
                    report.answered += 1
            advance()
    return report


def _ask(examinee: Examinee, image: Path | None, digest: str | None, facts: Sequence[SuiteFact]) -> list[ModelAnswer]:
    """A question that we could not put is recorded as such, so that it does not count against the model."""
    questions = [f"{fact.question}{'' if fact.kind == 'relation' else _BRIEFLY}" for fact in facts]
    outcomes: list[dict[str, object]]
    try:
        if image is None:
            raise ImageError(f"item {facts[0].item!r} has no reference image. Build the suite again with --root DIR.")
        replies = examinee.vlm.answer(load_image(image), questions, examinee.max_tokens)
        outcomes = [{"answer": reply.text, "truncated": reply.truncated} for reply in replies]
    except ImageError as error:
        outcomes = [{"error": str(error)}] * len(facts)
    shared = {"model": examinee.name, "settings": examinee.settings, "image_sha256": digest}
    return [
        ModelAnswer.model_validate(
            {"fact": fact.fact, "item": fact.item, "question": fact.question, **outcome, **shared}
        )
        for fact, outcome in zip(facts, outcomes, strict=True)
    ]


def _keep_answered(path: Path, suite: Suite, examinee: Examinee, force: bool) -> set[str | None]:
    stored = list(read_journal(path, ModelAnswer))
    asked = {(fact.fact, fact.question, suite.image_digests.get(fact.item)) for fact in suite.facts}
    ours = [
        answer
        for answer in stored
        if (answer.model, answer.settings) == (examinee.name, examinee.settings)
        and (answer.fact, answer.question, answer.image_sha256) in asked
    ]
    if len(ours) < len(stored) and not force:
        raise InputError(
            f"{path}: holds answers from another model, suite or settings. "
            "Choose another folder, or pass --force to replace them."
        )
    kept = [answer for answer in ours if not answer.error]
    if len(kept) < len(stored):
        write_records(path, kept)
    return {answer.fact for answer in kept}
