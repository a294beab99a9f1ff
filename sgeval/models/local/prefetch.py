"""Preparing the next piece of work while a model computes."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def prefetched(source: Iterable[T]) -> Iterator[T]:
    """Runs a lazy `source` on another thread, one step ahead. Its errors are raised here, in their turn."""
    steps = iter(source)

    def step() -> list[T]:
        return list(islice(steps, 1))

    with ThreadPoolExecutor(1, "sgeval-prefetch") as thread:
        coming = thread.submit(step)
        while ready := coming.result():
            coming = thread.submit(step)
            yield ready[0]
