"""The real weights of the `cpu` preset, downloaded on first use."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from perf.harness import bundled_photo
from perf.packed_pass import QUESTIONS
from sgcore.fact_table import as_rows
from sgcore.graph_files import read_graphs
from sgcore.images import load_image
from sgcore.protocols import Choice, JudgeRequest, View
from sgcore.run import RunFolder
from sgeval import extract
from sgeval.extractors.settings import Settings
from sgeval.metrics.judging.judge import DEFAULT_JUDGE
from sgeval.models.local.checkpoints import find_checkpoint
from sgeval.models.local.devices import choose_placement
from sgeval.models.local.text_judge import TextJudge
from sgeval.models.local.vlm import LocalVlm
from tests.support.graphs import graph, read_lines, write_lines

pytestmark = pytest.mark.models


@pytest.fixture(autouse=True)
def one_cache(own_cache, tmp_path_factory, monkeypatch):
    """The demo need not extract again what an earlier test has."""
    monkeypatch.setenv("SGEVAL_CACHE", str(tmp_path_factory.getbasetemp() / "real-cache"))


def both_ways():
    checkpoint, placement = find_checkpoint(Settings().vlm), choose_placement(dtype="float32")
    return (LocalVlm(checkpoint, placement, packed=packed) for packed in (True, False))


def test_the_packed_pass_equals_one_pass_a_question_in_float32():
    coffee, cat = (load_image(bundled_photo(name)) for name in ("coffee", "chelsea"))
    long_options = Choice("What color is it?", ("brown", "dark brown", "dark red", "aquamarine"), lead="It is")
    # The views differ in length and share a batch, so padding is tested too.
    views = [View(coffee, QUESTIONS), View(cat, [long_options, Choice("Is the <image> tag a dog?")])]
    packed, plain = (np.exp(np.concatenate([row for view in vlm.score(views) for row in view])) for vlm in both_ways())
    assert np.abs(packed - plain).max() < 1e-3
    assert ((packed > 0.1) & (packed < 0.9)).sum() > 8, "saturated probabilities would agree whatever the mask"


def test_sharing_the_image_between_answers_changes_none():
    questions = ["What animal is this? Answer briefly.", "Describe the picture in detail."]
    shared, plain = (vlm.chat([load_image(bundled_photo("chelsea"))], questions, 8) for vlm in both_ways())
    assert shared == plain
    assert "cat" in shared[0].text.lower()
    assert [reply.truncated for reply in shared] == [False, True]


def test_the_judge_model_tells_a_paraphrase_from_a_wrong_answer():
    judge = TextJudge(find_checkpoint(DEFAULT_JUDGE), choose_placement(dtype="float32"))

    def grade(answer):
        return judge.judge(JudgeRequest("attribute", "What is inside the cup?", ("coffee",), answer)).grade

    assert grade("Espresso.") >= 3 > grade("Pencils.")
    assert grade("The cup holds hot coffee.") >= 3 > grade("The cup holds pencils and stands by a coffee machine.")
    assert grade("A thing.") < 3
    assert grade("very " * 600) == 0, "left unscored, a rambling answer would raise U"


def test_the_cpu_preset_finds_things_stuff_and_their_relation(sgeval):
    """Rules out that a plain install cannot extract on a CPU."""
    sgeval("extract", bundled_photo("camera"), "-o", "graphs.jsonl", "--preset", "cpu", "--overlay", "overlays")
    [found] = read_graphs(Path("graphs.jsonl"))
    nodes = {node.label: node for node in found.nodes}
    assert {"person", "grass-merged"} <= set(nodes)
    assert np.sum([node.mask.to_mask() for node in found.nodes], axis=0).max() == 1
    assert nodes["person"].attributes["upper_clothing_color"] == ["black"]
    assert (nodes["person"].id, "standing on", nodes["grass-merged"].id) in [
        (edge.source, edge.relation, edge.target) for edge in found.edges
    ]
    assert Image.open("overlays/camera.png").width > 900


def test_guided_extraction_finds_what_is_there_in_any_words_and_nothing_else(sgeval):
    def verdicts(name, image):
        scene = graph({"c": "cup", "s": "saucer", "t": "teapot"}, [("c", "on", "s"), ("s", "on", "c")])
        write_lines(Path(f"{name}.jsonl"), [scene.model_copy(update={"id": name})])
        image.save(f"{name}.png")
        [found] = extract(f"{name}.png", reference=f"{name}.jsonl", preset="cpu")
        labels = {node.id: node.label for node in found.nodes}
        return {(check.sought, *map(labels.get, check.nodes)) for check in found.checks if check.holds}

    photo = load_image(bundled_photo("coffee"))
    assert verdicts("photo", photo) == {("cup", "cup"), ("saucer", "saucer"), ("on", "cup", "saucer")}
    assert verdicts("grey", Image.new("RGB", photo.size, "gray")) == set()


def test_run_and_eval_with_a_real_model(sgeval):
    scene = graph({"c": "cat"}).model_copy(update={"image": str(bundled_photo("chelsea"))})
    sgeval("build", write_lines(Path("graphs.jsonl"), [scene]), "-o", "suite")
    sgeval("run", "suite", "--model", Settings().vlm, "-o", "outputs", "--no-tiling")
    assert "cat" in read_lines(Path("outputs/answers.jsonl"))[0]["answer"].lower()
    summary = json.loads(sgeval("eval", "suite", "outputs", "-o", "run", "--json").stdout)
    assert (summary["model"], summary["metrics"]["u"]["value"]) == (Settings().vlm, 1)


def test_the_demo_finds_its_planted_edits_and_nothing_else(sgeval):
    assert "stand-ins" in sgeval("demo", "-o", "demo").stdout
    facts = as_rows(RunFolder(Path("demo/run")).read_facts())
    assert {(row["item"], row["kind"], row["g_cause"]) for row in facts if row["g"] != 1} == {
        ("coffee", "attribute", "wrong_attribute"),
        ("astronaut", "attribute", "wrong_attribute"),
        ("flower", "attribute", "wrong_attribute"),
        ("rocket", "object", "missing_object"),
        ("rocket", "attribute", "missing_object"),
        ("pagoda", "relation", "reversed_relation"),
    }
    assert sum(row["g"] != 1 for row in facts) == 6
    assert sum(row["u"] == 1 for row in facts) > len(facts) / 2
    [extracted] = read_graphs(Path("demo/extracted.jsonl"))
    assert {"cup", "spoon"} <= {node.label for node in extracted.nodes}
