"""What the measurements share."""

import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def bundled_photo(name: str) -> Path:
    return Path(str(files("skimage") / "data" / f"{name}.png"))


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Every back end hands its results over as numpy arrays, so a GPU has finished by the time `work` returns."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def hardware(device: str) -> str:
    import torch

    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else torch.cpu.get_capabilities()["cpu_name"]
    return f"{device} ({name}), {torch.get_num_threads()} threads, torch {torch.__version__}"


def report_target(name: str, met: bool) -> None:
    print(f"{name}: {'met' if met else 'MISSED'}")
