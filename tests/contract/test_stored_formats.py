"""The files in tests/stored were written by releases, and must keep opening. Add to them; never write them anew."""

import json
import pickle
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from sgcore.protocols import JudgeRequest, Verdict
from sgeval import load_run
from sgeval.models.cache import CachedJudge, ReplyCache
from sgeval.models.embeddings import CachedEmbedder
from sgeval.models.local.checkpoints import Checkpoint
from tests.support.forked import ROOT, contents
from tests.support.graphs import read_lines

EVAL = "eval suite outputs --judge rules -o again"
QUERIES = "run queries --model python:tests.support.toy_model:Mute -o answered"
# Each format, a stored file of it, and a command that reads that file.
READ = [
    ("graph", "graphs.jsonl", "convert graphs.jsonl -o copy.jsonl"),
    ("suite", "suite/suite.json", EVAL),
    ("prompt", "suite/prompts.jsonl", EVAL),
    ("question", "suite/questions.jsonl", EVAL),
    ("suite", "suite-2/suite.json", "run suite-2 --model python:tests.support.toy_model:Reader -o asked"),
    ("question", "suite-2/questions.jsonl", "run suite-2 --model python:tests.support.toy_model:Reader -o asked"),
    ("graph", "prompts/graphs.jsonl", "convert prompts/graphs.jsonl -o copy.jsonl"),
    ("question", "prompts/questions.jsonl", "run prompts --model python:tests.support.toy_model:Toy -o drawn"),
    ("facts", "counted/facts.parquet", "explain counted FACT"),
    ("answer", "outputs/answers.jsonl", EVAL),
    ("drawing", "outputs/drawings.jsonl", EVAL),
    ("run", "run/run.json", "facts run"),
    ("summary", "run/summary.json", "facts run"),
    ("facts", "run/facts.parquet", "facts run"),
    ("traces", "run/traces.parquet", "explain run FACT"),
    ("graph", "run/reference.jsonl", "explain run FACT"),
    ("graph", "run/generated.jsonl", "explain run FACT"),
    ("judge-reply", "run/judge_replies.jsonl", "explain run FACT"),
    ("match", "run/matches.jsonl", "merge run -o merged"),
    ("shard", "shard.jsonl.shard", "merge shard.jsonl -o merged.jsonl"),
    ("query", "queries/queries.jsonl", QUERIES),
    ("query-suite", "queries/suite.json", QUERIES),
    ("query-reply", "judged/judge_replies.jsonl", "explain judged FACT"),
    ("lexicon", "lexicon.toml", "build graphs.jsonl --lexicon lexicon.toml -o built"),
    ("marks", "marks.csv", "review run --labels marks.csv"),
    ("results", "results/sgeval/results.json", "merge results -o merged"),
    ("call", "results/sgeval/calls.jsonl", "merge results -o merged"),
    ("study", "study.toml", "study study.toml -o studied"),
]
# We write these for others to read, and never read them.
PRINTED = {
    "reply",
    "audit",
    "comparison",
    "correlations",
    "explanation",
    "report",
    "review",
    "run-comparison",
    "summaries",
}
REQUEST = JudgeRequest("object", "What is it?", ("cup",), "A beaker")


@pytest.fixture(autouse=True)
def study(sgeval, segmenter):
    shutil.copytree(ROOT / "tests/stored", ".", dirs_exist_ok=True)


def words_of(command):
    words = command.split()
    return [load_run(words[1]).facts["fact"][0] if word == "FACT" else word for word in words]


def test_every_format_has_a_sample():
    sources = (path for package in ("sgcore", "benchmarks", "sgeval") for path in (ROOT / package).rglob("*.py"))
    named = {name for path in sources for name in re.findall(r"sgeval-([a-z-]+)/\d", path.read_text(encoding="utf-8"))}
    assert named == PRINTED | {name for name, _, _ in READ}


@pytest.mark.parametrize("command", dict.fromkeys(command for _, _, command in READ))
def test_the_samples_open(sgeval, command):
    sgeval(*words_of(command))


def test_the_samples_mean_what_they_did(sgeval):
    sgeval(*EVAL.split())
    old, new = load_run("run"), load_run("again")
    columns = ["fact", "gold", "g", "u", "u_answer"]
    assert old.facts[columns].equals(new.facts[columns])
    assert old.summary["metrics"]["ccta"]["value"] == new.summary["metrics"]["ccta"]["value"]
    sgeval("convert", "graphs.jsonl", "-o", "copy.jsonl")
    assert read_lines(Path("graphs.jsonl"))[0].items() <= read_lines(Path("copy.jsonl"))[0].items()


def test_matches_with_counts_are_read(sgeval):
    Path("counted/traces.parquet").unlink()  # explain then works from the matches
    assert "Matched to  cup n1" in sgeval(*words_of("explain counted FACT")).stdout


def test_stored_calls_are_found_again(sgeval):
    """Their keys are hashes, and a release that made others would repeat every call."""
    sgeval("merge", "results", "-o", "merged")
    sgeval("score", "realunify", "merged", "--judge", "none", "-o", "scored")
    [item] = json.loads(Path("merged/UEG_step.json").read_text())
    assert (item["response"], Path(item["generated_image"]).is_file()) == ("An acorn", True)
    assert list(load_run("scored").facts["u"]) == [1]


@pytest.mark.parametrize(("name", "file", "command"), READ, ids=[file for _, file, _ in READ])
def test_a_newer_version_is_refused_by_name(sgeval, name, file, command):
    words, path, newer = words_of(command), Path(file), f"sgeval-{name}/99"
    if path.suffix == ".parquet":
        pq.write_table(pq.read_table(path).replace_schema_metadata({"format": newer}), path)
    else:
        path.write_text(re.sub(rf"sgeval-{name}/\d", newer, path.read_text()))
    message = sgeval(*words, status=2).stderr
    assert (path.name in message, f"{newer}, is newer" in message) == (True, True), message


def test_the_cache_answers_without_a_model(monkeypatch):
    monkeypatch.setenv("SGEVAL_CACHE", "cache")
    monkeypatch.setattr("sgeval.models.embeddings.find_checkpoint", lambda name: Checkpoint(name, "1"))
    assert CachedJudge(None, ReplyCache("sample", 1)).judge(REQUEST) == Verdict(4, "sample", "4")
    assert CachedEmbedder("sample").embed(["cup"]).tolist() == [[0.5, -1]]


def test_a_newer_cache_is_neither_read_nor_changed(monkeypatch):
    """Its version is in its name, so that two releases can share the folder."""
    monkeypatch.setenv("SGEVAL_CACHE", "cache")
    Path("cache/replies-1.sqlite").rename("cache/replies-99.sqlite")
    before = contents("cache")
    assert ReplyCache("sample", 1).get(vars(REQUEST)) is None
    assert before.items() <= contents("cache").items()


def test_a_pickled_run_finds_its_class():
    assert pickle.loads(b"csgeval.results\nRun\n.") is type(load_run(ROOT / "tests/stored/run"))
