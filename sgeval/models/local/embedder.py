"""A sentence-embedding model with mean pooling, such as all-MiniLM-L6-v2."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from sgeval.models.local.checkpoints import Checkpoint

_BATCH = 128


class SentenceEmbedder:
    """On the CPU in float32: the texts are short, and cached vectors must not depend on the device."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = checkpoint.load_processor(AutoTokenizer)
        self._model = checkpoint.load_model(AutoModel, torch.device("cpu"), torch.float32)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        pooled = []
        for start in range(0, len(texts), _BATCH):
            inputs = self._tokenizer(
                list(texts[start : start + _BATCH]), padding=True, truncation=True, return_tensors="pt"
            )
            pooled.append((self._model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1))
        return torch.nn.functional.normalize(torch.cat(pooled)).numpy()
