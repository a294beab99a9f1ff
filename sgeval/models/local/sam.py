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
from sgeval.extractors.segmentation.things import MaskGuess
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement

# SAM's attention, arranged for a CPU.

_BIAS_ELEMENTS = 1 << 21


def attend_in_slices(attention: Any, hidden_states: torch.Tensor, **_: Any) -> tuple[torch.Tensor, None]:
    """The same sums as the library's, a slice of queries at a time.

    The library builds the position bias for all queries at once, 400 MB a global layer, and then copies it; on a CPU
    that takes longer than the attention itself.
    """
    batch, height, width, channels = hidden_states.shape
    qkv = attention.qkv(hidden_states).view(batch, height * width, 3, attention.num_attention_heads, -1)
    query, key, value = qkv.permute(2, 0, 3, 1, 4).flatten(1, 2).contiguous()
    grid = query.unflatten(1, (height, width))
    by_row = torch.einsum("bhwc,hkc->bhwk", grid, attention.get_rel_pos(height, height, attention.rel_pos_h))
    by_column = torch.einsum("bhwc,wkc->bhwk", grid, attention.get_rel_pos(width, width, attention.rel_pos_w))
    by_row, by_column = by_row.flatten(1, 2).contiguous(), by_column.flatten(1, 2).contiguous()
    tokens = height * width
    queries = min(tokens, _BIAS_ELEMENTS // tokens)
    heads = max(_BIAS_ELEMENTS // (queries * tokens), 1)
    output = torch.empty_like(query)
    for first_head in range(0, len(query), heads):
        these = slice(first_head, first_head + heads)
        for first_query in range(0, tokens, queries):
            part = these, slice(first_query, first_query + queries)
            bias = (by_row[part][..., None] + by_column[part][..., None, :]).flatten(2)
            output[part] = functional.scaled_dot_product_attention(
                query[part][None], key[these][None], value[these][None], attn_mask=bias[None]
            )[0]
    merged = output.view(batch, -1, height, width, output.shape[-1]).permute(0, 2, 3, 1, 4)
    return attention.proj(merged.reshape(batch, height, width, channels)), None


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
