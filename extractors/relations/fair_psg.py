"""Running Fair-PSG, which needs older libraries than ours, in the environment that the user names."""

import json
import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from pydantic import JsonValue

from sgcore.errors import InputError, ModelError
from sgcore.hashing import digest_file, digest_json
from sgcore.masks import bounding_box
from sgcore.protocols import Relation
from sgcore.vocabulary import CLASSES, PREDICATES, STUFF, THINGS
from sgeval.extractors.relations.psg_scores import StoredRelations
from sgeval.extractors.scenes import Scene
from sgeval.extractors.settings import Settings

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

    def propose_all(self, scenes: Sequence[Scene]) -> list[list[Relation]]:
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


def _write_input(scenes: Sequence[Scene], folder: Path) -> Path:
    document = {
        "data": [_write_scene(scene, folder) for scene in scenes],
        "thing_classes": THINGS,
        "stuff_classes": STUFF,
        "predicate_classes": PREDICATES,
    }
    (folder / "anno.json").write_text(json.dumps(document))
    return folder / "anno.json"


def _write_scene(scene: Scene, folder: Path) -> dict[str, JsonValue]:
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
