"""Graph files, and the image paths in them."""

import os
from collections.abc import Callable, Container, Iterator
from pathlib import Path

from sgcore.errors import InputError
from sgcore.formats.detection import graph_files, open_files
from sgcore.formats.names import READABLE
from sgcore.graph import Graph
from sgcore.io.paths import locate
from sgcore.wording import Notes


def read_graphs(path: Path, form: str | None = None, warn: Callable[[str], None] | None = None) -> list[Graph]:
    return list(iter_graphs(path, form, warn))


def iter_graphs(path: Path, form: str | None = None, warn: Callable[[str], None] | None = None) -> Iterator[Graph]:
    """The graphs of a file or folder, in the format `form` or the one detected. Warnings follow the last graph."""
    notes = Notes()
    yield from (graph for _, graph in iter_with_formats(path, form, notes))
    if warn:
        for message in notes.messages():
            warn(message)


def iter_with_formats(
    path: Path, form: str | None, notes: Notes, seeks_images: bool = True, masks_of: Container[str] | None = None
) -> Iterator[tuple[str, Graph]]:
    """Without `seeks_images`, image names stay as the file has them, for a caller that knows their folder.

    Panoptic PNGs are slow to read, so `masks_of` can name the only graphs that need theirs.
    """
    if form is not None and form not in READABLE:
        raise InputError(f"{path}: there is no format {form!r} to read it as. Choose from {', '.join(READABLE)}.")
    places: dict[str, str] = {}
    for files in graph_files(path, form, notes):
        found, drafts = open_files(files, form, notes, seeks_images, masks_of)
        for place, fields in drafts:
            graph = Graph.parse(fields, place)
            if graph.id in places:
                raise InputError(
                    f"{place}: graph id {graph.id!r} was already used at {places[graph.id]}. Give each its own id."
                )
            places[graph.id] = place
            yield found, graph


def image_reference(image: Path, folder: Path) -> str:
    """How a graph file in `folder` names an image: relatively, so that the two can move together."""
    try:
        return Path(os.path.relpath(image.parent.resolve() / image.name, folder.resolve())).as_posix()
    except ValueError:  # another drive, on Windows
        return image.resolve().as_posix()


def image_path(graph: Graph, folder: Path) -> Path | None:
    return locate(folder, graph.image) if graph.image else None


def relinked(graph: Graph, old_folder: Path, new_folder: Path) -> Graph:
    image = image_path(graph, old_folder)
    return graph.model_copy(update={"image": image_reference(image, new_folder)}) if image else graph


def folder_of(source: Path) -> Path:
    """Where the image paths of a graph file, or of a folder of them, start."""
    return source if source.is_dir() else source.parent
