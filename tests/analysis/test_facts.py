import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

import sgeval as api
from sgeval.analysis.filters import short_ids
from sgeval.analysis.slices import worst_slices
from tests.support.tables import simulated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

COLUMNS = "fact item task kind label predicate statement g u g_status g_cause same_answer u_answer"
FACTS = [
    ("ac", "1", "a", "object", "cup", None, "There is a cup.", 1, 0.8, None, None, None, "A mug (a.*)"),
    ("gd", "1", "a", "relation", "cup", "on", "The cup is on it.", 1, 0.2, None, None, None, "Under"),
    ("ud", "2", "a", "object", "dog", None, "There is a dog.", 0, 1, "no_output", "missing_object", None, "Dog"),
    ("same", "2", "b", "relation", "dog", "near", "It is near.", 0.4, 0, None, None, True, "far"),
    ("other", "10", "b", "attribute", "cat", None, "It is red.", 0, 0, None, None, False, "=blue"),
    ("lost", "10", "b", "attribute", "cat", None, "It is big.", 1, None, None, None, None, None),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    facts = pd.DataFrame(FACTS, columns=COLUMNS.split(), dtype=object)
    return api.score("table", facts, model="m", output=tmp_path_factory.mktemp("run"))


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--quadrant ah", "same other"),
        ("--quadrant AC --quadrant GD", "ac gd"),
        ("--outcome same-wrong", "same"),
        ("--outcome uncompared", ""),
        ("--kind relation --task b", "same"),
        ("--label cat", "other lost"),
        ("--predicate on", "gd"),
        ("--cause wrong_answer", "gd same other"),
        ("--cause g:wrong_answer", ""),
        ("--cause partly_answered", "ac"),
        ("--status unscored", "lost"),
        ("--status g:unscored", ""),
        ("--item 1", "ac gd"),
        ("--text CUP --failed", "gd"),
        ("--text (a.*", "ac"),
        ("--side g --matched", "same other"),
        ("--sort -gap --limit 3", "gd same ac"),
        ("--sort -u", "ud ac gd same other lost"),
        ("--sort -item,aw_ccta", "other lost ud same gd ac"),
        ("--predicate on --task b --text x --sort item", ""),
    ],
)
def test_filters_order_and_limit(sgeval, run, flags, expected):
    found = rows(sgeval("facts", run.path, *flags.split(), "--format", "jsonl"))
    assert [row["fact"] for row in found] == expected.split()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--label cow", "Choose from cat, cup, dog"),
        ("--quadrant XX", "AC, AH, GD, UD"),
        ("--sort size", "cannot be sorted by 'size'"),
        ("--metric g", "need --worst"),
        ("--worst --status u:unscored --metric u", "Choose from g."),
    ],
)
def test_mistakes_are_named(sgeval, run, flags, message):
    assert message in sgeval("facts", run.path, *flags.split(), status=2).stderr


def test_the_table_says_what_it_leaves_out(sgeval, run):
    listing = sgeval("facts", run.path, "--limit", 2).stdout
    assert "4 of 6 facts failed" in listing
    assert "first 2 of 4 facts" in listing
    assert "There is a cup." in sgeval("facts", run.path, "--quadrant", "AC").stdout
    assert "having no predicate: 4 facts" in sgeval("facts", run.path, "--by", "predicate").stdout
    assert "No fact passes" in sgeval("facts", run.path, "--by", "kind", "--text", "zebra").stdout
    [row] = csv.DictReader(io.StringIO(sgeval("facts", run.path, "--text", "=", "--format", "csv").stdout))
    assert (row["u_answer"], row["quadrant"], row["outcome"]) == ("'=blue", "AH", "different_wrong")


@pytest.mark.parametrize("by", ["kind", "item", "quadrant", "outcome", "cause", "status"])
def test_a_group_is_what_its_filter_gives(run, by):
    grouped = run.metrics(by).drop(columns="signature")
    for name in grouped.index.unique(by):
        pd.testing.assert_frame_equal(grouped.loc[name], run.metrics(**{by: name}).drop(columns="signature"))


@pytest.mark.parametrize(("key", "balanced"), [("aw_ccta", False), ("sa", False), ("g", True)])
def test_groups_are_ordered_by_the_figures_that_they_show(key, balanced):
    facts = simulated(np.random.default_rng(0), 6)
    run = api.score("table", facts.assign(label=[f"l{n % 7}" for n in range(len(facts))]), model="m")
    every = run.metrics("label", balanced=balanced).xs(key, level="metric")["value"]
    best = run.metrics("label", balanced=balanced, sort=f"-{key}", limit=4).xs(key, level="metric")["value"]
    assert list(best) == pytest.approx(sorted(every, reverse=True)[:4])


def test_groups_say_what_their_figures_rest_on(sgeval, run):
    shown = " ".join(sgeval("facts", run.path, "--by", "kind").stdout.split())
    assert "Facts Paired G" in shown
    assert "attribute 2 1 0.500" in shown
    assert "rough intervals or none: attribute, object, relation." in shown
    assert "Paired" not in sgeval("facts", run.path, "--by", "kind", "--task", "a").stdout


def test_an_answer_cannot_turn_its_row_right_to_left(sgeval):
    api.score("table", pd.DataFrame([{"item": "1", "g": 0, "u": 1, "g_answer": "a\u202eb"}]), model="m", output="run")
    assert "a b" in sgeval("facts", "run").stdout


def test_filtered_groups_are_not_the_stored_ones(run):
    found = run.metrics("kind", label="cup").loc[("object", "g")]
    assert (found["value"], found["signature"].endswith("|label:cup")) == (1, True)
    assert list(run.select(quadrant=["AH", "UD"], sort="-u", limit=1)["fact"]) == ["ud"]


def test_worst_ranks_by_cost_and_passes_over_tiny_slices(sgeval):
    labels = ["fine"] * 140 + ["weak"] * 40 + ["bad"] * 12 + ["tiny"] * 8
    scores = [1] * 140 + [0, 1] * 20 + [0] * 20
    facts = pd.DataFrame({"item": np.arange(200) % 25, "label": labels, "key": labels, "g": scores, "u": 1})
    run = api.score("table", facts, model="m", output="run")
    weak, bad = rows(sgeval("facts", "run", "--worst", "--format", "jsonl"))
    assert (weak["slice"], bad["slice"], weak["value"]) == ("weak", "bad", 0.5)
    assert weak["cost"] == pytest.approx(140 / 160 - 160 / 200)
    assert weak["cost_low"] < weak["cost"] < weak["cost_high"]
    assert bad["p_adjusted"] < 0.01
    assert "3 scenes: 2" in sgeval("facts", "run", "--worst").stdout
    assert list(run.worst("label", min_facts=5)["slice"]) == ["weak", "bad", "tiny"]
    assert run.worst(metric="u").empty


def test_the_worst_of_many_equal_slices_is_not_called_significant():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(20):
        facts = simulated(random, 40)
        facts["label"] = random.integers(30, size=len(facts)).astype(str)
        alarms += worst_slices(facts, "label", None, 10, 3).rows["p_adjusted"].min() < 0.05
    assert alarms <= 2


def test_ids_are_shortened_only_where_that_is_safe():
    every = pd.Series(["0123456789abcdef", "aaaaaaaa00000000", "aaaaaaaa11111111", "question-17-of-the-set"])
    assert short_ids(every[[0, 1, 3]], every) == ["01234567", "aaaaaaaa00000000", "question-17-of-the-set"]
