"""What this installation can do, and what it lacks. Nothing here touches the network or writes a file."""

import json
import os
import platform
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from sgcore import __version__
from sgeval.support.packages import CORE, OPTIONAL, Package, check_packages

API_KEY = "SGEVAL_API_KEY"


@dataclass
class Diagnosis:
    """`problems` stop some command from working. `notes` concern only what the user may not need."""

    sgeval: str = __version__
    python: str = platform.python_version()
    system: str = platform.platform()
    packages: list[dict[str, str | bool | None]] = field(default_factory=list)
    devices: list[dict[str, str]] = field(default_factory=list)
    auto: dict[str, str] | None = None
    models: list[dict[str, str]] = field(default_factory=list)
    cache_folder: str | None = None
    api_key_set: bool = False
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def diagnose() -> Diagnosis:
    found = Diagnosis(api_key_set=bool(os.environ.get(API_KEY)))
    packages = check_packages()
    for package in packages:
        _add_package(found, package)
    working = {package.name for package in packages if package.state == "ok"}
    if "torch" in working:
        _add_devices(found)
    if working >= CORE.keys():
        _add_models(found)
        _add_cache(found)
    return found


def _add_package(found: Diagnosis, package: Package) -> None:
    optional = package.name in OPTIONAL
    facts = {"name": package.name, "version": package.version, "state": package.state, "detail": package.detail}
    found.packages.append({**facts, "optional": optional})
    if package.problem and optional:
        found.notes.append(f"Optional: {package.problem}")
    elif package.problem:
        found.problems.append(package.problem)


def _add_devices(found: Diagnosis) -> None:
    try:
        from sgeval.models.local.devices import choose_placement, describe_devices

        found.devices, placement = describe_devices(), choose_placement()
    except Exception as error:  # a driver that does not fit, or a torch that is too old
        found.problems.append(
            f"torch cannot list its devices ({type(error).__name__}: {error}). "
            "Check the GPU's driver, and run `pip install --upgrade torch torchvision`."
        )
        return
    found.auto = {"device": str(placement.device), "dtype": placement.dtype_name}
    if not placement.accelerated and shutil.which("nvidia-smi"):
        found.notes.append(
            "An NVIDIA driver is installed, but torch sees no GPU. "
            "Check CUDA_VISIBLE_DEVICES, and install a build of torch for the CUDA version that nvidia-smi shows."
        )


def _add_models(found: Diagnosis) -> None:
    from sgeval.extractors.settings import Settings
    from sgeval.metrics.judging.judge import DEFAULT_JUDGE
    from sgeval.models.embeddings import DEFAULT_EMBEDDER

    defaults = {role: getattr(Settings(), role) for role in ("detector", "masker", "namer", "locator", "vlm")}
    for role, name in (defaults | {"judge": DEFAULT_JUDGE, "embedder": DEFAULT_EMBEDDER}).items():
        state = _download_state(name)
        found.models.append({"role": role, "name": name, "state": state})
        if state != "downloaded":
            found.notes.append(f"{name} is {state}. Its first use downloads it; or run `hf download {name}`.")


def _download_state(name: str) -> str:
    """Looking a model up fetches its config.json alone, so that file does not show that the weights are here."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    if not isinstance(config, str):
        return "not downloaded"
    whole = any(_is_whole(Path(config).with_name(file)) for file in ("model.safetensors", "pytorch_model.bin"))
    return "downloaded" if whole else "partly downloaded"


def _is_whole(weights: Path) -> bool:
    try:
        shards = json.loads(weights.with_name(f"{weights.name}.index.json").read_bytes())["weight_map"].values()
    except (OSError, ValueError, KeyError):
        return weights.is_file()
    return all(weights.with_name(shard).is_file() for shard in set(shards))


def _add_cache(found: Diagnosis) -> None:
    from sgeval.models.cache import OFF, cache_folder

    if (chosen := cache_folder()) is None:
        found.cache_folder = OFF
        return
    folder = chosen.absolute()
    found.cache_folder = str(folder)
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        found.problems.append(f"{folder}: the cache cannot be written here. Set SGEVAL_CACHE to another folder.")


def show_diagnosis(found: Diagnosis) -> None:
    from sgeval.support.console import say, show_table

    say(f"sgeval {found.sgeval}, Python {found.python}, {found.system}")
    packages = [
        [f"{row['name']}{' (optional)' if row['optional'] else ''}", str(row["version"] or ""), str(row["state"])]
        for row in found.packages
    ]
    show_table(["package", "version", "state"], packages)
    for rows in filter(None, (found.devices, found.models)):
        show_table(list(rows[0]), [list(row.values()) for row in rows])
    if found.auto:
        say(f"auto takes {found.auto['device']} in {found.auto['dtype']}.")
    if found.cache_folder:
        say(f"Cache folder: {found.cache_folder}")
    say(f"{API_KEY} is {'set' if found.api_key_set else 'not set; only served models may need it'}.")
    for text in found.notes:
        say(text, "yellow")
    for text in found.problems:
        say(f"Problem: {text}", "red")
    if not found.problems:
        say("No problems found.", "green")
