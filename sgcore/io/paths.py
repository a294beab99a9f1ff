"""Finding files in folders that have been through other systems."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import translate
from functools import lru_cache
from itertools import chain
from pathlib import Path, PurePosixPath, PureWindowsPath

from sgcore.io.text_files import unreadable

_LITTER = frozenset(("__macosx", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini"))
_NOT_A_FILE_NAME = re.compile(r"[/\\\x00-\x1f]|^\.")
# A reply of any length may be taken for a path.
_DEEPEST = 64


def is_stray(name: str) -> bool:
    """Hidden files, the lock files of Office, and what archivers and file managers leave behind."""
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def can_name_a_file(text: str) -> bool:
    return not _NOT_A_FILE_NAME.search(text)


def listed(folder: Path, pattern: str = "*") -> list[Path]:
    """What the folder holds under such a name, in any letter case, but for strays. Nothing if there is no folder."""
    fits = re.compile(translate(pattern), re.IGNORECASE).match
    try:
        names = [path.name for path in folder.iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise unreadable(folder, error) from error
    return [folder / name for name in sorted(names) if fits(name) and not is_stray(name)]


def files_under(folder: Path, pattern: str = "*", skip: Path | None = None) -> Iterator[Path]:
    """As `listed`, at every depth but inside `skip`. A link to a folder is followed unless it leads back or repeats."""
    fits = re.compile(translate(pattern), re.IGNORECASE).match
    root = folder.resolve()
    seen = {root, *root.parents, *([skip.resolve()] if skip else ())}

    def search(holder: Path) -> Iterator[Path]:
        for path in listed(holder):
            if not path.is_dir():
                if fits(path.name):
                    yield path
            elif (place := path.resolve()) not in seen and not (path.is_symlink() and place.is_relative_to(root)):
                seen.add(place)
                yield from search(path)

    return search(folder)


def as_path(name: str) -> PurePosixPath:
    """A path that a file holds, which may have been written on Windows."""
    return PurePosixPath(name.strip().replace("\\", "/"))


def is_absolute(name: str) -> bool:
    """On any system."""
    return as_path(name).is_absolute() or bool(PureWindowsPath(name.strip()).drive)


def locate(folder: Path, name: str) -> Path:
    """The file that `name` means from `folder`, or else where it should be.

    An absolute path of another machine is found by its longest ending.
    """
    path = as_path(name)
    endings = [path.parts[depth:] for depth in range(1, len(path.parts))[-_DEEPEST:]] if is_absolute(name) else []
    return first_file(folder / path, *(folder.joinpath(*ending) for ending in endings)) or folder / path


def first_file(*paths: Path) -> Path | None:
    """Windows and macOS do not tell letter cases apart, and macOS respells accents, so neither has to agree."""
    respelt = (_respelt(path) for path in paths if len(path.parts) <= _DEEPEST)
    return next(filter(os.path.isfile, chain(paths, filter(None, respelt))), None)


def _respelt(path: Path) -> Path | None:
    try:
        if path.exists():
            return path
        if not path.name or (holder := _respelt(path.parent)) is None:
            return None
        names = _by_spelling(holder.absolute(), holder.stat().st_mtime_ns).get(_folded(path.name), ())
    except OSError:
        return None
    return holder / names[0] if len(names) == 1 else None


@lru_cache(maxsize=64)
def _by_spelling(folder: Path, _changed_at: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for path in folder.iterdir():
        names[_folded(path.name)].append(path.name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
