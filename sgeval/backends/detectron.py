"""A detectron2 panoptic model, such as kMaX-DeepLab or Panoptic FPN."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Image

from sgcore.errors import InputError, ModelError
from sgcore.hashing import digest_file, digest_json
from sgcore.protocols import Segment
from sgeval.backends.checkpoints import first_line
from sgeval.backends.detectron_config import read_config
from sgeval.backends.detectron_weights import load_weights
from sgeval.console import warn
from sgeval.extractors.segmentation.labels import check_classes
from sgeval.extractors.segmentation.panoptic import Region, segments_of
from sgeval.extractors.settings import Settings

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
