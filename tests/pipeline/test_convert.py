import json
import subprocess
import sys
from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcore.errors import InputError
from sgcore.formats import xtc, xtc_writing
from sgcore.formats.reading import FormatSource
from sgcore.graph import Graph
from sgcore.graph_files import image_path, read_graphs
from sgcore.wording import Notes
from sgeval import from_networkx, to_networkx

FULL = {
    "id": "007",
    "image": "photos/7.jpg",
    "width": 2,
    "height": 2,
    "caption": "<two> & café",
    "nodes": [
        {"id": "a", "label": "cup", "box": [0, 0, 1.5, 2], "score": 0.5, "mask": {"size": [2, 2], "counts": [1, 3]}},
        {"id": "b", "label": "cup", "attributes": {"color": ["red"]}, "attribute_scores": {"color": {"red": 0.9}}},
    ],
    "edges": [
        {"source": "b", "target": "a", "relation": "on", "score": 0.25},
        {"source": "a", "target": "b", "relation": "under"},
        {"source": "b", "target": "a", "relation": "near"},
    ],
    "groups": [{"id": "g1", "label": "cup", "members": ["a", "b"]}],
    "provenance": {"image_sha256": "00", "extractor": "x"},
}


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text(f"{json.dumps(FULL)}\n{json.dumps(FULL | {'id': 8})}\n")
    return path


@pytest.mark.parametrize("target", ["sgeval", "node-link"])
@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_lossless_formats(sgeval, source, tmp_path, target, name):
    result = sgeval("convert", source, "-o", name, "--to", target, "--json")
    sizes = {"graphs": 2, "nodes": 4, "edges": 6}
    assert json.loads(result.stdout) == {"output": name, "from": "sgeval", "to": target, **sizes, "warnings": []}
    assert read_graphs(tmp_path / name) == read_graphs(source)


@pytest.mark.parametrize(
    ("target", "lost"),
    [("xtc", ["masks", "attribute scores", "'caption'", "apart"]), ("openpsg", ["attributes", "groups", "numbered"])],
)
def test_losses_are_said(sgeval, source, target, lost):
    warnings = sgeval("convert", source, "-o", "out.json", "--to", target).stderr
    assert [part for part in lost if part not in warnings] == []


@pytest.mark.parametrize(("target", "output", "folder"), [("sgeval", "a/b/g.jsonl", "a/b"), ("xtc", "a/b", "a/b")])
def test_image_paths_follow_the_output(sgeval, source, tmp_path, target, output, folder):
    sgeval("convert", source, "-o", output, "--to", target)
    graph = read_graphs(tmp_path / output)[0]
    assert (graph.id, image_path(graph, tmp_path / folder).resolve()) == ("007", tmp_path / "photos/7.jpg")


def test_networkx_reads_what_we_write(sgeval, source, tmp_path):
    assert "Name a folder" in sgeval("convert", source, "-o", "g.graphml", status=2).stderr
    sgeval("convert", source, "-o", "xml", "--to", "graphml")
    network = nx.read_graphml(tmp_path / "xml/007.graphml")
    assert json.loads(network.nodes["b"]["attributes"]) == {"color": ["red"]}
    assert sorted(name for *_, name in network.edges(data="relation")) == ["near", "on", "under"]
    sgeval("convert", source, "-o", "links", "--to", "node-link")
    network = nx.node_link_graph(json.loads((tmp_path / "links/007.json").read_text()), edges="edges")
    assert from_networkx(network) == Graph.model_validate(FULL | {"image": "../photos/7.jpg"})


def test_nothing_is_overwritten_or_left_by_a_failure(sgeval, source, tmp_path):
    (tmp_path / "link.jsonl").symlink_to(source)
    (tmp_path / "old.jsonl").write_text("old")
    source.write_text(source.read_text() + "{")
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    assert "is the input" in sgeval("convert", source, "-o", "link.jsonl", status=2).stderr
    assert "input folder" in sgeval("convert", tmp_path, "-o", "new.jsonl", status=2).stderr
    assert "not an empty folder" in sgeval("convert", source, "-o", ".", "--to", "xtc", status=2).stderr
    sgeval("convert", source, "-o", "old.jsonl", status=2)
    sgeval("convert", source, "-o", "folder", "--to", "xtc", status=2)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


_ENDS = st.sampled_from(["a", "b", "ab", "c", "d", "cd", "e"])


@given(st.lists(st.tuples(_ENDS, st.sampled_from(["on", "near"]), _ENDS), max_size=4))
def test_writing_xtc_neither_invents_nor_loses_relations(tmp_path_factory, links):
    edges = [{"source": s, "target": t, "relation": name} for left, name, right in links for s in left for t in right]
    graph = Graph(
        id="7",
        nodes=[{"id": name, "label": "sheep"} for name in "abcde"],
        edges=edges,
        groups=[{"id": members, "label": "sheep", "members": list(members)} for members in ("ab", "cd")],
    )
    written = xtc_writing.write(graph, Notes())
    [(_, fields)] = xtc.read(FormatSource(tmp_path_factory.getbasetemp(), [("here", written)], Notes()))
    back = Graph.model_validate(fields)
    assert Counter(map(repr, back.edges)) == Counter(map(repr, graph.edges))
    assert back.nodes == graph.nodes
    if all(left in ("ab", "e") and right == "cd" for left, _, right in links):
        assert len(back.groups) == 2


def test_networkx_round_trip():
    graph = Graph.model_validate(FULL)
    assert from_networkx(to_networkx(graph)) == from_networkx(to_networkx(FULL)) == graph
    assert to_networkx({"nodes": [{"id": 1, "label": "cup"}]}).nodes["1"]["label"] == "cup"


def test_a_hand_made_networkx_graph():
    network = nx.DiGraph([("man", "horse", {"relation": "riding"})])
    assert [node.label for node in from_networkx(network).nodes] == ["man", "horse"]
    with pytest.raises(InputError, match="undirected"):
        from_networkx(network.to_undirected())
    with pytest.raises(InputError, match="label is missing"):
        from_networkx(nx.DiGraph([(0, 1, {"relation": "on"})]))


def test_importing_stays_light():
    code = "import sys, sgeval.cli; sys.exit(bool({'networkx', 'pydantic', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
