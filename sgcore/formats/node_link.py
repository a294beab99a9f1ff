"""networkx's node-link JSON. Our fields are the data of the graph, its nodes and its edges."""

from sgcore.errors import InputError
from sgcore.formats import native
from sgcore.formats.reading import Drafts, Fields, Layout, Source
from sgcore.graph import Graph, Node


class _Document(Layout):
    directed: bool = True
    graph: Fields = {}
    nodes: list[Fields]
    edges: list[Fields] = []
    links: list[Fields] = []


def recognises(entry: Fields) -> bool:
    return "nodes" in entry and not native.recognises(entry)


def read(source: Source) -> Drafts:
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
