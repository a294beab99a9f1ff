"""Where a run directory keeps each scene's pictures, graphs and masks. None of them is opened."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from sgcore.images import IMAGE_SUFFIXES
from sgcore.paths import listed
from sgcore.traces import View
from sgeval.benchmarks.xtc.directory import DRAWN_GRAPHS, GENERATION, RunDirectory
from sgeval.benchmarks.xtc.graphs import graph_files
from sgeval.benchmarks.xtc.image_names import image_key


def views_of(directory: RunDirectory, model: str) -> Callable[[str], tuple[View, View]]:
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


def _views(images: Path, segments: Path, bare: Path, described: Path) -> Callable[[str], View]:
    deeper = (path for holder in (*listed(images), images) for path in listed(holder))
    pictures = {image_key(path.stem): path for path in deeper if path.suffix.lower() in IMAGE_SUFFIXES}
    masks = {image_key(path.stem.removeprefix("seg_")): path for path in listed(segments, "seg_*.png")}
    graphs = graph_files(bare) | graph_files(described)
    return lambda item: View((pictures[item],) if item in pictures else (), graphs.get(item), masks.get(item))
