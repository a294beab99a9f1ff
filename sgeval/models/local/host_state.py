"""What a training program has set: kept from our models while they work, and given back afterwards."""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
import transformers
from huggingface_hub import utils as hub
from PIL import Image

# Of a wrapper, its pipeline, and that pipeline's parts.
_DEPTH = 3


@contextmanager
def _random_state_kept() -> Iterator[None]:
    own, numpy = random.getstate(), np.random.get_state()
    # Reading a GPU's state makes no context on it, but would start CUDA in a process that has not.
    cards = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else None  # type: ignore[no-untyped-call]
    state = torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(own)
        np.random.set_state(numpy)
        torch.set_rng_state(state)
        if cards is not None:
            torch.cuda.set_rng_state_all(cards)


@contextmanager
def apart_from_host() -> Iterator[None]:
    """Our models give the same scores whatever precision the host trains in."""
    logs = transformers.logging
    with ExitStack() as stack:
        stack.enter_context(_random_state_kept())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        stack.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
        stack.callback(logs.set_verbosity, logs.get_logger().level)
        stack.callback(_set_bars, logs.is_progress_bar_enabled(), not hub.are_progress_bars_disabled())  # type: ignore[attr-defined]
        torch.set_default_dtype(torch.float32)
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        for kind in ("cpu", "cuda"):
            if torch.is_autocast_enabled(kind):
                stack.enter_context(torch.autocast(kind, enabled=False))
        yield


def _set_bars(of_transformers: bool, of_hub: bool) -> None:
    """transformers' switch sets the hub's too, so it comes first."""
    if transformers.logging.is_progress_bar_enabled() != of_transformers:
        (transformers.logging.enable_progress_bar if of_transformers else transformers.logging.disable_progress_bar)()
    if hub.are_progress_bars_disabled() == of_hub:  # type: ignore[attr-defined]
        (hub.enable_progress_bars if of_hub else hub.disable_progress_bars)()  # type: ignore[attr-defined]


@contextmanager
def evaluating(models: Iterable[object]) -> Iterator[None]:
    """Their modules are in eval mode, with no gradients. Then each is as it was, a frozen part too."""
    modes = {part: part.training for model in models for top in _modules_in(model, _DEPTH) for part in top.modules()}
    with _random_state_kept(), torch.no_grad():
        try:
            for part in modes:
                part.training = False
            yield
        finally:
            for part, mode in modes.items():
                part.training = mode


def _modules_in(holder: object, depth: int) -> Iterator[torch.nn.Module]:
    if isinstance(holder, torch.nn.Module):
        yield holder
    elif depth:
        held = holder if isinstance(holder, dict) else getattr(holder, "__dict__", {})
        for inner in holder if isinstance(holder, list | tuple) else list(held.values()):
            yield from _modules_in(inner, depth - 1)
