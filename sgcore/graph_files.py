"""Graph files, and the image paths in them."""

import os
from pathlib import Path

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.json_files import read_entries


def read_graphs(path: Path) -> list[Graph]:
    """The graphs of one file, or of all the JSON files in a folder."""
    graphs: list[Graph] = []
    places: dict[str, str] = {}
    for file in _graph_files(path):
        for place, entry in read_entries(file):
            unnamed = isinstance(entry, dict) and entry.get("id") is None and "image_id" not in entry
            graph = Graph.parse({**entry, "id": file.stem} if unnamed else entry, place)
            if graph.id in places:
                raise InputError(
                    f"{place}: graph id {graph.id!r} was already used at {places[graph.id]}. Give each its own id."
                )
            places[graph.id] = place
            graphs.append(graph)
    return graphs


def _graph_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (file for file in path.iterdir() if not file.name.startswith("."))
    if files := sorted(file for file in visible if file.suffix.lower() in (".json", ".jsonl")):
        return files
    raise InputError(f"{path}: this folder holds no .json or .jsonl file. Pass a graph file.")


def image_reference(image: Path, folder: Path) -> str:
    """How a graph file in `folder` names an image: relatively, so that the two can move together."""
    try:
        return Path(os.path.relpath(image.parent.resolve() / image.name, folder.resolve())).as_posix()
    except ValueError:  # another drive, on Windows
        return image.resolve().as_posix()


def image_path(graph: Graph, folder: Path) -> Path | None:
    return folder / graph.image.replace("\\", "/") if graph.image else None
