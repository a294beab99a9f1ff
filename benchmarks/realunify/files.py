"""Finding and reading the four files of a result or data folder."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from sgcore.errors import InputError
from sgcore.paths import listed
from sgcore.salvage import Broken, salvage_entries
from sgcore.wording import some_of
from sgeval.benchmarks.realunify import CATEGORIES, DIRECT, GEU, PROTOCOLS, UEG
from sgeval.benchmarks.realunify.items import Item, read_item

Slot = tuple[str, str]

_SLOTS = {f"{axis}_{protocol}": (protocol, axis) for protocol in PROTOCOLS for axis in CATEGORIES}
_OUTPUTS = {UEG: ("generated_image", "score"), GEU: ("response",)}
_STEPWISE = {UEG: ("new_prompt", "response"), GEU: ("edit_prompt", "edit_image")}
_FIRST_OUTPUT = re.compile(r',\s*"(?:response|generated_image|edit_image|score)"\s*:')


@dataclass
class ItemFile:
    """`broken` says what is wrong with each unreadable entry, and `cut` holds those whose ground truth survives.

    `nulls` counts the items that the benchmark's scorer lost, and `fields` are the names that any item has.
    """

    path: Path
    protocol: str
    axis: str
    items: list[Item] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    cut: list[Item] = field(default_factory=list)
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
    """A name may hold more than the usual one, as in bagel_UEG_direct.json."""
    paths, files = json_files(folder), {}
    for name, slot in _SLOTS.items():
        found = [path for path in paths if name.lower() in path.stem.lower()]
        if len(found) > 1:
            raise InputError(f"{folder}: {some_of([p.name for p in found])} could each be {name}. Keep one of them.")
        if found:
            files[slot] = _read_file(ItemFile(found[0], *slot))
    if not files:
        below = sorted({str(path.parent) for name in _SLOTS for path in folder.glob(f"*/{name}.json*")})
        remedy = f"Try {some_of(below)}." if below else "Pass the folder that holds them, or rename the files."
        raise InputError(f"{folder}: has none of {', '.join(_SLOTS)}, as .json or .jsonl. {remedy}")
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
    for place, entry in salvage_entries(file.path):
        if isinstance(entry, Broken):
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


def _ground_truth(entry: Broken, axis: str) -> list[Item]:
    """The model's output is added at an item's end, so what comes before it is often whole."""
    try:
        head = json.loads(_FIRST_OUTPUT.split(entry.text, maxsplit=1)[0] + "}")
        return [read_item(axis, head, "")] if "index" in head else []
    except (ValueError, RecursionError, InputError):
        return []
