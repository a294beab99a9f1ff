"""What the pipeline needs from a segmenter, a relation model, a VLM and a judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Box = tuple[float, float, float, float]
Kind = Literal["object", "attribute", "relation"]
Withheld = Literal["truncated", "filtered", "refused", "empty"]
KINDS: tuple[Kind, ...] = ("object", "attribute", "relation")


@dataclass(frozen=True, eq=False)
class Segment:
    label: str
    mask: Mask
    score: float


class Segmenter(Protocol):
    def segment(self, images: Sequence[Image]) -> list[list[Segment]]:
        """For each image, non-empty segments that do not overlap, labelled from the vocabulary."""


@dataclass(frozen=True)
class Relation:
    """A directed statement about two segments, named by their positions in the image's list."""

    source: int
    target: int
    predicate: str
    score: float


class RelationModel(Protocol):
    def propose(self, image: Image, segments: Sequence[Segment]) -> list[Relation]:
        """Candidates for verification; a pair may have several."""


@dataclass(frozen=True)
class Choice:
    """A closed question. The reply is made to start with `lead`, and each option is scored as its continuation."""

    question: str
    options: tuple[str, ...] = ("Yes", "No")
    lead: str = ""


@dataclass(frozen=True, eq=False)
class View:
    """A picture and everything that is asked about it. With `side`, the model need see no more pixels across."""

    image: Image
    choices: Sequence[Choice]
    side: int | None = None


@dataclass(frozen=True)
class Reply:
    """`withheld` says why the model gave no text, and `error` why it could not be asked.

    `raw` is the reply with its thoughts and markers, where `text` has lost them.
    """

    text: str
    truncated: bool = False
    withheld: Withheld | None = None
    error: str | None = None
    cached: bool = field(default=False, compare=False)
    raw: str | None = None

    @property
    def fault(self) -> str | None:
        return self.error or (f"the reply was {self.withheld}" if self.withheld else None)


@dataclass(frozen=True, eq=False)
class Drawn:
    """An image or, as in `Reply`, why there is none."""

    image: Image | None = None
    withheld: Withheld | None = None
    error: str | None = None
    revised_prompt: str | None = None


class Painter(Protocol):
    def draw(self, prompt: str, seed: int | None) -> Drawn: ...


class Talker(Protocol):
    """Takes any number of images, none too."""

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        """Free replies, each to one prompt alone."""


class ChatModel(Talker, Protocol):
    def choose(self, images: Sequence[Image], choice: Choice) -> Floats:
        """The log-probability of each option."""


class Vlm(ChatModel, Protocol):
    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        """For each view and choice, log-probabilities normalised over the choice's options."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text."""


@dataclass(frozen=True)
class JudgeRequest:
    """`gold` lists the accepted answers. `subject` and `object` are the labels that the question is about."""

    kind: Kind
    question: str
    gold: tuple[str, ...]
    answer: str
    subject: str = ""
    object: str = ""


@dataclass(frozen=True)
class Verdict:
    """`grade` runs from 0 (wrong) to 5 (right); None means that the judge failed, and `reply` says how."""

    grade: int | None
    judge: str
    reply: str


class Judge(Protocol):
    def judge(self, request: JudgeRequest) -> Verdict: ...


class BatchJudge(Judge, Protocol):
    def foresee(self, requests: Sequence[JudgeRequest]) -> None:
        """These are about to be asked, so they can be judged side by side."""
