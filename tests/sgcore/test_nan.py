"""NaN, which is what a data frame makes of an empty cell, and infinity are no words. The word "nan" is one."""

import json
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sgeval as api
from sgcore.errors import InputError
from sgcore.formats.node_link import from_networkx
from sgcore.responses import ModelAnswer
from sgeval.benchmarks.realunify.data import read_item
from sgeval.benchmarks.table.facts import read_cells
from sgeval.benchmarks.unison.data import UnisonItem
from tests.benchmarks.test_score_xtc import CASE as XTC
from tests.benchmarks.test_unig2u import DIRECT
from tests.support.graphs import read_lines

NAN = float("nan")


def native(label, values, predicate):
    nodes = [{"id": "a", "label": label, "attributes": values}, {"id": "b", "label": "plate"}]
    return {"id": "1", "image": NAN, "nodes": nodes, "edges": [{"source": "a", "target": "b", "relation": predicate}]}


def gqa(label, values, predicate):
    thing = {"name": label, "attributes": values, "relations": [{"name": predicate, "object": "b"}]}
    return {"1": {"objects": {"a": thing, "b": {"name": "plate"}}}}


def gqa_lists(label, values, predicate):
    lists = {"labels": [label, "plate"], "attributes": [values, []], "relations": [[0, predicate, 1]]}
    return {"data_path": "1.jpg", "annotation": lists}


def visual_genome(label, values, predicate):
    things = [
        {"object_id": 1, "name": label, "names": [label], "attributes": values},
        {"object_id": 2, "name": "plate"},
    ]
    return {
        "image_id": 1,
        "objects": things,
        "relationships": [{"predicate": predicate, "subject_id": 1, "object_id": 2}],
    }


def xtc(label, values, predicate):
    boxes = [{"label": label, "attributes": {"kind": values}}, {"label": "plate"}]
    return {
        "image_id": 1,
        "boxes": boxes,
        "relations": [{"subject_index": 0, "object_index": 1, "predicate": predicate}],
    }


@pytest.mark.parametrize("layout", [native, gqa, gqa_lists, visual_genome, xtc])
@pytest.mark.parametrize("gap", [NAN, float("-inf")])
def test_graphs(sgeval, layout, gap):
    def convert(*words, status):
        Path("in.json").write_text(json.dumps(layout(*words)))
        return sgeval("convert", "in.json", "-o", "out.jsonl", "--force", status=status).stderr

    convert("Nan", [gap, "nan", "warm"], "nan", status=0)
    [found] = read_lines(Path("out.jsonl"))
    bread = found["nodes"][0]
    assert (bread["label"], *bread["attributes"].values(), found.get("image") == "nan") == (
        "Nan",
        ["nan", "warm"],
        False,
    )
    assert "label" in convert(gap, [], "on", status=2).replace("name", "label")
    assert "in.json" in convert("bread", [], gap, status=2)


def test_graphs_from_python():
    network = nx.DiGraph()
    network.add_node("a", label="cup", attributes={"color": NAN, "size": 2.5})
    assert from_networkx(network).nodes[0].attributes == {"color": [], "size": ["2.5"]}
    network.add_node("b", label=NAN)
    with pytest.raises(InputError, match=r"nodes\[1\].label: is nan"):
        from_networkx(network)


def test_answers_that_went_through_a_data_frame():
    rows = [{"fact": "a", "answer": "nan"}, {"fact": "b", "error": "no memory", "model": "m"}, {"fact": "c"}]
    found = [ModelAnswer.parse(row, "x") for row in pd.DataFrame(rows).to_dict("records")]
    assert [(a.answer, a.error, a.model) for a in found] == [("nan", None, None), (None, "no memory", "m"), (None,) * 3]


def test_tables(tmp_path):
    pq.write_table(pa.table({"g": [1] * 3, "u": [1] * 3, "u_answer": [NAN, float("inf"), 2.5]}), tmp_path / "t.parquet")
    frame = pd.DataFrame({"g": 1, "u": 1, "u_answer": [NAN, float("inf"), "nan"]})
    found = [read_cells(source).columns["u_answer"].fillna("").tolist() for source in (tmp_path / "t.parquet", frame)]
    assert found == [["", "", "2.5"], ["", "", "nan"]]


def test_benchmark_items():
    assert UnisonItem.of({"answer": NAN, "options": {"a": NAN}}) == UnisonItem(options={"A": ""})
    with pytest.raises(InputError, match="answer: is nan"):
        read_item("GEU", {"task_type": "t", "answer": NAN}, "x")
    puzzle = read_item("GEU", {"task_type": "t", "answer": "A", "option": ["nan", NAN, 3], "response": NAN}, "x")
    assert puzzle.options == {"A": "nan", "B": "", "C": "3"}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("benchmark", "source", "pattern", "fields"),
    [
        ("xtc", XTC, "*.jsonl", ("model_answer",)),
        ("unig2u", DIRECT, "*samples*.jsonl", ("filtered_resps", "resps")),
    ],
)
def test_a_benchmarks_answers_score_as_null_ones_do(tmp_path, monkeypatch, benchmark, source, pattern, fields):
    monkeypatch.setattr("sgeval.metrics.bootstrap.RESAMPLES", 20)
    folder, found = shutil.copytree(source, tmp_path / "copy"), []
    for gap in (None, NAN):
        for path in folder.rglob(pattern):
            rows = [row | {name: gap for name in fields if name in row} for row in read_lines(path)]
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        run = api.score("xtc", folder, model="showo") if benchmark == "xtc" else api.score(benchmark, direct=folder)
        found.append(run.facts[["u", "u_answer", "u_cause"]])
    assert found[0].equals(found[1])
    assert found[1]["u_answer"].fillna("").eq("").all()
