"""Graphs as networkx objects."""

from collections.abc import Mapping
from typing import Any

import networkx as nx

from sgcore.errors import InputError
from sgcore.formats import native, node_link
from sgcore.graph import Graph

_DEFAULT_ID = "graph"


def to_networkx(graph: Graph | Mapping[str, Any]) -> nx.MultiDiGraph:
    if not isinstance(graph, Graph):
        named = {"id": _DEFAULT_ID, **graph} if isinstance(graph, Mapping) and "image_id" not in graph else graph
        graph = Graph.parse(named, "to_networkx")
    fields = native.write(graph)
    network = nx.MultiDiGraph()
    network.add_nodes_from([(node.pop("id"), node) for node in fields.pop("nodes")])
    network.add_edges_from(
        [(edge.pop("source"), edge.pop("target"), index, edge) for index, edge in enumerate(fields.pop("edges"))]
    )
    network.graph.update(fields)
    return network


def from_networkx(network: nx.DiGraph) -> Graph:
    place = "from_networkx"
    if not isinstance(network, nx.Graph):
        raise InputError(f"{place}: got a {type(network).__name__}. Pass a networkx DiGraph or MultiDiGraph.")
    if network.is_multigraph():
        links = list(network.edges(keys=True, data=True))
        if all(isinstance(key, int) for _, _, key, _ in links):
            links.sort(key=lambda link: link[2])
    else:
        links = [(source, target, None, data) for source, target, data in network.edges(data=True)]
    document = {
        "directed": network.is_directed(),
        "graph": network.graph,
        "nodes": [{**data, "id": _node_id(node)} for node, data in network.nodes(data=True)],
        "edges": [
            {**data, "source": _node_id(source), "target": _node_id(target), "key": key}
            for source, target, key, data in links
        ],
    }
    return Graph.parse(node_link.as_fields(document, _DEFAULT_ID, place), place)


def _node_id(node: object) -> object:
    """Numbers stay numbers for now, so that they are not taken for labels."""
    return node if isinstance(node, int | float) else str(node)
