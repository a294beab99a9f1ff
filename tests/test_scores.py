import pytest

from metrics.scores import count_facts, estimate_metrics
from sgcore.errors import InputError
from sgcore.fact_table import as_rows, as_table, read_table, write_table
from sgcore.facts import Fact, Side


def table(scores, pairing="native", scenes=1):
    def side(score):
        return Side(status="unscored", reason="outage") if score is None else Side(status="scored", score=score)

    shared = {"benchmark": "b", "model": "m", "task": "t", "kind": "object", "statement": "s", "gold": "x"}
    return as_table(
        Fact(**shared, item=index * scenes // len(scores), fact=index, pairing=pairing, g=side(g), u=side(u))
        for index, (g, u) in enumerate(scores)
    )


def values(facts):
    return {name: estimate.value for name, estimate in estimate_metrics(facts).items()}


def test_values_worked_by_hand():
    facts = table([(1, 1), (0, 0), (1, 0), (0.6, 1), (1, None)])
    assert values(facts) == pytest.approx(
        {"g": 3.6 / 5, "u": 2 / 4, "ccta": 2.6 / 4, "aw_ccta": 1.48 / 4, "g_paired": 2.6 / 4, "u_paired": 2 / 4}
    )
    counts = count_facts(facts)
    assert (counts.total, counts.paired, counts.unscored) == (5, 4, 1)


def test_nothing_gives_null_not_zero():
    assert set(values(table([])).values()) == {None}


def test_proxies_stay_out_of_ccta():
    scores = values(table([(1, 1)], pairing="proxy"))
    assert (scores["g"], scores["ccta"]) == (1, None)


def test_the_interval_is_over_scenes():
    scores = [(1, 1)] * 200 + [(0, 0)] * 200
    few, many = (estimate_metrics(table(scores, scenes=scenes))["g"] for scenes in (10, 400))
    assert few.low < 0.3 < 0.44 < many.low < 0.5 < many.high < 0.56 < 0.7 < few.high
    assert estimate_metrics(table(scores, scenes=4))["g"].low is None


@pytest.mark.parametrize(
    "side",
    [
        {"status": "scored"},
        {"status": "scored", "score": 5},
        {"status": "scored", "score": float("nan")},
        {"status": "no_output", "score": 0.5},
        {"status": "not_measured", "score": 0},
        {"status": "unscored"},
    ],
)
def test_a_score_must_fit_its_status(side):
    with pytest.raises(InputError, match=r"^here: "):
        Side.parse(side, "here")


def test_the_stored_table_is_checked_when_read(tmp_path):
    facts, path = table([(1, 0), (0.2, None)]), tmp_path / "facts.parquet"
    write_table(path, facts)
    assert as_rows(read_table(path)) == as_rows(facts)
    write_table(path, facts.assign(g=[5.0, 0.2]))
    with pytest.raises(InputError, match=r"fact 0 has a g that is outside \[0, 1\]"):
        read_table(path)
