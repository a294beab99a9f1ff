"""Segments from other panoptic models and tools."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sgcore.errors import InputError
from sgcore.ids import digest_file, digest_json
from sgcore.images import read_segment_ids
from sgcore.io.json_files import read_entries
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.vocabulary import CLASSES, STUFF, plain_name
from sgcore.lexicon.words import Phrase, words
from sgcore.protocols import Segment
from sgcore.records import Row, Score, Text
from sgcore.wording import some_of
from sgeval.extractors.scenes import Size, spellings

# Another tool's class names as ours. By name, because COCO's classes are numbered in several ways.

_SUFFIXES = ("other", "merged", "stuff")


def _bare(name: str) -> Phrase:
    return tuple(word for word in words(name) if word not in _SUFFIXES)


@cache
def our_label(name: str) -> str | None:
    """The spelling decides before synonyms do, which keeps COCO's "table" apart from its "dining table"."""
    concept = default_lexicon().labels.concept
    spelled = (label for label in CLASSES if _bare(name) in (_bare(label), words(plain_name(label))))
    synonyms = (label for label in CLASSES if concept(label) == concept(name))
    return next(spelled, None) or next(synonyms, None)


def check_classes(names: Iterable[str], source: str, warn: Callable[[str], None]) -> None:
    """A class that is lost here would otherwise look like the fault of the model under test."""
    labels = {name: our_label(name) for name in names}
    if not any(labels.values()):
        raise InputError(
            f"{source}: none of its classes ({some_of(list(labels), 3)}) is a COCO class. Use a COCO segmenter."
        )
    if foreign := [name for name, label in labels.items() if not label]:
        warn(f"{source}: {len(foreign)} of its classes are not COCO's, and are left out: {some_of(foreign)}")
    if absent := [label for label in CLASSES if label not in labels.values()]:
        warn(f"{source}: it lacks {len(absent)} of COCO's classes, which will never be found: {some_of(absent)}")


# From a map of segment ids, which every panoptic tool gives, to segments.


class Region(NamedTuple):
    """`name` is the other tool's. One that gives no scores is taken to be sure."""

    id: int
    name: str
    score: float = 1.0


def segments_of(ids: NDArray[Any], regions: Iterable[Region]) -> list[Segment]:
    """In the regions' order. Stuff of one class is one segment, as in COCO; a class that is not ours is left out."""
    parts: dict[str | int, list[Segment]] = {}
    for region in regions:
        label = our_label(region.name)
        if label and (mask := ids == region.id).any():
            parts.setdefault(label if label in STUFF else region.id, []).append(Segment(label, mask, region.score))
    return [
        Segment(
            same[0].label,
            np.logical_or.reduce([part.mask for part in same]),
            float(np.average([part.score for part in same], weights=[part.mask.sum() for part in same])),
        )
        for same in parts.values()
    ]


# Segments that were made elsewhere: a COCO panoptic file, or an OpenPSG file such as XTC-Bench's anno.json.


class _Segment(Row):
    id: int
    category_id: int
    score: Score | None = None
    iscrowd: bool | None = None


class _Entry(Row):
    image_id: Text
    file_name: Text
    pan_seg_file_name: Text | None = None  # OpenPSG's, whose file_name is the photo's
    segments_info: list[_Segment]


class _Image(Row):
    id: Text
    file_name: Text | None = None


class _Category(Row):
    id: int
    name: Text


class _Coco(Row):
    annotations: list[_Entry]
    categories: list[_Category]
    images: list[_Image] = []


class _OpenPsg(Row):
    data: list[_Entry]
    thing_classes: list[Text]
    stuff_classes: list[Text]


class _Stored(NamedTuple):
    png: Path
    regions: list[Region]
    crowds: set[int]


class PanopticFiles:
    def __init__(self, path: Path, masks: Path | None, warn: Callable[[str], None]) -> None:
        self._path = path
        document = next((entry for _, entry in read_entries(path)), None)
        photos: dict[str, str | None] = {}
        if isinstance(document, dict) and "data" in document:
            psg = _OpenPsg.parse(document, str(path))
            entries, self._names = psg.data, dict(enumerate(psg.thing_classes + psg.stuff_classes))
        else:
            coco = _Coco.parse(document, str(path))
            entries, self._names = coco.annotations, {category.id: category.name for category in coco.categories}
            photos = {image.id: image.file_name for image in coco.images}
        check_classes(self._names.values(), str(path), warn)
        folder = masks or (path.with_suffix("") if path.with_suffix("").is_dir() else path.parent)
        stored = [self._stored(entry, folder) for entry in entries]
        stems = [PurePosixPath(photos.get(entry.image_id) or entry.file_name).stem for entry in entries]
        self.photo_stems = {entry.image_id: stem for entry, stem in zip(entries, stems, strict=True)}
        self._by_stem = self._index(stems, stored)
        self._by_id = self._index((entry.image_id for entry in entries), stored)

    def find_revision(self) -> str:
        pngs = [entry.png for entry in self._by_id.values()]
        return digest_json([digest_file(file) if file.is_file() else None for file in (self._path, *pngs)])

    def read(self, image_id: str, full_size: Size, size: Size) -> list[Segment]:
        found = [self._by_stem.get(image_id), *map(self._by_id.get, spellings(image_id))]
        stored = next(filter(None, found), None)
        if stored is None:
            raise InputError(f"{self._path}: has no entry for image {image_id!r}. Add one, or leave the image out.")
        ids = self._read_ids(stored, image_id, full_size)
        return segments_of(np.asarray(Image.fromarray(ids).resize(size, Image.Resampling.NEAREST)), stored.regions)

    def read_truth(self, image_id: str, full_size: Size | None) -> tuple[list[Segment], list[Segment]]:
        """For one of `photo_stems`: its segments, and apart from them its crowds."""
        stored = self._by_id[image_id]
        ids = self._read_ids(stored, image_id, full_size)
        return (
            segments_of(ids, [region for region in stored.regions if region.id not in stored.crowds]),
            segments_of(ids, [region for region in stored.regions if region.id in stored.crowds]),
        )

    def _read_ids(self, stored: _Stored, image_id: str, full_size: Size | None) -> NDArray[np.int32]:
        ids = read_segment_ids(
            stored.png, "Put the PNGs in the folder named like their file, or pass --panoptic-masks."
        )
        height, width = ids.shape
        if full_size and (width, height) != full_size:
            raise InputError(
                f"{stored.png}: is {width}x{height}, but image {image_id!r} is {full_size[0]}x{full_size[1]} "
                "when upright. Pass the segments that were made from this image."
            )
        if absent := {region.id for region in stored.regions}.difference(np.unique(ids).tolist()):
            raise InputError(f"{stored.png}: has no pixel of segment {min(absent)}. Pass the PNGs of {self._path}.")
        return ids

    def _stored(self, entry: _Entry, folder: Path) -> _Stored:
        place, segments = f"{self._path}, image {entry.image_id}", entry.segments_info
        if unknown := {segment.category_id for segment in segments} - self._names.keys():
            raise InputError(f"{place}: category {min(unknown)} is not among the file's classes. Add it.")
        if len({segment.id for segment in segments}) < len(segments):
            raise InputError(f"{place}: two segments have one id. Give each its own.")
        regions = [Region(s.id, self._names[s.category_id], 1.0 if s.score is None else s.score) for s in segments]
        crowds = {segment.id for segment in segments if segment.iscrowd}
        return _Stored(folder / (entry.pan_seg_file_name or entry.file_name), regions, crowds)

    def _index(self, names: Iterable[str], stored: list[_Stored]) -> dict[str, _Stored]:
        index: dict[str, _Stored] = {}
        for name, entry in zip(names, stored, strict=True):
            if index.setdefault(name, entry) is not entry:
                raise InputError(f"{self._path}: image {name!r} is there twice. Keep one entry for it.")
        return index
