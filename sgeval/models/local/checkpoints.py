"""Finding a model by name or folder, pinning its revision, and refusing weights that do not fit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sgcore.errors import InputError, ModelError
from sgcore.ids import digest_file, digest_json
from sgcore.io.json_files import read_json

if TYPE_CHECKING:
    import torch

_REMEDY = "Check the name and the connection, or pass a folder that holds the model."
# A Swin backbone has this norm but uses nothing that it gives, so Mask2Former's and OneFormer's weights may lack it.
_UNUSED_NORM = ".pixel_level_module.encoder.swin.layernorm."
_INDEX = "model_index.json"


@dataclass(frozen=True)
class Checkpoint:
    """`revision` is the hub's commit, or a digest of a local folder's files."""

    name: str
    revision: str

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:12]}"

    @property
    def record(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision}

    def load_processor(self, loader: Any, **options: Any) -> Any:
        return self._load(loader, **options)

    def read_index(self) -> Any:
        """Of a diffusers pipeline."""
        return read_json(Path(self.name, _INDEX) if Path(self.name).is_dir() else Path(_hub_file(self.name, _INDEX)))

    def load_model(self, loader: Any, device: "torch.device", dtype: "torch.dtype", whole: bool = False) -> Any:
        """`whole` also refuses weights with more layers than the configuration, of which a part would be loaded."""
        model, report = self._load(loader, dtype=dtype, output_loading_info=True)
        # transformers fills missing tensors with noise and carries on, which would give plausible wrong scores.
        if missing := sorted(name for name in report["missing_keys"] if _UNUSED_NORM not in name):
            raise ModelError(
                f"{self.name}: the weights lack {len(missing)} of the model's tensors, such as {missing[0]}. "
                "Use a checkpoint that was saved from this architecture."
            )
        if whole and (surplus := _further_layers(report["unexpected_keys"], model.state_dict())):
            raise ModelError(
                f"{self.name}: the weights have layers that config.json lacks, such as {surplus[0]}. "
                "Use the configuration that they were saved with."
            )
        return model.to(device).eval()

    def _load(self, loader: Any, **options: Any) -> Any:
        import huggingface_hub
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        huggingface_hub.utils.enable_progress_bars()  # type: ignore[attr-defined]  # downloads are long; loading is not
        if not Path(self.name).is_dir():
            options["revision"] = self.revision
        try:
            return loader.from_pretrained(self.name, **options)
        except Exception as error:
            if cut := next(filter(_is_cut, sorted(Path(self.name).glob("*.safetensors"))), None):
                raise ModelError(f"{cut}: cannot be loaded ({first_line(error)}). Download it again.") from error
            raise ModelError(f"{self.name}: cannot be loaded ({first_line(error)}). {_REMEDY}") from error


def find_checkpoint(name: str) -> Checkpoint:
    """A downloaded revision is kept in use, so that an update on the hub never changes a score unasked."""
    folder = Path(name)
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder}: no config.json here. Pass a folder written by save_pretrained.")
        files = {file.name: digest_file(file) for file in sorted(folder.iterdir()) if file.is_file()}
        return Checkpoint(name, digest_json(files))
    try:
        config = _hub_file(name, "config.json")
    except Exception as error:
        # The hub's own error says only that the file is not in its cache.
        reason = first_line(error.__cause__ if isinstance(error.__cause__, Exception) else error)
        raise ModelError(f"{name}: no such folder, and no download ({reason}). {_REMEDY}") from error
    return Checkpoint(name, Path(config).parent.name)


def find_pipeline(name: str) -> Checkpoint | None:
    """None if the name is not of a diffusers pipeline."""
    if (folder := Path(name)).is_dir():
        files = (file for file in sorted(folder.rglob("*")) if file.is_file())
        is_one = (folder / _INDEX).is_file()
        return (
            Checkpoint(name, digest_json({str(f.relative_to(folder)): digest_file(f) for f in files}))
            if is_one
            else None
        )
    try:
        return Checkpoint(name, Path(_hub_file(name, _INDEX)).parent.name)
    except Exception:  # if the hub is at fault, looking for a transformers model says so
        return None


def _hub_file(name: str, file: str) -> str:
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(name, file)
    return cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, file)


def _further_layers(unused: Iterable[str], used: Iterable[str]) -> list[str]:
    """Unused tensors that differ from used ones by a number alone. Others belong to training, and do no harm."""
    patterns = {re.sub(r"\d+", "0", name) for name in used}
    return sorted(name for name in unused if re.sub(r"\d+", "0", name) in patterns)


def _is_cut(weights: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(weights, "numpy"):
            return False
    except (SafetensorError, OSError):
        return True


def first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
