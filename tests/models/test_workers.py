"""A Python model in a worker, under an interpreter that has neither sgeval nor torch."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import PIL
import pytest
from PIL import Image

from sgcore.protocols import ModelQuery
from sgcore.suite import write_query_suite
from tests.support import apart
from tests.support.fakes import paint
from tests.support.graphs import read_lines
from tests.support.scenes import TOY, build_suite


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for part in filter(Path.exists, (Path(PIL.__file__).parents[1] / name for name in ("PIL", "pillow.libs"))):
        (packages / part.name).symlink_to(part)
    return os.environ.get("SGEVAL_TEST_PYTHON", folder / "bin" / "python")


@pytest.fixture
def run(sgeval, segmenter, python, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    build_suite(sgeval, 6)
    shutil.copy(apart.__file__, "apart.py")

    def invoke(name, *flags, suite="suite", output="outputs", status=0):
        model = name if ":" in name else f"python:apart:{name}"
        return sgeval("run", suite, "--model", model, "--python", python, "-o", output, *flags, status=status)

    return invoke


def traced(kind):
    return [line.split()[1:] for line in Path("calls.log").read_text().splitlines() if line.startswith(kind)]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_it_loads_once_and_what_it_prints_goes_to_the_log(run):
    report = json.loads(run("Noisy", "--json", "--max-tokens", 7).stdout)
    assert (report["drawn"], report["failures"], len(traced("load"))) == (6, {}, 1)
    assert read_lines(Path("outputs/answers.jsonl"))[0]["answer"] == "(220, 20, 20) 7 []"
    assert all(text in Path("outputs/worker.log").read_text() for text in ("loading {weights}", '{"result": 1}'))


def test_a_worker_resumes_what_was_begun_in_process(run, sgeval, monkeypatch):
    monkeypatch.delitem(sys.modules, "apart", raising=False)
    assert json.loads(
        sgeval("run", "suite", "--model", "python:apart:Batched", "-o", "outputs", "--json", status=3).stdout
    )
    assert "0 drawn, 4 already there; 0 answered" in run("Batched", status=3).stdout


def test_batch_forms_are_used_and_one_bad_call_fails_alone(run):
    report = json.loads(run("Batched", "--json", status=3).stdout)
    assert (report["drawn"], set(report["failures"].values())) == (4, {"ValueError: no green"})
    assert (traced("draw")[0], max(int(size) for [size] in traced("answer")) > 1) == (["4"], True)
    assert all(row["answer"].startswith(row["question"]) for row in read_lines(Path("outputs/answers.jsonl")))


@pytest.mark.parametrize(
    ("fault", "reason"), [("crash", "signal 6"), ("hang", "no reply in 2 s"), ("memory", "memory")]
)
def test_a_fault_fails_one_call_and_the_worker_starts_again(run, fault, reason):
    Path("faults").write_text(f"fine {fault}")
    report = json.loads(run("Fragile", "--timeout", 2, "--json", status=3).stdout)
    [why] = report["failures"].values()
    assert (report["drawn"], reason in why, len(traced("load"))) == (5, True, 2)
    wait_until(lambda: not any(is_alive(pid) for pid, *_ in traced("load")[:1] + traced("child")))
    assert "1 drawn, 5 already there" in run("Fragile").stdout


def test_repeated_deaths_stop_the_job_with_the_logs_tail(run):
    Path("faults").write_text("crash " * 9)
    message = run("Fragile", status=1).stderr
    assert ("ended 5 times in a row" in message, "about to crash" in message, len(traced("load"))) == (True, True, 5)


@pytest.mark.slow
def test_no_worker_outlives_a_killed_parent(run, python):
    Path("faults").write_text("hang")
    command = ["-m", "sgeval", "run", "suite", "--model", "python:apart:Fragile", "--python", python, "-o", "outputs"]
    with subprocess.Popen([sys.executable, *command]) as parent:
        wait_until(lambda: Path("calls.log").exists() and traced("child"))
        parent.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(is_alive(pid) for pid, *_ in traced("load") + traced("child")))


def test_each_worker_gets_a_gpu_and_shards_draw_the_same(run, sgeval, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    run("Slow", "--workers", 2)
    assert sorted(gpu for _, gpu in traced("load")) == ["4", "7"]
    for number in range(2):
        run("Slow", "--shard", f"{number}/2", output=f"part{number}")
    sgeval("merge", "part0", "part1", "-o", "merged")
    assert all(
        Path(f"merged/images/{n}.png").read_bytes() == Path(f"outputs/images/{n}.png").read_bytes() for n in range(6)
    )


def test_what_cannot_start_says_why(run, sgeval):
    Path("needy.py").write_text("import flash_attn")
    assert "No module named 'flash_attn'" in run("python:needy:Model", status=2).stderr
    for python, status, message in (("nowhere/python", 2, "no such program"), ("false", 1, "needs Python 3.10")):
        assert message in sgeval("run", "suite", "--model", TOY, "--python", python, "-o", "x", status=status).stderr


def test_queries_for_an_image_are_answered_by_an_edit(run, sgeval):
    source = paint(Path("source.png")).resolve()
    queries = [
        ModelQuery(f"{wants}{n}", str(n), "Go.", (source,), float, wants)
        for n in range(2)
        for wants in ("text", "image")
    ]
    write_query_suite(Path("extra"), "unison", "noisy", queries)
    for number in range(2):
        run("Noisy", "--shard", f"{number}/2", suite="extra", output=f"part{number}")
    sgeval("merge", "part0", "part1", "-o", "outputs")
    answers = {row["fact"]: row["answer"] for row in read_lines(Path("outputs/answers.jsonl"))}
    assert Image.open(Path("outputs", answers["image1"])).tobytes() == Image.open(source).rotate(180).tobytes()
    assert "0 answered, 4 already there" in run("Noisy", suite="extra").stdout
    assert "another model" in run("Noisy", "--seed", 1, suite="extra", status=2).stderr
    assert "left out 2 queries for an edited image" in sgeval("run", "extra", "--model", TOY, "-o", "toy").stderr


def test_the_doctor_makes_one_call_of_each_kind(run, sgeval, python):
    command = ("doctor", "--python", python, "--suite", "suite", "-o", "tried", "--model")
    trial = json.loads(sgeval(*command, "python:apart:Slow", "--json").stdout)
    assert [call["kind"] for call in trial["calls"]] == ["answer", "draw", "edit"]
    assert (trial["suite_calls"]["drawings"], trial["suite_seconds"] >= 6 * 0.3) == (6, True)
    assert Image.open(trial["calls"][2]["image"]).size == (512, 512)
    shown = sgeval("doctor", "--model", "python:tests.support.toy_model:Mute", status=1).stdout
    assert ("the reply was empty" in shown, "It cannot edit." in shown) == (True, True)


FAKE_UMM = """
import json, random
from PIL import Image

class InferencePipeline:
    def __init__(self, backbone_name, backbone_cfg):
        self.cfg = backbone_cfg

    def run(self, request):
        print(json.dumps([self.cfg, request]), file=open("requests.jsonl", "a"))
        if request["task"] == "understanding":
            text = str(Image.open(request["images"][0]).size)
            return {"understandings": [{"response": text}]} if request["backbone"] == "omnigen2" else {"text": text}
        if "blue" in request["prompt"]:
            return {"images": [], "error": "too blue"}
        if "green" not in request["prompt"]:
            Image.new("RGB", (4, 4), (random.randrange(256), 9, 9)).save(request["output_path"])
        return {"saved_paths": []}
"""


@pytest.mark.parametrize(
    ("backbone", "drawing", "length", "is_seeded"),
    [
        ("bagel", {"steps"}, "max_think_token_n", True),
        ("omnigen2", {"steps", "seed"}, "max_new_tokens", True),
        ("janus_pro", {"steps", "parallel_size"}, "max_new_tokens", True),
        ("show_o2", {"steps"}, "max_new_tokens", False),
    ],
)
def test_torchumm(run, monkeypatch, backbone, drawing, length, is_seeded):
    Path("umm").mkdir()
    Path("umm/inference.py").write_text(FAKE_UMM)
    Path("model.yaml").write_text(
        "inference:\n  backbone_cfg:\n    model_path: ${WEIGHTS}/7B\n"
        "  request: {task: generation, prompt: A sample., params: {steps: 5, seed: 42}}\n"
    )
    model = f"torchumm:{backbone},config=model.yaml"
    assert "WEIGHTS, which is not set" in run(model, status=2).stderr
    monkeypatch.setenv("WEIGHTS", "weights")
    failures = json.loads(run(model, "--json", status=3).stdout)["failures"]
    assert set(failures.values()) == {"RuntimeError: too blue", f"RuntimeError: {backbone} wrote no image"}
    (config, first), *_, (_, last) = read_lines(Path("requests.jsonl"))
    assert (config, set(first["params"]), last["params"]) == ({"model_path": "weights/7B"}, drawing, {length: 48})
    assert read_lines(Path("outputs/answers.jsonl"))[0]["answer"] == "(200, 140)"
    assert ("seed" in read_lines(Path("outputs/drawings.jsonl"))[0]) == is_seeded
    if is_seeded:
        run(model, "--shard", "1/2", output="part", status=3)
        assert Path("part/images/3.png").read_bytes() == Path("outputs/images/3.png").read_bytes()


def test_a_second_image_is_never_dropped_in_silence(run):
    Path("umm").mkdir()
    Path("umm/inference.py").write_text(FAKE_UMM)
    images = paint(Path("a.png")).resolve(), paint(Path("b.png")).resolve()
    write_query_suite(Path("extra"), "unison", "bagel", [ModelQuery("f", "0", "Same?", images, float)])
    assert "takes one image, not 2" in run("torchumm:bagel", suite="extra", status=3).stderr
    run("torchumm:bagel", "--several-images", "paste", suite="extra")
    [row] = read_lines(Path("outputs/answers.jsonl"))
    assert (row["answer"], row["settings"]["several_images"]) == ("(400, 140)", "paste")


def test_an_image_that_ends_a_batch_fails_alone(run):
    assert list(json.loads(run("Poisoned", "--json", status=3).stdout)["failures"]) == ["0"]


def test_a_model_that_exits_or_hides_its_limits_is_not_passed_over(run, sgeval):
    model = "python:tests.support.apart:"
    said = sgeval("run", "suite", "--model", f"{model}Quitting", "--max-tokens", 5, "-o", "a", status=3).stderr
    assert ("SystemExit" in said, "--max-tokens does not reach it" in said) == (True, True)
    assert "Set them on the class" in run("Late", status=2).stderr


def test_a_model_that_only_edits_joins_the_answers_and_force_keeps_those(run, sgeval):
    source = paint(Path("source.png")).resolve()
    write_query_suite(
        Path("extra"), "unison", "toy", [ModelQuery(w, "0", "Go.", (source,), float, w) for w in ("text", "image")]
    )
    sgeval("run", "extra", "--model", TOY, "-o", "outputs")
    editing = ("run", "extra", "--draw", "python:tests.support.apart:Editing", "-o", "outputs")
    sgeval(*editing)
    sgeval(*editing, "--several-images", "paste", status=2)
    sgeval(*editing, "--force")
    assert [(row["model"], row["answer"]) for row in read_lines(Path("outputs/answers.jsonl"))] == [
        ("toy", "red"),
        ("toy", "edits/image.png"),
    ]
