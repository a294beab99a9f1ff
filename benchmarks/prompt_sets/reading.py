"""Telling a file of prompts by its content, and reading its entries."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from sgcore.errors import InputError
from sgcore.io.csv_files import read_id, read_rows
from sgcore.io.json_files import read_entries
from sgcore.io.paths import files_under
from sgcore.io.text_files import open_text, read_text
from sgcore.records import Row, Text, Words
from sgcore.suite import OWN_BENCHMARK
from sgeval.benchmarks.prompt_sets import annotations
from sgeval.extractors.text.description import Description

PROMPT_FILES = ("prompt.txt", "metadata.jsonl")
_TABLES, _JSON = (".csv", ".tsv"), (".json", ".jsonl")
_IDS = ("id", "prompt_id", "item_id", "image_id", "index", "idx")
_GRAPH_KEYS = frozenset(("nodes", "objects", "boxes", "relations", "relationships", "annotation", "regions", "format"))
# T2I-CompBench has a file for each category, and nothing in it but prompts.
_COMPBENCH = re.compile(r"(color|shape|texture|spatial|3d_spatial|non_spatial|numeracy|complex)(?:_(?:train|val)\w*)?")


@dataclass
class Entry:
    """With no `description`, the prompt must be parsed. `elements` are words that its set tests, with their sorts."""

    id: str
    prompt: str
    category: str | None = None
    description: Description | None = None
    elements: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class PromptSet:
    name: str
    entries: list[Entry]


class _Prompt(Row):
    id: Text | None = Field(None, validation_alias=AliasChoices(*_IDS))
    prompt: Words = Field(validation_alias=AliasChoices("prompt", "caption", "text"))
    category: Text | None = Field(None, validation_alias=AliasChoices("category", "tag"))


class _TifaQuestion(_Prompt):
    element: Words
    element_type: Words


def holds_prompts(path: Path) -> bool:
    if path.is_dir():
        return any(file.name in PROMPT_FILES for file in files_under(path))
    if path.suffix.lower() in _TABLES:
        header = _header(path)
        return "scene_graph" not in header and bool(header & {"prompt", "tuple"})
    if path.suffix.lower() not in _JSON:
        return path.suffix.lower() == ".txt" and not read_text(path).lstrip().startswith(("{", "["))
    first = next(read_entries(path), ("", None))[1]
    return (
        isinstance(first, dict)
        and _GRAPH_KEYS.isdisjoint(first)
        and any(isinstance(value, str) and key.lower() in ("prompt", "caption") for key, value in first.items())
    )


def _header(path: Path) -> set[str]:
    """The words of the first line that could be one."""
    with open_text(path) as file:
        lines = (set(re.split(r"[\s,;|\"]+", line.lower())) for line in file.read(1 << 14).splitlines())
        return next((line for line in lines if line & {"prompt", "tuple", "scene_graph"}), set())


def read_prompt_set(path: Path) -> PromptSet:
    """A prompt with no id is known by its place among the prompts, from 0."""
    name, suffix = OWN_BENCHMARK, path.suffix.lower()
    entries: Iterable[tuple[str, Entry]]
    if path.is_dir():
        entries = _from_folders(path)
    elif suffix in _TABLES and "tuple" in _header(path):
        name, entries = "dpg-bench" if "dpg" in path.name.lower() else "dsg", _from_dsg(path)
    elif suffix in _TABLES:
        rows = ((place, {**row, "id": _row_id(row, place)}) for place, row in read_rows(path, ["prompt"]))
        entries = _from_json(
            (place, {key: cell for key, cell in row.items() if cell or key == "prompt"}) for place, row in rows
        )
    elif suffix in _JSON:
        name, entries = _json_set(path)
    else:
        category = _COMPBENCH.fullmatch(path.stem)
        lines = [line.strip() for line in read_text(path).split("\n") if line.strip()]
        name = "t2i-compbench" if category else name
        entries = ((str(path), Entry(str(n), line, category and category[1])) for n, line in enumerate(lines))
    return PromptSet(name, _distinct(entries, path))


def _row_id(row: dict[str, str], place: str) -> str:
    return next(filter(None, (read_id(row, column, place) for column in _IDS)), "")


def _distinct(entries: Iterable[tuple[str, Entry]], path: Path) -> list[Entry]:
    """A table of ratings or of questions has a prompt on several rows."""
    found: dict[str, Entry] = {}
    for place, entry in entries:
        if (first := found.setdefault(entry.id, entry)).prompt != entry.prompt:
            raise InputError(f"{place}: id {entry.id!r} was already used for another prompt. Give each its own id.")
        first.elements |= entry.elements
    if not found:
        raise InputError(f"{path}: holds no prompt. Write one a line.")
    return list(found.values())


def _json_set(path: Path) -> tuple[str, Iterator[tuple[str, Entry]]]:
    rows = read_entries(path)
    first = next(rows, None)
    keys = first[1].keys() if first and isinstance(first[1], dict) else set()
    names = {"include": annotations.GENEVAL, "vqa_list": "geneval2", "element": "tifa"}
    return next((name for key, name in names.items() if key in keys), OWN_BENCHMARK), _from_json(
        chain(filter(None, [first]), rows)
    )


def _from_json(rows: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Entry]]:
    for number, (place, fields) in enumerate(rows):
        yield place, _entry({"prompt": fields} if isinstance(fields, str) else fields, str(number), place)


def _entry(fields: Any, name: str, place: str) -> Entry:
    fields = {key.strip().lower(): value for key, value in fields.items()} if isinstance(fields, dict) else fields
    row = _Prompt.parse(fields, place)
    entry = Entry(row.id or name, row.prompt, row.category)
    if "include" in fields:
        entry.description = annotations.of_geneval(fields, place)
    elif "vqa_list" in fields:
        entry.description = annotations.of_geneval2(fields, place)
    elif "element" in fields:
        question = _TifaQuestion.parse(fields, place)
        entry.elements, entry.category = {question.element: question.element_type}, _source_of(entry.id)
    return entry


def _source_of(item: str) -> str | None:
    """TIFA and DSG name an item after the set that it came from, as in coco_1234."""
    return re.sub(r"_?\d.*", "", item) or None


def _from_dsg(path: Path) -> Iterator[tuple[str, Entry]]:
    items: dict[str, tuple[str, str, list[str]]] = {}
    for place, row in read_rows(path, ["item_id", "text", "tuple"]):
        items.setdefault(read_id(row, "item_id", place), (place, row["text"], []))[2].append(row["tuple"])
    for item, (place, text, tuples) in items.items():
        yield place, Entry(item, text, _source_of(item), annotations.of_dsg(tuples))


def _from_folders(folder: Path) -> Iterator[tuple[str, Entry]]:
    for file in sorted(file for file in files_under(folder) if file.name in PROMPT_FILES):
        parts = file.parent.relative_to(folder).parts
        entry = read_prompt_file(file, "-".join(parts) or folder.name)
        entry.category = entry.category or (parts[0] if parts[1:] else None)
        yield str(file), entry


def read_prompt_file(file: Path, name: str) -> Entry:
    """That which lies beside one prompt's images."""
    if file.suffix == ".txt":
        return Entry(name, read_text(file).strip())
    return _entry(next(read_entries(file), ("", {}))[1], name, str(file))
