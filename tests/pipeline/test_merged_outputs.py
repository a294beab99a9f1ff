"""What a merge must keep, and what it must not mix."""

import json
import shutil
from pathlib import Path

import pytest

from sgeval import load_run
from tests.pipeline.test_shards import JUDGE, shards
from tests.support.fakes import paint
from tests.support.graphs import read_lines, write_lines
from tests.support.scenes import TOY, assert_same_run, build_suite

SLOWER, MUTE = (TOY.replace("Toy", name) for name in ("Slower", "Mute"))


@pytest.fixture(autouse=True)
def suite(sgeval, segmenter):
    build_suite(sgeval, 2)


def test_runs_of_one_model_under_two_settings_are_not_merged(sgeval):
    for number, model in enumerate((TOY, SLOWER)):
        sgeval("run", "suite", "--model", model, "--shard", f"{number}/2", "-o", f"drawn{number}")
    parts = shards(sgeval, 2, "eval", "suite", "drawn{}", *JUDGE, status=3)
    assert '"steps": 50' in sgeval("merge", *parts, "-o", "x", status=2).stderr


def test_drawings_that_were_lost_or_made_otherwise_are_not_merged(sgeval):
    parts = shards(sgeval, 2, "run", "suite", "--model", TOY)
    path = Path("part1/drawings.jsonl")
    write_lines(path, [row | {"model": "other"} for row in read_lines(path)])
    assert "different models" in sgeval("merge", *parts, "-o", "x", status=2).stderr
    path.unlink()
    shutil.rmtree("part1/images")
    assert "once had" in sgeval("merge", *parts, "-o", "x", status=2).stderr


def test_a_model_that_gives_nothing_scores_zero_after_a_merge_and_gets_no_second_try(sgeval):
    sgeval("merge", *shards(sgeval, 2, "run", "suite", "--model", MUTE), "-o", "joined")
    metrics = json.loads(sgeval("eval", "suite", "joined", *JUDGE, "-o", "run", "--json").stdout)["metrics"]
    assert (metrics["g"]["value"], metrics["u"]["value"]) == (0, 0)
    assert "0 answered, 10 already" in sgeval("run", "suite", "--model", MUTE, "-o", "joined").stdout


def test_padded_names_mean_the_same_everywhere(sgeval):
    names = ["0000.png", "0000~2.png", "0001.png", "0001~2.png"]
    for folder in ("part0", "part1"):
        for name in names:
            paint(Path(folder, "images", name))
    assert "0000" in sgeval("run", "suite", "--model", TOY, "-o", "part0", status=2).stderr
    asked = ("--model", "python:tests.support.toy_model:Reader", "--ask-about", "generated", "--samples", 2)
    sgeval("merge", *shards(sgeval, 2, "run", "suite", *asked), "-o", "joined")
    assert sorted(path.name for path in Path("joined/images").iterdir()) == names
    sgeval("eval", "suite", "joined", *JUDGE, "--samples", 2, "-o", "run", status=3)
    assert "no_image" not in set(load_run("run").facts["g_cause"])


def test_a_shard_with_no_answers_and_no_image_still_merges(sgeval):
    sgeval("run", "suite", "--model", TOY, "-o", "outputs")
    answers = Path("outputs/answers.jsonl")
    write_lines(answers, [row for row in read_lines(answers) if row["item"] == "1"])
    Path("outputs/images/0.png").rename("outputs/images/grid.png")
    command = ("eval", "suite", "outputs", *JUDGE, "-o")
    sgeval(*command, "whole", status=3)
    sgeval(*command, "part0", "--shard", "0/2")
    sgeval(*command, "part1", "--shard", "1/2", status=3)
    sgeval("merge", "part0", "part1", "-o", "merged", status=3)
    assert_same_run("whole", "merged")


def test_a_refused_command_leaves_a_finished_shard_finished(sgeval):
    parts = shards(sgeval, 2, "extract", "photos")
    Path("other.toml").write_text("longest_side = 150\n")
    sgeval("extract", "photos", "-o", parts[0], "--shard", "0/2", "--config", "other.toml", status=2)
    sgeval("merge", *parts, "-o", "merged.jsonl")
