"""A detectron2 configuration, with the keys and classes that its project adds."""

import importlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.hashing import digest_file, digest_json
from sgeval.backends.checkpoints import first_line

# kMaX-DeepLab and Mask2Former use DeepLab's keys, but leave it to their training scripts to add them.
_ALWAYS = "detectron2.projects.deeplab"
_ADDS_KEYS = re.compile(r"add_\w+_config")


def read_config(path: Path, imports: Sequence[str], options: Mapping[str, JsonValue]) -> tuple[Any, str]:
    """The configuration, and a digest of it and of the projects' code."""
    if path.suffix not in (".yaml", ".yml") or not path.is_file():
        raise InputError(f"{path}: no such YAML file. Pass --detectron2-config the model's .yaml configuration.")
    try:
        from detectron2.config import get_cfg
        from detectron2.utils.file_io import PathManager
    except ImportError as error:
        raise InputError(
            f"detectron2 cannot be imported ({first_line(error)}). Run sgeval in an environment that has it, "
            "with the torch that it was built for: docs/presets.md has the commands."
        ) from error
    PathManager.set_logging(False)  # its telemetry is broken, and prints a traceback for the first file opened
    config = get_cfg()
    modules = [_import(name) for name in (_ALWAYS, *imports)]
    for add_keys in dict.fromkeys(
        member for module in modules for name, member in vars(module).items() if _ADDS_KEYS.fullmatch(name)
    ):
        add_keys(config)
    try:
        config.merge_from_file(str(path))
    except Exception as error:
        remedy = "Name the project that defines it with --import" if isinstance(error, KeyError) else "Correct it"
        raise InputError(f"{path}: cannot be read ({first_line(error)}). {remedy}.") from error
    try:
        config.merge_from_list([part for option in options.items() for part in option])
    except (AssertionError, KeyError, ValueError) as error:
        raise InputError(
            f"{path}: detectron2_options do not fit it ({first_line(error)}). Correct them, or --import their project."
        ) from error
    # These say where things are, and change no result.
    config.MODEL.WEIGHTS = config.MODEL.DEVICE = config.OUTPUT_DIR = ""
    return config, digest_json([config.dump(), [digest_file(file) for module in modules for file in _sources(module)]])


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise InputError(
            f"--import {name}: cannot be imported ({first_line(error)}). "
            "Put its folder on PYTHONPATH, and install what it needs."
        ) from error


def _sources(module: ModuleType) -> list[Path]:
    if folders := getattr(module, "__path__", None):
        return [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    return [Path(file)] if (file := getattr(module, "__file__", None)) else []
