"""The graphs of a run directory, with their attributes."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.formats.xtc import without_commentary
from sgcore.graph import Graph, Node
from sgcore.graph_files import read_graphs
from sgcore.images import IMAGE_SUFFIXES
from sgcore.io.json_files import read_entries
from sgcore.io.paths import first_file, listed
from sgcore.records import Row, Text
from sgcore.traces import SideImages
from sgeval.benchmarks.xtc.directory import DRAWN_GRAPHS, GENERATION, RunDirectory, by_image, image_key

_GRAPH_NAMES = ("scene-graph-description_", "scene-graph_")


class _Described(Row):
    image_id: str
    seg_id: Text
    attributes: dict[str, Any] | None = None


def reference_sources(directory: Path) -> list[Path]:
    """A folder of graphs, then the files that hold their attributes."""
    described = directory / "sg_with_attributes"
    sources = _sources(directory / "4_graph_merge_gt", directory / "5_attributes_gt", described)
    if not sources:
        raise InputError(
            f"{directory}: has no reference graphs. Looked in sg_with_attributes/, and in 4_graph_merge_gt/ "
            "with 5_attributes_gt/attributes.json. Copy or link them from the bundle."
        )
    return [described] if graph_files(described) else sources


def drawing_sources(directory: Path, model: str) -> list[Path]:
    """The stages come first: joining them on segment ids is exact, and XTC-Bench's own join guesses."""
    injected = directory / GENERATION / model / "injected_pred"
    return _sources(directory / DRAWN_GRAPHS / model, directory / "12_attributes_pt" / model, injected)


def _sources(bare: Path, attributes: Path, described: Path) -> list[Path]:
    # Resuming the attribute step erases earlier records from the JSON file; its journal keeps them.
    records = [path for name in ("attributes.jsonl", "attributes.json") if (path := first_file(attributes / name))]
    if records and graph_files(bare):
        return [bare, *records]
    return [described] if graph_files(described) else []


def graph_files(folder: Path) -> dict[str, Path]:
    """By image. Where both spellings of the name exist, the plain one counts."""
    described, plain = (by_image(listed(folder, f"{start}*.json"), start) for start in _GRAPH_NAMES)
    return dict(sorted((described | plain).items()))


def read_described_graphs(sources: list[Path], items: Collection[str] | None = None) -> dict[str, Graph]:
    folder, *records = sources
    attributes = {}
    for path in records:
        for place, entry in read_entries(path):
            record = _Described.parse(entry, place)
            attributes[image_key(record.image_id), record.seg_id] = place, without_commentary(record.attributes or {})

    def described(item: str, node: Node) -> Node:
        if (item, node.id) not in attributes:
            return node
        place, found = attributes[item, node.id]
        return Node.parse(node.model_dump() | {"attributes": found}, place)

    return {
        item: graph.model_copy(update={"id": item, "image": None, "nodes": [described(item, n) for n in graph.nodes]})
        for item, path in graph_files(folder).items()
        if items is None or item in items
        for graph in read_graphs(path, "xtc")
    }


# Where a run directory keeps each scene's images, graphs and masks. None of them is opened.


def views_of(directory: RunDirectory, model: str) -> Callable[[str], tuple[SideImages, SideImages]]:
    """From an item to its reference and its drawing."""
    home = directory.path
    reference = _views(
        home / "images", home / "1_segmentation_gt", home / "4_graph_merge_gt", home / "sg_with_attributes"
    )
    drawn = _views(
        home / "7_images" / model,
        home / "8_segmentation_pt" / model,
        home / DRAWN_GRAPHS / model,
        home / GENERATION / model / "injected_pred",
    )
    return cache(lambda item: (reference(item), drawn(item)))


def _views(images: Path, segments: Path, bare: Path, described: Path) -> Callable[[str], SideImages]:
    deeper = (path for holder in (*listed(images), images) for path in listed(holder))
    files = {image_key(path.stem): path for path in deeper if path.suffix.lower() in IMAGE_SUFFIXES}
    masks = {image_key(path.stem.removeprefix("seg_")): path for path in listed(segments, "seg_*.png")}
    graphs = graph_files(bare) | graph_files(described)
    return lambda item: SideImages((files[item],) if item in files else (), graphs.get(item), masks.get(item))
