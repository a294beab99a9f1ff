"""Closed questions about parts of one image, and what came of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from extractors import views
from extractors.settings import Settings
from extractors.survey import Shot, Survey
from sgcore.protocols import Box, Choice, Floats

_BLANK = Shot("blank", side=64)


@dataclass(frozen=True)
class Question:
    """Its `choices` have the same options, and differ in wording alone."""

    shot: Shot
    choices: Sequence[Choice]
    prior_weight: float = 0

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
        """With any margin, the VLM names the colour of whatever else is in it."""
        return Shot("crop", box=views.window(self.survey.image.size, box, 0, 3, 16), side=self._side)

    def around(self, box: Box, detailed: bool = False) -> Shot:
        """A yes or no, or a text, needs the model's full resolution."""
        return Shot("crop", box=views.window(self.survey.image.size, box, 0.1), side=None if detailed else self._side)

    def ask(self, shot: Shot, *choices: Choice, against_blank: bool = False) -> Question:
        """`against_blank` is for options of which some are far likelier than others as mere words."""
        question = Question(shot, choices, self.settings.prior_weight * against_blank)
        self.survey.ask(shot, choices)
        self.survey.ask(_BLANK, choices if question.prior_weight else ())
        return question

    def evidence(self, question: Question) -> Floats:
        """For each option, in nats, once the survey is conducted."""
        evidence = self._mean(question.shot, question)
        return evidence - question.prior_weight * self._mean(_BLANK, question) if question.prior_weight else evidence

    def _mean(self, shot: Shot, question: Question) -> Floats:
        return np.asarray(np.mean([self.survey.log_probs(shot, choice) for choice in question.choices], axis=0))

    @property
    def _side(self) -> int | None:
        return self.settings.view_side or None
