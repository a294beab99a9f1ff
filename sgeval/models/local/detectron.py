"""A detectron2 panoptic model, such as kMaX-DeepLab or Panoptic FPN."""

import importlib
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from pydantic import JsonValue

from sgcore.errors import InputError, ModelError
from sgcore.ids import digest_file, digest_json
from sgcore.protocols import Segment
from sgeval.extractors.relations.plain_pickle import read_plain_pickle
from sgeval.extractors.segmentation.panoptic import Region, check_classes, segments_of
from sgeval.extractors.settings import Settings
from sgeval.models.local.checkpoints import first_line
from sgeval.support.console import warn

# A detectron2 configuration, with the keys and classes that its project adds.

# kMaX-DeepLab and Mask2Former use DeepLab's keys, but leave it to their training scripts to add them.
_ALWAYS = "detectron2.projects.deeplab"
_ADDS_KEYS = re.compile(r"add_\w+_config")


def read_config(path: Path, imports: Sequence[str], options: Mapping[str, JsonValue]) -> tuple[Any, str]:
    """The configuration, and a digest of it and of the projects' code."""
    if path.suffix not in (".yaml", ".yml") or not path.is_file():
        raise InputError(f"{path}: no such YAML file. Pass --detectron2-config the model's .yaml configuration.")
    try:
        from detectron2.config import get_cfg
        from detectron2.utils.file_io import PathManager
    except ImportError as error:
        raise InputError(
            f"detectron2 cannot be imported ({first_line(error)}). Run sgeval in an environment that has it, "
            "with the torch that it was built for: docs/presets.md has the commands."
        ) from error
    PathManager.set_logging(False)  # its telemetry is broken, and prints a traceback for the first file opened
    config = get_cfg()
    modules = [_import(name) for name in (_ALWAYS, *imports)]
    for add_keys in dict.fromkeys(
        member for module in modules for name, member in vars(module).items() if _ADDS_KEYS.fullmatch(name)
    ):
        add_keys(config)
    try:
        config.merge_from_file(str(path))
    except Exception as error:
        remedy = "Name the project that defines it with --import" if isinstance(error, KeyError) else "Correct it"
        raise InputError(f"{path}: cannot be read ({first_line(error)}). {remedy}.") from error
    try:
        config.merge_from_list([part for option in options.items() for part in option])
    except (AssertionError, KeyError, ValueError) as error:
        raise InputError(
            f"{path}: detectron2_options do not fit it ({first_line(error)}). Correct them, or --import their project."
        ) from error
    # These say where things are, and change no result.
    config.MODEL.WEIGHTS = config.MODEL.DEVICE = config.OUTPUT_DIR = ""
    return config, digest_json([config.dump(), [digest_file(file) for module in modules for file in _sources(module)]])


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise InputError(
            f"--import {name}: cannot be imported ({first_line(error)}). "
            "Put its folder on PYTHONPATH, and install what it needs."
        ) from error


def _sources(module: ModuleType) -> list[Path]:
    if folders := getattr(module, "__path__", None):
        return [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    return [Path(file)] if (file := getattr(module, "__file__", None)) else []


# Loading detectron2 weights. Its own loader logs a tensor that does not fit, and goes on with noise in its place.

# Made from the configuration, or used in training only. Checkpoints differ on whether they hold these.
_NOT_WEIGHTS = re.compile(r"^pixel_(mean|std)$|^criterion\.|\.cell_anchors\.|\.num_batches_tracked$")
# A checkpoint from training holds its learning rates, some of them as numpy numbers.
_NUMPY_SCALAR = np.float64(0).__reduce__()[0]
_NUMPY_NUMBERS: list[Any] = [
    _NUMPY_SCALAR,
    (_NUMPY_SCALAR, "numpy.core.multiarray.scalar"),
    np.dtype,
    np.dtypes.Float64DType,
]


def load_weights(model: torch.nn.Module, path: Path, config: Path) -> None:
    stored = _read_tensors(path)
    needed = {name: tensor for name, tensor in model.state_dict().items() if not _NOT_WEIGHTS.search(name)}
    faults = {
        "are missing": needed.keys() - stored.keys(),
        "have another shape": {
            name for name in needed.keys() & stored.keys() if needed[name].shape != stored[name].shape
        },
        "have no place in the model": stored.keys() - needed.keys(),
    }
    for fault, names in faults.items():
        if names:
            raise ModelError(
                f"{path}: does not fit {config}. Tensors {fault}: {min(names)}, of {len(names)} in all. "
                "Use the configuration that these weights were trained with."
            )
    if broken := [name for name, tensor in stored.items() if tensor.isnan().any()]:
        raise ModelError(f"{path}: {broken[0]} holds NaN. Use an earlier checkpoint.")
    for name, tensor in needed.items():
        tensor.copy_(stored[name])


def _read_tensors(path: Path) -> dict[str, torch.Tensor]:
    content = read_plain_pickle(path) if path.suffix == ".pkl" else _read_torch_file(path)
    state = content.get("model", content) if isinstance(content, dict) else None
    if not isinstance(state, dict):
        raise ModelError(f"{path}: holds no table of tensors. Pass a detectron2 checkpoint.")
    return {
        name: torch.tensor(value) if isinstance(value, np.ndarray) else value
        for key, value in state.items()
        if isinstance(value, np.ndarray | torch.Tensor)
        and not _NOT_WEIGHTS.search(name := str(key).removeprefix("module."))
    }


def _read_torch_file(path: Path) -> Any:
    try:
        with torch.serialization.safe_globals(_NUMPY_NUMBERS):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise ModelError(
            f"{path}: cannot be loaded ({first_line(error).partition('. ')[0]}). "
            "Download it again; or, if it holds more than tensors, save its 'model' entry alone."
        ) from error


# Panoptic FPN's stuff class for the pixels of all things.
_NO_STUFF = "things"


class Detectron2Model:
    """In float32 and unbatched, as the library's own predictor is."""

    def __init__(self, config: Path, weights: Path, settings: Settings) -> None:
        if not weights.is_file():
            raise InputError(f"{weights}: no such file. Download the weights, and pass their path.")
        self._path, self._weights = config, weights
        self._config, digest = read_config(config, settings.imports, settings.detectron2_options)
        self._config.MODEL.DEVICE = settings.device
        self._classes = self._find_classes()
        self.revision = digest_json([digest, digest_file(weights)])

    def _find_classes(self) -> Any:
        """A configuration has no class names but those of the data set that it was trained on."""
        from detectron2.data import MetadataCatalog

        count = self._config.MODEL.SEM_SEG_HEAD.NUM_CLASSES
        for name in (*self._config.DATASETS.TRAIN, *self._config.DATASETS.TEST)[:1]:
            classes = MetadataCatalog.get(name)
            if classes.get("thing_classes") and len(classes.get("stuff_classes", ())) == count:
                names = (*classes.thing_classes, *classes.stuff_classes)
                check_classes([name for name in names if name != _NO_STUFF], str(self._path), warn)
                return classes
        raise InputError(
            f"{self._path}: DATASETS.TRAIN names no panoptic data set with the model's {count} classes, so they have "
            "no names. Use a panoptic configuration, and --import the module that registers its data set."
        )

    @cached_property
    def _model(self) -> Any:
        from detectron2.modeling import build_model

        try:
            model = build_model(self._config)
        except KeyError as error:
            raise InputError(
                f"{self._path}: {first_line(error)}. Name the project that has it with --import."
            ) from error
        load_weights(model, self._weights, self._path)
        return model.eval()

    def segment(self, images: Sequence[Image]) -> list[list[Segment]]:
        return [self._segment(image) for image in images]

    def _segment(self, image: Image) -> list[Segment]:
        model = self._model
        with torch.no_grad():
            [output] = model([{"image": self._pixels(image), "height": image.height, "width": image.width}])
        if "panoptic_seg" not in output:
            raise ModelError(f"{self._path}: the model gives no panoptic segments. Turn them on, as with PANOPTIC_ON.")
        ids, listed = output["panoptic_seg"]
        classes = self._classes
        if listed is None:  # Panoptic-DeepLab puts the class into the id, and gives -1 for none
            numbers = [number for number in ids.unique().tolist() if number >= 0]
            regions = [Region(number, classes.stuff_classes[number // classes.label_divisor]) for number in numbers]
        else:
            # Panoptic FPN numbers things and stuff apart, and kMaX-DeepLab together. Each one's two lists follow suit.
            names = {True: classes.thing_classes, False: classes.stuff_classes}
            regions = [
                Region(info["id"], names[bool(info["isthing"])][info["category_id"]], float(info.get("score", 1)))
                for info in listed
            ]
        return segments_of(ids.cpu().numpy(), regions)

    def _pixels(self, image: Image) -> torch.Tensor:
        from detectron2.data.detection_utils import convert_PIL_to_numpy
        from detectron2.data.transforms import ResizeShortestEdge

        wanted = self._config.INPUT
        pixels = convert_PIL_to_numpy(image, wanted.FORMAT)
        resizing = ResizeShortestEdge([wanted.MIN_SIZE_TEST] * 2, wanted.MAX_SIZE_TEST).get_transform(pixels)
        pixels = resizing.apply_image(pixels)
        # kMaX-DeepLab pads to IMAGE_SIZE, and cuts its masks as if the image's longer side had filled that.
        if "kmax" in self._config.MODEL.META_ARCHITECTURE.lower() and max(pixels.shape[:2]) < max(wanted.IMAGE_SIZE):
            raise InputError(
                f"{self._path}: the image would not fill INPUT.IMAGE_SIZE, which puts the masks out of place. "
                f"Set INPUT.MIN_SIZE_TEST and INPUT.MAX_SIZE_TEST to {max(wanted.IMAGE_SIZE)}."
            )
        return torch.from_numpy(pixels.astype(np.float32).transpose(2, 0, 1))
