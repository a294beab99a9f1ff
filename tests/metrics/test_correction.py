import numpy as np
import pytest

from sgeval.metrics.scores import fact_scores
from sgeval.metrics.stats.correction import SIDES_OF, correct_mean, correct_metrics
from tests.support.judged import Judge, Population
from tests.support.tables import GONE, table

NAN = np.nan


def test_the_mean_error_is_added_only_for_the_facts_that_we_judged():
    facts = table([(0, 1), (0, 1), (1, 1), (1, 0), (GONE, 1), (GONE, 1), (None, 1), (1, 1)], scenes=4)
    doubtful = {"g": (facts["g_status"] == "scored").to_numpy(), "u": np.ones(8, dtype=bool)}
    marks = {"g": np.array([1, NAN, 1, *[NAN] * 5]), "u": np.array([1, NAN, 1, NAN, 0, NAN, 1, NAN])}
    found = {name: e.value for name, e in correct_metrics(fact_scores(facts), doubtful, marks).items()}
    # Of the pairs, the first gains 1, the third nothing, and the fifth, now wrong on both sides, 1 in CCTA alone.
    expected = {"g": (3 + 5 / 2) / 7, "u": 7 / 8 - 1 / 4, "ccta": 2 / 7 + 2 / 3, "aw_ccta": 2 / 7 + 1 / 3}
    assert found == pytest.approx(expected)


def test_pairs_that_lack_a_drawing_cannot_stand_for_unmarked_ones():
    scores = fact_scores(table([(GONE, 1), (GONE, 1), (1, 1), (1, 1)], scenes=4))
    doubtful = {"g": np.arange(4) > 1, "u": np.ones(4, dtype=bool)}
    found = correct_metrics(scores, doubtful, {"g": np.full(4, NAN), "u": np.zeros(4)})
    assert (found["u"].value, found["ccta"].value) == (0, None)


def test_marking_every_fact_gives_the_persons_own_scores():
    population = Population(np.random.default_rng(0), 100)
    true, judged = population.run(20, Judge(0.3, 0.1, 0.5))
    found = population.review(true, judged, len(true))
    assert (found["g"].value, found["ccta"].value) == pytest.approx((true[:, 0].mean(), np.mean(np.equal(*true.T))))


def test_a_sample_without_errors_does_not_prove_that_there_are_none():
    marks = np.where(np.arange(10_000) < 100, 1.0, NAN)
    assert 0.96 < correct_mean(np.ones(10_000), marks, np.ones(10_000, dtype=bool), np.arange(10_000)).low < 0.975


def test_errors_that_share_scenes_widen_the_interval():
    theirs, everywhere = np.repeat([1.0, 0.0], 200), np.ones(400, dtype=bool)
    apart, together = (correct_mean(np.ones(400), theirs, everywhere, np.arange(400) // size) for size in (1, 10))
    assert together.high - together.low > 3 * (apart.high - apart.low)


def test_one_marked_scene_gives_no_interval_and_none_gives_no_value():
    one, none = (correct_mean(np.ones(3), np.array([m, NAN, NAN]), np.ones(3, bool), np.arange(3)) for m in (1, NAN))
    assert (one.value, one.low, none.value) == (1, None, None)


def test_intervals_cover_the_truth_under_a_biased_judge():
    population = Population(np.random.default_rng(0), 3000)
    runs = [population.review(*population.run(100, Judge(0.25, 0.05, 0.5)), 200) for _ in range(200)]
    for name in SIDES_OF:
        assert np.mean([run[name].low <= population.truth[name] <= run[name].high for run in runs]) >= 0.93
        assert np.mean([run[name].high - run[name].low for run in runs]) < 0.25
