import numpy as np
import pytest
from scipy import stats

from sgeval.metrics.estimates import estimate_metrics
from sgeval.metrics.stats.significance import compare_runs, holm
from tests.support.tables import simulated, table, values


def test_the_interval_is_over_scenes():
    scores = [(1, 1)] * 200 + [(0, 0)] * 200
    few, many = (estimate_metrics(table(scores, scenes=scenes))["g"] for scenes in (10, 400))
    assert few.low < 0.3 < 0.44 < many.low < 0.5 < many.high < 0.56 < 0.7 < few.high
    assert estimate_metrics(table(scores, scenes=1))["g"].low is None


def test_the_interval_agrees_with_scipys_and_ignores_the_order_of_rows():
    facts = simulated(np.random.default_rng(0), 300)
    sums = facts.groupby("scene")["g"].agg(["sum", "count"]).to_numpy(dtype=float).T
    theirs = stats.bootstrap(
        sums, lambda top, bottom: top.sum() / bottom.sum(), paired=True, method="percentile", rng=0
    )
    ours = estimate_metrics(facts)["g"]
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.004)
    assert estimate_metrics(facts.sample(frac=1, random_state=0))["g"] == ours


def test_continuous_scores_get_the_same_chance_level_as_graded_ones():
    random = np.random.default_rng(0)
    graded = random.integers(6, size=(300, 2)) / 5 * 0.99
    plain, jittered = (
        estimate_metrics(table(scores.tolist(), scenes=30))["chance_corrected"]
        for scores in (graded, graded + random.random((300, 2)) * 1e-7)
    )
    assert jittered.model_dump() == pytest.approx(plain.model_dump(), abs=1e-5)


@pytest.mark.slow
def test_intervals_cover_the_truth():
    """A quick look; perf.interval_coverage has the precise figures."""
    random, names = np.random.default_rng(1), ("g", "ccta", "aw_ccta", "sa", "chance_corrected")
    truths = values(simulated(random, 20_000), *names)
    found = [estimate_metrics(simulated(random, 40)) for _ in range(200)]
    covered = [m[name].low <= truth <= m[name].high for m in found for name, truth in zip(names, truths, strict=True)]
    assert 0.92 < np.mean(covered) < 0.98


def test_independent_sides_have_no_chance_corrected_agreement():
    random = np.random.default_rng(2)
    independent, coupled = (values(simulated(random, 2000, coupling), "chance_corrected")[0] for coupling in (0, 0.6))
    assert abs(independent) < 0.02 < 0.3 < coupled


def test_a_run_against_itself_gives_p_one():
    """Rules out that a run differs from itself."""
    facts = simulated(np.random.default_rng(3), 30)
    tests = compare_runs({"a": facts, "b": facts.sample(frac=1, random_state=0)})
    assert {(test.p, test.p_holm, test.difference.value) for test in tests} == {(1, 1, 0)}
    # Thirty scenes that tie leave room for one in ten that would not.
    assert (tests[0].difference.low, tests[0].difference.high) == pytest.approx((-0.095, 0.095), abs=1e-3)


def test_p_agrees_with_an_exact_permutation_test():
    random = np.random.default_rng(4)
    first, second = random.random(10).round(1), random.random(10).round(1) ** 2
    exact = stats.permutation_test((first - second,), np.mean, permutation_type="samples", n_resamples=np.inf).pvalue
    runs = {
        name: table([(g, 1) for g in side for _ in range(5)], scenes=10) for name, side in (("a", first), ("b", second))
    }
    test = compare_runs(runs)[0]
    assert (test.metric, test.difference.value) == ("g", pytest.approx(np.mean(first - second)))
    assert test.p == pytest.approx(exact, abs=0.01)


def test_only_facts_that_both_runs_scored_are_compared():
    tests = compare_runs({"a": table([(1, 1), (0, None), (0, 0)]), "b": table([(1, 0), (1, 1)])})
    assert [(t.facts, t.first_value, t.second_value) for t in tests[:3]] == [(2, 0.5, 1), (1, 1, 0), (1, 1, 0)]


def test_holm_worked_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    runs = {name: table([(g, 1)] * 40, scenes=20) for name, g in (("a", 0), ("b", 0.5), ("c", 1))}
    assert [t.p_holm / t.p for t in compare_runs(runs) if t.metric == "g"] == pytest.approx([3] * 3)
