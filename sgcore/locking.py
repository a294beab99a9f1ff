"""One writer at a time for each output."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sgcore.atomic import reporting_write_errors


@contextmanager
def exclusive(output: Path, say: Callable[[str], None], is_folder: bool = True) -> Iterator[None]:
    """A second process waits, and then finds the work done. The system frees the lock of one that was killed."""
    place = output / ".lock" if is_folder else output.with_name(f".{output.name}.lock")
    lock = FileLock(place)
    with reporting_write_errors(output):
        place.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say(f"Waiting for another sgeval process, which is writing {output}.")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
