"""RealUnify's data and result files."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from sgcore.errors import InputError
from sgcore.facts import Side
from sgcore.ids import fact_id
from sgcore.io.json_files import MalformedEntry, read_entries
from sgcore.io.paths import as_path, is_absolute, listed
from sgcore.records import Row, Text, Words, unless_nan, whole_characters
from sgcore.wording import some_of
from sgeval.benchmarks.realunify import CATEGORIES, DIRECT, GEU, PROTOCOLS, UEG
from sgeval.metrics.parsers.choice import read_yes_no

# An entry of a data or result file. The benchmark's fields are checked; the model's may hold anything.

Key = tuple[str, str]

_OPTION_LINE = re.compile(r"^[ \t]*\(?([A-H])[.):] ?(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class UegCheck:
    """`key` is the answer as the file spells it, and `gold` what it means. A blank question has none."""

    question: str
    key: str
    gold: bool | None

    @property
    def is_matchable(self) -> bool:
        return self.key in ("yes", "no")


@dataclass(frozen=True)
class RealUnifyItem:
    """`content` is a hash of what is asked, and is equal across protocols and models."""

    task: str
    index: str
    content: str
    response: str | None
    image: str | None

    @property
    def key(self) -> Key:
        return self.task, self.index

    @property
    def name(self) -> str:
        return "/".join(self.key)

    def asks_the_same(self, other: "RealUnifyItem") -> bool:
        return self.content == other.content


@dataclass(frozen=True)
class UegRequest(RealUnifyItem):
    """A UEG item. `stored` is the score that the benchmark's scorer gave it."""

    prompt: str | None
    new_prompt: str | None
    checks: tuple[UegCheck, ...]
    stored: int | None


@dataclass(frozen=True)
class Puzzle(RealUnifyItem):
    """A GEU item. Its `image` is the model's edit of `input_image`."""

    question: str
    options: dict[str, str]
    answer: str
    input_image: str | None

    @property
    def gold(self) -> str | None:
        letter = self.answer.strip().upper()
        return letter if letter in self.options else None

    def asks_the_same(self, other: RealUnifyItem) -> bool:
        """The stepwise file may shorten a question, since its edit has carried the steps out."""
        image = under_image_folder(self.input_image)
        if not (isinstance(other, Puzzle) and image and image == under_image_folder(other.input_image)):
            return self.content == other.content
        return (self.answer, self.options) == (other.answer, other.options)


def under_image_folder(name: str | None) -> str | None:
    """From the data's folder. The files may hold absolute paths of the authors' machine."""
    parts = as_path(name or "").parts
    inside = parts[parts.index("image") :] if "image" in parts else () if is_absolute(name or "") else parts
    return "/".join(inside) if inside and ".." not in inside else None


class CheckStatement(NamedTuple):
    """One check of a request, as a fact whose g is known."""

    fact: str
    request: UegRequest
    check: UegCheck
    g: Side


class _CheckRow(Row):
    question: Annotated[str, BeforeValidator(lambda value: str(unless_nan(value) or "").strip())]
    answer: Words


class _ItemRow(Row):
    task_type: Text
    index: Text | None = None


class _RequestRow(_ItemRow):
    question_list: list[_CheckRow]
    score: bool | None = None


class _PuzzleRow(_ItemRow):
    answer: Words


def read_item(axis: str, entry: Any, place: str) -> RealUnifyItem:
    return _read_request(entry, place) if axis == UEG else _read_puzzle(entry, place)


def _read_request(entry: Any, place: str) -> UegRequest:
    row = _RequestRow.parse(entry, place)
    checks = tuple(
        UegCheck(c.question, c.answer, read_yes_no(c.answer) if c.question else None) for c in row.question_list
    )
    content = fact_id(*(part for check in checks for part in (check.question, check.key)))
    return UegRequest(
        row.task_type,
        row.index or content,
        content,
        _response(entry),
        _text(entry.get("generated_image")),
        _text(entry.get("prompt")),
        _text(entry.get("new_prompt")),
        checks,
        None if row.score is None else int(row.score),
    )


def _read_puzzle(entry: Any, place: str) -> Puzzle:
    row = _PuzzleRow.parse(entry, place)
    # Only `evaluation_prompt` is sure to be there. It holds the question, and then an option a line.
    prompt = _text(entry.get("evaluation_prompt")) or ""
    question = (_text(entry.get("question")) or _OPTION_LINE.split(prompt, maxsplit=1)[0]).strip()
    if isinstance(listed := entry.get("option"), list) and listed:
        texts = ("" if isinstance(text, float) and unless_nan(text) is None else str(text) for text in listed)
        options = dict(zip(ascii_uppercase, map(whole_characters, texts), strict=False))
    else:
        lines = {letter: text.strip() for letter, text in _OPTION_LINE.findall(prompt)}
        options = lines if len(lines) > 1 else dict.fromkeys("ABCD", "")
    source = _text(entry.get("input_image"))
    content = fact_id(question, row.answer, *options.values())
    return Puzzle(
        row.task_type,
        row.index or fact_id(content, source or ""),
        content,
        _response(entry),
        _text(entry.get("edit_image")),
        question,
        options,
        row.answer,
        source,
    )


def _response(entry: dict[str, Any]) -> str | None:
    value = entry.get("response")
    return _text(value[0] if isinstance(value, list) and value else value)


def _text(value: object) -> str | None:
    return whole_characters(value) if isinstance(value, str) and value.strip() else None


# Finding and reading the four files of a result or data folder.

Slot = tuple[str, str]

FILES = {f"{axis}_{protocol}": (protocol, axis) for protocol in PROTOCOLS for axis in CATEGORIES}
OUTPUTS = ("response", "generated_image", "edit_image", "score")
_OUTPUTS = {UEG: ("generated_image", "score"), GEU: ("response",)}
_STEPWISE = {UEG: ("new_prompt", "response"), GEU: ("edit_prompt", "edit_image")}
_FIRST_OUTPUT = re.compile(rf',\s*"(?:{"|".join(OUTPUTS)})"\s*:')


@dataclass
class ItemFile:
    """`broken` says what is wrong with each unreadable entry, and `cut` holds those whose ground truth survives.

    `nulls` counts the items that the benchmark's scorer lost, and `fields` are the names that any item has.
    """

    path: Path
    protocol: str
    axis: str
    items: list[RealUnifyItem] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    cut: list[RealUnifyItem] = field(default_factory=list)
    nulls: int = 0
    fields: set[str] = field(default_factory=set)

    @property
    def label(self) -> str:
        return f"{self.axis}_{self.protocol}"


def json_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: cannot be read as a folder. Check the path.")
    return [path for path in listed(folder) if path.suffix.lower() in (".json", ".jsonl")]


def read_folder(folder: Path) -> dict[Slot, ItemFile]:
    return {FILES[name]: _read_file(ItemFile(path, *FILES[name])) for name, path in named_files(folder).items()}


def named_files(folder: Path) -> dict[str, Path]:
    """A name may hold more than the usual one, as in bagel_UEG_direct.json."""
    paths, files = json_files(folder), {}
    for name in FILES:
        found = [path for path in paths if name.lower() in path.stem.lower()]
        if len(found) > 1:
            raise InputError(f"{folder}: {some_of([p.name for p in found])} could each be {name}. Keep one of them.")
        if found:
            files[name] = found[0]
    if not files:
        below = sorted({str(path.parent) for name in FILES for path in folder.glob(f"*/{name}.json*")})
        remedy = f"Try {some_of(below)}." if below else "Pass the folder that holds them, or rename the files."
        raise InputError(f"{folder}: has none of {', '.join(FILES)}, as .json or .jsonl. {remedy}")
    return files


def check_results(file: ItemFile) -> None:
    outputs, stepwise = _OUTPUTS[file.axis], _STEPWISE[file.axis]
    if file.items and file.fields.isdisjoint(outputs):
        raise InputError(
            f'{file.path}: no item has "{outputs[0]}", so this is a data file. Pass the folder of the model\'s results.'
        )
    if file.protocol == DIRECT and file.fields.issuperset(stepwise):
        raise InputError(
            f"{file.path}: has {' and '.join(stepwise)}, so it is from a stepwise run. Name it {file.axis}_step."
        )


def _read_file(file: ItemFile) -> ItemFile:
    for place, entry in read_entries(file.path, on_error="keep"):
        if isinstance(entry, MalformedEntry):
            file.broken.append(f"{place}: is not valid JSON.")
            file.cut += _ground_truth(entry, file.axis)
        elif entry is None and file.axis == UEG:
            file.nulls += 1
        else:
            try:
                file.items.append(read_item(file.axis, entry, place))
                file.fields.update(entry)
            except InputError as error:
                file.broken.append(str(error))
    if file.broken and not (file.items or file.cut):
        raise InputError(
            f"{file.broken[0]} No entry of this file is a {file.axis} item: check that it is the right one."
        )
    return file


def _ground_truth(entry: MalformedEntry, axis: str) -> list[RealUnifyItem]:
    """The model's output is added at an item's end, so what comes before it is often whole."""
    try:
        head = json.loads(_FIRST_OUTPUT.split(entry.text, maxsplit=1)[0] + "}")
        return [read_item(axis, head, "")] if "index" in head else []
    except (ValueError, RecursionError, InputError):
        return []
