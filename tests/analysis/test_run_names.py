from pathlib import Path
from types import SimpleNamespace

import pytest

from sgcore.fact_table import as_rows
from sgeval.analysis.comparable import display_names
from sgeval.metrics.scores import with_classes
from tests.support.tables import GONE, table


@pytest.mark.parametrize(
    ("runs", "names"),
    [
        ([("a", "x"), ("b", "y")], ["a", "b"]),
        ([("a", "out/1k/run"), ("b", "y"), ("a", "out/2k/run")], ["a (1k)", "b", "a (2k)"]),
        ([("a", "out"), ("a", "out/again")], ["a (out)", "a (out/again)"]),
        ([("a", "x"), ("a", "y/../x")], ["a (1)", "a (2)"]),
        ([("a", None), ("a", "x")], ["a", "a (x)"]),
        ([("a", None), ("a", None), ("a (1)", None)], ["a (1) (1)", "a (2)", "a (1) (3)"]),
    ],
)
def test_runs_get_distinct_names(runs, names):
    assert display_names([SimpleNamespace(model=model, path=path and Path(path)) for model, path in runs]) == names


def test_each_paired_fact_has_a_quadrant_and_an_outcome():
    rows = as_rows(with_classes(table([(1, 0.6), (0.4, 0), (1, 0), (GONE, 1), (None, 1)])))
    assert [row["quadrant"] for row in rows] == ["AC", "AH", "GD", "UD", None]
    assert [row["outcome"] for row in rows] == ["same_correct", "uncompared", "one_sided", "missing", None]
