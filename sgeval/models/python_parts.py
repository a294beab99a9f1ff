"""A segmenter, a verifier, a judge or a parser that is a user's Python object."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL.Image import Image

from sgcore.errors import InputError, ModelError
from sgcore.facts import TOP_GRADE
from sgcore.graph import Graph
from sgcore.ids import digest_json
from sgcore.protocols import Choice, Floats, JudgeRequest, Reply, Segment, Verdict, View
from sgeval.extractors.segmentation.panoptic import Region, our_label, segments_of
from sgeval.models.choices import CHOICE_TOKENS, choice_in_words
from sgeval.models.python import PYTHON, PythonModel, python_source
from sgeval.models.workers.host import Host, UnusableError, told
from sgeval.support.console import warn

# No option is ruled out for good, or a sum of evidence would be infinite.
_LEAST_PROBABILITY = 1e-9


class PythonPart:
    """Its `revision` changes with its file and its `settings`."""

    def __init__(self, spec: str) -> None:
        self.spec = spec
        try:
            self.host = Host.of(*python_source(spec))
            self.revision = digest_json([spec, self.host.identify()])
        except UnusableError as error:
            raise InputError(f"{spec}: {error}") from error
        self.signature, self.record = f"{spec}@{self.revision[:12]}", {"name": spec, "revision": self.revision}

    @classmethod
    def with_method(cls, spec: str | None, method: str) -> "PythonPart | None":
        """None for any other model."""
        part = cls(spec) if spec and spec.startswith(PYTHON) else None
        return part if part and part.has(method) else None

    def has(self, method: str) -> bool:
        return self.host.has(method)

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            model = self.host.model
        except UnusableError as error:
            raise ModelError(f"{self.spec}: {error}") from error
        return getattr(model, method)(*arguments)


class PythonSegmenter:
    def __init__(self, spec: str) -> None:
        self.part, self._foreign = PythonPart(spec), set[str]()
        if not self.part.has("segment"):
            raise InputError(f"{spec}: has no segment(image), which a segmenter needs. Add it.")

    def segment(self, images: Sequence[Image]) -> list[list[Segment]]:
        return list(map(self._segment, images))

    def _segment(self, image: Image) -> list[Segment]:
        found = [self._checked(each, image) for each in self.part.call("segment", image.copy())]
        ids = np.full((image.height, image.width), -1)
        # The smaller of two that overlap is the one in front.
        for number, segment in sorted(enumerate(found), key=lambda entry: -entry[1].mask.sum()):
            if our_label(segment.label):
                ids[segment.mask] = number
            elif segment.label not in self._foreign:
                self._foreign.add(segment.label)
                warn(f"{self.part.spec}: {segment.label!r} is no COCO class, and is left out")
        return segments_of(ids, (Region(number, each.label, each.score) for number, each in enumerate(found)))

    def _checked(self, given: Any, image: Image) -> Segment:
        try:
            label, mask, score = given
            mask = np.asarray(mask)
            if mask.dtype == bool and mask.shape == image.size[::-1] and isinstance(label, str) and 0 <= score <= 1:
                return Segment(label, mask, float(score))
        except (TypeError, ValueError):
            pass
        raise ModelError(
            f"{self.part.spec}: segment must give a (label, mask, score) for each object, with a boolean mask of the "
            "image's height and width, and a score from 0 to 1."
        )


class PythonVerifier:
    """Without `score`, its answers in words are taken as certain. A failed call fails its image."""

    def __init__(self, spec: str) -> None:
        self.part = PythonPart(spec)
        if not self.part.has("answer"):
            raise InputError(f"{spec}: has no answer(images, question), which a verifier needs. Add it.")
        self._model = PythonModel(spec, host=self.part.host)

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        replies = self._model.chat(images, prompts, max_tokens)
        if errors := [reply.error for reply in replies if reply.error]:
            raise RuntimeError(errors[0])
        return replies

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        return [[self.choose([view.image], choice) for choice in view.choices] for view in views]

    def choose(self, images: Sequence[Image], choice: Choice) -> Floats:
        if not self.part.has("score"):
            return choice_in_words(choice, lambda prompt: self.chat(images, [prompt], CHOICE_TOKENS)[0].text)
        question = f"{choice.question} {choice.lead} ..." if choice.lead else choice.question
        given = np.asarray(self.part.call("score", [i.copy() for i in images], question, list(choice.options)), float)
        if given.shape != (len(choice.options),) or not ((given >= 0) & (given <= 1)).all() or not given.sum():
            raise ModelError(f"{self.part.spec}: score must give a probability for each option, and not all 0.")
        return np.asarray(np.log((given / given.sum()).clip(_LEAST_PROBABILITY)))


class PythonJudge:
    def __init__(self, part: PythonPart) -> None:
        self._part = part

    def judge(self, request: JudgeRequest) -> Verdict:
        try:
            grade = self._part.call("grade", request.question, list(request.gold), request.answer)
        except ModelError:
            raise
        except Exception as error:
            return Verdict(None, self._part.signature, told(error))
        # True would be the grade 1, which fails.
        if isinstance(grade, bool) or not isinstance(grade, int | np.integer) or not 0 <= grade <= TOP_GRADE:
            raise ModelError(f"{self._part.spec}: grade gave {grade!r}. It must give an int from 0 to {TOP_GRADE}.")
        return Verdict(int(grade), self._part.signature, str(grade))


def parse_with(part: PythonPart, item: str, prompt: str) -> Graph:
    """Raises ValueError where this one prompt failed."""
    try:
        found = part.call("parse", prompt)
        fields = found.model_dump() if isinstance(found, Graph) else found
        return Graph.parse({**fields, "id": item, "prompt": prompt}, "its graph")
    except ModelError:
        raise
    except Exception as error:
        raise ValueError(told(error)) from error
