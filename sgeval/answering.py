"""Putting a suite's questions to the model under test."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import JsonValue

from benchmarks import xtc
from benchmarks.scenegraph.outputs import ANSWERS, IMAGES, digests_of, read_images
from sgcore.errors import ImageError, InputError
from sgcore.graph_files import image_path
from sgcore.images import load_image
from sgcore.journal import Journal, read_journal
from sgcore.json_files import write_records
from sgcore.protocols import ChatModel
from sgcore.suite import OWN_BENCHMARK, ModelAnswer, Suite, SuiteFact
from sgeval.console import progress

# For relations, and for the other kinds. Told to be brief, a model names a pose ("Standing.") and drops the relation.
_INSTRUCTIONS = {
    OWN_BENCHMARK: ("", "Answer briefly."),
    xtc.BENCHMARK: ("Name the relations that apply.", "Use three words at most."),
}


@dataclass(frozen=True)
class Examinee:
    name: str
    vlm: ChatModel
    max_tokens: int
    settings: dict[str, JsonValue]


@dataclass(frozen=True)
class Pictures:
    """The images that the model is questioned on, and their hashes, by item."""

    role: str
    paths: dict[str, Path]
    digests: dict[str, str]
    warnings: list[str]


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


def find_pictures(suite: Suite, folder: Path, outputs: Path, ask_about: str) -> Pictures:
    warnings: list[str] = []
    if ask_about == "generated":
        drawings = read_images(outputs / IMAGES, suite, warnings) if (outputs / IMAGES).is_dir() else {}
        if not drawings:
            raise InputError(f"{outputs / IMAGES}: holds no drawing to ask about. Put them there, as <item>.png.")
        return Pictures(ask_about, drawings, digests_of(drawings), warnings)
    paths = {graph.id: path for graph in suite.graphs if (path := image_path(graph, folder))}
    if not paths:
        remedy = (
            'Build it from graphs whose "image" can be found' if suite.benchmark == OWN_BENCHMARK else "Add images/"
        )
        raise InputError(f"{folder}: has no reference images to ask about. {remedy}.")
    return Pictures(ask_about, paths, suite.image_digests, warnings)


def answer_suite(suite: Suite, pictures: Pictures, examinee: Examinee, outputs: Path, force: bool) -> AnsweringReport:
    path, instructions = outputs / ANSWERS, _INSTRUCTIONS[suite.benchmark]
    asking: dict[str, JsonValue] = {"instructions": list(instructions), "ask_about": pictures.role}
    examinee = replace(examinee, settings=examinee.settings | asking)
    answered = _keep_answered(path, suite, pictures, examinee, force)
    waiting: dict[str, list[SuiteFact]] = defaultdict(list)
    for fact in suite.facts:
        if fact.question and fact.fact not in answered:
            waiting[fact.item].append(fact)
    journal, report = Journal(path), AnsweringReport(skipped=len(answered))
    with progress("Answering", len(waiting)) as advance:
        for item, facts in waiting.items():
            questions = [f"{fact.question} {instructions[fact.kind != 'relation']}".strip() for fact in facts]
            for answer in _ask(examinee, pictures, facts, questions):
                journal.append(answer)
                if answer.error:
                    report.failures[item] = answer.error
                else:
                    report.answered += item in pictures.paths
            advance()
    return report


def _ask(examinee: Examinee, pictures: Pictures, facts: Sequence[SuiteFact], questions: list[str]) -> list[ModelAnswer]:
    """A question that we could not put does not count against the model, unless it is the model's image that lacks."""
    item = facts[0].item
    outcomes: list[dict[str, object]]
    try:
        if item not in pictures.paths:
            raise ImageError(f"item {item!r} has no reference image. Add it, or build the suite again with --root DIR.")
        replies = examinee.vlm.chat([load_image(pictures.paths[item])], questions, examinee.max_tokens)
        outcomes = [{"answer": reply.text, "truncated": reply.truncated} for reply in replies]
    except ImageError as error:
        outcomes = [{"answer": ""} if pictures.role == "generated" else {"error": str(error)}] * len(facts)
    shared = {"model": examinee.name, "settings": examinee.settings, "image_sha256": pictures.digests.get(item)}
    return [
        ModelAnswer.model_validate({"fact": fact.fact, "item": item, "question": fact.question, **outcome, **shared})
        for fact, outcome in zip(facts, outcomes, strict=True)
    ]


def _keep_answered(path: Path, suite: Suite, pictures: Pictures, examinee: Examinee, force: bool) -> set[str | None]:
    everything = list(read_journal(path, ModelAnswer))
    # An answer that was left empty for want of a drawing is due again, and is nothing to lose.
    stored = [answer for answer in everything if answer.answer or answer.error or not answer.settings]
    asked = {(fact.fact, fact.question, pictures.digests.get(fact.item)) for fact in suite.facts}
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
