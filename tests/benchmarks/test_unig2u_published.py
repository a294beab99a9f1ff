"""The paper's tables from their parts, and `sgeval correlate`."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

from sgeval.benchmarks.unig2u.native import overall_rating, study_figures
from sgeval.benchmarks.unig2u.tasks import REGIMES, SUBTASKS, TASKS
from sgeval.metrics.stats.correlation import spearman
from tests.benchmarks.test_unig2u import BASE, DIRECT, GTA, score

COLUMNS = dict(
    zip(REGIMES, ("real_world", "geometry", "physics", "puzzles", "chart", "spatial", "perception"), strict=True)
)
ROUNDING = 0.00501
BAGEL = {
    "base": "54 32 21 0 46 42 31 23 16.87 7.46 51 9.25 78 17 26 29 20 35 86 6 74 18 91 34 35 28 22 25 32 11.04",
    "direct": "50 26 58 0 40 35 37 30 7.23 2.15 52 0.9 92 26 31 20 26 39 91 2 88 18 91 20 31 46 35 26 42 9",
    "gta": "46 19.5 58 2 43 38 41 31 4.82 28.1 55 19.45 91 25 36 27 24 33 81 2 81 17 80 20 30 43 35 26 40 9.82",
}


def table(shared_data, name):
    return list(csv.DictReader((shared_data / "unig2u-tables" / name).read_text().splitlines()))


def correlate(sgeval, *arguments):
    return json.loads(sgeval("correlate", *arguments, "--json").stdout)


def between(found, first, second):
    return found["models"][found["runs"].index(first)][found["runs"].index(second)]


def test_bagel_through_the_commands(sgeval):
    for run, scores in BAGEL.items():
        values = dict(zip(SUBTASKS, map(float, scores.split()), strict=True))
        results = {t.gta_name if run == "gta" else t.name: {f"{t.metric},none": values[t.subtask] / 100} for t in TASKS}
        Path(run).mkdir()
        Path(run, "20260101_000000_results.json").write_text(json.dumps({"results": results}))
    native = score(sgeval, *(f"--{run}={run}" for run in BAGEL), "--model", "bagel", "-o", "run")["native"]
    printed = {"base/overall": 33.35, "direct/overall": 35.84, "gta/overall": 36.10, "gta/Puzzles and Games": 31.58}
    assert {key: 100 * native[key] for key in printed} == pytest.approx(printed, abs=ROUNDING)
    assert [100 * native[f"delta_{name}"] for name in ("umm", "gta", "g2u")] == pytest.approx(
        [2.49, 0.26, 2.75], abs=0.01
    )
    found = correlate(sgeval, "run")
    assert between(found, "bagel (direct)", "bagel (gta)") == pytest.approx(0.6658, abs=5e-5)
    assert (found["tasks"], found["p"]) == (None, None)


def test_all_43_rows(shared_data):
    rows = table(shared_data, "scores.csv")
    assert len(rows) == 43
    for row in rows:
        figures = study_figures({"direct": {task: float(row[task.alias]) for task in TASKS}})
        for group, column in (COLUMNS | {"overall": "overall"}).items():
            assert figures[f"direct/{group}"] == pytest.approx(float(row[f"printed_{column}"]), abs=ROUNDING)


@pytest.mark.parametrize("rating", ["ra", "al"])
def test_overall_ratings(shared_data, rating):
    for row in table(shared_data, "ra_al.csv"):
        overall = overall_rating({regime: float(row[f"{column}_{rating}"]) for regime, column in COLUMNS.items()})
        assert overall == pytest.approx(float(row[f"overall_{rating}"]), abs=0.01)


def test_published_correlations(sgeval, shared_data):
    found = correlate(sgeval, shared_data / "unig2u-tables" / "scores.csv")
    assert between(found, "bagel(direct)", "bagel(GtA)") == pytest.approx(0.6658, abs=5e-5)
    assert between(found, "mio(direct)", "mio(GtA)") == pytest.approx(0.60, abs=0.005)
    assert found["within_base"] == pytest.approx(0.441, abs=5e-4)
    assert found["within_base_null"] == pytest.approx({"value": 0.441, "low": 0.38, "high": 0.51}, abs=0.015)
    printed = correlate(sgeval, shared_data / "unig2u-tables" / "printed_deltas.csv", "--without", "UAE(GtA)")
    assert between(printed, "mio(direct)", "mio(GtA)") == pytest.approx(-0.42, abs=0.005)
    assert (len(printed["runs"]), printed["p"]) == (28, None)


def test_spearman_keeps_ties_and_has_none_for_a_constant():
    vectors = np.array([[0.3 - 0.1, 0.2, 0.5, 0.1], [1, 2, 3, 0], [7, 7, 7, 7]])
    found = spearman(vectors)
    assert found[0, 1] == pytest.approx(spearmanr([2, 2, 5, 1], vectors[1]).statistic)
    assert np.isnan(found[2]).all()


def test_the_null_is_seeded_and_tells_real_kinship(sgeval):
    random = np.random.default_rng(0)
    lines = [",".join(["run", "base", *SUBTASKS])]
    for family in "abc":
        base, habit = random.uniform(49, 51, 30), random.uniform(-20, 20, 30)
        rows = {f"{family},": base} | {f"{family}{n},{family}": base + habit + random.normal(size=30) for n in range(4)}
        lines += [",".join([name, *map(str, values)]) for name, values in rows.items()]
    Path("t.csv").write_text("\n".join(lines))
    first, again, other = (correlate(sgeval, "t.csv", "--shuffles", 99, "--seed", seed) for seed in (1, 1, 2))
    assert first == again
    assert first["within_base_null"] != other["within_base_null"]
    assert first["p"] < 0.05
    assert "With shuffled bases, it is" in sgeval("correlate", "t.csv", "--shuffles", 9).stdout


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("run,base,maze\na,b,1", "its base, 'b', has no row"),
        ("run,maze\na,high", "line 2: maze is 'high'"),
        ("run,maze\na,1\na,2", "a second row"),
        ("run,other\na,1", "has no scores"),
        ("run,maze\na,1\nb,2", "3 subtasks"),
    ],
)
def test_bad_tables(sgeval, content, text):
    Path("t.csv").write_text(content)
    assert text in sgeval("correlate", "t.csv", status=2).stderr


@pytest.mark.slow
def test_runs_need_a_base_and_may_be_corrected(sgeval):
    score(sgeval, "--direct", DIRECT, "-o", "alone")
    assert "--base" in sgeval("correlate", "alone", status=2).stderr
    score(sgeval, "--base", BASE, "--direct", DIRECT, "--gta", GTA, "-o", "run")
    assert correlate(sgeval, "run")["models"] != correlate(sgeval, "run", "--corrected")["models"]
