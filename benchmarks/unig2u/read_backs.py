"""For each fact that a drawing is meant to show, the question that reads it back; for the rest, why there is none."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from sgcore.queries import JudgeQuery
from sgeval.benchmarks.read_outs import read_out
from sgeval.benchmarks.unig2u.items import Item
from sgeval.benchmarks.unig2u.marking import TRAVELLERS, Reading, exactly, mark_time, mark_value
from sgeval.benchmarks.verdicts import read_back_query, with_not_shown
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.moves import MOVES
from sgeval.metrics.parsers.number import read_number
from sgeval.metrics.rules.answers import read_answer

NOT_SHOWN = Reading(0.0, "not shown")

_NO_GOLD_PICTURE = "its drawings are free-form aids, which no gold describes"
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
class ReadBack:
    """`read` gives None for a reply with no verdict. A `step` is read from two frames, and counts from 0."""

    question: str
    options: Mapping[str, str]
    read: Callable[[str], Reading | None]
    step: int | None = None

    def query(self, images: tuple[Path, ...], keys: Mapping[str, str]) -> JudgeQuery:
        if self.options:
            prompt = read_back_query(self.question, self.options, images[-1], keys).prompt
        else:
            prompt = f'{self.question}\nGo by what the picture shows. Reply with the answer alone, or "not shown".'
        return JudgeQuery(prompt, images, keys, lambda reply: self.read(reply) is not None, 16, optional=True)


def plan_read_back(item: Item, part: int) -> ReadBack | str:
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
        return _free(f"{_MARKED}\n{item.extra.read_back or item.question}", lambda reply: mark_value(reply, gold))
    if task.alias in _LEADS or task.alias in _PREDICTING:
        return _lettered_question(item)
    return _NO_PAIR.get(task.alias, _NO_GOLD_PICTURE)


def _lettered(texts: Iterable[str]) -> dict[str, str]:
    return dict(zip(ascii_uppercase, texts, strict=False))


def _choice(question: str, options: dict[str, str], gold: str, by_letter: bool, step: int | None = None) -> ReadBack:
    offered = with_not_shown(options)
    shown = {letter: text.replace("_", " ") for letter, text in offered.items()}

    def read(reply: str) -> Reading | None:
        if (letter := read_choice(reply, shown)) is None:
            return NOT_SHOWN if "not shown" in reply.lower() else None
        return exactly(letter if by_letter else options[letter], gold) if letter in options else NOT_SHOWN

    return ReadBack(question, shown, read, step)


def _free(question: str, mark: Callable[[str], Reading]) -> ReadBack:
    def read(reply: str) -> Reading | None:
        if "not show" in reply.lower():
            return NOT_SHOWN
        reading = mark(reply)
        return None if reading.said is None or read_answer(reply).shrugs else reading

    return ReadBack(question, {}, read)


def _illusion(item: Item) -> ReadBack | str:
    [gold] = item.gold
    if not gold or len(item.labels) < 2:
        return "the logs lack the labels to choose from (--data has them)"
    rivals = [label for label in item.labels if label != gold][: len(ascii_uppercase) - 2]
    options = _lettered(sorted([gold, *rivals], key=str.lower))
    return _choice(f"Which {item.task.form} does the picture show?", options, gold, by_letter=False)


def _lettered_question(item: Item) -> ReadBack | str:
    gold, alias = item.gold[0].upper(), item.task.alias
    if gold not in item.options:
        return _NO_OPTIONS
    asked = item.extra.read_back or (read_out(item.stem) if alias == "mental_tracking" else item.stem)
    if asked is None:
        return "its read-out cannot be told from its steps (--data can give a read_back)"
    question = f"{_LEADS[alias]}\n{asked}" if alias in _LEADS else _DRAWN_FIGURE
    return _choice(question, item.options, gold, by_letter=True)


def _offset(reply: str, back: str, gold: str) -> Reading:
    if (number := read_number(reply)) is None:
        return Reading(0.0)
    return exactly(f"{-abs(number.value) if back in reply.lower() else number.value:zg}", gold)


def _distance(item: Item, traveller: str, gold: str) -> ReadBack | str:
    """The distance is turned into a time, so that both sides are held to one tolerance."""
    # The prompt's worked example has speeds too, before the item's own.
    speeds = re.findall(rf"\b{traveller} is moving \w{{0,9}} with speed (\d{{1,6}}(?:\.\d{{1,6}})?)", item.question)
    if not speeds or not (speed := float(speeds[-1])):
        return "the drawing shows distances, and the prompt gives no speeds to turn them into times"

    def mark(reply: str) -> Reading:
        distance = read_number(reply)
        return mark_time(distance.value / speed if distance else None, gold)

    return _free(f"How many grid cells does the picture put between the {traveller} and the goal?", mark)
