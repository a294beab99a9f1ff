"""GraphML, for Gephi, Cytoscape and yEd."""

import io
import json
import re

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.wording import Notes

_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


def write(graph: Graph, notes: Notes) -> bytes:
    # networkx takes a while to import, and no other format needs it.
    from networkx import write_graphml_xml

    from sgcore.formats.node_link import to_networkx

    network = to_networkx(graph)
    parts = [network.graph, *network.nodes.values(), *network.edges.values()]
    for data in parts:
        for name, value in list(data.items()):
            if value in ([], {}, None):
                del data[name]
            elif isinstance(value, list | dict):
                data[name] = json.dumps(value, ensure_ascii=False)
                notes.add("graphml has no lists, so boxes, attributes, masks and groups are written as JSON text")
    for data in network.edges.values():
        data.setdefault("label", data["relation"])  # what viewers show
    content = io.BytesIO()
    write_graphml_xml(network, content)
    if _NOT_XML.search(content.getvalue()):
        raise InputError(f"graph {graph.id!r} holds a control character, which XML forbids. Remove it.")
    return content.getvalue()
