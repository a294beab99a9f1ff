"""A model that is a Python object: the user's own, or a backbone of TorchUMM."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import yaml
from PIL.Image import Image
from pydantic import JsonValue

from sgcore.errors import DeviceError, InputError, ModelError
from sgcore.given_images import as_images
from sgcore.images import as_rgb
from sgcore.io.text_files import read_text, read_toml
from sgcore.protocols import ImageOutput, ImageRequest, Reply
from sgcore.records import whole_characters
from sgcore.responses import EDITED_BY, NO_IMAGE, OBJECT_SETTINGS, PYTHON_OBJECT
from sgeval.models.specs import split_options
from sgeval.models.workers import torchumm
from sgeval.models.workers.host import Host, UnusableError
from sgeval.models.workers.process import HostInWorkers, WorkerOptions, until_two_deaths
from sgeval.support.console import warn

PYTHON, TORCHUMM = "python:", "torchumm:"
# In a record, these hide the user's settings of the same names.
_OUR_NAMES = {"revision", "instructions", "ask_about", NO_IMAGE, PYTHON_OBJECT, EDITED_BY}


def is_python(spec: object) -> bool:
    """Also an object that is given in place of a name."""
    return not isinstance(spec, str) or spec.startswith((PYTHON, TORCHUMM))


def python_source(spec: str) -> tuple[str, str]:
    module, _, name = spec.removeprefix(PYTHON).rpartition(":")
    if not module or not name:
        raise InputError(f"{spec}: write python:MODULE:OBJECT, as in python:my_model:Bagel.")
    return module, name


class PythonModel:
    """An object with any of `answer`, `generate` and `edit`. It lives in `workers`, if those are asked for."""

    def __init__(self, spec: object, workers: WorkerOptions | None = None, host: Host | None = None) -> None:
        workers = workers or WorkerOptions()
        self._spec = spec if isinstance(spec, str) else type(spec).__name__
        self._host: Host | HostInWorkers
        with self._explaining():
            if isinstance(spec, str):
                source: Any = _torchumm_source(spec) if spec.startswith(TORCHUMM) else python_source(spec)
                is_apart = workers.is_asked_for or spec.startswith(TORCHUMM)
                self._host = HostInWorkers(spec, source, workers) if is_apart else host or Host.of(*source)
            else:
                source = None, self._spec
                self._host = Host(spec, self._spec, None, partial(_as_image, spec))
            self._is = found = self._host.describe()
        self.name: str = found["name"]
        self.answers, self.draws, self.edits = (method in found["methods"] for method in ("answer", "generate", "edit"))
        self.takes_seeds, self.one_image = bool(found["takes_seeds"]), bool(found["one_image"])
        self.batch_size: int = found["batch_size"] if {"generate", "edit"} & set(found["batched"]) else 1
        self.concurrency = workers.count or 1
        self.passes_limit = found["limit"] == "needed"
        self.settings: dict[str, JsonValue] = found["stated"] | {
            "revision": found["revision"],
            PYTHON_OBJECT: source[1],
        }
        if found["settings"] != found["stated"] or _OUR_NAMES & found["settings"].keys():
            self.settings[OBJECT_SETTINGS] = found["settings"]

    def insist_on_limit(self) -> None:
        """Otherwise a method that has a limit of its own keeps that."""
        self.passes_limit = bool(self._is["limit"])
        if self.answers and not self.passes_limit:
            warn(f"{self.name}: --max-tokens does not reach it. Give its answer method a max_tokens parameter")

    def load(self) -> None:
        _ = self._loaded

    @cached_property
    def _loaded(self) -> Host | HostInWorkers:
        with self._explaining():
            made = self._host.load()
        if made["settings"] != self._is["settings"]:
            warn(f"{self.name}: the settings that it has once made are not recorded. Set self.settings in __init__")
        if made["name"] not in (None, self.name):
            warn(f"{self.name}: the name that it has once made, {made['name']}, is not recorded. Put it in settings")
        return self._host

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        calls: list[list[Any]] = [[list(images), prompt] for prompt in prompts]
        return [
            Reply(whole_characters(text)) if text else Reply("", withheld=None if error else "empty", error=error)
            for text, error in self._call("answer", calls, max_tokens if self.passes_limit else None)
        ]

    def draw(self, requests: Sequence[ImageRequest]) -> list[ImageOutput]:
        if requests[0].images:
            results = self._call("edit", [[list(r.images), r.prompt, r.seed] for r in requests])
        else:
            results = self._call("generate", [[r.prompt, r.seed] for r in requests])
        return [
            ImageOutput(as_rgb(image)) if image else ImageOutput(withheld=None if error else "empty", error=error)
            for image, error in results
        ]

    def _call(self, method: str, calls: list[list[Any]], limit: int | None = None) -> list[tuple[Any, str | None]]:
        def call(batch: list[list[Any]]) -> list[dict[str, Any]]:
            results = self._loaded.call(method, batch, limit)
            if results[-1].get("fault") == "device":
                raise DeviceError(f"{self.name}: {results[-1]['error']}")
            return results

        results = until_two_deaths(call, calls, self._is["batch_size"] if method in self._is["batched"] else 1)
        return [(result.get("value"), result.get("error")) for result in results]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except UnusableError as error:
            if error.is_input:
                raise InputError(f"{self._spec}: {error}") from error
            hint = " See sgeval --debug." * isinstance(self._host, Host)
            raise ModelError(f"{self._spec}: {error}{hint}") from error


def _as_image(model: object, pixels: Any) -> Image:
    images = as_images(pixels, getattr(model, "value_range", None), getattr(model, "channels", None))
    if len(images) != 1:
        raise ValueError(f"it gave {len(images)} images for one call")
    return images[0]


# What sgeval sets for each call, whatever the file's sample request says.
_PER_CALL = ("seed", "image_path", "instruction", "output_dir", "parallel_size", "num_images_per_prompt")
_TASKS = ("understanding", "generation", "editing")


def _torchumm_source(spec: str) -> tuple[str, str, dict[str, Any]]:
    """The file is one of TorchUMM's own configurations, or the backbone's settings alone."""
    name, options = split_options(spec)
    if options.keys() - {"config"} or not (backbone := name.removeprefix(TORCHUMM)):
        raise InputError(f"{spec}: write torchumm:BACKBONE,config=FILE, as in torchumm:bagel,config=bagel.yaml.")
    path = Path(options["config"]) if "config" in options else None
    config = _read_config(path) if path else {}
    config = dict(config.get("inference", config))
    if not backbone.startswith(str(config.get("backbone", backbone))):  # Show-o2's files say show_o
        raise InputError(f"{path}: is for the backbone {config['backbone']}. Pass one for {backbone}.")
    params, sample = dict(config.pop("params", None) or {}), config.pop("request", None) or {}
    if params.keys() - set(_TASKS):
        raise InputError(f"{path}: params are by task. Put them under {', '.join(_TASKS)}.")
    if sample.get("task") in _TASKS:
        params.setdefault(sample["task"], {k: v for k, v in (sample.get("params") or {}).items() if k not in _PER_CALL})
    arguments = {"backbone": backbone, "backbone_cfg": config.get("backbone_cfg", config), "params": params}
    return torchumm.__file__, "adapter", _expanded(json.loads(json.dumps(arguments, default=str)), path)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = read_toml(path) if path.suffix.lower() == ".toml" else yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not valid YAML ({' '.join(str(error).split())}). Correct it.") from None
    if not isinstance(config, dict) or not isinstance(config.get("inference", config), dict):
        raise InputError(f"{path}: holds no settings. Write them as in model_path: weights/.")
    return config


def _expanded(value: Any, path: Path | None) -> Any:
    if isinstance(value, dict):
        return {name: _expanded(inner, path) for name, inner in value.items()}
    if isinstance(value, list):
        return [_expanded(inner, path) for inner in value]
    if isinstance(value, str) and (unset := re.search(r"\$\{(\w+)\}", value := os.path.expandvars(value))):
        raise InputError(f"{path}: uses the variable {unset[1]}, which is not set. Set it, or write the path out.")
    return value
