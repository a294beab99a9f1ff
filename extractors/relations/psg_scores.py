"""Fair-PSG's scene-graph.pkl: a score for every predicate of every ordered pair of segments."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from sgcore.errors import InputError
from sgcore.masks import bounding_box, box_overlap
from sgcore.protocols import Relation
from sgcore.vocabulary import CLASSES, PREDICATES
from sgeval.extractors.plain_pickle import read_plain_pickle
from sgeval.extractors.scenes import Scene, spellings
from sgeval.extractors.settings import Settings

_REMEDY = "Pass the file that Fair-PSG's inference wrote, for PSG's classes and predicates."
_SAME_BOX_IOU = 0.8
# Writers differ by a pixel on where a box ends, which is much for a small one.
_BOX_SLACK = np.array([-8, -8, 8, 8])


class _Entry(NamedTuple):
    bboxes: NDArray[Any]
    box_label: NDArray[Any]
    pairs: NDArray[Any]
    rel_scores: NDArray[Any]


class StoredRelations:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._path = path
        self._settings = settings

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        items = read_plain_pickle(self._path)
        if not isinstance(items, list):
            raise InputError(f"{self._path}: is not a list of images. {_REMEDY}")
        entries: dict[str, _Entry] = {}
        for number, item in enumerate(items):
            entry = _checked(item, f"{self._path}, entry {number}")
            if entries.setdefault(str(item["img_id"]), entry) is not entry:
                raise InputError(f"{self._path}: image {item['img_id']} is there twice. Keep one entry for it.")
        return entries

    def propose_all(self, scenes: Sequence[Scene]) -> list[list[Relation]]:
        return [self._propose(scene) if len(scene.segments) > 1 else [] for scene in scenes]

    def _propose(self, scene: Scene) -> list[Relation]:
        entry = next((self._entries[name] for name in spellings(scene.id) if name in self._entries), None)
        if entry is None:
            raise InputError(
                f"{self._path}: has no scores for image {scene.id!r}. Run Fair-PSG on it, or leave it out."
            )
        segment_of = self._align(entry, scene)
        settings = self._settings
        related = entry.rel_scores[:, :1] < settings.no_relation_threshold
        kept = related & (entry.rel_scores[:, 1:] >= settings.predicate_threshold)
        return [
            Relation(
                segment_of[source], segment_of[target], PREDICATES[column], float(entry.rel_scores[row, column + 1])
            )
            for row, column in np.argwhere(kept).tolist()
            for source, target in [entry.pairs[row].tolist()]
            if source != target and source in segment_of and target in segment_of
        ]

    def _align(self, entry: _Entry, scene: Scene) -> dict[int, int]:
        """The segment of each box, by class and place: the order may differ, and the file may be of other segments."""
        scale = np.tile(np.divide(scene.image.size, scene.full_size), 2)
        theirs = entry.bboxes * scale + _BOX_SLACK
        overlaps = np.zeros((len(scene.segments), len(theirs)))
        for row, segment in enumerate(scene.segments):
            ours = tuple(bounding_box(segment.mask) + _BOX_SLACK)
            for column in np.flatnonzero(entry.box_label == CLASSES.index(segment.label)):
                # Twins with one box keep their order.
                overlaps[row, column] = box_overlap(ours, theirs[column]) - 1e-9 * (row - column) ** 2
        rows, columns = linear_sum_assignment(overlaps, maximize=True)
        found = {
            int(box): int(row) for row, box in zip(rows, columns, strict=True) if overlaps[row, box] >= _SAME_BOX_IOU
        }
        for index, segment in enumerate(scene.segments):
            if index not in found.values():
                raise InputError(
                    f"{self._path}: image {scene.id!r} has no box for its segment {index + 1} ({segment.label}), so "
                    "the scores are of other segments. Pass the file that they were made from as --panoptic."
                )
        return found


def _checked(item: Any, place: str) -> _Entry:
    if not isinstance(item, dict) or "img_id" not in item:
        raise InputError(f"{place}: img_id is missing. {_REMEDY}")
    for name in _Entry._fields:
        if not isinstance(item.get(name), np.ndarray):
            raise InputError(f"{place}: {name} is missing or is no array. {_REMEDY}")
    entry = _Entry(*(item[name] for name in _Entry._fields))
    boxes, pairs = entry.box_label.size, entry.pairs.size // 2
    shapes = (boxes, 4), (boxes,), (pairs, 2), (pairs, 1 + len(PREDICATES))
    for name, array, shape in zip(_Entry._fields, entry, shapes, strict=True):
        if array.shape != shape:
            raise InputError(f"{place}: {name} has shape {array.shape}, where {shape} is needed. {_REMEDY}")
    if not np.isfinite(entry.bboxes).all() or not np.isin(entry.pairs, range(boxes)).all():
        raise InputError(f"{place}: a box is not finite, or a pair names a box that is not there. {_REMEDY}")
    if not ((entry.rel_scores >= 0) & (entry.rel_scores <= 1)).all():
        raise InputError(f"{place}: rel_scores are not all between 0 and 1. Run Fair-PSG without --no-sigmoid.")
    return entry
