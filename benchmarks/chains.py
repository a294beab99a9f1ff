"""What a benchmark asks of the model under test: chains of calls, where one call may depend on those before."""

import re
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.io.text_files import packaged_table, read_toml
from sgcore.protocols import Ability
from sgcore.wording import some_of


class Call(NamedTuple):
    """`step` names it within its item. An image that it makes is stored as `file`, under the results folder."""

    kind: Ability
    step: str
    prompt: str
    images: tuple[Path, ...] = ()
    max_tokens: int = 0
    file: str = ""


class Outcome(NamedTuple):
    """With neither a text nor an image, the model gave nothing. A call that failed has no outcome."""

    text: str = ""
    image: Path | None = None
    truncated: bool = False


# It yields calls that do not depend on each other, gets their outcomes, and returns what goes into the results.
Steps = Generator[Sequence[Call], Sequence[Outcome], Any]


@dataclass(frozen=True)
class Chain:
    """`--tasks` goes by `tags`, and `--limit` counts the items of a `task`. A `mode` is what is skipped as a whole.

    The chains of one task and `item` are kept or left out together. `several` are the abilities that get more than one
    image, and `missing` is an image that the data lacks.
    """

    mode: str
    task: str
    item: str
    tags: Collection[str]
    needs: Collection[Ability]
    steps: Callable[[], Steps]
    several: Collection[Ability] = ()
    missing: str | None = None

    @property
    def scene(self) -> str:
        return f"{self.task}/{self.item}"


_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


class Templates:
    """The wording that a benchmark keeps in its authors' code. Ours stands where the user's file has none."""

    def __init__(self, benchmark: str, given: Mapping[str, Any], place: str = "the templates") -> None:
        ours = packaged_table("sgeval.benchmarks", "templates").get(benchmark, {})
        for name, text in given.items():
            if name not in ours:
                known = f"Use {some_of(list(ours), len(ours))}" if ours else "All of its wording is in its data"
                raise InputError(f"{place}: {benchmark} has no template {name!r}. {known}.")
            if not isinstance(text, str):
                raise InputError(f"{place}: {name} is not a text. Put it in quotes.")
            allowed = set(_PLACEHOLDER.findall(ours[name]))
            # \boxed{answer} is LaTeX.
            if unknown := sorted(set(re.findall(r"(?<!\\boxed)" + _PLACEHOLDER.pattern, text)) - allowed):
                fields = ", ".join(f"{{{known}}}" for known in sorted(allowed)) or "none"
                raise InputError(f"{place}: {name} has no field {{{unknown[0]}}}. Its fields are: {fields}.")
        self.given, self._texts = dict(given), {**ours, **given}

    @classmethod
    def read(cls, benchmark: str, path: Path | None) -> "Templates":
        tables = read_toml(path) if path else {}
        is_whole = tables.keys() <= packaged_table("sgeval.benchmarks", "templates").keys()
        return cls(benchmark, tables.get(benchmark, {}) if is_whole else tables, str(path))

    def __call__(self, name: str, /, **fields: object) -> str:
        return _PLACEHOLDER.sub(lambda found: str(fields.get(found[1], found[0])), self._texts[name]).strip()

    @property
    def signature(self) -> str:
        if not self._texts:
            return "data"
        return f"{'file' if self.given else 'sgeval'}-{digest_json(self._texts)[:8]}"

    @property
    def comparability(self) -> str:
        if not self._texts:
            return "Every prompt is from the data, so with the authors' judge these figures are comparable with theirs."
        if self.given.keys() == self._texts.keys():
            return "The wording is your file's: these figures compare with published ones only if it is the authors'."
        whose = f"{len(self._texts) - len(self.given)} of the templates are" if self.given else "The wording is"
        return f"{whose} sgeval's own, so these figures are not comparable with published ones (see --templates)."


@dataclass(frozen=True)
class Setting:
    """What chains are made from. `scratch` takes images that the data holds inside its files.

    `is_wanted` tells by a chain's tags whether it could be chosen, so that no other needs to be read.
    """

    data: Path
    templates: Templates
    options: Mapping[str, Any]
    scratch: Path
    is_wanted: Callable[[Collection[str], int], bool]


@dataclass(frozen=True)
class Export:
    """`finished` has each chain with what it returned. `stamp` is when the results were begun."""

    folder: Path
    model: str
    stamp: str
    finished: Sequence[tuple[Chain, Any]]


@dataclass(frozen=True)
class Running:
    """How a benchmark is run from its data.

    `tags` are in groups: a chain must have one of those named from each. The tag `baseline` is run by the base model,
    into a folder of that name. `score_options` are the flags of `score` that a results folder settles, given its data
    and the run's own options. `without` nulls the native figures that would count failed tasks' items as wrong.
    """

    recognises: Callable[[Path], bool]
    chains: Callable[[Setting], Iterable[Chain]]
    export: Callable[[Export], None]
    tags: Sequence[Sequence[str]]
    score_options: Callable[[Path, Path, Mapping[str, JsonValue]], dict[str, Any]] = lambda *_: {}
    baseline: str | None = None
    seed: int | None = None
    without: Callable[[dict[str, float | None], Collection[str]], None] = lambda *_: None
