"""What XTC-Bench's matcher found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern
from typing import NamedTuple

from pydantic import AliasPath, Field

from sgcore.errors import InputError
from sgcore.io.json_stream import read_members
from sgcore.records import Row, Words
from sgeval.benchmarks.xtc.directory import image_key
from sgeval.benchmarks.xtc.graphs import graph_files, read_described_graphs, reference_sources
from sgeval.benchmarks.xtc.questions import XtcQuestion


class _Result(Row):
    matched_node_pairs: list[list[str]]
    num_gt_nodes: int | None = None


class _Edge(Row):
    source: str
    target: str
    relation: Words


class _Flattened(Row):
    edges: list[_Edge] = Field([], validation_alias=AliasPath("prediction", "edges"))


@dataclass
class Alignment:
    """`partners` maps each scene's reference ids to predicted ones; `crashed` are the scenes that it failed on."""

    partners: dict[str, dict[str, str]] = field(default_factory=dict)
    crashed: set[str] = field(default_factory=set)
    reference_nodes: int = 0

    @property
    def matched_nodes(self) -> int:
        return sum(map(len, self.partners.values()))

    def holds(self, question: XtcQuestion) -> bool:
        partners = self.partners.get(question.item, ())
        return question.nodes[0] in partners and question.nodes[-1] in partners

    def seems_to_hold(self, question: XtcQuestion) -> bool:
        """XTC-Bench's own test, in which a predicted id can pass for a reference id."""
        partners = self.partners.get(question.item, {})
        return all(node in partners or node in partners.values() for node in question.nodes)


def read_alignment(path: Path) -> Alignment:
    alignment = Alignment()
    for name, entry in read_members(path, "per_image_results"):
        if entry is None:
            alignment.crashed.add(image_key(name))
            continue
        result = _Result.parse(entry, f"{path}, image {name}")
        alignment.partners[image_key(name)] = {
            intern(pair[1]): intern(pair[0]) for pair in result.matched_node_pairs if pair[1:]
        }
        alignment.reference_nodes += result.num_gt_nodes or 0
    return alignment


def read_edges(path: Path, wanted: Collection[tuple[str, str, str]]) -> dict[tuple[str, str, str], list[str]]:
    """The predicted predicates for each wanted scene, source and target."""
    scenes = {scene for scene, _, _ in wanted}
    found: dict[tuple[str, str, str], list[str]] = {}
    for name, entry in read_members(path, "images") if scenes and path.is_file() else ():
        if (scene := image_key(name)) in scenes:
            for edge in _Flattened.parse(entry, f"{path}, image {name}").edges:
                if (ends := (scene, edge.source, edge.target)) in wanted:
                    found.setdefault(ends, []).append(edge.relation)
    return found


# The share of the reference objects that XTC-Bench's matcher found.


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
