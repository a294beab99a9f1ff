"""networkx's node-link JSON. Our fields are the data of the graph, its nodes and its edges."""

from collections.abc import Mapping
from typing import Any

import networkx as nx

from sgcore.errors import InputError
from sgcore.formats import native
from sgcore.formats.reading import BoxFormat, Drafts, Fields, FormatSource
from sgcore.graph import Graph, Node


class _Document(BoxFormat):
    directed: bool = True
    graph: Fields = {}
    nodes: list[Fields]
    edges: list[Fields] = []
    links: list[Fields] = []


def recognises(entry: Fields) -> bool:
    return "nodes" in entry and not native.recognises(entry)


def read(source: FormatSource) -> Drafts:
    for place, entry in source.entries:
        fields = as_fields(entry, source.path.stem, place)
        for name in sorted({name for node in fields["nodes"] for name in node} - Node.model_fields.keys()):
            source.notes.add(f"the node field {name!r} is no fact unless it is under attributes", str(fields["id"]))
        yield place, fields


def as_fields(entry: Fields, default_id: str, place: str) -> Fields:
    document = _Document.parse(entry, place)
    if document.edges and document.links:
        raise InputError(f"{place}: has both edges and links. Keep one of the two.")
    links = document.edges or document.links
    if links and not document.directed:
        raise InputError(
            f"{place}: the graph is undirected, so subjects cannot be told from objects. Use a directed graph."
        )
    # In a graph made from bare names, as by add_edge("man", "horse"), the names are the labels.
    bare = all(node.keys() == {"id"} and isinstance(node["id"], str) for node in document.nodes)
    nodes = [
        {"id": index, **_renamed(node, "label", "name"), **({"label": node["id"]} if bare else {})}
        for index, node in enumerate(document.nodes)
    ]
    head = {name: value for name, value in entry.items() if name not in {*_Document.model_fields, "multigraph"}}
    head = _renamed(head | document.graph, "id", "image_id", "name")
    return {"id": default_id, **head, "nodes": nodes, "edges": list(map(_edge, links))}


def _edge(link: Fields) -> Fields:
    edge = _renamed(link, "relation", "predicate", "label", "name")
    if isinstance(key := edge.pop("key", None), str):
        edge.setdefault("relation", key)
    return edge


def _renamed(fields: Fields, ours: str, *others: str) -> Fields:
    found = next((name for name in (ours, *others) if name in fields), ours)
    return {ours if name == found else name: value for name, value in fields.items()}


def write(graph: Graph) -> Fields:
    head = native.write(graph)
    nodes = head.pop("nodes")
    # networkx sorts edges by node. Their keys keep our order.
    edges = [{**edge, "key": index} for index, edge in enumerate(head.pop("edges"))]
    return {"directed": True, "multigraph": True, "graph": head, "nodes": nodes, "edges": edges}


# Graphs as networkx objects.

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
    return Graph.parse(as_fields(document, _DEFAULT_ID, place), place)


def _node_id(node: object) -> object:
    """Numbers stay numbers for now, so that they are not taken for labels."""
    return node if isinstance(node, int | float) else str(node)
