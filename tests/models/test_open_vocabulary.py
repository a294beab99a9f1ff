import json
from pathlib import Path

import numpy as np
import pytest

from sgcore.lexicon import default_lexicon, load_lexicon
from sgeval.matching.refined import RefinedMatcher
from sgeval.models.cache import cache_folder
from sgeval.models.embeddings import CachedEmbedder
from sgeval.models.local.checkpoints import Checkpoint
from tests.support.graphs import graph, write_lines


class AllAlike:
    """An encoder to which every text means the same."""

    def __init__(self):
        self.batches = []

    def embed(self, texts):
        self.batches.append(list(texts))
        return np.full((len(texts), 4), 0.5, dtype=np.float32)


def test_only_what_could_help_is_embedded_and_all_at_once():
    pairs = [("gizmo", "gadget"), ("cat", "dog"), ("widget", "Widgets"), ("left paw", "right paw"), ("gizmo", "cup")]
    encoder = AllAlike()
    matches = RefinedMatcher(default_lexicon(), encoder).match_all(
        [[graph({"n": label}) for label in pair] for pair in pairs]
    )
    assert [bool(match.nodes) for match in matches] == [True, False, True, False, True]
    assert encoder.batches == [[f"a photo of a {name}" for name in ("cup", "gadget", "gizmo")]]


def test_the_same_label_beats_a_near_one():
    generated = graph({"x": "gadget", "y": "gizmo"})
    assert RefinedMatcher(default_lexicon(), AllAlike()).match(graph({"a": ("gizmo", "red")}), generated).nodes == {
        "a": "y"
    }


@pytest.fixture
def encoder(monkeypatch):
    fake = AllAlike()
    monkeypatch.setattr("sgeval.models.embeddings.find_checkpoint", lambda name: Checkpoint(name, name))
    monkeypatch.setattr(CachedEmbedder, "_model", fake)
    return fake


def test_a_text_is_embedded_once_for_each_model_revision(encoder):
    assert CachedEmbedder("first").embed(["b", "a", "b"]).tolist() == [[0.5] * 4] * 3
    CachedEmbedder("first").embed(["a", "it's"])
    CachedEmbedder("second").embed(["a"])
    assert encoder.batches == [["a", "b"], ["it's"], ["a"]]


def match_labels(sgeval, first, second, *options, status=0):
    files = [write_lines(Path(f"{n}.jsonl"), [graph({"n": label})]) for n, label in enumerate((first, second))]
    return sgeval("match", *files, "--json", *options, status=status)


def test_a_broken_cache_is_named(sgeval, encoder):
    (cache_folder() / "embeddings-1.sqlite").write_text("not a database, but long enough to be read as one")
    assert "SGEVAL_CACHE" in match_labels(sgeval, "gizmo", "gadget", status=1).stderr


@pytest.mark.models
@pytest.mark.parametrize(("first", "second", "recall"), [("omelette", "omelet", 1), ("lion", "tiger", 0)])
def test_the_real_encoder(sgeval, first, second, recall):
    assert json.loads(match_labels(sgeval, first, second).stdout)["scores"]["object"]["recall"] == recall


def test_a_user_extends_the_lexicon_and_the_signature_changes(sgeval):
    Path("mine.toml").write_text('[labels]\nsynonyms = [["divan", "sofa"]]\n')
    plain, mine = (
        json.loads(match_labels(sgeval, "couch", "divan", "--embedder", "none", *options).stdout)
        for options in ([], ["--lexicon", "mine.toml"])
    )
    assert (plain["scores"]["object"]["recall"], mine["scores"]["object"]["recall"]) == (0, 1)
    assert plain["signature"] != mine["signature"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[labels]\nsynonyms = ["divan", "sofa"]', "labels.synonyms[0]"),
        ('[label]\nsynonyms = [["a", "b"]]', "Rename it to 'labels'"),
        ('[labels.narrower]\nman = ["person"]', "each a kind of the other"),
        ('[labels.narrower]\nathlete = ["skier"]', "already a kind of 'person'"),
        ('format = "sgeval-lexicon/2"', "Upgrade"),
    ],
)
def test_a_bad_lexicon_is_refused(sgeval, text, message):
    Path("mine.toml").write_text(text)
    error = match_labels(sgeval, "cat", "cat", "--lexicon", "mine.toml", status=2).stderr
    assert "mine.toml" in error
    assert message in error


def test_a_second_inverse_joins_the_first(tmp_path):
    (tmp_path / "mine.toml").write_text('[predicates.inverses]\n"in front of" = "at the rear of"\n')
    known = load_lexicon([tmp_path / "mine.toml"]).predicates
    for inverse in ("behind", "at the rear of"):
        assert known.grade(known.concept("in front of"), known.concept(inverse), backwards=True) == 5
