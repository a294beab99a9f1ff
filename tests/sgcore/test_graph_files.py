import json

import numpy as np
import pytest

from sgcore.errors import InputError
from sgcore.graph_files import read_graphs
from sgcore.io.json_files import write_records
from sgcore.masks import Rle

CUP = {"id": "n1", "label": "cup"}
ONE, TWO = {"id": 7, "nodes": [CUP]}, {"id": "café", "nodes": []}


def stored(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "scene.json"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [json.dumps([ONE, TWO], indent=2), f"{json.dumps(ONE)}\r\n\r\n{json.dumps(TWO, ensure_ascii=False)}"]
)
def test_a_list_and_lines_read_alike(tmp_path, text, encoding):
    assert [graph.id for graph in read_graphs(stored(tmp_path, text, encoding))] == ["7", "café"]


def test_only_nodes_are_required(tmp_path):
    node = {"id": 1, "label": " cup ", "attributes": {"primary_color": "red", "count": 3, "none": None}}
    [graph] = read_graphs(stored(tmp_path, json.dumps({"nodes": [node], "edges": None})))
    assert (graph.id, graph.nodes[0].id, graph.nodes[0].label) == ("scene", "1", "cup")
    assert graph.nodes[0].attributes == {"primary_color": ["red"], "count": ["3"], "none": []}


def test_writing_keeps_everything_and_adds_the_version(tmp_path):
    mask = np.eye(3, 4, dtype=bool)
    node = {**CUP, "mask": Rle.from_mask(mask).model_dump(), "box": [0, 0, 3, 3], "comment": "mine"}
    graphs = read_graphs(stored(tmp_path, json.dumps({"width": 4, "height": 3, "nodes": [node]})))
    write_records(tmp_path / "copy.jsonl", graphs)
    written = json.loads((tmp_path / "copy.jsonl").read_text())
    assert (written["format"], written["nodes"][0]["comment"]) == ("sgeval-graph/1", "mine")
    assert (read_graphs(tmp_path / "copy.jsonl")[0].nodes[0].mask.to_mask() == mask).all()


def test_uncompressed_runs_decode_by_column():
    assert Rle(size=(2, 2), counts=[1, 2, 1]).to_mask().tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"nodes": [CUP, CUP]}, "two nodes with id 'n1'"),
        ({"nodes": [CUP], "edges": [{"source": "n1", "target": "n9", "relation": "on"}]}, "names node 'n9'"),
        ({"nodes": [CUP], "groups": [{"id": "g", "label": "cup", "members": ["n9"]}]}, "names node 'n9'"),
        ({"nodes": [{"id": "n1"}]}, r"nodes\[0\].label is missing"),
        ({"nodes": [{**CUP, "score": 1.5}]}, r"nodes\[0\].score"),
        ({"nodes": [{**CUP, "score": float("nan")}]}, r"nodes\[0\].score"),
        ({"nodes": [{**CUP, "box": [50, 50, 10, 10]}]}, "left, top, right, bottom"),
        ({"nodes": [{**CUP, "mask": {"size": [2, 2], "counts": [1]}}]}, "cover 1 pixels"),
        ({"width": 5, "height": 5, "nodes": [{**CUP, "mask": {"size": [2, 2], "counts": [4]}}]}, "height and width"),
        ({"nodes": [CUP], "relations": []}, "Rename it to 'edges'"),
        ({"nodes": [{**CUP, "atributes": {}}]}, "Rename it to 'attributes'"),
        ({"format": "sgeval-graph/3", "nodes": []}, "Upgrade sgeval"),
        ({"format": "sgeval-match/1", "nodes": {}}, "right file"),
        ("text", "JSON object"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cause(tmp_path, entry, message):
    with pytest.raises(InputError, match=rf"scene\.json, line 2: .*{message}"):
        read_graphs(stored(tmp_path, f"{json.dumps(ONE)}\n{json.dumps(entry)}\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"nodes": []}\n{"nodes": [', "line 2, column 12: not valid JSON"),
        ('{"nodes": []}\n{"nodes": []}', "already used"),
        ('{"nodes": [], "nodes": []}', "appears twice"),
    ],
)
def test_faults_of_the_whole_file(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_graphs(stored(tmp_path, text))
