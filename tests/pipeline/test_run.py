from pathlib import Path

import pytest

from sgeval.models.load import LOADERS
from sgeval.models.loaded import LoadedModel
from tests.support.fakes import ScriptedVlm, paint
from tests.support.graphs import graph, read_lines, write_lines

ANSWERS = Path("outputs/answers.jsonl")
RUN = ("run", "suite", "-o", "outputs", "--model")


@pytest.fixture(autouse=True)
def suite(sgeval, monkeypatch):
    monkeypatch.setitem(
        LOADERS,
        "answer",
        lambda name, **_: LoadedModel(ScriptedVlm(None, [name]), name, name, {"seed": 1}),
    )
    scenes = [
        graph({"c": ("cup", "red")}, graph_id=name).model_copy(update={"image": str(paint(Path(f"{name}.png")))})
        for name in "ab"
    ]
    sgeval("build", write_lines(Path("graphs.jsonl"), scenes), "-o", "suite")


def test_a_rerun_asks_only_what_is_unanswered(sgeval):
    sgeval(*RUN, "m")
    whole = ANSWERS.read_bytes()
    ANSWERS.write_bytes(whole[:-20])
    assert "1 answered, 3 already there" in sgeval(*RUN, "m").stdout
    assert ANSWERS.read_bytes() == whole


def test_two_models_are_never_mixed(sgeval):
    sgeval(*RUN, "m")
    assert "another model" in sgeval(*RUN, "other", status=2).stderr
    sgeval(*RUN, "other", "--force")
    assert [row["answer"] for row in read_lines(ANSWERS)] == ["other"] * 4


def test_a_lost_reference_image_is_our_failure_and_is_tried_again(sgeval):
    hidden = Path("suite/images/a.png").rename("hidden.png")
    assert "a.png" in sgeval(*RUN, "m", status=3).stderr
    assert ["error" in row for row in read_lines(ANSWERS)] == [True, True, False, False]
    hidden.rename("suite/images/a.png")
    sgeval(*RUN, "m")
    assert [row["answer"] for row in read_lines(ANSWERS)] == ["m"] * 4


def test_a_suite_without_images_cannot_be_asked(sgeval):
    sgeval("build", write_lines(Path("bare.jsonl"), [graph({"c": "cup"})]), "-o", "suite", "--force")
    assert "no reference images" in sgeval(*RUN, "m", status=2).stderr


def test_answers_about_an_earlier_image_are_not_kept(sgeval):
    sgeval(*RUN, "m")
    paint(Path("a.png"), cup="blue")
    assert "different suite" in sgeval("build", "graphs.jsonl", "-o", "suite", status=2).stderr
    sgeval("build", "graphs.jsonl", "-o", "suite", "--force")
    assert "another image" in sgeval("eval", "suite", "outputs", "-o", "run", status=2).stderr
    assert "another model, suite, images" in sgeval(*RUN, "m", status=2).stderr
    assert "4 answered, 0 already there" in sgeval(*RUN, "m", "--force").stdout
