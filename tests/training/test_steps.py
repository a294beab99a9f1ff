"""The steps as functions."""

from pathlib import Path

import numpy as np
import pytest

import sgeval
from tests.support.fakes import painted
from tests.support.toy_model import Toy

pytestmark = [pytest.mark.usefixtures("world"), pytest.mark.filterwarnings("ignore::UserWarning")]


def test_from_prompts_to_a_report_with_a_live_model():
    suite = sgeval.build(["A red cup", "A green cup"], "suite")
    assert sgeval.run(suite, Toy(), "outputs", dry_run=True).calls["drawings"] == 2
    assert not Path("outputs").exists()
    run = sgeval.evaluate(suite, sgeval.run(suite, Toy(), "outputs"), "run", judge="rules")
    fact = sgeval.explain(run, run.facts.query("gold == 'green'")["fact"].item())
    assert (run.model, fact.g, fact.cause, fact.failed) == ("toy", 0, "wrong_attribute", True)
    assert "data:image/png" in fact._repr_html_()
    sgeval.report(run, "report.html", plots=False)
    assert "toy" in Path("report.html").read_text()
    with pytest.warns(UserWarning, match="force=True"):
        sgeval.run(suite, Toy(), "outputs")


def test_a_suite_of_graphs_in_memory():
    graph = {"nodes": [{"id": 1, "label": "cup", "attributes": {"color": "red"}}]}
    assert "1 prompt, 2 facts" in repr(sgeval.build([graph], "suite"))


def test_images_in_memory_are_extracted_as_their_files_are():
    painted("blue").save("blue.png")
    [filed] = sgeval.extract("blue.png")
    [held], [_, second] = sgeval.extract(painted("blue")), sgeval.extract([painted(), np.asarray(painted("blue"))])
    assert (held.nodes, second.nodes, held.image, second.id) == (filed.nodes, filed.nodes, None, "1")
    [kept] = sgeval.extract({"mine": painted("blue")}, "graphs.jsonl")
    assert (kept.id, Path(kept.image).is_file()) == ("mine", True)


def test_a_graph_shows_its_words_as_text():
    page = sgeval.Graph(id="<i>", nodes=[{"id": 1, "label": "<script>", "attributes": ["a&b"]}])._repr_html_()
    assert ("&lt;script&gt;" in page, "a&amp;b" in page, "<i>" in page) == (True, True, False)


@pytest.mark.parametrize(
    "wrong",
    [{"ask_about": "own"}, {"samples": 0}, {"workers": 2}, {"benchmark": "coco"}, {"shard": (0, 2)}, {"seed": 0.5}],
)
def test_what_the_command_would_refuse_is_refused(wrong):
    with pytest.raises(sgeval.SgevalError, match=next(iter(wrong))):
        sgeval.run(sgeval.build(["A cup"], "suite"), Toy(), "outputs", **wrong)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: sgeval.run(["A cup"], Toy(), "outputs"), "suite: is a list"),
        (lambda: sgeval.evaluate("suite", [painted()], "run"), "outputs: is a list"),
        (lambda: sgeval.evaluate("suite", "outputs", "run", grid=(2, 0)), "rows and columns"),
        (lambda: sgeval.build([], "suite"), "source: is empty"),
        (lambda: sgeval.extract([]), "images: is empty"),
    ],
)
def test_a_wrong_argument_is_named(call, said):
    with pytest.raises(sgeval.SgevalError, match=said):
        call()


def test_a_seed_of_numpy_is_recorded():
    sgeval.run(sgeval.build(["A cup"], "suite"), Toy(), "outputs", seed=np.int64(1))
    assert Path("outputs/images/0.png").is_file()


def test_graphs_come_in_the_order_of_their_images():
    assert [graph.id for graph in sgeval.extract([painted()] * 11)] == list(map(str, range(11)))
