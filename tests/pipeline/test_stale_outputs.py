"""`sgeval run` never passes off an earlier or another model's outputs as this one's."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from sgcore.protocols import Reply
from sgeval.models.local.checkpoints import Checkpoint
from tests.pipeline.test_generation import toy_server
from tests.support.fakes import paint
from tests.support.forked import ROOT
from tests.support.graphs import graph, read_lines, write_lines
from tests.support.mock_server import serving

ANSWERS, DRAWINGS = Path("out/answers.jsonl"), Path("out/drawings.jsonl")
MODULE = """
from pathlib import Path
from PIL import Image

def weights():
    return Path("weights").read_text()

class First:
    name = "net"
    def __init__(self):
        Path("made").touch()
    def generate(self, prompt, seed):
        if weights() == "stop":
            raise KeyboardInterrupt
        return Image.new("RGB", (200, 140), weights())
    def answer(self, images, question):
        return weights()

class Second(First):
    pass

class Reader(First):
    generate = None

class Other(Reader):
    name = "other"

class Assigns(First):
    def __init__(self):
        self.settings = {"checkpoint": weights(), "pipeline": object(), "limit": float("inf")}

class Updates(First):
    settings = {"steps": 2}
    def __init__(self):
        self.settings["checkpoint"] = weights()

class Inherits(Assigns):
    def __init__(self):
        super().__init__()

class Revised(First):
    settings = {"revision": weights()}

class Hides(First):
    def __init__(self):
        self.load()
    def load(self):
        self.settings, self.name = {"checkpoint": weights()}, "net-v2"
"""


@pytest.fixture
def run(sgeval, segmenter):
    scenes = [
        graph({"c": ("cup", color)}, graph_id=color).model_copy(
            update={"image": str(paint(Path(f"{color}.png"), cup=color))}
        )
        for color in ("red", "blue")
    ]
    sgeval("build", write_lines(Path("graphs.jsonl"), scenes), "-o", "suite")
    Path("net.py").write_text(MODULE)
    Path("weights").write_text("red")
    search_path = list(sys.path)

    def invoke(model, *flags, suite="suite", output="out", status=0):
        named = model if "@" in model or model.islower() else f"python:net:{model}"
        try:
            return sgeval("run", suite, "--model", named, "-o", output, *flags, status=status)
        finally:
            sys.modules.pop("net", None)
            sys.path[:] = search_path

    return invoke


def answers(path=ANSWERS):
    return {row["answer"] for row in read_lines(path)}


def strip_settings(*names, folder="out"):
    for path in Path(folder).glob("*.jsonl"):
        rows = read_lines(path)
        write_lines(path, [r | {"settings": {k: v for k, v in r["settings"].items() if k not in names}} for r in rows])


def evaluated(sgeval):
    with serving(lambda body: "0") as judge:
        return json.loads(sgeval("eval", "suite", "out", "--judge", judge.model, "-o", "run", "--json").stdout)


def test_force_draws_and_asks_again(run):
    run("First")
    Path("weights").write_text("blue")
    assert json.loads(run("First", "--force", "--dry-run", "--json").stdout)["calls"] == {"drawings": 2, "questions": 4}
    assert answers() == {"red"}
    assert "2 drawn, 0 already there; 4 answered, 0 already" in run("First", "--force").stdout
    assert (answers(), Image.open("out/images/red.png").getpixel((0, 0))) == ({"blue"}, (0, 0, 255))


def test_force_asks_extra_queries_again(run):
    queries = ROOT / "tests/stored/queries"
    run("Reader", suite=queries)
    Path("weights").write_text("blue")
    assert "python_object" in run("Second", suite=queries, status=2).stderr
    run("Reader", "--force", suite=queries)
    assert answers() == {"blue"}


def test_a_forced_run_that_stops_while_drawing_keeps_no_old_answer(run):
    run("First")
    Path("weights").write_text("stop")
    run("First", "--force", status=1)
    Path("weights").write_text("blue")
    run("First")
    assert answers() == {"blue"}


def test_force_gets_past_the_cache_even_when_it_is_resumed(run):
    with serving(lambda body: "old") as server:
        assert "came from the cache" not in run(server.model).stdout
        server.respond = lambda body: (400, {})
        assert "4 came from the cache" in run(server.model, output="copy").stdout
        run(server.model, "--force", status=3)
        server.respond = lambda body: "new"
        assert json.loads(run(server.model, "--json").stdout)["cached"] == 0
        assert json.loads(run(server.model, "--json", output="later").stdout)["cached"] == 4
    assert answers() == answers(Path("later/answers.jsonl")) == {"new"}


def test_force_gets_past_a_local_models_cache(run, monkeypatch):
    def chat(images, prompts, max_tokens):
        word = Path("weights").read_text()
        return [Reply(word, raw=f"<answer>{word}</answer>")] * len(prompts)

    monkeypatch.setattr("sgeval.models.local.checkpoints.find_checkpoint", lambda name: Checkpoint(name, "1"))
    monkeypatch.setattr("sgeval.models.local.vlm.LocalVlm", lambda *_: SimpleNamespace(chat=chat))
    monkeypatch.setattr("sgeval.models.load._token_generator", lambda *_: None)
    run("local")
    Path("weights").write_text("blue")
    assert "4 came from the cache" in run("local", output="copy").stdout
    assert "came from the cache" not in run("local", "--force").stdout
    assert (answers(Path("copy/answers.jsonl")), answers()) == ({"<answer>red</answer>"}, {"<answer>blue</answer>"})


def test_force_leaves_the_verdicts_of_a_judge_that_is_also_tested(run, sgeval):
    with serving(lambda body: "5" if "Mark an answer" in str(body) else "some sort of thingamajig") as server:
        run(server.model)
        sgeval("eval", "suite", "out", "--judge", server.model, "-o", "run")
        assert len(server.requests) > 4
        run(server.model, "--force")
        server.requests.clear()
        sgeval("eval", "suite", "out", "--judge", server.model, "-o", "again")
    assert server.requests == []


@pytest.mark.parametrize(("option", "calls"), [("", 4), (",temperature=0.7", 8), (",temperature=none", 8)])
def test_sampled_replies_go_by_their_seed(run, option, calls):
    with serving(lambda body: str(body.get("seed"))) as server:
        for output, seed in (("out", 1), ("same", 1), ("other", 2)):
            run(server.model + option, "--seed", seed, output=output)
        run(server.model + option, "--seed", 2, status=2 if option else 0)
    assert answers() == answers(Path("same/answers.jsonl"))
    assert (len(server.requests), len({body.get("seed") for body in server.requests})) == (calls, 8 if option else 1)


def test_a_reply_is_stored_raw_and_comes_so_from_the_cache(run):
    with serving(lambda body: "<think>Or a mug?</think>A cup.") as server:
        run(server.model)
        run(server.model, output="copy")
    assert answers() == answers(Path("copy/answers.jsonl")) == {"<think>Or a mug?</think>A cup."}


def test_no_seed_is_sent_where_it_is_unwanted(run):
    with serving(lambda body: "cup") as server:
        run(f"{server.model},temperature=1,seeds=false")
    assert ["seed" in body for body in server.requests] == [False] * 4


@pytest.mark.parametrize("lost", [ANSWERS, DRAWINGS])
def test_another_class_is_another_model(run, lost):
    run("First")
    lost.unlink()
    for image in Path("out/images").iterdir() if lost == DRAWINGS else ():
        image.unlink()
    assert "of another model" in run("Second", status=2).stderr.replace("from", "of")
    assert run("Second", "--force").stderr.count("warning") == 0


def test_outputs_with_no_class_name_resume_with_a_warning(run, sgeval):
    run("Assigns")
    strip_settings("python_object", "object_settings")
    write_lines(ANSWERS, read_lines(ANSWERS)[:3])
    result = run("Assigns")
    assert "0 drawn, 2 already there; 1 answered, 3 already" in result.stdout
    assert "3 answers stored with no object_settings or python_object" in result.stderr
    assert "several models" not in result.stderr
    run("Second", status=2)


def test_shards_of_two_classes_are_not_merged_but_unnamed_ones_are(run, sgeval):
    for number, model in enumerate(("First", "Second")):
        run(model, "--shard", f"{number}/2", output=f"part{number}")
    assert '"Second"' in sgeval("merge", "part0", "part1", "-o", "out", status=2).stderr
    strip_settings("python_object", folder="part0")
    sgeval("merge", "part0", "part1", "-o", "out")


@pytest.mark.parametrize("model", ["Assigns", "Updates", "Inherits", "Revised"])
def test_settings_count_wherever_they_are_stated(run, model):
    assert "not recorded" not in run(model).stderr
    assert "0 answered, 4 already" in run(model).stdout
    Path("weights").write_text("blue")
    run(model, status=2)


def test_what_cannot_be_recorded_gets_a_warning(run):
    warned = run("Hides").stderr
    assert ("settings that it has once made are not" in warned, "net-v2, is not" in warned) == (True, True)


def test_a_class_is_not_made_when_nothing_is_left(run):
    run("First")
    Path("made").unlink()
    run("First")
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("answerer", "name", "warning"),
    [
        ("Other", "net (draws) + other (answers)", "net drew the images and other answered"),
        ("Reader", "net", "net answered (they differ in python_object)"),
    ],
)
def test_two_models_in_one_folder_are_both_named(run, sgeval, answerer, name, warning):
    run("First")
    assert warning in " ".join(run(answerer, "--force").stderr.split())
    summary = evaluated(sgeval)
    assert (summary["model"], any(warning in text for text in summary["warnings"])) == (name, True)


def test_draw_asks_for_one_pair_only(run, sgeval):
    with serving(toy_server) as server:
        assert "drew the" not in run("Other", "--draw", server.model).stderr
        sgeval("run", "suite", "--draw", server.model, "-o", "alone")
    assert "drew the" not in run("Reader", output="alone").stderr
    summary = evaluated(sgeval)
    assert (summary["model"], "drew the" in str(summary["warnings"])) == ("mock (draws) + other (answers)", False)
    assert "mock drew the images and net answered" in run("Reader", "--force").stderr


def test_answers_that_were_joined_by_hand_get_a_warning(run, sgeval):
    run("First", output="first")
    run("Reader")
    write_lines(ANSWERS, read_lines(ANSWERS)[:2] + read_lines(Path("first/answers.jsonl"))[2:])
    assert any("pooled (they differ in python_object)" in text for text in evaluated(sgeval)["warnings"])
