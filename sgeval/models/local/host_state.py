"""What a training program has set: kept from our models while they work, and given back afterwards."""

import random
import threading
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
    """Our models give the same scores whatever precision and mode the host trains in."""
    with ExitStack() as stack:
        # From another thread, going back would make the host draw again the numbers that it has drawn meanwhile.
        if threading.current_thread() is threading.main_thread():
            stack.enter_context(_random_state_kept())
        stack.enter_context(_PROCESS.ours())
        stack.callback(_set_threads, torch.get_num_threads())
        # Weights that load in inference mode would be bound to it. Leaving this also restores the gradient mode.
        stack.enter_context(torch.inference_mode(False))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        for kind in ("cpu", "cuda"):
            if torch.is_autocast_enabled(kind):
                stack.enter_context(torch.autocast(kind, enabled=False))
        yield


class _ProcessSettings:
    """What all threads share is set by the first call to begin, and given back by the last to end."""

    def __init__(self) -> None:
        self._lock, self._calls, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def ours(self) -> Iterator[None]:
        with self._lock:
            if not self._calls:
                self._set()
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                if not self._calls:
                    self._undo.close()

    def _set(self) -> None:
        logs, undo = transformers.logging, self._undo
        undo.callback(torch.set_default_dtype, torch.get_default_dtype())
        undo.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
        undo.callback(logs.set_verbosity, logs.get_logger().level)
        undo.callback(_set_bars, logs.is_progress_bar_enabled(), not hub.are_progress_bars_disabled())  # type: ignore[attr-defined]
        torch.set_default_dtype(torch.float32)
        _multiply_in_full(undo)


_PROCESS = _ProcessSettings()


def _multiply_in_full(undo: ExitStack) -> None:
    """Trainers often let float32 products be rounded, by torch's one switch or by its newer ones for each backend."""
    backends = (getattr(backend, "matmul", None) for backend in (torch.backends.cuda, torch.backends.mkldnn))
    rounded = {each: kind for each in backends if (kind := getattr(each, "fp32_precision", None))}
    try:
        overall = torch.get_float32_matmul_precision()
    except RuntimeError:  # torch refuses to tell where the newer ones were used
        overall = "highest"
    if overall == "highest" and set(rounded.values()) <= {"none", "ieee"}:
        return
    for backend, kind in rounded.items():
        undo.callback(setattr, backend, "fp32_precision", kind)
    undo.callback(torch.set_float32_matmul_precision, overall)
    torch.set_float32_matmul_precision("highest")


def _set_threads(count: int) -> None:
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)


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
