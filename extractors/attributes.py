"""Attributes of one segment, from one view or two. What cannot be seen is left out."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL.Image import Image
from scipy.special import expit, softmax

from sgcore.io.text_files import packaged_table
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.vocabulary import STUFF, attribute_keys, plain_name
from sgcore.lexicon.words import NEGATIONS, words
from sgcore.masks import bounding_box
from sgcore.protocols import Choice, Floats, Mask, Vlm
from sgeval.extractors.questions import Crop, QuestionBatch
from sgeval.extractors.settings import Settings
from sgeval.extractors.views import tight

# The question behind each attribute key.

COLORS: tuple[str, ...] = (*packaged_table("sgcore", "lexicon")["values"]["colors"], "silver")
COLOR_KEY = "primary_color"
KEYS = packaged_table("sgeval.extractors", "attributes")
TEXT_TOKENS = 12
_SURE = 0.6


@dataclass(frozen=True)
class KeyQuestion:
    """Each choice lists `values`, then the replies that mean "none". With no choice, the value is text to read out."""

    key: str
    ask: str
    values: tuple[str, ...]
    choices: tuple[Choice, ...]
    visible: Choice | None
    sure: float
    least_confidence: float


@cache
def questions_for(label: str) -> list[KeyQuestion]:
    keys = [key for key in attribute_keys(label) if label in KEYS[key].get("labels", [label])]
    return [question_about(key, plain_name(label)) for key in keys]


def question_about(key: str, name: str, further: tuple[str, ...] = ()) -> KeyQuestion:
    """`further` values join the key's own."""
    entry = KEYS[key]
    lead = entry.get("lead", "").format(name=name)
    values = (*(COLORS if entry.get("options") == "colors" else entry.get("options", ())), *further)
    options = tuple(option if lead else option.capitalize() for option in (*values, *entry.get("absent", ())))
    # A small VLM leans to whichever option a question names first, so such a question is put both ways.
    asks = list(dict.fromkeys(entry["ask"].format(name=name, options=" or ".join(values[::step])) for step in (1, -1)))
    choices = tuple(Choice(ask if lead else f"{ask} Answer in one word.", options, lead) for ask in asks if values)
    visible = Choice(entry["visible"].format(name=name)) if "visible" in entry else None
    return KeyQuestion(key, asks[0], values, choices, visible, entry.get("sure", _SURE), entry.get("sure", 0))


def text_in(reply: str, name: str) -> str | None:
    """The text that a VLM read on an object, unless it says that there is none or just names the object."""
    text = reply.strip(' ."')
    read = words(text)
    is_text = read and read != words(name) and read[0] not in {*NEGATIONS, "none", "nothing"}
    return text if is_text and default_lexicon().values.is_evidence(text) else None


# Which colour names a mask's pixels allow.

_MONOCHROME_SATURATION = 2  # of 255


def is_monochrome(image: Image) -> bool:
    return bool(np.asarray(image.convert("HSV"))[..., 1].mean() < _MONOCHROME_SATURATION)


def color_shares(image: Image, mask: Mask) -> Floats:
    """For each of `COLORS`, the share of pixels that could be called so. The ranges overlap, as the words do."""
    pixels = np.asarray(image.convert("HSV"))
    hue, saturation, value = (pixels[mask] / 255).T
    monochrome = is_monochrome(image)
    # In a dim room, white is dim too.
    highlight = 1 if monochrome else max(float(np.percentile(pixels[..., 2], 95)) / 255, 0.6)
    tinted = (saturation > 0.15) & (value > 0.15)

    def between(start: int, end: int) -> Mask:
        return np.asarray(tinted & ((hue * 360 - start) % 360 <= end - start))

    allowed = {
        "red": between(335, 378) & (saturation > 0.4),
        "orange": between(10, 42) & (saturation > 0.45) & (value > 0.5),
        "yellow": between(36, 70) & (saturation > 0.25) & (value > 0.45),
        "green": between(55, 180),
        "blue": between(175, 255),
        "purple": between(250, 320),
        "pink": between(295, 375) & (saturation < 0.75) & (value > 0.5),
        "brown": between(5, 52) & (value < 0.85),
        "black": (value < 0.2) | ((value < 0.35) & (saturation < 0.45)),
        "white": (saturation < 0.3) & (value > 0.65 * highlight),
        "silver": (saturation < 0.4) & (value > 0.35),  # metal takes on the tint of its surroundings
        "gray": (saturation < 0.22) & (value > 0.2) & (value < 0.85),
    }
    shares = np.array([allowed[color].mean() for color in COLORS])
    if monochrome:
        # Grass is not gray because the film was: only a plain black or white shows in a monochrome image.
        return np.where(np.isin(COLORS, ("black", "white")) & (shares > 0.6), shares, 0)
    return shares


# A colour shows in a few pixels. Anything finer needs this many times more, or the VLM makes it up.
_DETAIL_FACTOR = 5
# On fewer of the mask's pixels, a colour is the VLM's idea of the class (bananas are yellow), not this object's.
_ENOUGH_PIXELS = 0.2


class AttributeCheck:
    def __init__(self, questions: QuestionBatch, index: int, settings: Settings) -> None:
        self._batch = questions
        self._segment = questions.segments[index]
        self._both = Crop("context", (index,)), Crop("close", (index,))
        self._settings = settings
        self.undecided: list[str] = []
        pixels = np.count_nonzero(self._segment.mask)
        self._questions = [
            asked
            for asked in questions_for(self._segment.label)
            if pixels >= settings.min_attribute_pixels * (1 if asked.values == COLORS else _DETAIL_FACTOR)
        ]
        for asked in self._questions:
            for crop in self._crops(asked):
                questions.ask(crop, filter(None, (asked.visible, *asked.choices)))

    def values(self, vlm: Vlm) -> dict[str, tuple[str, float]]:
        """Each key that can be seen, with its value and confidence."""
        found = {}
        for asked in self._questions:
            if any(self._batch.is_undecided(crop, (asked.visible, *asked.choices)) for crop in self._crops(asked)):
                self.undecided.append(asked.key)
            elif value := self._choose(asked) if asked.choices else self._read(asked, vlm):
                found[asked.key] = value
        return found

    def _bars(self, asked: KeyQuestion) -> tuple[float, float]:
        """What the yes to its visibility must reach, and what its value must."""
        return (asked.sure, asked.least_confidence) if self._settings.attribute_bars else (0.5, 0)

    def _crops(self, asked: KeyQuestion) -> tuple[Crop, ...]:
        if self._settings.attribute_views == 2:
            return self._both
        if asked.key != COLOR_KEY:
            return self._both[:1]
        side = self._settings.view_side or None
        if self._segment.label in STUFF:  # its box is mostly of other things
            return (self._both[1]._replace(side=side),)
        return (Crop("crop", box=tight(self._batch.image.size, bounding_box(self._segment.mask)), side=side),)

    def _visibility(self, asked: KeyQuestion) -> float:
        if asked.visible is None:
            return 1
        return float(expit(np.mean([self._batch.log_odds(crop, asked.visible) for crop in self._crops(asked)])))

    def _choose(self, asked: KeyQuestion) -> tuple[str, float] | None:
        options = asked.choices[0].options
        evidence = np.mean(
            [self._batch.log_probs(crop, choice) for crop in self._crops(asked) for choice in asked.choices], axis=0
        )
        if asked.values == COLORS:
            shares = color_shares(self._batch.image, self._segment.mask)
            if not shares.any():
                return None
            evidence += 2 * np.log(np.clip(shares / _ENOUGH_PIXELS, 0.01, 1))
        probabilities = softmax(evidence)
        best = int(probabilities.argmax())
        # "Shirt" and "t-shirt", or "gray" and "silver", share their vote; they are not in doubt between them.
        values = default_lexicon().values
        chosen = values.concept(options[best])
        agrees = [values.overlap(chosen, values.concept(option)) for option in options]
        confidence = min(float(probabilities[agrees].sum()), 1)
        # Between two options one always passes a half, so the bar is set above what chance gives.
        chance = 1 / len(probabilities)
        sure = confidence >= max(chance + self._settings.attribute_threshold * (1 - chance), self._bars(asked)[1])
        if best >= len(asked.values) or not sure or self._visibility(asked) < self._bars(asked)[0]:
            return None
        return asked.values[best], confidence

    def _read(self, asked: KeyQuestion, vlm: Vlm) -> tuple[str, float] | None:
        """Text counts only if both views read the same."""
        visibility = self._visibility(asked)
        if visibility < self._bars(asked)[0]:
            return None
        first, second = (vlm.chat([self._batch.draw(crop)], [asked.ask], TEXT_TOKENS)[0] for crop in self._both)
        self.undecided += [asked.key] if first.fault or second.fault else []
        text = text_in(second.text, plain_name(self._segment.label))
        return (text, visibility) if text and words(text) == words(first.text) and not second.truncated else None
