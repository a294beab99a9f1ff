"""Finding the pictures that result files name."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath


class PictureFinder:
    """Paths start from the working directory of a run that is long over, often on another machine.

    A path is tried under `root`, or else under each of `bases` and as it stands. Failing that, its ending is: from the
    last folder that has the name of a base or of `home`, the folder of results. So it never finds another model's file.
    """

    def __init__(self, home: Path, bases: Iterable[Path], root: Path | None = None) -> None:
        self._home = home.resolve()
        self._bases = [root.resolve()] if root else [*(base.resolve() for base in bases), Path.cwd()]
        self.moved = 0

    def find(self, name: object) -> Path | None:
        if not isinstance(name, str) or not name.strip():
            return None
        path = PurePosixPath(name.strip().replace("\\", "/"))
        if found := _first_file(base / path for base in self._bases):
            return found
        anchors = [self._home, *(self._bases if path.is_absolute() or PureWindowsPath(name).drive else ())]
        found = _first_file(
            anchor.joinpath(*path.parts[depth + 1 :])
            for anchor in anchors
            for depth in reversed(range(len(path.parts) - 1))
            if path.parts[depth] == anchor.name
        )
        self.moved += found is not None
        return found


def _first_file(paths: Iterable[Path]) -> Path | None:
    for path in paths:
        try:
            if path.is_file():
                return path
        except (OSError, ValueError):  # a model's reply, taken for a path, may be too long to be one
            continue
    return None
