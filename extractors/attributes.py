"""Attributes of one segment, from one view or two. What cannot be seen is left out."""

import numpy as np
from scipy.special import expit, softmax

from sgcore.lexicon import default_lexicon
from sgcore.masks import bounding_box
from sgcore.protocols import Vlm
from sgcore.vocabulary import STUFF, plain_name
from sgcore.words import words
from sgeval.extractors.attribute_keys import COLOR_KEY, COLORS, TEXT_TOKENS, KeyQuestion, questions_for, text_in
from sgeval.extractors.colors import color_shares
from sgeval.extractors.settings import Settings
from sgeval.extractors.survey import Shot, Survey
from sgeval.extractors.views import tight

# A colour shows in a few pixels. Anything finer needs this many times more, or the VLM makes it up.
_DETAIL_FACTOR = 5
# On fewer of the mask's pixels, a colour is the VLM's idea of the class (bananas are yellow), not this object's.
_ENOUGH_PIXELS = 0.2


class AttributeCheck:
    def __init__(self, survey: Survey, index: int, settings: Settings) -> None:
        self._survey = survey
        self._segment = survey.segments[index]
        self._both = Shot("context", (index,)), Shot("close", (index,))
        self._settings = settings
        pixels = np.count_nonzero(self._segment.mask)
        self._questions = [
            asked
            for asked in questions_for(self._segment.label)
            if pixels >= settings.min_attribute_pixels * (1 if asked.values == COLORS else _DETAIL_FACTOR)
        ]
        for asked in self._questions:
            for shot in self._shots(asked):
                survey.ask(shot, filter(None, (asked.visible, *asked.choices)))

    def values(self, vlm: Vlm) -> dict[str, tuple[str, float]]:
        """Each key that can be seen, with its value and confidence."""
        found = {
            asked.key: self._choose(asked) if asked.choices else self._read(asked, vlm) for asked in self._questions
        }
        return {key: value for key, value in found.items() if value}

    def _shots(self, asked: KeyQuestion) -> tuple[Shot, ...]:
        if self._settings.attribute_views == 2:
            return self._both
        if asked.key != COLOR_KEY:
            return self._both[:1]
        side = self._settings.view_side or None
        if self._segment.label in STUFF:  # its box is mostly of other things
            return (self._both[1]._replace(side=side),)
        return (Shot("crop", box=tight(self._survey.image.size, bounding_box(self._segment.mask)), side=side),)

    def _visibility(self, asked: KeyQuestion) -> float:
        if asked.visible is None:
            return 1
        return float(expit(np.mean([self._survey.log_odds(shot, asked.visible) for shot in self._shots(asked)])))

    def _choose(self, asked: KeyQuestion) -> tuple[str, float] | None:
        options = asked.choices[0].options
        evidence = np.mean(
            [self._survey.log_probs(shot, choice) for shot in self._shots(asked) for choice in asked.choices], axis=0
        )
        if asked.values == COLORS:
            shares = color_shares(self._survey.image, self._segment.mask)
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
        sure = confidence >= max(chance + self._settings.attribute_threshold * (1 - chance), asked.least_confidence)
        if best >= len(asked.values) or not sure or self._visibility(asked) < asked.sure:
            return None
        return asked.values[best], confidence

    def _read(self, asked: KeyQuestion, vlm: Vlm) -> tuple[str, float] | None:
        """Text counts only if both views read the same."""
        visibility = self._visibility(asked)
        if visibility < asked.sure:
            return None
        first, second = (vlm.chat([self._survey.draw(shot)], [asked.ask], TEXT_TOKENS)[0] for shot in self._both)
        text = text_in(second.text, plain_name(self._segment.label))
        return (text, visibility) if text and words(text) == words(first.text) and not second.truncated else None
