"""Building many small objects at once."""

import gc
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar, cast

T = TypeVar("T", bound=Hashable)


@lru_cache(maxsize=1 << 16, typed=True)
def _first_seen(value: Hashable) -> Hashable:
    return value


def shared(value: T) -> T:
    """An equal value that is already in memory, if there is one: `sys.intern` for tuples."""
    return cast(T, _first_seen(value))


@contextmanager
def collection_paused() -> Iterator[None]:
    """Rows hold no cycles, yet the garbage collector would walk all of them again and again as they pile up."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
