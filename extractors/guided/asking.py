"""Closed questions about parts of one image, and what came of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from sgcore.protocols import Box, Choice, Floats
from sgeval.extractors import views
from sgeval.extractors.questions import Crop, QuestionBatch
from sgeval.extractors.settings import Settings


@dataclass(frozen=True)
class CropQuestion:
    """Its `choices` have the same options, and differ in wording alone."""

    crop: Crop
    choices: Sequence[Choice]

    @property
    def options(self) -> tuple[str, ...]:
        return self.choices[0].options

    @property
    def shown(self) -> dict[str, Any]:
        """As fields of a `Check`."""
        return {"box": self.crop.box, "question": self.choices[0].question, "options": list(self.options)}


class Asker:
    def __init__(self, image: Image, settings: Settings) -> None:
        self.questions, self.settings = QuestionBatch(image), settings

    def tight(self, box: Box) -> Crop:
        return Crop("crop", box=views.tight(self.questions.image.size, box), side=self._side)

    def around(self, box: Box, detailed: bool = False) -> Crop:
        """A yes or no, or a text, needs the model's full resolution."""
        return Crop(
            "crop", box=views.window(self.questions.image.size, box, 0.1), side=None if detailed else self._side
        )

    def ask(self, crop: Crop, *choices: Choice) -> CropQuestion:
        self.questions.ask(crop, choices)
        return CropQuestion(crop, choices)

    def evidence(self, question: CropQuestion) -> Floats:
        """For each option, in nats, once the batch has been asked."""
        return np.asarray(np.mean([self.questions.log_probs(question.crop, c) for c in question.choices], axis=0))

    def is_undecided(self, *questions: object) -> bool:
        asked = (question for question in questions if isinstance(question, CropQuestion))
        return any(self.questions.is_undecided(question.crop, question.choices) for question in asked)

    @property
    def _side(self) -> int | None:
        return self.settings.view_side or None
