"""g: what a judge reads back from the generated image alone, and whether it reads the same from the source."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from PIL.Image import Image, Resampling

from sgcore.errors import ImageError, InputError
from sgcore.facts import COPY_PASSES, Side
from sgcore.images import load_image
from sgcore.protocols import Floats, ImageJudge, JudgeAnswer, JudgeQuery, ModelQuery, ResponseSource
from sgcore.wording import count_of
from sgeval.benchmarks.unig2u.images import GtaImage
from sgeval.benchmarks.unig2u.results import UniG2UItem
from sgeval.benchmarks.unig2u.scoring import TRAVELLERS, PartScore, exactly, score_time, score_value
from sgeval.benchmarks.unig2u.tasks import Key
from sgeval.benchmarks.verdicts import judged_side, read_back_query, read_out, with_not_shown
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.free_text import read_answer
from sgeval.metrics.parsers.number import read_number
from sgeval.metrics.parsers.route import MOVES

# For each fact that a drawing is meant to show, the question that reads it back; for the rest, why there is none.

NOT_SHOWN = PartScore(0.0, "not shown")

_NO_GOLD_IMAGE = "its drawings are free-form aids, which no gold describes"
_NO_PAIR = {
    "jigsaw": "both completions are drawn by instruction, and a new drawing needs the source images (--data)",
    "auxsolidmath": "it draws a construction, not the answer; the construction's steps take --data",
}
_NO_OPTIONS = "the options are only in the source image, which a read-back may not see"
_MARKED = "Use only the region that is marked or highlighted in the picture. If none is, the answer is not shown."
_DRAWN_FIGURE = "The picture is meant to show a puzzle with its missing figure drawn in. Which option is that figure?"
_LEADS = {
    "attentional_focusing": _MARKED,
    "mental_reconstruction": "Take the picture as it is, and do not rearrange it in your mind.",
    "mental_tracking": "Take the picture as it is.",
}
_PREDICTING = ("vp_analogical", "vp_inductive", "vp_spatial")
_MOVERS = {"maze": "the blue dot", "sliding": "the tile that slid into the red gap"}
_AXES = (("north", "south"), ("east", "west"))


@dataclass(frozen=True)
class ReadBackQuestion:
    """`read` gives None for a reply with no verdict. A `step` is read from two frames, and counts from 0."""

    question: str
    options: Mapping[str, str]
    read: Callable[[str], PartScore | None]
    step: int | None = None

    def query(self, images: tuple[Path, ...], keys: Mapping[str, str]) -> JudgeQuery:
        if self.options:
            prompt = read_back_query(self.question, self.options, images[-1], keys).prompt
        else:
            prompt = f'{self.question}\nGo by what the picture shows. Reply with the answer alone, or "not shown".'
        return JudgeQuery(prompt, images, keys, lambda reply: self.read(reply) is not None, 16, optional=True)


def plan_read_back(item: UniG2UItem, part: int) -> ReadBackQuestion | str:
    """A text is the reason why the fact has none."""
    task, gold = item.task, item.gold[part]
    if task.is_illusion:
        return _illusion(item)
    if task.form == "moves":
        question = f"From the first picture to the second, which way did {_MOVERS[task.alias]} move?"
        return _choice(question, _lettered(MOVES), gold, by_letter=False, step=part)
    if task.form == "route":
        way, back = _AXES[part]
        question = f"How many crossroads {way} of its start does the drawn route end? Count {back} as negative."
        return _free(question, lambda reply: _offset(reply, back, gold))
    if task.form == "times":
        return _distance(item, TRAVELLERS[part], gold)
    if task.form == "value":
        return _free(f"{_MARKED}\n{item.extra.read_back or item.question}", lambda reply: score_value(reply, gold))
    if task.alias in _LEADS or task.alias in _PREDICTING:
        return _lettered_question(item)
    return _NO_PAIR.get(task.alias, _NO_GOLD_IMAGE)


def _lettered(texts: Iterable[str]) -> dict[str, str]:
    return dict(zip(ascii_uppercase, texts, strict=False))


def _choice(
    question: str, options: dict[str, str], gold: str, by_letter: bool, step: int | None = None
) -> ReadBackQuestion:
    offered = with_not_shown(options)
    shown = {letter: text.replace("_", " ") for letter, text in offered.items()}

    def read(reply: str) -> PartScore | None:
        if (letter := read_choice(reply, shown)) is None:
            return NOT_SHOWN if "not shown" in reply.lower() else None
        return exactly(letter if by_letter else options[letter], gold) if letter in options else NOT_SHOWN

    return ReadBackQuestion(question, shown, read, step)


def _free(question: str, scorer: Callable[[str], PartScore]) -> ReadBackQuestion:
    def read(reply: str) -> PartScore | None:
        if "not show" in reply.lower():
            return NOT_SHOWN
        reading = scorer(reply)
        return None if reading.said is None or read_answer(reply).shrugs else reading

    return ReadBackQuestion(question, {}, read)


def _illusion(item: UniG2UItem) -> ReadBackQuestion | str:
    [gold] = item.gold
    if not gold or len(item.labels) < 2:
        return "the logs lack the labels to choose from (--data has them)"
    rivals = [label for label in item.labels if label != gold][: len(ascii_uppercase) - 2]
    options = _lettered(sorted([gold, *rivals], key=str.lower))
    return _choice(f"Which {item.task.form} does the picture show?", options, gold, by_letter=False)


def _lettered_question(item: UniG2UItem) -> ReadBackQuestion | str:
    gold, alias = item.gold[0].upper(), item.task.alias
    if gold not in item.options:
        return _NO_OPTIONS
    asked = item.extra.read_back or (read_out(item.stem) if alias == "mental_tracking" else item.stem)
    if asked is None:
        return "its read-out cannot be told from its steps (--data can give a read_back)"
    question = f"{_LEADS[alias]}\n{asked}" if alias in _LEADS else _DRAWN_FIGURE
    return _choice(question, item.options, gold, by_letter=True)


def _offset(reply: str, back: str, gold: str) -> PartScore:
    if (number := read_number(reply)) is None:
        return PartScore(0.0)
    return exactly(f"{-abs(number.value) if back in reply.lower() else number.value:zg}", gold)


def _distance(item: UniG2UItem, traveller: str, gold: str) -> ReadBackQuestion | str:
    """The distance is turned into a time, so that both sides are held to one tolerance."""
    # The prompt's worked example has speeds too, before the item's own.
    speeds = re.findall(rf"\b{traveller} is moving \w{{0,9}} with speed (\d{{1,6}}(?:\.\d{{1,6}})?)", item.question)
    if not speeds or not (speed := float(speeds[-1])):
        return "the drawing shows distances, and the prompt gives no speeds to turn them into times"

    def scorer(reply: str) -> PartScore:
        distance = read_number(reply)
        return score_time(distance.value / speed if distance else None, gold)

    return _free(f"How many grid cells does the picture put between the {traveller} and the goal?", scorer)


# g: what a judge reads back from the drawing alone, and whether it reads the same from the source.

_UNUSABLE = {
    "unsaved": "no drawings were found (the run needs save_intermediate=true; see --drawings and --root)",
    "stale": "the drawing's metadata is of another run",
}


@dataclass(frozen=True)
class GenerationScore:
    """`said` is what the drawing shows, in the form of `Reading.said`."""

    side: Side
    said: str | None = None
    flag: str | None = None


@dataclass(frozen=True)
class ReadBackRequest:
    item: UniG2UItem
    part: str
    read_back: ReadBackQuestion

    def query(self, kind: str, images: tuple[Path, ...]) -> JudgeQuery:
        keys = {"kind": kind, "task": self.item.task.name, "item": str(self.item.doc), "part": self.part}
        return self.read_back.query(images, keys)


_ONE_IMAGE = Side.not_measured("one image of the whole path shows no single move")


def read_drawings(
    requests: Sequence[ReadBackRequest],
    drawings: Mapping[Key, GtaImage],
    sources: Mapping[Key, tuple[Path, ...]],
    judge: ImageJudge,
) -> tuple[list[GenerationScore], list[str]]:
    views = [_view(r.read_back.step, drawings.get(r.item.key), sources.get(r.item.key, ())) for r in requests]
    shown = {at: view for at, view in enumerate(views) if isinstance(view, tuple)}
    answers = judge.ask([requests[at].query("read_back", view) for at, view in shown.items()])
    found = {at: _drawn(requests[at], answer, shown[at]) for at, answer in zip(shown, answers, strict=True)}
    # Where no drawing is read, counting the failed ones would make g a mean of zeros.
    drew = {requests[at].item.task for at, view in enumerate(views) if at in shown or view is _ONE_IMAGE}
    unasked = drew - {requests[at].item.task for at, answer in zip(shown, answers, strict=True) if answer.asked}
    is_judged = any(answer.asked for answer in answers)
    no_judge = next((answer.error for answer in answers if not answer.asked), "the task has no drawing to read")
    for at, view in enumerate(views):
        if isinstance(view, Side):
            is_moot = view.status == "no_output" and (not is_judged or requests[at].item.task in unasked)
            found[at] = GenerationScore(Side.not_measured(no_judge) if is_moot else view)
    warnings = _control_copies(requests, found, sources, judge)
    return [found[at] for at in range(len(requests))], warnings


def _view(step: int | None, drawing: GtaImage | None, sources: tuple[Path, ...]) -> tuple[Path, ...] | Side:
    """The images to show the judge, or the side of a fact that has none."""
    if drawing is None:
        return Side.not_measured("it takes the item's gta run (--gta)")
    if drawing.state in _UNUSABLE:
        return Side.not_measured(_UNUSABLE[drawing.state])
    if step == 0 and not sources:
        return Side.not_measured("the first move is read against the source image (--data)")
    if not drawing.frames:
        return Side.no_output("no_image")
    if step is not None and not drawing.stepwise:
        return _ONE_IMAGE
    frames = drawing.frames[-1:] if step is None else (sources[-1] if sources else None, *drawing.frames)[step:][:2]
    if step is not None and len(frames) < 2:
        return Side.no_output("no_image")
    return tuple(filter(None, frames)) if all(frames) else Side.no_output("missing_image")


def _drawn(request: ReadBackRequest, answer: JudgeAnswer, view: tuple[Path, ...]) -> GenerationScore:
    reading = request.read_back.read(answer.text) if answer.text else None
    own = view[1:] if request.read_back.step == 0 else view
    side = judged_side(
        answer,
        lambda _: reading.score if reading else None,
        "not_shown" if reading is NOT_SHOWN else "wrong_drawing",
        answer.unreadable_image if answer.unreadable_image in own else None,
    )
    return GenerationScore(side, reading.said) if reading else GenerationScore(side)


def _control_copies(
    requests: Sequence[ReadBackRequest],
    found: dict[int, GenerationScore],
    sources: Mapping[Key, tuple[Path, ...]],
    judge: ImageJudge,
) -> list[str]:
    """Flags the facts that the source image passes too. A copied frame shows no move, so moves need no control."""
    put = (at for at, drawn in found.items() if drawn.side.status in ("scored", "unscored"))
    due = [at for at in put if requests[at].read_back.step is None]
    sourced = [at for at in due if sources[requests[at].item.key]]
    # Where there are several inputs, a legend or an example comes before the item's own image.
    answers = judge.ask([requests[at].query("copy_control", sources[requests[at].item.key][-1:]) for at in sourced])
    readings = {at: requests[at].read_back.read(a.text) for at, a in zip(sourced, answers, strict=True) if a.text}
    passing = [at for at, reading in readings.items() if reading and reading.score]
    found |= {at: GenerationScore(found[at].side, found[at].said, COPY_PASSES) for at in passing}
    warnings = []
    if passing:
        warnings.append(
            f"for {count_of(len(passing), 'fact')}, a copy of the source image would pass the read-back, so g may "
            f"show only that the model kept it (flag {COPY_PASSES})"
        )
    if lacking := len(due) - len(sourced):
        warnings.append(f"{count_of(lacking, 'read-back')} with no copy control, for lack of the source image (--data)")
    if failed := len(sourced) - sum(reading is not None for reading in readings.values()):
        warnings.append(f"{count_of(failed, 'copy control')} with no verdict from the judge")
    return warnings


# The jigsaw's g: the model is asked to draw the one right completion, which its pixels then identify.

_PROMPT = (
    "The first picture lacks its bottom right quarter. One of the two patches that follow belongs there. "
    "Draw the first picture once, completed with that patch."
)
_INPUTS = 3
_THUMBNAIL = (16, 16)
# The mean difference, of 255 levels, up to which a redrawn patch is still that patch.
_FARTHEST = 40


def can_redraw(item: UniG2UItem) -> bool:
    return item.task.form == "patch" and len(item.extra.images) == _INPUTS


def redraw(facts: Sequence[tuple[str, UniG2UItem]], model: ResponseSource) -> list[GenerationScore]:
    """Each item comes with its fact's id."""
    seen: dict[str, str] = {}

    def query(fact: str, item: UniG2UItem) -> ModelQuery:
        def scorer(path: str) -> float:
            seen[fact] = _patch_drawn(Path(path), item.extra.images)
            return float(seen[fact] == item.gold[0])

        return ModelQuery(fact, f"{item.task.name}/{item.doc}", _PROMPT, tuple(item.extra.images), scorer, "image")

    sides = model.ask([query(*fact) for fact in facts]) if facts else []
    return [GenerationScore(side, seen.get(fact)) for (fact, _), side in zip(facts, sides, strict=True)]


def _patch_drawn(drawing: Path, inputs: Sequence[Path]) -> str:
    corner = _pixels(_corner(load_image(drawing)))
    try:
        puzzle, first, second = map(load_image, inputs)
    except ImageError as error:  # not the model's fault, so not to be scored as one
        raise InputError(str(error)) from None
    # The gap comes first, so that a copy of the puzzle is no patch.
    options = {"neither": _corner(puzzle), "0": first, "1": second}
    distances = {name: float(np.abs(corner - _pixels(image)).mean()) for name, image in options.items()}
    nearest = min(distances, key=distances.__getitem__)
    return nearest if distances[nearest] <= _FARTHEST else "neither"


def _corner(image: Image) -> Image:
    return image.crop((image.width // 2, image.height // 2, image.width, image.height))


def _pixels(image: Image) -> Floats:
    return np.asarray(image.resize(_THUMBNAIL, Resampling.BOX), dtype=float)
