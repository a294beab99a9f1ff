"""One sequence at a time through an image-text model's own masks and positions, which suits any architecture."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch

from sgcore.errors import ModelError
from sgcore.protocols import Floats
from sgeval.models.local.chat import Inputs, Tokens, followed_by
from sgeval.models.local.devices import Placement


@dataclass(frozen=True)
class Prefix:
    """What the model has read: its key-value cache, and the logits of the next token."""

    cache: Any
    logits: torch.Tensor


def cache_keyword(model: Any) -> str:
    """transformers renamed it, and passes over the name that it does not know: the model would lose its context."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


class SequentialPass:
    """A `Prefix` can be continued any number of times, until the next call of `read`."""

    def __init__(self, model: Any, placement: Placement) -> None:
        self._model, self._placement = model, placement
        parameters = inspect.signature(model.forward).parameters
        self._last_logits_only = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}
        self._cache = cache_keyword(model)

    def read(self, inputs: Inputs) -> Prefix:
        # Qwen-VL keeps the last image's shift of positions, and would apply it after a prompt that has no image.
        if hasattr(self._model.base_model, "rope_deltas"):
            self._model.base_model.rope_deltas = None
        output = self._model(**self._placement.put(inputs), use_cache=True, **self._last_logits_only)
        return Prefix(output.get(self._cache), output.logits[0, -1:])

    def read_on(self, prefix: Prefix, tokens: Tokens) -> Prefix:
        output = self._continued(prefix, tokens, **self._last_logits_only)
        return Prefix(output[self._cache], output.logits[0, -1:])

    def score(self, question: Prefix, options: Sequence[Tokens]) -> Floats:
        totals = []
        for option in options:
            logits = question.logits
            if len(option) > 1:
                logits = torch.cat([logits, self._continued(question, option[:-1]).logits[0]])
            wanted = torch.tensor(option, device=logits.device)[:, None]
            totals.append(logits.float().log_softmax(-1).gather(1, wanted).sum().item())
        return np.array(totals)

    def score_without_cache(self, question: Inputs, options: Sequence[Tokens]) -> Floats:
        """A whole pass for each token, so that even a model that attends forwards cannot see what it is to predict."""

        @cache
        def log_probs(after: Tokens) -> torch.Tensor:
            return self.read(followed_by(question, after)).logits[0].float().log_softmax(-1)

        return np.array(
            [sum(log_probs(option[:done])[token].item() for done, token in enumerate(option)) for option in options]
        )

    def generate(self, inputs: Inputs, max_tokens: int, prefix: Prefix | None = None) -> tuple[list[int], bool]:
        """The greedy reply's tokens, and whether it ended by itself. `inputs` include the tokens of `prefix`."""
        options = {**self._copy_of(prefix), "cache_implementation": None} if prefix else {}
        output = self._model.generate(
            **self._placement.put(inputs), max_new_tokens=max_tokens, do_sample=False, **options
        )
        tokens = output[0, inputs["input_ids"].shape[1] :].tolist()
        return tokens, tokens[-1] in np.atleast_1d(self._model.generation_config.eos_token_id)

    def _continued(self, prefix: Prefix, tokens: Tokens, **options: Any) -> Any:
        ids = torch.tensor([tokens], device=self._placement.device)
        return self._model(input_ids=ids, **self._copy_of(prefix), use_cache=True, **options)

    def _copy_of(self, prefix: Prefix) -> dict[str, Any]:
        """A copy, because the cache of a sliding window forgets, and so cannot be wound back."""
        if prefix.cache is None:
            raise ModelError("the model gave no key-value cache. Install a transformers that sgeval supports.")
        return {self._cache: copy.deepcopy(prefix.cache)}
