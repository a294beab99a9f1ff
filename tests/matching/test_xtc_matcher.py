import json
from pathlib import Path

import numpy as np
import pytest

from sgcore.graph import Graph
from sgcore.lexicon import default_lexicon
from sgeval.matching.xtc import XtcMatcher
from tests.support.graphs import graph, read_lines, write_lines

CASES = json.loads((Path(__file__).parents[1] / "cases" / "xtc_matcher.json").read_text())
COSINES = {frozenset(texts): value for *texts, value in CASES["cosines"]}


def recorded_cosine(first, second):
    return 1 if first == second else COSINES[frozenset((first, second))]


def assert_as_published(match, expected):
    assert match["nodes"] == expected["gt_to_pred"][match["id"]]
    published = expected["cost_matrices"][match["id"]]
    assert match["xtc"]["costs"].keys() == published.keys()
    for label, matrix in match["xtc"]["costs"].items():
        assert (matrix["reference"], matrix["generated"]) == (published[label]["gt"], published[label]["pred"])
        np.testing.assert_allclose(matrix["cost"], published[label]["cost"], atol=1e-5)


def sides(expected):
    return [
        [Graph(id=name, **pair[side]) for name, pair in expected["images"].items()]
        for side in ("ground_truth", "prediction")
    ]


@pytest.mark.parametrize("expected", CASES["models"].values(), ids=CASES["models"])
def test_costs_and_assignments_from_recorded_cosines(expected):
    for pair in zip(*sides(expected), strict=True):
        assert_as_published(XtcMatcher(default_lexicon(), None).match(*pair, recorded_cosine).model_dump(), expected)


@pytest.mark.models
@pytest.mark.parametrize("expected", CASES["models"].values(), ids=CASES["models"])
def test_the_command_with_the_real_encoder(sgeval, expected):
    files = [write_lines(Path(f"{number}.jsonl"), side) for number, side in enumerate(sides(expected))]
    native = json.loads(sgeval("match", *files, "--method", "xtc", "-o", "m.jsonl", "--json").stdout)["native"]
    for match in read_lines(Path("m.jsonl")):
        assert_as_published(match, expected)
    assert len(native) == 7
    assert native == pytest.approx({name: expected["aggregate_metrics"][name] for name in native})


def test_the_published_score_ignores_the_predicate_and_ours_does_not():
    pair = (graph({"p": "person", "h": "horse"}, [("p", verb, "h")]) for verb in ("riding", "eating"))
    match = XtcMatcher(default_lexicon(), None).match(*pair, lambda first, second: 0.5)
    assert (match.xtc.edges.f1, match.scores["relation"].f1) == (1, 0)
