"""Loading detectron2 weights. Its own loader logs a tensor that does not fit, and goes on with noise in its place."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sgcore.errors import ModelError
from sgeval.backends.checkpoints import first_line
from sgeval.extractors.plain_pickle import read_plain_pickle

# Made from the configuration, or used in training only. Checkpoints differ on whether they hold these.
_NOT_WEIGHTS = re.compile(r"^pixel_(mean|std)$|^criterion\.|\.cell_anchors\.|\.num_batches_tracked$")
# A checkpoint from training holds its learning rates, some of them as numpy numbers.
_NUMPY_SCALAR = np.float64(0).__reduce__()[0]
_NUMPY_NUMBERS: list[Any] = [
    _NUMPY_SCALAR,
    (_NUMPY_SCALAR, "numpy.core.multiarray.scalar"),
    np.dtype,
    np.dtypes.Float64DType,
]


def load_weights(model: torch.nn.Module, path: Path, config: Path) -> None:
    stored = _read_tensors(path)
    needed = {name: tensor for name, tensor in model.state_dict().items() if not _NOT_WEIGHTS.search(name)}
    faults = {
        "are missing": needed.keys() - stored.keys(),
        "have another shape": {
            name for name in needed.keys() & stored.keys() if needed[name].shape != stored[name].shape
        },
        "have no place in the model": stored.keys() - needed.keys(),
    }
    for fault, names in faults.items():
        if names:
            raise ModelError(
                f"{path}: does not fit {config}. Tensors {fault}: {min(names)}, of {len(names)} in all. "
                "Use the configuration that these weights were trained with."
            )
    if broken := [name for name, tensor in stored.items() if tensor.isnan().any()]:
        raise ModelError(f"{path}: {broken[0]} holds NaN. Use an earlier checkpoint.")
    for name, tensor in needed.items():
        tensor.copy_(stored[name])


def _read_tensors(path: Path) -> dict[str, torch.Tensor]:
    content = read_plain_pickle(path) if path.suffix == ".pkl" else _read_torch_file(path)
    state = content.get("model", content) if isinstance(content, dict) else None
    if not isinstance(state, dict):
        raise ModelError(f"{path}: holds no table of tensors. Pass a detectron2 checkpoint.")
    return {
        name: torch.tensor(value) if isinstance(value, np.ndarray) else value
        for key, value in state.items()
        if isinstance(value, np.ndarray | torch.Tensor)
        and not _NOT_WEIGHTS.search(name := str(key).removeprefix("module."))
    }


def _read_torch_file(path: Path) -> Any:
    try:
        with torch.serialization.safe_globals(_NUMPY_NUMBERS):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise ModelError(
            f"{path}: cannot be loaded ({first_line(error).partition('. ')[0]}). "
            "Download it again; or, if it holds more than tensors, save its 'model' entry alone."
        ) from error
