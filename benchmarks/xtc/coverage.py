"""The share of the reference objects that XTC-Bench's matcher found."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sgcore.errors import InputError
from sgeval.benchmarks.xtc.alignment import Alignment
from sgeval.benchmarks.xtc.graphs import graph_files, read_described_graphs, reference_sources


class NodeCounts(NamedTuple):
    """`counted` leaves out the images that were never drawn, as XTC-Bench does. None is not known."""

    matched: int | None = None
    counted: int | None = None
    total: int | None = None


def count_nodes(alignment: Alignment, directory: Path) -> NodeCounts:
    counts = NodeCounts(alignment.matched_nodes, alignment.reference_nodes)
    try:
        sources = reference_sources(directory)[:1]
    except InputError:
        return counts  # scoring needs no graphs; only the corrected node coverage does
    skipped = graph_files(sources[0]).keys() - alignment.partners.keys() - alignment.crashed
    graphs = read_described_graphs(sources, skipped).values()
    return counts._replace(total=alignment.reference_nodes + sum(len(graph.nodes) for graph in graphs))


def node_coverage(parts: Sequence[NodeCounts]) -> tuple[float | None, float | None]:
    """Native and corrected, pooled over run directories."""
    matched, counted, total = zip(*parts, strict=True)
    return _share(matched, counted), _share(matched, total)


def _share(parts: Sequence[int | None], wholes: Sequence[int | None]) -> float | None:
    if None in parts or None in wholes or not any(wholes):
        return None
    return sum(filter(None, parts)) / sum(filter(None, wholes))
