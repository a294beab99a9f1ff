"""A setting that holds inside a `with` block, for that thread alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Switch:
    def __init__(self, meaning: str) -> None:
        self._is_on = ContextVar(meaning, default=False)

    @property
    def is_on(self) -> bool:
        return self._is_on.get()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        token = self._is_on.set(True)
        try:
            yield
        finally:
            self._is_on.reset(token)
