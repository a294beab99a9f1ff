"""No command replaces other results without --force, and a merge mixes nothing."""

import shutil
from pathlib import Path

import pytest

from sgcore.protocols import Choice
from sgeval import load_run
from sgeval.cli import main
from sgeval.models.served.client import CallError
from tests.models.test_served_models import RED, vlm_of
from tests.pipeline.test_shards import JUDGE, shards
from tests.promises import commands
from tests.support.fakes import paint, raising
from tests.support.forked import contents
from tests.support.graphs import graph, write_lines
from tests.support.mock_server import serving
from tests.support.scenes import TOY, build_suite

STORED = Path(__file__).parents[1] / "stored"
CASES = Path(__file__).parents[1] / "cases"
# Each would write over something in the stored study.
REFUSED = {
    "demo": "demo -o outputs",
    "extract": "extract outputs/images -o graphs.jsonl --config other.toml",
    "match": "match graphs.jsonl graphs.jsonl --embedder none -o run/matches.jsonl",
    "convert": "convert other.jsonl -o graphs.jsonl",
    "build": "build other.jsonl -o suite",
    "run": f"run suite --model {TOY} --seed 9 -o outputs",
    "eval": "eval suite outputs --judge rules --model other --shard 0/1 -o run",
    "merge": "merge shard.jsonl -o graphs.jsonl",
    "score table": "score table scores.csv -o run",
    "score xtc": "score xtc {}/xtc --model januspro -o run",
    "score realunify": "score realunify {}/realunify/results/toy --judge none -o run",
    "score unison": "score unison {}/unison/Inference_Pipeline/result/Toy-Edit-7B --data {}/unison/data -o run",
    "score unig2u": "score unig2u --direct {}/unig2u/logs/umm_direct -o run",
    "compare": "compare run run -o marks.csv",
    "plot": "plot joint run -o outputs/images/0.png",
    "explain": "explain run 0 -o suite/images/0.png",
    "report": "report run -o run/run.json",
    "review": "review run -o marks.csv",
    "doctor": f"doctor --model {TOY} -o outputs/images",
}
ALSO_REFUSED = [
    "extract suite/images -o new.jsonl --overlay outputs/images",
    "compare run run --format csv -o run/summary.json",
    "score table scores.csv -o study",
]


def test_every_command_that_writes_is_tried():
    writing = {name for name, command in commands(main) if "output" in (p.name for p in command.params)}
    assert writing == {*REFUSED, "study"}  # which writes through the jobs of run, eval and score


@pytest.mark.parametrize("command", [*REFUSED.values(), *ALSO_REFUSED])
def test_other_results_are_left_alone(sgeval, segmenter, command):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    shutil.copytree("suite", "study/suite")
    write_lines(Path("other.jsonl"), [graph({"c": "cat"})])
    Path("other.toml").write_text("longest_side = 150\n")
    Path("scores.csv").write_text("g,u\n1,1\n")
    before = contents(".")
    message = sgeval(*(word.replace("{}", str(CASES)) for word in command.split()), status=2).stderr
    assert any(remedy in message for remedy in ("--force", "Choose another", "End its name")), message
    assert contents(".") == before


@pytest.mark.parametrize("command", ["convert {} -o out.jsonl", "match {} {} --embedder none -o out.jsonl"])
def test_the_same_result_needs_no_force(sgeval, command):
    for label in ("cup", "cat"):
        write_lines(Path(f"{label}.jsonl"), [graph({"c": label})])
    for _ in range(2):
        sgeval(*command.replace("{}", "cup.jsonl").split())
    sgeval(*command.replace("{}", "cat.jsonl").split(), "--force")
    assert '"cat"' in Path("out.jsonl").read_text()


def test_a_stopped_merge_is_not_scored_and_can_be_repeated(sgeval, segmenter, monkeypatch):
    build_suite(sgeval, 2)
    parts = shards(sgeval, 2, "run", "suite", "--model", TOY)
    with monkeypatch.context() as patch:
        patch.setattr("sgeval.pipeline.merge.write_records", raising(KeyboardInterrupt))
        sgeval("merge", *parts, "-o", "joined", status=1)
    for command in (("eval", "suite", "joined", "-o", "run"), ("run", "suite", "--model", TOY, "-o", "joined")):
        assert "merge that was writing it did not finish" in sgeval(*command, status=2).stderr
    sgeval("merge", *parts, "-o", "joined")
    sgeval("eval", "suite", "joined", "-o", "run", *JUDGE, status=3)


def test_shards_drawn_with_other_seeds_are_not_merged(sgeval, segmenter):
    build_suite(sgeval, 2)
    for number in range(2):
        sgeval("run", "suite", "--model", TOY, "--seed", number, "--shard", f"{number}/2", "-o", f"drawn{number}")
        Path(f"drawn{number}/answers.jsonl").unlink()
    drawn = shards(sgeval, 2, "run", "suite", "--model", TOY.replace("Toy", "Reader"), name="drawn")
    for parts in (drawn, shards(sgeval, 2, "eval", "suite", "drawn{}", *JUDGE, status=3)):
        assert '"run_seed": 1' in sgeval("merge", *parts, "-o", "x", status=2).stderr


def test_a_reply_that_names_no_option_is_asked_again():
    """Rules out that an unreadable reply becomes a random option."""
    choice = Choice("Which?", ("cup", "vase"))
    with serving(lambda body: "Hard to say") as server:
        with pytest.raises(CallError, match="names none"):
            vlm_of(server, ",logprobs=false").model.choose([RED], choice)
        server.respond = lambda body: "B"
        chosen = [vlm_of(server, ",logprobs=false").model.choose([RED], choice).argmax() for _ in range(2)]
    assert (chosen, len(server.requests)) == ([1, 1], 3)


def test_a_stopped_repeat_leaves_a_finished_run_finished(sgeval, segmenter, monkeypatch):
    build_suite(sgeval, 1)
    paint(Path("outputs/images/0.png"))
    sgeval("eval", "suite", "outputs", "-o", "run")
    monkeypatch.setattr("sgeval.pipeline.score.write_table", raising(KeyboardInterrupt))
    assert "Interrupted" in sgeval("eval", "suite", "outputs", "-o", "run", status=1).stderr
    assert load_run("run").summary["metrics"]["g"]["value"] == 1


def test_a_stopped_build_needs_no_force_and_spoils_no_suite(sgeval, segmenter, monkeypatch):
    build_suite(sgeval, 1)
    before = contents("suite")
    paint(Path("photos/0.png"), cup="blue")
    with monkeypatch.context() as patch:
        patch.setattr("sgcore.suite.write_record", raising(KeyboardInterrupt))
        sgeval("build", "graphs.jsonl", "-o", "suite", "--force", status=1)
        sgeval("build", "graphs.jsonl", "-o", "new", status=1)
    assert contents("suite") == before
    sgeval("build", "graphs.jsonl", "-o", "new")
