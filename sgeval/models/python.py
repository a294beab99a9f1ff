"""A model under test that is an object in the user's module."""

import inspect
import json
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from PIL.Image import Image
from pydantic import JsonValue

from sgcore.errors import InputError, ModelError
from sgcore.ids import digest_file
from sgcore.images import as_rgb
from sgcore.protocols import ImageOutput, Reply
from sgcore.responses import NO_IMAGE, OBJECT_SETTINGS, PYTHON_OBJECT
from sgeval.support.console import warn

PYTHON = "python:"
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# In a record, these hide the user's settings of the same names.
_OUR_NAMES = {"revision", "instructions", "ask_about", NO_IMAGE, PYTHON_OBJECT}


class PythonModel:
    """The user's object, with `generate(prompt, seed)`, `answer(images, question)` or both.

    A class is made late, since that loads weights, unless only the made object can tell its settings.
    """

    takes_seeds = True

    def __init__(self, spec: str) -> None:
        module_name, _, attribute = spec.removeprefix(PYTHON).rpartition(":")
        if not module_name or not attribute:
            raise InputError(f"{spec}: write python:MODULE:OBJECT, as in python:my_model:Bagel.")
        sys.path.append(str(Path.cwd()))
        try:
            module = import_module(module_name)
            self._target = getattr(module, attribute)
        except Exception as error:
            raise InputError(
                f"{spec}: cannot be imported ({type(error).__name__}: {error}). Check the name."
            ) from error
        self.draws, self.answers = (callable(getattr(self._target, method, None)) for method in ("generate", "answer"))
        if not self.draws and not self.answers:
            raise InputError(f"{spec}: has neither generate(prompt, seed) nor answer(images, question). Add them.")
        self.name = str(getattr(self._target, "name", attribute))
        stated = getattr(self._target, "settings", {})
        if not isinstance(stated, dict):
            raise InputError(f"{spec}: its settings are recorded, so they must be a plain dict.")
        revision = digest_file(Path(module.__file__))[:12] if module.__file__ else None
        self._stated = _as_json(stated)
        self.settings: dict[str, JsonValue] = self._stated | {"revision": revision, PYTHON_OBJECT: attribute}
        is_changed = False
        if _init_uses_settings(self._target):
            made = _settings_of(self._made)
            is_changed, self._stated = made != self._stated, made
        if is_changed or _OUR_NAMES & self._stated.keys():
            self.settings[OBJECT_SETTINGS] = self._stated

    @cached_property
    def _model(self) -> Any:
        model = self._made
        if _settings_of(model) != self._stated:
            warn(f"{self.name}: the settings that it has once made are not recorded. Set self.settings in __init__")
        if str(getattr(model, "name", self.name)) != self.name:
            warn(f"{self.name}: the name that it has once made, {model.name}, is not recorded. Put it in settings")
        return model

    @cached_property
    def _made(self) -> Any:
        try:
            return self._target() if isinstance(self._target, type) else self._target
        except Exception as error:
            raise ModelError(f"{self.name}: cannot be made ({_told(error)}). See sgeval --debug.") from error

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        model, replies = self._model, []
        for prompt in prompts:
            try:
                text = model.answer([image.copy() for image in images], prompt)
                if not isinstance(text, str | None):
                    raise TypeError(f"answer gave a {type(text).__name__}, not a str")
                replies.append(Reply(text) if text else Reply("", withheld="empty"))
            except Exception as error:
                replies.append(Reply("", error=_told(error)))
        return replies

    def draw(self, prompt: str, seed: int | None) -> ImageOutput:
        model = self._model
        try:
            image = model.generate(prompt, seed)
            if not isinstance(image, Image | None):
                raise TypeError(f"generate gave a {type(image).__name__}, not a PIL image")
        except Exception as error:
            return ImageOutput(error=_told(error))
        return ImageOutput(withheld="empty") if image is None else ImageOutput(as_rgb(image))


def _init_uses_settings(target: object) -> bool:
    bases = target.__mro__ if isinstance(target, type) else ()
    methods = (
        inspect.unwrap(vars(base)[name])
        for base in bases
        for name in ("__init__", "__post_init__")
        if name in vars(base)
    )
    return any(inspect.isfunction(method) and "settings" in method.__code__.co_names for method in methods)


def _settings_of(model: object) -> dict[str, JsonValue]:
    settings = getattr(model, "settings", {})
    return _as_json(settings if isinstance(settings, dict) else {"settings": settings})


def _as_json(settings: dict[Any, Any]) -> dict[str, JsonValue]:
    """As they read back from a record, so that a rerun finds them equal."""
    text = json.dumps(settings, skipkeys=True, default=lambda value: _ADDRESS.sub("", str(value)))
    return dict(json.loads(text, parse_constant=str))


def _told(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
