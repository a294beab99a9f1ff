"""Segment Anything: masks from boxes and points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from PIL.Image import Image
from torch.nn import functional
from transformers import SamModel, SamProcessor

from sgcore.errors import ModelError
from sgcore.protocols import Box
from sgeval.backends.checkpoints import Checkpoint
from sgeval.backends.devices import Placement
from sgeval.backends.sam_attention import attend_in_slices
from sgeval.extractors.segmentation.parts import MaskGuess


class Sam:
    """The encoder, which is nearly all of the cost, runs in the placement's dtype; prompts are decoded in float32."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement, tuned: bool = True) -> None:
        self._checkpoint = checkpoint
        self._placement = placement
        self._tuned = tuned

    @cached_property
    def _model(self) -> Any:
        model = self._checkpoint.load_model(SamModel, self._placement.device, torch.float32)
        model.vision_encoder.to(self._placement.dtype)
        if self._tuned and not self._placement.accelerated and model.config.vision_config.use_rel_pos:
            for layer in model.vision_encoder.layers:
                layer.attn.forward = partial(attend_in_slices, layer.attn)
        return model

    @cached_property
    def _processor(self) -> Any:
        return self._checkpoint.load_processor(SamProcessor)

    @torch.inference_mode()
    def encode(self, images: Sequence[Image]) -> list["EncodedImage"]:
        encoded = []
        # One image is already 4,096 tokens, and a second would double the attention maps for no gain.
        for image in images:
            inputs = self._processor(images=image, return_tensors="pt")
            pixels = inputs["pixel_values"].to(self._placement.device, self._placement.dtype)
            embedding = self._model.get_image_embeddings(pixels).float()
            if not embedding.isfinite().all():
                raise ModelError(f"{self._checkpoint.name} gave NaN or infinite features. Pass --dtype float32.")
            encoded.append(EncodedImage(self._model, embedding, image.size, pixels.shape[-1]))
        return encoded


@dataclass(frozen=True)
class EncodedImage:
    """The model sees the image scaled into the top left of a square of `side` pixels."""

    model: Any
    embedding: torch.Tensor
    size: tuple[int, int]
    side: int

    def in_box(self, box: Box) -> list[MaskGuess]:
        return self._decode(input_boxes=self._scaled([[box]]))

    def at_point(self, x: int, y: int) -> list[MaskGuess]:
        return self._decode(input_points=self._scaled([[[(x, y)]]]))

    def _scaled(self, coordinates: Any) -> torch.Tensor:
        return torch.tensor(coordinates, dtype=torch.float32, device=self.embedding.device) * (
            self.side / max(self.size)
        )

    @torch.inference_mode()
    def _decode(self, **prompt: torch.Tensor) -> list[MaskGuess]:
        output = self.model(image_embeddings=self.embedding, multimask_output=True, **prompt)
        width, height = self.size
        logits = functional.interpolate(output.pred_masks[0], size=max(self.size), mode="bilinear")
        masks = (logits[0, :, :height, :width] > 0).cpu().numpy()
        return [MaskGuess(*guess) for guess in zip(masks, output.iou_scores[0, 0].tolist(), strict=True)]
