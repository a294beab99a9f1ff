"""What a graph holds that a format may have no place for."""

from collections.abc import Callable, Iterable

from sgcore.graph import Graph
from sgcore.wording import Notes

_HOLDS: dict[str, Callable[[Graph], bool]] = {
    "masks": lambda graph: any(node.mask for node in graph.nodes),
    "attributes": lambda graph: any(any(node.attributes.values()) for node in graph.nodes),
    "attribute scores": lambda graph: any(node.attribute_scores for node in graph.nodes),
    "relation scores": lambda graph: any(edge.score is not None for edge in graph.edges),
    "groups": lambda graph: bool(graph.groups),
    "checks": lambda graph: bool(graph.checks),
    "provenance": lambda graph: graph.provenance is not None,
}


def note_losses(graph: Graph, form: str, parts: Iterable[str], notes: Notes, kept: Iterable[str] = ()) -> None:
    """Notes those of `parts` that the graph has, and every field that is not ours unless it is among `kept`."""
    for part in parts:
        if _HOLDS[part](graph):
            notes.add(f"{form} is written without {part}", graph.id)
    records = (graph, *graph.nodes, *graph.edges, *graph.groups)
    for field in sorted({field for record in records for field in record.model_extra or ()}.difference(kept)):
        notes.add(f"{form} is written without the field {field!r}", graph.id)
