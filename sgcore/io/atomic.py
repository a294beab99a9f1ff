"""Writes that leave either the old file or the whole new one."""

import errno
import filecmp
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from sgcore.errors import InputError, SgevalError

_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space, and repeat the command"),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Choose a folder that you may write to"),
}
_waiting: ContextVar[list[tuple[Path, Path]] | None] = ContextVar("waiting", default=None)


@contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Check the path, its permissions and free space")
        raise SgevalError(f"{path}: cannot be written ({error.strerror or error}). {remedy}.") from error


def draft_of(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.partial")


@contextmanager
def written_together() -> Iterator[None]:
    """No file takes its place until all are whole, so that a full disk or Ctrl-C leaves all the old ones."""
    if _waiting.get() is not None:
        yield
        return
    drafts: list[tuple[Path, Path]] = []
    token = _waiting.set(drafts)
    try:
        yield
        for draft, path in drafts:
            with reporting_write_errors(path):
                draft.replace(path)
    finally:
        _waiting.reset(token)
        for draft, _ in drafts:
            draft.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path, replace: bool = True) -> Iterator[BinaryIO]:
    """Without `replace`, a file that is there must be empty or hold the same bytes."""
    draft, waiting = draft_of(path), _waiting.get()
    with reporting_write_errors(path):
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(f"{path}: is not a regular file, so it cannot be replaced. Name another.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not replace and path.exists() and path.stat().st_size and not filecmp.cmp(draft, path, shallow=False):
                raise InputError(f"{path}: holds something else. Choose another file, or pass --force to replace it.")
            if waiting is None:
                draft.replace(path)
            else:
                waiting.append((draft, path))
        except BaseException:
            draft.unlink(missing_ok=True)
            raise


# One writer at a time for each output.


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
