"""What the readers of all formats share."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import ConfigDict, model_validator

from sgcore.errors import InputError
from sgcore.images import read_segment_ids
from sgcore.io.paths import as_path, first_file
from sgcore.masks import Rle
from sgcore.protocols import Box
from sgcore.records import Record
from sgcore.wording import Notes

T = TypeVar("T")

Fields = dict[str, Any]
# Readers yield our fields unchecked, each with its place, so that one validation serves every format.
Drafts = Iterator[tuple[str, Fields]]


@dataclass(frozen=True)
class FormatSource:
    path: Path
    entries: Iterable[tuple[str, Any]]
    notes: Notes
    seeks_images: bool = True
    masks_of: Container[str] | None = None

    def image(self, name: str | None, *folders: str) -> str | None:
        """The path from this file to an image, if it is in one of the data set's usual folders; or else its name."""
        if not name or not self.seeks_images:
            return name or None
        home, path = self.path.parent, as_path(name)
        found = first_file(*(home / folder / path for folder in (".", *folders, "images")))
        return found.relative_to(home).as_posix() if found and not path.is_absolute() else name


class BoxFormat(Record):
    """A piece of another tool's file. Fields that we have no use for are passed over, however they are spelt."""

    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _check_format_and_names(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if not cls._is_null(name, value)}


class Sized(BoxFormat):
    width: int | None = None
    height: int | None = None

    def size(self) -> Fields:
        return {"width": self.width, "height": self.height}


class PlacedEntry(BoxFormat):
    x: float | None = None
    y: float | None = None
    w: float | None = None
    h: float | None = None

    def box(self) -> Box | None:
        if self.x is None or self.y is None or self.w is None or self.h is None:
            return None
        return corners(self.x, self.y, self.w, self.h)


def corners(x: float, y: float, width: float, height: float) -> Box:
    return x, y, x + width, y + height


def grown(box: Box, pixels: int) -> Box:
    """1 turns inclusive right and bottom edges into exclusive ones, and -1 turns them back."""
    return box[0], box[1], box[2] + pixels, box[3] + pixels


def pick(items: Sequence[T], index: int, what: str, place: str) -> T:
    """A negative index would otherwise count from the end."""
    if not 0 <= index < len(items):
        raise InputError(f"{place}: there is no {what} {index}; the list has {len(items)}, from 0. Correct the index.")
    return items[index]


def first_of(items: object) -> Fields:
    """The first entry of what should be a list of objects, for telling formats apart."""
    return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}


def as_object(entry: object, place: str) -> Fields:
    if not isinstance(entry, dict):
        raise InputError(f"{place}: this entry is {entry!r:.60}. Input should be a JSON object.")
    return entry


# Giving nodes their masks from a panoptic PNG.


def add_masks(
    nodes: Sequence[Fields], name: str | None, folders: Sequence[str], source: FormatSource, graph_id: str
) -> None:
    if not name or not nodes or (source.masks_of is not None and graph_id not in source.masks_of):
        return
    path = first_file(*(source.path.parent / folder / as_path(name) for folder in folders))
    if path is None:
        source.notes.add(f"{source.path}: read without masks, as the panoptic PNGs were not found", graph_id)
        return
    # Column order spares the encoder a copy for each segment.
    segments = np.asfortranarray(read_segment_ids(path))
    for node in nodes:
        if node["id"].isdecimal() and (mask := segments == int(node["id"])).any():
            node["mask"] = Rle.from_mask(mask)
        else:
            source.notes.add(f"{source.path}: a segment has no pixel in its PNG, and so no mask", graph_id)
