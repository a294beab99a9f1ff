"""Holds a user's Python model and calls it, in sgeval's process or as a worker under the model's own interpreter.

So this file needs only Python 3.10 and Pillow, and imports nothing of sgeval's.
"""

from __future__ import annotations

import hashlib
import inspect
import json
import os
import re
import runpy
import select
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from PIL import Image

GREETING = b"\nThe worker of sgeval is ready.\n"
METHODS = ("answer", "generate", "edit")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_BATCH_SIZE = 8
_IMAGE = "$image"


class UnusableError(Exception):
    """The object cannot be a model; `is_input` where the user named or wrote it wrongly."""

    def __init__(self, message: str, is_input: bool = True) -> None:
        super().__init__(message)
        self.is_input = is_input


def told(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def is_device_fault(error: BaseException) -> bool:
    """After one, every further call on that GPU fails too. Before torch 2.8 it has no class of its own."""
    return type(error).__name__ == "AcceleratorError" or (
        isinstance(error, RuntimeError) and str(error).startswith("CUDA error")
    )


class Host:
    """A class is made late, since that loads weights, unless only the made object can tell its settings."""

    def __init__(
        self, target: Any, name: str, source: str | None, as_image: Callable[[Any], Any] | None = None
    ) -> None:
        """`as_image` takes an array or a tensor that the model gave."""
        self._target, self._name, self._source, self._as_image = target, name, source, as_image

    @classmethod
    def of(cls, module: str, name: str, arguments: dict[str, Any] | None = None) -> Host:
        """With `arguments`, `module` is the file of an adapter, whose function `name` makes the class."""
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            if arguments is not None:
                return cls(runpy.run_path(module)[name](**arguments), name, None)
            found = import_module(module)
            return cls(getattr(found, name), name, found.__file__)
        except (Exception, SystemExit) as error:
            raise UnusableError(f"cannot be imported ({told(error)}). Check the name and the environment.") from error

    def describe(self) -> dict[str, Any]:
        target = self._target
        methods = [name for name in METHODS if self.has(name) or self.has(f"{name}_batch")]
        if not methods:
            raise UnusableError("has neither generate(prompt, seed) nor answer(images, question). Add them.")
        batch_size = getattr(target, "batch_size", None)
        limits = (_parameters(getattr(target, name, None)).get("max_tokens") for name in ("answer", "answer_batch"))
        limit = next(filter(None, limits), None)
        return {
            "name": str(getattr(target, "name", self._name)),
            "methods": methods,
            "batched": [name for name in methods if self.has(f"{name}_batch")],
            "batch_size": batch_size if isinstance(batch_size, int) and batch_size > 0 else _BATCH_SIZE,
            **_traits(target),
            "limit": limit and ("needed" if limit.default in (None, limit.empty) else "optional"),
            **self.identify(),
        }

    def identify(self) -> dict[str, Any]:
        target, stated = self._target, getattr(self._target, "settings", {})
        if not isinstance(stated, dict):
            raise UnusableError("its settings are recorded, so they must be a plain dict.")
        return {
            "revision": self._source and hashlib.sha256(Path(self._source).read_bytes()).hexdigest()[:12],
            "stated": _as_json(stated),
            "settings": self.load()["settings"] if _init_uses_settings(target) else _as_json(stated),
        }

    def load(self) -> dict[str, Any]:
        """The name and the settings of the made object."""
        if _traits(self.model) != _traits(self._target):
            raise UnusableError("takes_seeds and one_image are read before it is made. Set them on the class.")
        settings = getattr(self.model, "settings", {})
        return {
            "name": str(self.model.name) if hasattr(self.model, "name") else None,
            "settings": _as_json(settings if isinstance(settings, dict) else {"settings": settings}),
        }

    def call(self, method: str, calls: list[list[Any]], max_tokens: int | None = None) -> list[dict[str, Any]]:
        """For each list of arguments, a `value` or an `error`. A batch that fails is tried a call at a time."""
        is_batch = self.has(f"{method}_batch") and (len(calls) > 1 or not self.has(method))
        if not is_batch and len(calls) > 1:
            return [result for call in calls for result in self.call(method, [call], max_tokens)]
        function = getattr(self.model, f"{method}_batch" if is_batch else method)
        limit = {"max_tokens": max_tokens} if max_tokens and "max_tokens" in _parameters(function) else {}
        # The model may draw on the images that it is given.
        given = [[[i.copy() for i in part] if isinstance(part, list) else part for part in call] for call in calls]
        try:
            if not is_batch:
                return [self._result(method, function(*given[0], **limit))]
            values = list(function(*map(list, zip(*given, strict=True)), **limit))
            if len(values) != len(calls):
                raise ValueError(f"{method}_batch gave {len(values)} results for {len(calls)} calls")
            return [self._result(method, value) for value in values]
        except (Exception, SystemExit) as error:
            if len(calls) == 1 or is_device_fault(error):
                return [self._failure(error)] * len(calls)
        return [result for call in calls for result in self.call(method, [call], max_tokens)]

    def _result(self, method: str, value: object) -> dict[str, Any]:
        if self._as_image and method != "answer" and hasattr(value, "shape"):
            value = self._as_image(value)
        return _checked(method, value)

    def _failure(self, error: BaseException) -> dict[str, Any]:
        is_memory = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
        fault = "device" if is_device_fault(error) else "memory" if is_memory else None
        return {"error": told(error), "fault": fault, "trace": traceback.format_exc()}

    def has(self, method: str) -> bool:
        return callable(getattr(self._target, method, None))

    @cached_property
    def model(self) -> Any:
        try:
            return self._target() if isinstance(self._target, type) else self._target
        except (Exception, SystemExit) as error:
            raise UnusableError(f"cannot be made ({told(error)}).", is_input=False) from error


def _traits(model: object) -> dict[str, bool]:
    return {
        "takes_seeds": bool(getattr(model, "takes_seeds", True)),
        "one_image": getattr(model, "one_image", 0) is True,
    }


def _checked(method: str, value: object) -> dict[str, Any]:
    kind, name = (str, "str") if method == "answer" else (Image.Image, "PIL image")
    if value is not None and not isinstance(value, kind):
        return {"error": f"TypeError: {method} gave a {type(value).__name__}, not a {name}"}
    if isinstance(value, Image.Image):
        value.load()
    return {"value": value}


def _parameters(function: Any) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return {}


def _init_uses_settings(target: object) -> bool:
    bases = target.__mro__ if isinstance(target, type) else ()
    methods = (
        inspect.unwrap(vars(base)[name])
        for base in bases
        for name in ("__init__", "__post_init__")
        if name in vars(base)
    )
    return any(inspect.isfunction(method) and "settings" in method.__code__.co_names for method in methods)


def _as_json(settings: dict[Any, Any]) -> dict[str, Any]:
    """As they read back from a record, so that a rerun finds them equal."""
    text = json.dumps(settings, skipkeys=True, default=lambda value: _ADDRESS.sub("", str(value)))
    return dict(json.loads(text, parse_constant=str))


# A message is a line of JSON, and then the raw pixels of its images: PNG would take ten times as long.


def send(stream: IO[bytes], message: object) -> None:
    pixels = []

    def place(image: Image.Image) -> object:
        image = image.convert("RGBA") if image.mode in ("P", "PA") else image
        pixels.append(image.tobytes())
        return {_IMAGE: [image.mode, image.size, len(pixels[-1])]}

    stream.write(json.dumps(message, default=place).encode() + b"\n")
    stream.writelines(pixels)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises ValueError if the other end is gone."""

    def restore(entry: dict[str, Any]) -> object:
        if _IMAGE not in entry:
            return entry
        mode, size, length = entry[_IMAGE]
        return Image.frombytes(mode, tuple(size), stream.read(length))

    return json.loads(stream.readline(), object_hook=restore)


# The worker.


def _end_with_parent(requests: IO[bytes], replies: IO[bytes]) -> None:
    """A process of its own does the watching, since a model that hangs may hold the interpreter's lock."""
    with suppress(OSError):
        os.setpgid(0, 0)
    worker = os.getpid()
    if os.fork():
        return
    replies.close()
    hangup = select.poll()
    hangup.register(requests, select.POLLHUP)
    while not hangup.poll(200) and os.getppid() == worker:
        pass
    os.killpg(0, signal.SIGKILL)  # with whatever the model has started


def main() -> None:
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    # From here on, what the model prints goes to the log, also from C, and it reads none of our requests.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "fork"):
        _end_with_parent(requests, replies)
    replies.write(GREETING)
    replies.flush()
    host = None
    while True:
        try:
            source, action, arguments = receive(requests)
        except ValueError:
            return
        try:
            host = host or Host.of(*source)
            send(replies, {"result": getattr(host, action)(*arguments)})
        except UnusableError as error:
            traceback.print_exc()
            send(replies, {"unusable": [str(error), error.is_input]})


if __name__ == "__main__":
    main()
