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

    @property
    def run(self) -> str:
        """Modes that begin with the same word share their calls."""
        return self.mode.partition(" ")[0]


_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
# Without one of these, the model would not be asked about the item. A drawing request can do without.
_ESSENTIAL = frozenset(("question", "options", "labels", "instruction", "caption", "box", "candidate"))
# What TOML makes of the start of \boxed and \frac between double quotes.
_SWALLOWED = re.compile("[\b\f]")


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
            needed = set() if name.endswith("_aid") else allowed & _ESSENTIAL
            if lacking := sorted(needed - set(_PLACEHOLDER.findall(text))):
                raise InputError(f"{place}: {name} lacks {{{lacking[0]}}}, which the model must be shown. Add it.")
            if _SWALLOWED.search(text):
                raise InputError(f"{place}: {name} has lost a backslash. Put it in 'single quotes', or double those.")
        self.given, self._texts = dict(given), {**ours, **given}

    @classmethod
    def read(cls, benchmark: str, path: Path | None) -> "Templates":
        """The file has a table for each benchmark, or only this one's templates."""
        tables = {name.lower(): value for name, value in read_toml(path).items()} if path else {}
        is_whole = all(isinstance(table, dict) for table in tables.values())
        if not (given := tables.get(benchmark, {}) if is_whole else tables) and path:
            has_any = benchmark in packaged_table("sgeval.benchmarks", "templates")
            remedy = f"Add a [{benchmark}] table" if has_any else "All of its wording is in its data: leave this out"
            raise InputError(f"{path}: has no template for {benchmark}. {remedy}.")
        return cls(benchmark, given, str(path))

    def __call__(self, name: str, /, **fields: object) -> str:
        return _PLACEHOLDER.sub(lambda found: str(fields.get(found[1], found[0])), self._texts[name]).strip()

    @property
    def signature(self) -> str:
        if not self._texts:
            return "data"
        return f"{'file' if self.given else 'sgeval'}-{digest_json(self._texts)[:8]}"

    def comparability(self, departures: Sequence[str]) -> str:
        """`departures` are the ways in which a run was not the benchmark's."""
        if departures:
            own = ["the wording is sgeval's own"] * (self.given.keys() != self._texts.keys())
            return f"These figures are not comparable with published ones: {'; '.join([*departures, *own])}."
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
    abilities: Collection[str]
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
class Ran:
    """How `sgeval run` made a folder of results. Scoring needs it to tell what was not run from what is wrong.

    `failed_tasks` lack items that could not be run. `longest_side` is that to which the model's images were shrunk.
    """

    data: Path
    options: Mapping[str, JsonValue]
    abilities: Collection[str]
    failed_tasks: Collection[str]
    is_part: bool
    longest_side: int | None


@dataclass(frozen=True)
class Running:
    """How a benchmark is run from its data.

    `tags` are in groups: a chain must have one of those named from each. The tag `baseline` is run by the base model,
    into a folder of that name. The benchmark's loader takes `ran`, which is None for the results of another harness.
    """

    recognises: Callable[[Path], bool]
    chains: Callable[[Setting], Iterable[Chain]]
    export: Callable[[Export], None]
    tags: Sequence[Sequence[str]]
    baseline: str | None = None
    seed: int | None = None
