"""Object detectors from transformers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from transformers import (
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
)
from transformers.image_transforms import center_to_corners_format

from sgcore.errors import ModelError
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.vocabulary import THINGS
from sgeval.extractors.segmentation.things import Detection, Located
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement

# A transformers object detector, such as DETR.


class BoxDetector:
    """Always float32, since half precision gains it nothing; and unbatched, since padding moves its boxes."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement, side: int = 0) -> None:
        """`side` replaces the length to which the checkpoint scales an image's shorter side."""
        self._checkpoint = checkpoint
        self._side = side
        self._device = placement.device

    @cached_property
    def _model(self) -> Any:
        return self._checkpoint.load_model(AutoModelForObjectDetection, self._device, torch.float32)

    @cached_property
    def _processor(self) -> Any:
        processor = self._checkpoint.load_processor(AutoImageProcessor)
        shortest, longest = (processor.size.get(name) for name in ("shortest_edge", "longest_edge"))
        # A detector that takes one fixed size, such as RT-DETR, keeps it.
        if self._side and shortest and longest:
            processor.size = type(processor.size)(
                shortest_edge=self._side, longest_edge=longest * self._side // shortest
            )
        return processor

    @cached_property
    def _labels(self) -> dict[int, str]:
        """By name, because checkpoints number COCO's classes in several ways."""
        concept = default_lexicon().labels.concept
        ours = {concept(label): label for label in THINGS}
        names = self._model.config.id2label
        # "mirror" and "desk" are among DETR's unused names, and map to nothing.
        if labels := {int(index): ours[concept(name)] for index, name in names.items() if concept(name) in ours}:
            return labels
        raise ModelError(
            f"{self._checkpoint.name}: none of its classes is a COCO class. Use a detector trained on COCO."
        )

    @torch.inference_mode()
    def detect(self, image: Image, threshold: float) -> list[Detection]:
        output = self._model(**self._processor(images=image, return_tensors="pt").to(self._device))
        found = self._processor.post_process_object_detection(output, threshold, [(image.height, image.width)])[0]
        limits = torch.tensor(image.size * 2)
        boxes = found["boxes"].cpu().clamp(min=0).minimum(limits).tolist()
        labels = self._labels
        return [
            Detection(labels[index], tuple(box), score)
            for index, box, score in zip(found["labels"].tolist(), boxes, found["scores"].tolist(), strict=True)
            if index in labels
        ]


# An open-vocabulary detector from transformers: OWL-ViT or OWLv2.

# Whether the model sees the image padded to a square, and not stretched to one.
_PADS = {"owlvit": False, "owlv2": True}


class OwlLocator:
    """Always float32, as `BoxDetector` is."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement) -> None:
        self._checkpoint, self._device = checkpoint, placement.device

    @cached_property
    def _model(self) -> Any:
        model = self._checkpoint.load_model(AutoModelForZeroShotObjectDetection, self._device, torch.float32)
        if model.config.model_type not in _PADS:
            raise ModelError(f"{self._checkpoint.name}: is neither OWL-ViT nor OWLv2. Pass one of those as --locator.")
        return model

    @cached_property
    def _processor(self) -> Any:
        return self._checkpoint.load_processor(AutoProcessor)

    @torch.inference_mode()
    def locate(self, image: Image, names: Sequence[str]) -> Located:
        config = self._model.config
        longest = config.text_config.max_position_embeddings
        texts = self._processor.tokenizer(
            list(names), padding=True, truncation=True, max_length=longest, return_tensors="pt"
        ).to(self._device)
        pixels = self._processor.image_processor(images=image, return_tensors="pt")["pixel_values"].to(self._device)
        output = self._model(input_ids=texts["input_ids"], attention_mask=texts["attention_mask"], pixel_values=pixels)
        if not (output.logits.isfinite().all() and output.pred_boxes.isfinite().all()):
            raise ModelError(f"{self._checkpoint.name} gave NaN or infinite scores. Check its weights.")
        scale = max(image.size) if _PADS[config.model_type] else np.tile(image.size, 2)
        boxes = center_to_corners_format(output.pred_boxes[0]).cpu().numpy().astype(float) * scale
        return Located(boxes.clip(0, np.tile(image.size, 2)), output.logits[0].cpu().numpy().astype(float))
