"""Relations from Fair-PSG."""

import json
import os
import shlex
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import JsonValue
from scipy.optimize import linear_sum_assignment

from sgcore.errors import InputError, ModelError
from sgcore.ids import digest_file, digest_json
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES, STUFF, THINGS
from sgcore.masks import bounding_box, box_overlap
from sgcore.protocols import Relation
from sgeval.extractors.relations.plain_pickle import read_plain_pickle
from sgeval.extractors.scenes import SegmentedImage, spellings
from sgeval.extractors.settings import Settings

# Fair-PSG's scene-graph.pkl: a score for every predicate of every ordered pair of segments.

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

    def propose_all(self, scenes: Sequence[SegmentedImage]) -> list[list[Relation]]:
        return [self._propose(scene) if len(scene.segments) > 1 else [] for scene in scenes]

    def _propose(self, scene: SegmentedImage) -> list[Relation]:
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

    def _align(self, entry: _Entry, scene: SegmentedImage) -> dict[int, int]:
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


# Running Fair-PSG, which needs older libraries than ours, in the environment that the user names.

_MODEL_FILES = ("config.json", "best_state.pth")
_LINES_SHOWN = 8
# Run over there, where alone the package can be seen. It does not import the package, and so is quick.
_DIGEST_OF_SOURCE = (
    "import hashlib, importlib.util, pathlib, sys; "
    "spec = importlib.util.find_spec('fair_psgg') or sys.exit('fair_psgg is not installed there'); "
    "files = sorted(pathlib.Path(list(spec.submodule_search_locations)[0]).rglob('*.py')); "
    "print('source:' + hashlib.sha256(b''.join(file.read_bytes() for file in files)).hexdigest())"
)


class FairPsg:
    """One process scores a whole batch, since it takes longer to start than to score an image."""

    def __init__(self, model: Path, settings: Settings) -> None:
        self._model = model
        self._settings = settings

    def find_revision(self) -> str:
        """A digest of the model and of Fair-PSG's code. It also tries the environment, before any work."""
        files = [self._model / name for name in _MODEL_FILES]
        if absent := [file for file in files if not file.is_file()]:
            raise InputError(f"{absent[0]}: no such file. Pass --fair-psg a folder with {' and '.join(_MODEL_FILES)}.")
        source = self._run("-c", _DIGEST_OF_SOURCE).partition("source:")[2][:64]
        if not source:
            raise InputError(f"{shlex.join(self._settings.fair_psg_python)}: is not Python. Correct --fair-psg-python.")
        return digest_json([source, *map(digest_file, files)])

    def propose_all(self, scenes: Sequence[SegmentedImage]) -> list[list[Relation]]:
        # Fair-PSG takes whole numbers as ids, and fails on a batch without a pair.
        numbered = [scene._replace(id=str(number), full_size=scene.image.size) for number, scene in enumerate(scenes)]
        scorable = [scene for scene in numbered if len(scene.segments) > 1]
        if not scorable:
            return [[] for _ in scenes]
        with TemporaryDirectory(prefix="sgeval-fair-psg-") as scratch:
            folder = Path(scratch)
            annotations, output = _write_input(scorable, folder), folder / "scene-graph.pkl"
            paths = map(str, (annotations, folder, folder, self._model.resolve(), output))
            self._run("-m", "fair_psgg.tasks.inference", *paths, "--split", "all", "--bs", "32")
            try:
                return StoredRelations(output, self._settings).propose_all(numbered)
            except InputError as error:
                raise ModelError(f"{self._model}: Fair-PSG's output cannot be used. {error}") from error

    def _run(self, *arguments: str) -> str:
        python = self._settings.fair_psg_python
        try:
            done = subprocess.run(
                [*python, *arguments],
                env=os.environ | _only_device(self._settings.device),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise InputError(f"{python[0]}: cannot be started ({error.strerror}). Correct --fair-psg-python.") from None
        if done.returncode:
            ending = "\n".join((done.stderr.strip() or done.stdout.strip()).splitlines()[-_LINES_SHOWN:])
            raise ModelError(
                f"{self._model}: Fair-PSG ended with status {done.returncode} under {shlex.join(python)}. "
                f"Check that environment, and that best_state.pth is whole and fits config.json. It said:\n{ending}"
            )
        return done.stdout


def _only_device(device: str) -> dict[str, str]:
    """Fair-PSG has no option for the device: it takes the first GPU that it sees."""
    kind, _, index = device.partition(":")
    if kind == "cpu":
        return {"CUDA_VISIBLE_DEVICES": ""}
    if not index:
        return {}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return {"CUDA_VISIBLE_DEVICES": visible.split(",")[int(index)] if visible else index}


def _write_input(scenes: Sequence[SegmentedImage], folder: Path) -> Path:
    document = {
        "data": [_write_scene(scene, folder) for scene in scenes],
        "thing_classes": THINGS,
        "stuff_classes": STUFF,
        "predicate_classes": PREDICATES,
    }
    (folder / "anno.json").write_text(json.dumps(document))
    return folder / "anno.json"


def _write_scene(scene: SegmentedImage, folder: Path) -> dict[str, JsonValue]:
    """It has no `relations`: Fair-PSG passes over an image whose list of them is empty."""
    colors = np.zeros((scene.image.height, scene.image.width, 3), dtype=np.uint8)
    segments: list[JsonValue] = []
    boxes: list[JsonValue] = []
    for number, segment in enumerate(scene.segments, 1):
        colors[segment.mask] = list(number.to_bytes(3, "little"))
        left, top, right, bottom = bounding_box(segment.mask)
        category = CLASSES.index(segment.label)
        segments.append({"id": number, "category_id": category})
        # A box ends on its last pixel, as XTC-Bench gives it.
        boxes.append({"bbox": [left, top, right - 1, bottom - 1], "bbox_mode": 0, "category_id": category})
    scene.image.save(folder / f"{scene.id}.png", compress_level=1)
    Image.fromarray(colors).save(folder / f"seg_{scene.id}.png", compress_level=1)
    return {
        "image_id": int(scene.id),
        "file_name": f"{scene.id}.png",
        "pan_seg_file_name": f"seg_{scene.id}.png",
        "width": scene.image.width,
        "height": scene.image.height,
        "segments_info": segments,
        "annotations": boxes,
    }
