"""What the measurements share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# A reply from the cache would pass for a fast model.
os.environ["SGEVAL_CACHE"] = "off"


def bundled_photo(name: str) -> Path:
    return Path(str(files("skimage") / "data" / f"{name}.png"))


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Every back end hands its results over as numpy arrays, so a GPU has finished by the time `work` returns."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def command_peak_mb(*arguments: str | Path) -> tuple[float, float]:
    """Seconds and peak memory of an sgeval command."""
    process = subprocess.Popen([sys.executable, "-m", "sgeval", *arguments], stdout=subprocess.DEVNULL)
    seconds, (_, status, usage) = timed(lambda: os.wait4(process.pid, 0))
    assert status == 0
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def hardware(device: str) -> str:
    import torch

    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else torch.cpu.get_capabilities()["cpu_name"]
    return f"{device} ({name}), {torch.get_num_threads()} threads, torch {torch.__version__}"


def report_target(name: str, met: bool) -> None:
    print(f"{name}: {'met' if met else 'MISSED'}")
