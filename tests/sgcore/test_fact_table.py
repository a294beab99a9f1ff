import pytest

from sgcore.errors import InputError
from sgcore.fact_table import as_rows, read_table, write_table
from sgcore.facts import Side
from tests.support.tables import table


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
    facts, path = table([(1, 0), (0.2, None)], same_answer=[False, None]), tmp_path / "facts.parquet"
    write_table(path, facts)
    assert as_rows(read_table(path)) == as_rows(facts)
    write_table(path, facts.assign(g=[5.0, 0.2]))
    with pytest.raises(InputError, match=r"fact 0 has a g that is outside \[0, 1\]"):
        read_table(path)
