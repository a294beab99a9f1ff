"""What the pipeline needs from a segmenter, a relation model, a VLM, a judge and the model under test."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from sgcore.facts import Side

# What the pipeline needs from a segmenter, a relation model, a VLM and a judge.

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Box = tuple[float, float, float, float]
Kind = Literal["object", "attribute", "relation"]
Ability = Literal["answer", "draw", "edit"]
Withheld = Literal["truncated", "filtered", "refused", "empty"]
# A graph that states a number has a fact of the kind `count` too.
FactKind = Literal[Kind, "count"]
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
    """An image and everything that is asked about it. With `side`, the model need see no more pixels across."""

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
class ImageOutput:
    """An image or, as in `Reply`, why there is none."""

    image: Image | None = None
    withheld: Withheld | None = None
    error: str | None = None
    revised_prompt: str | None = None


@dataclass(frozen=True, eq=False)
class ImageRequest:
    """An edit of `images`, or without any a drawing."""

    prompt: str
    seed: int | None
    images: Sequence[Image] = ()


class ImageGenerator(Protocol):
    """With `one_image`, an edit takes no second image."""

    draws: bool
    edits: bool
    takes_seeds: bool
    one_image: bool
    batch_size: int

    def draw(self, requests: Sequence[ImageRequest]) -> list[ImageOutput]:
        """Either all are edits, or none is."""


class TextGenerator(Protocol):
    """Takes any number of images, none too."""

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        """Free replies, each to one prompt alone."""


class ChatModel(TextGenerator, Protocol):
    def choose(self, images: Sequence[Image], choice: Choice) -> Floats:
        """The log-probability of each option."""


class Vlm(ChatModel, Protocol):
    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        """For each view and choice, log-probabilities normalised over the choice's options; NaN if undecided."""


class ImageTextComparer(Protocol):
    def similarity(self, image: Image, text: str) -> float: ...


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
    def judge_batch(self, requests: Iterable[JudgeRequest]) -> None:
        """These are about to be asked, so they can be judged side by side."""


# What a benchmark asks of its judge, and of the model under test.

NO_JUDGE = "none"
RECORDED = "recorded"


@dataclass(frozen=True)
class JudgeQuery:
    """`keys` name it in a file of recorded replies; a record fits if it agrees on every key that both have.

    A reply that `is_usable` refuses is asked for again on a rerun. An `optional` query is an extra of ours, which
    recorded replies need not hold. `claim` is a bare yes-or-no question about the one image, which a scene graph may
    settle. `form` lists the reply's lines, each as its start and its possible endings, for a judge that can be held
    to them.
    """

    prompt: str
    images: tuple[Path, ...]
    keys: Mapping[str, str | None]
    is_usable: Callable[[str], bool]
    max_tokens: int = 8
    optional: bool = False
    claim: str | None = None
    form: tuple[tuple[str, tuple[str, ...]], ...] = ()


@dataclass(frozen=True)
class JudgeAnswer:
    """With no `text`, `error` says why. `asked` is false where there was no judge for the query."""

    judge: str
    text: str | None = None
    error: str | None = None
    asked: bool = True
    unreadable_image: Path | None = None


class ImageJudge(Protocol):
    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        """One answer for each query. A failed call is an answer too; only a fault that dooms all of them raises."""


@dataclass(frozen=True)
class ModelQuery:
    """`scorer` scores the reply from 0 to 1. Where the query `wants` an image, the reply is its file's path."""

    fact: str
    item: str
    prompt: str
    images: tuple[Path, ...]
    scorer: Callable[[str], float]
    wants: Literal["text", "image"] = "text"


class ResponseSource(Protocol):
    def ask(self, queries: Sequence[ModelQuery]) -> list[Side]:
        """Adds the queries to the run's suite, and scores the answers that have come back.

        If none of them has an answer, they are not measured; otherwise one that has none scores 0.
        """
