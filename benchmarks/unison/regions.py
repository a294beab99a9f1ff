"""Boxes on the 0-1000 scale, and the masks and changes that they are compared with."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask
from scipy import ndimage

from sgcore.images import load_image, open_image
from sgcore.masks import bounding_box
from sgcore.protocols import Box
from sgeval.benchmarks.unison.native import numbers

Size = tuple[int, int]
BoxScale = Literal["pixel", "1000", "1"]

FULL = 1000
# Editing models redraw the whole image. Shrinking it, and these limits, keep that noise from counting as a change.
_COMPARED_SIDE = 256
_LEAST_CHANGE = 32
_SPECK = np.ones((3, 3), dtype=bool)


def size_of(path: Path | None) -> Size | None:
    if path is None:
        return None
    try:
        with open_image(path) as image:
            return image.size
    except Exception:  # Pillow's decoders raise many unrelated types
        return None


def from_pixels(box: Sequence[float], size: Size) -> Box:
    width, height = size
    return box[0] / width * FULL, box[1] / height * FULL, box[2] / width * FULL, box[3] / height * FULL


def placed(box: Sequence[float] | None, scale: BoxScale, size: Size | None) -> Box | None:
    """A box as it was written, converted and cut to the image."""
    if box is None or len(box) < 4 or (scale == "pixel" and size is None):
        return None
    if scale == "pixel" and size:
        box = from_pixels(box, size)
    elif scale == "1" or max(box[2:4]) <= 1:
        box = [value * FULL for value in box]
    left, top, right, bottom = max(0.0, box[0]), max(0.0, box[1]), min(box[2], FULL), min(box[3], FULL)
    return (left, top, right, bottom) if left < right and top < bottom else None


def rescaled(text: str, size: Size | None) -> str:
    """An annotated box in whole thousandths."""
    corners = numbers(text)[:4]
    is_box = len(corners) == 4 and np.isfinite(corners).all()
    return str([round(value) for value in from_pixels(corners, size)]) if size and is_box else text


def reference_box(bbox: str, mask: str, size: Size | None) -> Box | None:
    points = numbers(mask)
    if size is None or len(points) < 6:
        return placed(numbers(rescaled(bbox, size)), "1000", size)
    xs, ys = points[:-1:2], points[1::2]
    return from_pixels((min(xs), min(ys), max(xs), max(ys)), size)


def mask_overlap(box: Box, mask: str, size: Size) -> float | None:
    """Intersection over union with the polygons' pixels; None if they cover none."""
    width, height = size
    # A far-off corner would cost pycocotools memory in proportion to its distance.
    coverage = 2 * max(size)
    polygons = [np.clip(polygon, -coverage, coverage).tolist() for polygon in _polygons(mask) if len(polygon) >= 6]
    target = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width)) if polygons else None
    if target is None or not coco_mask.area(target):
        return None
    left, top, right, bottom = np.multiply(box, size * 2) / FULL
    drawn = coco_mask.frPyObjects([[left, top, right, top, right, bottom, left, bottom]], height, width)
    return float(coco_mask.iou(drawn, [target], [0])[0, 0])


def _polygons(mask: str) -> list[list[float]]:
    try:
        parts = json.loads(mask)
    except (ValueError, RecursionError):
        parts = None
    polygons = [numbers(str(part)) for part in parts] if isinstance(parts, list) else []
    # One polygon, as a flat list or as a list of points.
    return polygons if any(len(polygon) > 2 for polygon in polygons) else [numbers(mask)]


def changed_box(source: Path, edited: Path) -> Box | None:
    """The rectangle around what an edit changed."""
    size = (_COMPARED_SIDE, _COMPARED_SIDE)
    before, after = (np.asarray(load_image(path).resize(size, Image.Resampling.BOX), int) for path in (source, edited))
    changed = ndimage.binary_opening(np.abs(after - before).max(axis=2) >= _LEAST_CHANGE, _SPECK)
    return from_pixels(bounding_box(changed), size) if changed.any() else None


# The edits that an item's `operation` stands for.

_LIST = re.compile(r"\[[\d\s,.-]++\]")
_NUMBERED = re.compile(r"\d\s*+[:\uff1a]")
_LEADING_NUMBER = re.compile(r"\A\s*+\d++\s*+[:\uff1a]\s*+")
_TYPES = {
    "remove": re.compile(r"\bremov"),
    "add": re.compile(r"\badd\b"),
    "replace": re.compile(r"\breplace\b"),
    "background": re.compile(r"\b(?:background|bg)\b"),
    "adjust": re.compile(r"\b(?:change|adjust|alter|colou?r|texture|scale|rotate)\b"),
}


class Edit(NamedTuple):
    """`verb` is the annotation's own word, which Unison keeps from its judge."""

    type: str
    text: str
    region: tuple[float, ...] | None = None
    verb: str = ""


def rescale_boxes(operation: str, size: Size | None) -> str:
    return _LIST.sub(lambda found: rescaled(found[0], size), operation)


def region_in(text: str) -> tuple[float, ...] | None:
    return tuple(corners) if len(corners := numbers(text)[:4]) == 4 else None


def edit_type(operation: str) -> str:
    return next((name for name, pattern in _TYPES.items() if pattern.search(operation.lower())), "compose")


def sub_operations(operation: str) -> list[Edit]:
    parts = filter(None, map(str.strip, operation.split(";"))) if _NUMBERED.search(operation) else ()
    return list(map(_sub_operation, parts))


def _sub_operation(part: str) -> Edit:
    region, opening = None, part.rfind("[")
    if opening >= 0 and _LIST.fullmatch(part, opening):
        region, part = region_in(part[opening:]), part[:opening].rstrip().removesuffix(",").strip()
    part = _LEADING_NUMBER.sub("", part)
    verb, comma, description = part.partition(",")
    is_split = bool(verb and comma)
    verb = (verb if is_split else part).strip().lower()
    kind = verb if verb in ("add", "remove", "replace") else "adjust"
    return Edit(kind, description.strip(), region, verb) if is_split else Edit(kind, part.strip(), region)


def native_edits(operation: str, instruction: str, region: tuple[float, ...] | None = None) -> list[Edit]:
    return sub_operations(operation) or [Edit(edit_type(operation), instruction, region)]


def is_list(operation: str) -> bool:
    """A time such as 10:30 does not make one."""
    return bool(_LEADING_NUMBER.match(operation) or _LEADING_NUMBER.match(operation.partition(";")[2]))


def careful_edits(operation: str, instruction: str, region: tuple[float, ...] | None = None) -> list[Edit]:
    """Removals have an empty operation, so their type comes from the instruction."""
    if is_list(operation):
        return sub_operations(operation)
    return [Edit(edit_type(operation or instruction), instruction, region)]
