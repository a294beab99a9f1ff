"""Finding a data set's images, and working through them."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from PIL.Image import Image

from sgcore.errors import ImageError, InputError, SgevalError
from sgcore.graph import Graph
from sgcore.graph_files import folder_of
from sgcore.images import digest_pixels, find_images, load_image
from sgcore.io.paths import as_path, first_file
from sgcore.wording import some_of
from sgeval.models.cache import ReplyCache
from sgeval.models.workers.pool import InProcess, WorkerFailure, resumable_map

# Finding a data set's photos.


def photos_by_stem(
    stems: Mapping[str, str], folders: list[Path], source: Path, warnings: list[str], masks: Path | None = None
) -> dict[str, Path]:
    """The file of each id, in the first folder that has any. Users often hold only a part of a data set's photos.

    The folder of `masks` is passed over, since its files have the photos' stems.
    """
    for folder in filter(Path.is_dir, folders):
        present = {} if masks and folder.resolve() == masks.resolve() else find_images([folder], masks)
        if found := {name: present[stem] for name, stem in stems.items() if stem in present}:
            if absent := [stem for name, stem in stems.items() if name not in found]:
                warnings.append(f"{len(absent)} of {len(stems)} photos are not in {folder}: {some_of(absent)}")
            return found
    places = some_of(list(map(str, folders)))
    raise InputError(f"{source}: none of its photos is in {places}. Name their folder with --images.")


def photos_by_path(graphs: Iterable[Graph], source: Path, folder: Path | None, or_else: str = "") -> dict[str, Path]:
    """A photo that is not there keeps the path at which it was expected, so that it is listed as a failure."""
    photos, home = {}, folder_of(source)
    for graph in graphs:
        named = as_path(graph.image or f"{graph.id}.jpg")
        places = [folder / named, folder / named.name] if folder else [home / named]
        photos[graph.id] = first_file(*places) or places[-1]
    if not any(path.is_file() for path in photos.values()):
        raise InputError(
            f"{source}: none of its photos was found, such as {next(iter(photos.values()))}. "
            f"Name their folder with --images{or_else}."
        )
    return photos


# Working through a data set's photos: resumable, timed, and not stopped by one that fails.


@dataclass
class AuditedImages:
    """Each image's result, which the cache keeps. `asked` gives whatever else than the pixels a result depends on."""

    paths: Mapping[str, Path]
    cache: ReplyCache
    asked: Callable[[str], object]
    results: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    times: list[float] = field(default_factory=list)
    _keys: dict[str, object] = field(default_factory=dict)

    @property
    def seconds(self) -> float | None:
        """For an image that was not in the cache. The median, since the first one waits for the weights."""
        return median(self.times) if self.times else None

    def has(self, name: str) -> bool:
        try:
            self._keys[name] = [digest_pixels(load_image(self.paths[name])), self.asked(name)]
        except ImageError as error:
            self.failures[name] = str(error)
            return True
        if (result := self.cache.get(self._keys[name])) is not None:
            self.results[name] = result
        return name in self.results

    def keep(self, names: Sequence[str], outcome: tuple[Any, float] | WorkerFailure) -> None:
        [name] = names
        if isinstance(outcome, WorkerFailure):
            self.failures[name] = f"{self.paths[name]}: failed ({outcome.reason})"
            return
        self.results[name] = outcome[0]
        self.times.append(outcome[1])
        self.cache.put(self._keys[name], outcome[0])


def audit_images(
    paths: Mapping[str, Path], work: Callable[[str, Image], Any], cache: ReplyCache, asked: Callable[[str], object]
) -> AuditedImages:
    """`work` gives JSON."""

    def attempt(_: None, names: Sequence[str]) -> tuple[Any, float] | WorkerFailure:
        image, start = load_image(paths[names[0]]), time.perf_counter()
        try:
            return work(names[0], image), time.perf_counter() - start
        except SgevalError:
            raise
        except Exception as error:
            return WorkerFailure(f"{type(error).__name__}: {error}")

    done = AuditedImages(paths, cache, asked)
    resumable_map("Auditing", InProcess(None), attempt, paths, done)
    if not done.results:
        raise SgevalError(f"no photo could be audited. The first fault: {next(iter(done.failures.values()))}")
    done.results = {name: done.results[name] for name in paths if name in done.results}
    return done
