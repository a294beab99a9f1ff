"""Short ways to write graphs."""

import json

from hypothesis import strategies as st

from sgcore.graph import Graph


def graph(nodes, edges=(), graph_id="scene"):
    """`nodes` maps an id to a label, a label and a colour, or a label and attributes; an edge is a triple."""
    entries = []
    for node_id, entry in nodes.items():
        label, attributes = (entry, {}) if isinstance(entry, str) else entry
        attributes = attributes if isinstance(attributes, dict) else {"primary_color": attributes}
        entries.append({"id": node_id, "label": label, "attributes": attributes})
    links = [{"source": source, "relation": relation, "target": target} for source, relation, target in edges]
    return Graph.model_validate({"id": graph_id, "nodes": entries, "edges": links})


def write_lines(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [entry.model_dump_json() if isinstance(entry, Graph) else json.dumps(entry) for entry in entries]
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@st.composite
def graphs(draw, most_nodes=6):
    label = st.sampled_from(["cat", "dog", "orange", "person", "man", "grass-merged", "dining table", "gizmo"])
    colors = st.lists(st.sampled_from(["red", "crimson", "blue", "orange", "gray", "grey"]), max_size=2)
    pose = st.lists(st.sampled_from(["sitting", "standing"]), max_size=1)
    node = st.tuples(label, st.fixed_dictionaries({"primary_color": colors, "body_position": pose}))
    nodes = {f"n{index}": entry for index, entry in enumerate(draw(st.lists(node, min_size=1, max_size=most_nodes)))}
    end = st.sampled_from(sorted(nodes))
    predicate = st.sampled_from(["on", "sitting on", "beside", "behind", "in front of", "holding", "in"])
    return graph(nodes, draw(st.lists(st.tuples(end, predicate, end), max_size=2 * most_nodes)))
