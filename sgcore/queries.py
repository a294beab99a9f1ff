"""What a benchmark asks of its judge, and of the model under test."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from sgcore.facts import Side

NO_JUDGE = "none"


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
    """`mark` scores the reply from 0 to 1. Where the query `wants` an image, the reply is its file's path."""

    fact: str
    item: str
    prompt: str
    images: tuple[Path, ...]
    mark: Callable[[str], float]
    wants: Literal["text", "image"] = "text"


class ModelUnderTest(Protocol):
    def ask(self, queries: Sequence[ModelQuery]) -> list[Side]:
        """Adds the queries to the run's suite, and scores the answers that have come back.

        If none of them has an answer, they are not measured; otherwise one that has none scores 0.
        """
