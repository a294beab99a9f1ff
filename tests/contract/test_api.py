from pathlib import Path

import pandas as pd
import pytest

import sgeval
from tests.benchmarks.test_score_xtc import CASE
from tests.support.fakes import paint

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_exports():
    names = ["ConsistencyCallback", "Evaluator", "FactExplanation", "Graph", "Run", "SgevalError", "build", "evaluate"]
    names += ["explain", "extract", "from_networkx", "load_run", "match", "report", "run", "score", "to_networkx"]
    assert [name for name in dir(sgeval) if callable(getattr(sgeval, name))] == names


def test_extract_then_match(tmp_path, segmenter):
    red, blue = (paint(tmp_path / f"{color}.png", cup=color) for color in ("red", "blue"))
    (tmp_path / "broken.png").write_text("broken")
    with pytest.warns(UserWarning, match="broken.png"):
        graphs = sgeval.extract(tmp_path)
    assert [Path(graph.image) for graph in graphs] == [blue, red]
    result = sgeval.match(*graphs, embedder="none")
    assert [fact.cause for fact in result.pairs[0].missing] == ["wrong_attribute"]
    sgeval.extract([red, str(blue)], tmp_path / "graphs.jsonl")
    assert sgeval.match(tmp_path / "graphs.jsonl", graphs, embedder="none").scores["overall"].f1 == 1
    with pytest.raises(sgeval.SgevalError, match="colour"):
        sgeval.extract(red, colour=1)


def test_match_takes_plain_dicts():
    sofa, couch = ({"nodes": [{"id": 1, "label": label}]} for label in ("sofa", "couch"))
    assert sgeval.match(sofa, couch).pairs[0].nodes == {"1": "1"}
    with pytest.raises(sgeval.SgevalError, match=r"reference\[1\]: graph id 'a' was already used"):
        sgeval.match([sofa | {"id": "a"}] * 2, couch)


def test_a_scored_run_loads_again_after_a_move(tmp_path):
    with pytest.warns(UserWarning, match="unscored"):
        run = sgeval.score("xtc", CASE, model="januspro", output=tmp_path / "run")
    loaded = sgeval.load_run(run.path.rename(tmp_path / "moved"))
    pd.testing.assert_frame_equal(loaded.facts, run.facts)
    assert loaded.summary == run.summary
    assert loaded.metrics().loc["ccta", "low"] == run.summary["metrics"]["ccta"]["low"]
    assert loaded.metrics(matched=True).loc["g", "value"] == run.summary["metrics"]["matched/g"]["value"]
    assert loaded.metrics("label").loc[("frisbee", "g"), ["value", "facts"]].tolist() == [1, 2]
    assert loaded.attribution().query("metric == 'g'")["cost"].sum() == pytest.approx(12 / 49)
    assert set(run.compare(loaded)["p"]) == {1}
    with pytest.raises(sgeval.SgevalError, match="januspro, showo"):
        sgeval.score("xtc", CASE)


def test_a_data_frame_is_scored_and_shown_as_text():
    frame = pd.DataFrame({"item": [1, 2], "g": [1.0, 0.5], "u": [True, False]})
    run = sgeval.score("table", frame, model="<script>")
    assert repr(run) == "<Run of <script> on table: G 0.750, U 0.500, CCTA 0.750, AW-CCTA 0.562>"
    assert "<script>" not in run._repr_html_()
    assert "<td>0.562</td>" in run._repr_html_()
    changed = run.facts
    changed.loc[0, "g"] = 0
    assert sgeval.score("table", run.facts).summary["metrics"] == run.summary["metrics"]
    with pytest.raises(sgeval.SgevalError, match="row 2: g is 'nan'"):
        sgeval.score("table", frame.assign(g=[1, float("nan")]))
