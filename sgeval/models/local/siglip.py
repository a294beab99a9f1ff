"""SigLIP, read out at each patch: how well a place in an image fits each of some texts."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torch.nn import functional
from transformers import AutoImageProcessor, PreTrainedTokenizerFast, SiglipModel

from sgcore.errors import ModelError
from sgcore.protocols import Floats
from sgeval.models.cache import ReplyCache
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement


class Siglip:
    """Always float32: the names differ by hundredths of a cosine, which half precision would blur."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement) -> None:
        self._checkpoint, self._device = checkpoint, placement.device
        self._cache = ReplyCache("texts", checkpoint.revision)
        self._texts: dict[tuple[str, ...], torch.Tensor] = {}

    @cached_property
    def _model(self) -> Any:
        return self._checkpoint.load_model(SiglipModel, self._device, torch.float32)

    @cached_property
    def _processor(self) -> Any:
        return self._checkpoint.load_processor(AutoImageProcessor)

    @torch.inference_mode()
    def fit_patches(self, images: Sequence[Image], texts: tuple[str, ...]) -> Floats:
        vision = self._model.vision_model
        pixels = self._processor(images=list(images), return_tensors="pt")["pixel_values"].to(self._device)
        patches = vision(pixel_values=pixels).last_hidden_state.flatten(0, 1)[:, None]
        # The pooling head, given one patch alone, carries that patch into the space of the texts.
        cosines = functional.normalize(vision.head(patches)) @ self._embedded(texts).T
        if not cosines.isfinite().all():
            raise ModelError(f"{self._checkpoint.name} gave NaN or infinite features. Download it again.")
        side = round((len(cosines) // len(images)) ** 0.5)
        return np.asarray(cosines.view(len(images), side, side, -1).cpu(), dtype=float)

    @torch.inference_mode()
    def similarity(self, image: Image, text: str) -> float:
        """The cosine of the whole image and the text."""
        pixels = self._processor(images=[image], return_tensors="pt")["pixel_values"].to(self._device)
        pooled = self._model.vision_model(pixel_values=pixels).pooler_output
        return float(functional.normalize(pooled) @ self._embedded((text,)).T)

    def _embedded(self, texts: tuple[str, ...]) -> torch.Tensor:
        if texts not in self._texts:
            if (known := self._cache.get(texts)) is None:
                # Its own tokenizer class needs sentencepiece and protobuf, and its tokenizer.json needs neither.
                tokenizer = self._checkpoint.load_processor(PreTrainedTokenizerFast)
                # It was trained on padded texts, and reads its result at the last position.
                length = self._model.config.text_config.max_position_embeddings
                inputs = tokenizer(
                    list(texts), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
                )
                pooled = self._model.text_model(input_ids=inputs["input_ids"].to(self._device)).pooler_output
                known = functional.normalize(pooled).tolist()
                self._cache.put(texts, known)
            self._texts[texts] = torch.tensor(known, device=self._device)
        return self._texts[texts]
