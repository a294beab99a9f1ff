"""The questions of a bundle. Each is one fact."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from sgcore.hashing import digest_json
from sgcore.protocols import Kind
from sgcore.vocabulary import plain_name
from sgeval.benchmarks.scenegraph.english import indefinite


class Question(NamedTuple):
    """`number` is its id in the benchmark's files, and `target` the label of a relation's object."""

    number: int
    fact: str
    item: str
    kind: Kind
    text: str
    gold: str
    nodes: tuple[str, ...]
    label: str | None
    target: str | None
    key: str | None
    predicates: tuple[str, ...]
    options: tuple[str, ...]

    @property
    def lettered_options(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.options, strict=False))

    @property
    def gold_text(self) -> str:
        return self.lettered_options.get(self.gold, self.gold) if self.options else self.gold

    @property
    def statement(self) -> str:
        return _statement(self.kind, self.label or "object", self.key or "", self.gold_text, self.target or "object")


@lru_cache(maxsize=1 << 16)
def _statement(kind: Kind, label: str, key: str, gold: str, target: str) -> str:
    if kind == "object":
        return f"There is {indefinite(gold.strip() or 'object')}."
    if kind == "attribute":
        return f"The {key.replace('_', ' ')} of the {plain_name(label)} is {gold}."
    return f"The {plain_name(label)} is {gold} the {plain_name(target)}."


@dataclass
class Questions:
    """`counting` holds the images and texts of older bundles' counting questions, which have no generation side."""

    path: Path
    facts: list[Question] = field(default_factory=list)
    counting: set[tuple[str, str]] = field(default_factory=set)

    def finder(self) -> Callable[[str, str], Sequence[int]]:
        """From an image and a question to their positions. Only the scenes in use are indexed, to save memory."""
        scenes: dict[str, list[int]] = defaultdict(list)
        for position, question in enumerate(self.facts):
            scenes[question.item].append(position)

        @lru_cache(maxsize=4096)
        def index(item: str) -> dict[str, list[int]]:
            found: dict[str, list[int]] = {}
            for position in scenes.get(item, ()):
                found.setdefault(self.facts[position].text, []).append(position)
            return found

        return lambda item, text: index(item).get(text, ())

    def warnings(self) -> list[str]:
        if not self.counting:
            return []
        return [f"left out {len(self.counting)} counting questions, as XTC-Bench does: they have no generation side"]


def data_signature(bundles: Iterable[list[str]]) -> str:
    """Of each bundle's fact ids: the same whichever way the facts are scored."""
    return digest_json(sorted(digest_json(sorted(facts)) for facts in bundles))[:12]
