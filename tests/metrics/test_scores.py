from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcore.errors import InputError
from sgeval.metrics.estimates import break_down, estimate_all_views, estimate_metrics
from sgeval.metrics.scores import OUTCOMES, count_facts
from sgeval.metrics.summary import attribute_losses, summarise
from tests.support.tables import GONE, table, values

FIVE = [(1, 1), (0, 0), (1, 0), (0.6, 1), (1, None)]
score = st.sampled_from([0, 0.2, 0.4, 0.6, 0.8, 1, GONE]) | st.floats(0, 1)
rows = st.lists(
    st.tuples(score, score, st.sampled_from("abc"), st.integers(0, 3), st.booleans()), min_size=1, max_size=12
)
# The properties hold for any number of resamples, and drawing them is what takes the time.
few_resamples = patch("sgeval.metrics.bootstrap.RESAMPLES", 20)


def of(facts):
    kinds, scenes, same = (list(column) for column in list(zip(*facts, strict=True))[2:])
    return table(facts, scenes=scenes, kind=kinds, same_answer=same)


def test_values_worked_by_hand():
    facts = table(FIVE, same_answer=[None, True, None, None, None])
    assert values(facts, "g", "u", "g_paired", "u_paired") == pytest.approx([3.6 / 5, 2 / 4, 2.6 / 4, 2 / 4])
    assert values(facts, "ccta", "aw_ccta", "sa", "aw_sa") == pytest.approx([2.6 / 4, 1.48 / 4, 3 / 4, 2 / 4])
    assert values(facts, *(f"quadrant/{name}" for name in ("AC", "AH", "GD", "UD"))) == [0.5, 0.25, 0.25, 0]
    # Against a u of 0 or 1 at even odds, every g agrees by one half.
    assert values(facts, "integrity", "expected_ccta", "chance_corrected") == pytest.approx([2 / 3, 0.5, 0.3])
    counts = count_facts(facts)
    assert (counts.total, counts.paired, counts.unscored) == (5, 4, 1)


def test_balancing_weighs_scenes_and_then_kinds_equally():
    facts = table([(1, 1), (1, 1), (0, 1), (0, 1), (1, 0)], scenes=[1, 1, 1, 1, 2], kind=list("aaaba"))
    assert values(facts, "g") == pytest.approx([3 / 5])
    assert values(facts, "g", "u", balanced=True) == pytest.approx([((2 / 3 + 0) / 2 + 1) / 2, 1 / 2])


def test_matched_facts_and_groups():
    facts = table([(1, 1), (0.2, 1), (GONE, 1), (GONE, 0)], label=["cat", "dog", "dog", None])
    metrics = estimate_all_views(facts)
    assert [metrics[name].value for name in ("g", "coverage", "matched/g", "matched/u")] == [0.3, 0.5, 0.6, 1]
    assert {name: found.metrics["g"].value for name, found in break_down(facts, "label").items()} == {
        "cat": 1,
        "dog": 0.1,
    }


@pytest.mark.parametrize(
    ("percentages", "published"),
    [
        ((50.6, 3.3, 3.7, 20.4, 22.1), (0.538, 0.506, 0.527)),
        ((38.6, 3.4, 5.5, 22.6, 29.9), (0.420, 0.386, 0.619)),
        ((36.7, 2.3, 2.8, 14.8, 43.3), (0.390, 0.367, 0.551)),
        ((16.0, 2.5, 7.5, 18.0, 56.0), (0.185, 0.160, 0.751)),
        ((6.1, 1.0, 2.9, 4.9, 85.1), (0.071, 0.061, 0.736)),
    ],
    ids=["BAGEL", "Show-o-2", "OmniGen-2", "MMaDA", "Show-o"],
)
def test_xtc_benchs_published_outcomes_give_its_published_sa(percentages, published):
    examples = (1, 1, None), (0, 0, True), (0, 0, False), (1, 0, None), (GONE, 1, None)
    facts = [fact for fact, share in zip(examples, percentages, strict=True) for _ in range(round(10 * share))]
    found = table(facts, same_answer=[fact[2] for fact in facts])
    assert values(found, "sa", "aw_sa") == pytest.approx(published[:2], abs=0.001)
    assert values(found, "contradicted") == pytest.approx(published[2:], abs=0.01)
    assert values(found, "coverage") == pytest.approx([1 - percentages[-1] / 100], abs=0.001)


def test_a_drawing_that_holds_no_answer_is_missing_not_wrong():
    facts = table([(0, 0)], g_cause="missing_relation")
    assert values(facts, "outcome/missing", "coverage", "sa") == [1, 0, 0]


def test_sa_is_null_when_two_wrong_answers_cannot_be_compared():
    assert values(table([(1, 1), (0, 0)]), "sa", "contradicted", "aw_sa") == [None, None, 0.5]


def test_nothing_gives_null_not_zero():
    assert {estimate.value for estimate in estimate_all_views(table([])).values()} == {None}
    assert values(table([(1, 0)]), "integrity", "contradicted") == [None, None]
    assert values(table([(1, 1)]), "chance_corrected") == [None]


@pytest.mark.parametrize("bad", [float("nan"), float("inf"), -0.2, 5])
def test_a_score_that_is_no_fraction_is_an_error(bad):
    with pytest.raises(InputError, match="fact 1 has a u that is outside"):
        estimate_metrics(table([(1, 1), (1, bad)]))


def test_proxies_stay_out_of_ccta():
    metrics = estimate_all_views(table([(1, 1), (0.4, 0.2)], pairing=["native", "proxy"]))
    assert [metrics[name].value for name in ("g", "ccta", "proxy/g", "proxy/ccta")] == [1, 1, 0.4, 0.8]


def test_two_accuracies_that_differ_by_kind_are_no_coupling():
    easy = [(1, 1)] * 81 + [(1, 0), (0, 1)] * 9 + [(0, 0)]
    facts = easy + [(1 - g, 1 - u) for g, u in easy]
    assert values(table(facts, kind=["easy"] * 100 + ["hard"] * 100), "chance_corrected") == pytest.approx([0])
    assert values(table(facts), "chance_corrected") == pytest.approx([0.64])


def test_a_shared_failure_is_split_between_its_causes():
    facts = table(
        [(1, 1), (GONE, 1), (GONE, 0), (0.8, 1)],
        g_cause=[None, "missing_object", "missing_object", None],
        u_cause=[None, None, "wrong_answer", None],
    )
    costs = {c.cause: (c.facts, c.costs[c.side].value, c.costs["aw_ccta"].value) for c in attribute_losses(facts)}
    assert list(costs) == ["missing_object", "wrong_answer", "partly_drawn"]
    assert np.ravel(list(costs.values())) == pytest.approx([2, 0.5, 1.5 / 4, 1, 0.25, 0.5 / 4, 1, 0.05, 0.28 / 4])


@pytest.mark.slow
@few_resamples
@given(rows, st.booleans())
def test_bounds_and_identities(facts, balanced):
    metrics = estimate_metrics(of(facts), balanced)
    found = {name: estimate.value for name, estimate in metrics.items()}
    assert all(e.low <= e.value <= e.high for e in metrics.values() if e.low is not None)
    assert found["aw_ccta"] <= min(found["ccta"], (found["g"] + found["u"]) / 2) + 1e-9
    assert found["ccta"] <= 1 - abs(found["g"] - found["u"]) + 1e-9
    assert sum(found[f"outcome/{name}"] for name in OUTCOMES) == pytest.approx(1)
    assert sum(value for name, value in found.items() if name.startswith("quadrant/")) == pytest.approx(1)
    assert found["aw_sa"] == found["quadrant/AC"] <= found["sa"]


@pytest.mark.slow
@few_resamples
@given(rows)
def test_consistency_is_symmetric_in_g_and_u(facts):
    names = "ccta", "aw_ccta", "sa", "aw_sa", "expected_ccta", "integrity"
    mirrored = of([(u, g, *rest) for g, u, *rest in facts])
    assert values(mirrored, *names, "quadrant/UD") == pytest.approx(values(of(facts), *names, "quadrant/GD"))


@pytest.mark.slow
@few_resamples
@given(rows, st.data(), st.booleans())
def test_removing_an_output_never_raises_a_score(facts, data, balanced):
    """Rules out that leaving out a wrong prediction pays."""
    fewer = [(*(GONE if data.draw(st.booleans()) else score for score in fact[:2]), *fact[2:]) for fact in facts]
    before, after = (values(of(x), "g", "u", "aw_ccta", "sa", "aw_sa", balanced=balanced) for x in (facts, fewer))
    assert all(later <= earlier + 1e-9 for earlier, later in zip(before, after, strict=True))


@pytest.mark.slow
@few_resamples
@given(rows)
def test_chance_agreement_is_the_mean_over_all_pairings(facts):
    found = of(facts)
    by_kind = [[1 - abs(g - u) for g, u in product(kind.g, kind.u)] for _, kind in found.groupby("kind")]
    expected = sum(np.mean(pairs) * len(pairs) ** 0.5 for pairs in by_kind) / len(facts)
    assert values(found, "expected_ccta") == pytest.approx([expected])


@pytest.mark.slow
@few_resamples
@given(rows)
def test_costs_are_never_negative_and_add_up(facts):
    losses, scores = attribute_losses(of(facts)), values(of(facts))
    for metric in ("g", "u", "aw_ccta"):
        costs = [cost.costs[metric].value for cost in losses if metric in cost.costs]
        assert min(costs, default=0) >= 0
        assert sum(costs) == pytest.approx(1 - scores[metric], abs=1e-9)


def test_an_outage_is_not_taken_for_a_low_score():
    facts = table([(None, 1), (None, 1), (GONE, 1)], g_reason="outage")
    assert "G is too low" in summarise(facts, "b", "m", "s", []).warnings[1]
