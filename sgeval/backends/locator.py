"""An open-vocabulary detector from transformers: OWL-ViT or OWLv2."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor
from transformers.image_transforms import center_to_corners_format

from sgcore.errors import ModelError
from sgeval.backends.checkpoints import Checkpoint
from sgeval.backends.devices import Placement
from sgeval.extractors.segmentation.parts import Located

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
