"""Closed questions about parts of one image, and what came of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from sgcore.protocols import Box, Choice, Floats
from sgeval.extractors import views
from sgeval.extractors.questions import Shot, Survey
from sgeval.extractors.settings import Settings


@dataclass(frozen=True)
class Question:
    """Its `choices` have the same options, and differ in wording alone."""

    shot: Shot
    choices: Sequence[Choice]

    @property
    def options(self) -> tuple[str, ...]:
        return self.choices[0].options

    @property
    def shown(self) -> dict[str, Any]:
        """As fields of a `Check`."""
        return {"box": self.shot.box, "question": self.choices[0].question, "options": list(self.options)}


class Asker:
    def __init__(self, image: Image, settings: Settings) -> None:
        self.survey, self.settings = Survey(image), settings

    def tight(self, box: Box) -> Shot:
        return Shot("crop", box=views.tight(self.survey.image.size, box), side=self._side)

    def around(self, box: Box, detailed: bool = False) -> Shot:
        """A yes or no, or a text, needs the model's full resolution."""
        return Shot("crop", box=views.window(self.survey.image.size, box, 0.1), side=None if detailed else self._side)

    def ask(self, shot: Shot, *choices: Choice) -> Question:
        self.survey.ask(shot, choices)
        return Question(shot, choices)

    def evidence(self, question: Question) -> Floats:
        """For each option, in nats, once the survey is conducted."""
        return np.asarray(np.mean([self.survey.log_probs(question.shot, c) for c in question.choices], axis=0))

    @property
    def _side(self) -> int | None:
        return self.settings.view_side or None
