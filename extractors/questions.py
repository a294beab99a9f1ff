"""Closed questions to a VLM about the views of an image."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from PIL.Image import Image

from sgcore.protocols import Box, Choice, Floats, Segment, View, Vlm
from sgeval.extractors import views

# Gathers every stage's questions by view, so that each view is drawn and encoded once.


class Crop(NamedTuple):
    """Names a view of one image: all of it, some segments in their context, one close up, a pair in boxes, or a crop.

    `side` is as in `View`.
    """

    style: Literal["whole", "context", "close", "marked", "crop"]
    focus: tuple[int, ...] = ()
    box: Box | None = None
    side: int | None = None


class QuestionBatch:
    def __init__(self, image: Image, segments: Sequence[Segment] = ()) -> None:
        self.image = image
        self.segments = segments
        self._asked: dict[Crop, dict[Choice, None]] = {}
        self._replies: dict[tuple[Crop, Choice], Floats] = {}
        self._undecided: set[tuple[Crop, Choice]] = set()

    def ask(self, crop: Crop, choices: Iterable[Choice]) -> None:
        for choice in choices:
            if (crop, choice) not in self._replies:
                self._asked.setdefault(crop, {})[choice] = None

    def is_undecided(self, crop: Crop, choices: Iterable[Choice | None]) -> bool:
        """Whether a reply to one of them named no option. Its log-probabilities are then even."""
        return any((crop, choice) in self._undecided for choice in choices)

    def log_probs(self, crop: Crop, choice: Choice) -> Floats:
        return self._replies[crop, choice]

    def log_odds(self, crop: Crop, choice: Choice) -> float:
        yes, no = self._replies[crop, choice]
        return float(yes - no)

    def draw(self, crop: Crop) -> Image:
        if crop.box:
            return self.image.crop(crop.box)
        if crop.style == "whole":
            return self.image
        if crop.style == "close":
            return views.close_crop(self.image, self.segments[crop.focus[0]].mask)
        if crop.style == "marked":
            return views.marked(self.image, *(self.segments[index].mask for index in crop.focus))
        return views.in_context(self.image, self.segments, crop.focus)

    @staticmethod
    def conduct(batches: Sequence["QuestionBatch"], vlm: Vlm) -> None:
        """One call for the views of all the images, which the back end batches. More may be asked afterwards."""
        asked = [
            (questions, crop, list(choices)) for questions in batches for crop, choices in questions._asked.items()
        ]
        asked.sort(key=lambda view: view[1].side or 0)  # views of one size can share a pass
        replies = vlm.score([View(questions.draw(crop), choices, crop.side) for questions, crop, choices in asked])
        for questions in batches:
            questions._asked = {}
        for (questions, crop, choices), scores in zip(asked, replies, strict=True):
            for choice, score in zip(choices, scores, strict=True):
                if np.isnan(score).any():
                    questions._undecided.add((crop, choice))
                    score = np.full(len(score), -np.log(len(score)))
                questions._replies[crop, choice] = score


# How far a VLM believes a statement about an image.
#
# A small VLM's yes says little. How readily it would write the statement as the image's caption says more.

# Captions are scored against a word that almost any caption may open with.
_OPENING = "A"
# In nats: what each further word costs a true caption too, so that short statements are not favoured.
_WORD_COST = 3.2

LogOdds = Callable[[Choice], float]


@dataclass(frozen=True)
class Verifier:
    """A statement is a phrase, such as "cup on table". `log_odds` gives a choice's first option against its second."""

    yes_weight: float
    caption_weight: float

    def choices(self, statement: str) -> list[Choice]:
        return [self.question(statement), *[_caption(statement)] * (self.caption_weight > 0)]

    @staticmethod
    def question(statement: str) -> Choice:
        return Choice(f"Does this picture show {_plain(statement)}?")

    def belief(self, statement: str, log_odds: LogOdds) -> float:
        """For setting statements against each other. Between two, the difference is in log-odds."""
        belief = self.yes_weight * log_odds(self.question(statement))
        if self.caption_weight > 0:
            belief += self.caption_weight * (log_odds(_caption(statement)) + _WORD_COST * len(statement.split()))
        return belief


def _plain(statement: str) -> str:
    return " ".join(statement.lower().split()).rstrip(".")


def _caption(statement: str) -> Choice:
    return Choice("Describe the picture in a few words.", (_plain(statement).capitalize(), _OPENING))
