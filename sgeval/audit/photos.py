"""Finding a data set's photos."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import folder_of
from sgcore.images import find_images
from sgcore.paths import as_path, first_file
from sgcore.wording import some_of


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
