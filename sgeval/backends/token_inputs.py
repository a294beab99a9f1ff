"""Shortening and lengthening a processor's output, several of whose tensors have one entry a token."""

from typing import Any

import torch

Inputs = dict[str, Any]
Tokens = tuple[int, ...]


def is_per_token(name: str) -> bool:
    return name in {"input_ids", "attention_mask", "cross_attention_mask"} or name.endswith("token_type_ids")


def without_last(inputs: Inputs, count: int) -> Inputs:
    length = inputs["input_ids"].shape[1] - count
    return {name: value[:, :length] if is_per_token(name) else value for name, value in inputs.items()}


def followed_by(inputs: Inputs, tokens: Tokens) -> Inputs:
    """The inputs must end in text, whose marks the new tokens take over."""
    longer = {
        name: torch.cat([value, *[value[:, -1:]] * len(tokens)], dim=1) if is_per_token(name) else value
        for name, value in inputs.items()
    }
    return longer | {"input_ids": torch.tensor([[*inputs["input_ids"][0].tolist(), *tokens]])}
