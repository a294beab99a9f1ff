"""Finding the images that result files name."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from sgcore.io.paths import as_path, first_file, is_absolute

_SAMPLED = 100


class ImageFinder:
    """Paths start from the working directory of a run that is long over, often on another machine.

    A path is tried under `root`, or else under each of `bases` and as it stands. Failing that, its ending is: from the
    last folder that has the name of a base or of `home`, the folder of results. So it never finds another model's file.

    `names` are the paths that will be asked for. If most of them end in files of `home`, it has been renamed or copied,
    and its own files are taken: its old place may hold a later run's by now.
    """

    def __init__(self, home: Path, bases: Iterable[Path], root: Path | None = None, names: Iterable[str] = ()) -> None:
        self._home, self._has_root = home.resolve(), bool(root)
        self._bases = [root.resolve()] if root else [*(base.resolve() for base in bases), Path.cwd()]
        self._former_home = self._infer_former_home(list(dict.fromkeys(names)))
        self.moved = 0

    def find(self, name: object) -> Path | None:
        if not isinstance(name, str) or not name.strip():
            return None
        path = as_path(name)
        found = self._as_recorded(path)
        if self._former_home and path.is_relative_to(self._former_home) and not (found and self._has_root):
            found = first_file(self._home / path.relative_to(self._former_home))
            self.moved += found is not None
            return found
        if found:
            return found
        anchors = [self._home, *(self._bases if is_absolute(name) else ())]
        endings = (
            anchor.joinpath(*path.parts[depth + 1 :])
            for anchor in anchors
            for depth in reversed(range(len(path.parts) - 1))
            if path.parts[depth] == anchor.name
        )
        found = first_file(*endings)
        self.moved += found is not None
        return found

    def _as_recorded(self, path: PurePosixPath) -> Path | None:
        return first_file(*(base / path for base in self._bases))

    def _infer_former_home(self, names: list[str]) -> PurePosixPath | None:
        sample, votes = names[:: len(names) // _SAMPLED + 1], Counter[PurePosixPath]()
        for path in map(as_path, sample):
            recorded = self._as_recorded(path)
            for start in reversed(path.parents):
                if own := first_file(self._home / path.relative_to(start)):
                    votes[start] += not (recorded and own.samefile(recorded))
                    break
        return next((start for start, count in votes.items() if 2 * count > len(sample)), None)


PictureFinder = ImageFinder  # its name in release 0.1
