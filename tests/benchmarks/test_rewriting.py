import json
from pathlib import Path

import pytest

from sgcore.lexicon import default_lexicon
from sgcore.suite import read_suite
from sgeval.benchmarks.scenegraph.rewriting import says_the_same
from tests.support.graphs import graph, write_lines
from tests.support.mock_server import prompt_of, serving

SCENE = graph(
    {"m": "man", "d": ("dog", "black"), "c": ("cup", "red"), "t": "table"}, [("m", "behind", "d"), ("c", "on", "t")]
)
OURS = "A man behind a black dog. A red cup is on a table."


@pytest.mark.parametrize(
    ("theirs", "is_kept"),
    [
        ("A black dog is in front of a man. A red cup sits on top of a table.", True),
        ("There is a man behind a black dog. A red cup rests on a table.", True),
        ("A guy is behind a black dog, and a red cup is on a table.", True),
        ("A man is behind a black dog. A cup is on a table.", False),
        ("A man is behind a red dog. A black cup is on a table.", False),
        ("A black dog is behind a man. A red cup is on a table.", False),
        ("A man is behind a black dog. A red cup is under a table.", False),
        ("A man is behind a black dog. A red cup is not on a table.", False),
        ("A man stands behind a black dog. A red cup is on a table.", False),
        ("A smiling man is behind a black dog. A red cup is on a table.", False),
        ("A man is behind two black dogs. A red cup is on a table.", False),
        ("A man is behind black dogs. A red cup is on a table.", False),
        ("A man is behind a black dog. A red cup is on a table beside a lamp.", False),
        ("A man is behind a black dog. A red cup and a table.", False),
        ("", False),
    ],
)
def test_a_rewrite_must_say_just_the_same(theirs, is_kept):
    assert says_the_same(OURS, theirs, SCENE, default_lexicon()) == is_kept


REPLIES = {
    OURS: '"A man is behind a black dog. A red cup rests on a table."',
    "What color is the cup?": "<think>Hm.</think>What is the color of the cup?",
    "What color is the dog?": "What color is the black dog?",
    "Is the man in front of or behind the dog?": "Is the man behind the dog?",
}


def test_only_faithful_rewrites_enter_the_suite(sgeval):
    source = write_lines(Path("g.jsonl"), [SCENE])
    sgeval("build", source, "-o", "plain")
    with serving(lambda body: REPLIES.get(prompt_of(body).rpartition("\n")[2], "Sure!")) as server:
        built = json.loads(sgeval("build", source, "-o", "suite", "--rewrite", server.model, "--json").stdout)
        calls = len(server.requests)
        sgeval("build", source, "-o", "suite", "--rewrite", server.model)
        assert len(server.requests) == calls
    plain, suite = read_suite(Path("plain")), read_suite(Path("suite"))
    assert suite.prompts[0].prompt.endswith("rests on a table.")
    assert [new.question for old, new in zip(plain.facts, suite.facts, strict=True) if old != new] == [
        "What is the color of the cup?"
    ]
    assert (built["rewrites"]["questions_dropped"], built["rewritten_by"]) == (built["questions"] - 1, "served/mock")


def test_a_failed_request_leaves_no_half_reworded_suite(sgeval):
    source = write_lines(Path("g.jsonl"), [SCENE])
    with serving(lambda body: (400, {"error": "too long"}) if "cup?" in prompt_of(body) else "Hi") as server:
        assert "failed" in sgeval("build", source, "-o", "suite", "--rewrite", server.model, status=1).stderr
    assert not Path("suite/suite.json").exists()


@pytest.mark.models
def test_a_local_language_model_rewrites(sgeval):
    source = write_lines(Path("g.jsonl"), [graph({"c": ("cup", "red")})])
    built = json.loads(sgeval("build", source, "-o", "suite", "--rewrite", "google/flan-t5-base", "--json").stdout)
    assert sum(built["rewrites"].values()) == 3
    assert "red" in read_suite(Path("suite")).prompts[0].prompt
