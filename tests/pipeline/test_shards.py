import json
import shutil
from pathlib import Path

import pytest

from tests.support.graphs import read_lines
from tests.support.scenes import TOY, assert_same_run, build_suite

JUDGE = ("--judge", "rules")


@pytest.fixture(autouse=True)
def whole_run(sgeval, segmenter):
    build_suite(sgeval, 7)
    sgeval("run", "suite", "--model", TOY, "-o", "outputs", "--samples", 2)
    sgeval("eval", "suite", "outputs", "-o", "whole", *JUDGE, status=3)


def shards(sgeval, count, *command, name="part", status=0):
    for number in range(count):
        arguments = [str(word).replace("{}", str(number)) for word in command]
        sgeval(*arguments, "-o", f"{name}{number}", "--shard", f"{number}/{count}", status=status if number < 7 else 0)
    return [f"{name}{number}" for number in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 2, 3, 8])
def test_shards_give_the_facts_of_one_process(sgeval, count):
    """Rules out that scores depend on the number of workers."""
    drawn = shards(sgeval, count, "run", "suite", "--model", TOY, "--samples", 2, name="drawn")
    sgeval(
        "merge", *shards(sgeval, count, "eval", "suite", "drawn{}", *JUDGE, status=3)[::-1], "-o", "merged", status=3
    )
    assert_same_run("whole", "merged")
    sgeval("merge", *drawn, "-o", "joined")
    sgeval("eval", "suite", "joined", "-o", "again", *JUDGE, status=3)
    assert_same_run("whole", "again")
    assert len(read_lines(Path("merged/generated.jsonl"))) == 14


@pytest.mark.slow
def test_shards_of_one_outputs_folder_and_a_shard_given_twice(sgeval):
    """Rules out that a lost or doubled shard goes unnoticed."""
    parts = shards(sgeval, 2, "eval", "suite", "outputs", *JUDGE, status=3)
    shutil.copytree(parts[0], "copy")
    result = sgeval("merge", *parts, "copy", "-o", "merged", status=3)
    assert ("given twice" in result.stderr, "ignored" in result.stderr) == (True, False)
    assert_same_run("whole", "merged")
    assert "not empty" in sgeval("merge", *parts, "-o", "merged", status=2).stderr


def test_graph_shards(sgeval):
    """Rules out that a lost or doubled shard goes unnoticed."""
    parts = shards(sgeval, 3, "extract", "photos")
    sgeval("merge", *Path().glob("part*"), "-o", "merged.jsonl")
    assert Path("merged.jsonl").read_text() == Path("graphs.jsonl").read_text()
    assert "items 1, 4" in sgeval("merge", parts[0], parts[2], "-o", "x", status=2).stderr
    Path(parts[1]).write_text(Path(parts[1]).read_text().splitlines()[0])
    assert "lacks 4" in sgeval("merge", *parts, "-o", "x", status=2).stderr
    assert "holds shard 0/3" in sgeval("extract", "photos", "-o", parts[0], "--shard", "1/3", status=2).stderr
    assert "from 0 to N - 1" in sgeval("extract", "photos", "-o", "x", "--shard", "3/3", status=2).stderr


def test_unfinished_and_foreign_shards_are_refused(sgeval):
    parts = shards(sgeval, 2, "run", "suite", "--model", TOY)
    assert "holds only shard 0/2" in sgeval("eval", "suite", parts[0], "-o", "x", status=2).stderr
    sgeval("run", "suite", "--model", TOY, "--seed", 5, "--shard", "1/2", "-o", "other")
    assert "differ in their" in sgeval("merge", parts[0], "other", "-o", "x", status=2).stderr
    assert "is not a shard" in sgeval("merge", "whole", "-o", "x", status=2).stderr
    record = Path("part1/shard.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"complete": False}))
    assert "did not finish" in sgeval("merge", *parts, "-o", "x", status=2).stderr
