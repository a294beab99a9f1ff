"""Where models run, and in which precision."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from sgcore.errors import InputError

# Without one of these a CPU emulates bfloat16, which is slower than float32.
_CPU_BFLOAT16_FLAGS = ("avx512_bf16", "amx_bf16", "bf16")


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def accelerated(self) -> bool:
        return self.device.type != "cpu"

    @property
    def memory(self) -> int:
        """In bytes, of a CUDA device."""
        return int(torch.cuda.get_device_properties(self.device).total_memory)

    def put(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """A model's inputs on the device, with the floating-point ones in its precision."""
        return {
            name: value.to(self.device, self.dtype if value.is_floating_point() else None)
            if isinstance(value, torch.Tensor)
            else value
            for name, value in inputs.items()
        }


def choose_placement(device: str = "auto", dtype: str = "auto") -> Placement:
    """Go by hardware flags, not by timing, so that one machine always makes the same choice."""
    chosen = _best_device() if device == "auto" else _named_device(device)
    return Placement(chosen, _fastest_dtype(chosen) if dtype == "auto" else getattr(torch, dtype))


def describe_devices() -> list[dict[str, str]]:
    """Each device that `--device` can name, with the dtype that `auto` takes on it."""
    found = {"cpu": f"{_cpu_capabilities().get('cpu_name', 'CPU')}, {torch.get_num_threads()} threads"}
    for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        card = torch.cuda.get_device_properties(index)
        found[f"cuda:{index}"] = f"{card.name}, {card.total_memory / 2**30:.0f} GiB"
    if torch.backends.mps.is_available():
        found["mps"] = "Apple GPU"
    return [
        {"device": name, "hardware": hardware, "dtype": choose_placement(name).dtype_name}
        for name, hardware in found.items()
    ]


def _best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def _named_device(name: str) -> torch.device:
    present = ["cpu"]
    if torch.cuda.is_available():
        present += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        present.append("mps")
    if name not in present:
        raise InputError(f"device {name!r} is not present. Pass --device with one of: auto, {', '.join(present)}.")
    return torch.device(name)


def _cpu_capabilities() -> dict[str, object]:
    """The older torch that detectron2 brings cannot tell them."""
    return dict(getattr(torch.cpu, "get_capabilities", dict)())


def _fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
    if device.type == "mps":
        return torch.float16
    capabilities = _cpu_capabilities()
    fast = torch.backends.mkldnn.is_available() and any(capabilities.get(flag) for flag in _CPU_BFLOAT16_FLAGS)  # type: ignore[no-untyped-call]
    return torch.bfloat16 if fast else torch.float32
