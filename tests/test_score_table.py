import json
from pathlib import Path

import pandas as pd
import pytest

import sgeval as api
from tests.test_score_xtc import CASE, warned

ROWS = "item,kind,g,u\n1,object,1,1\n1,relation,0.4,0.8\n2,object,0,0\n3,object,1,\n"


@pytest.fixture
def score(sgeval):
    def run(content, *options, name="mine.csv", status=0):
        if content is not None:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = sgeval("score", "table", name, "--json", *options, status=status)
        return result.stderr if status else json.loads(result.stdout)

    return run


def test_a_plain_table(score):
    summary = score(ROWS)
    found = [summary["metrics"][name]["value"] for name in ("g", "u", "ccta", "aw_ccta", "sa")]
    assert found == pytest.approx([0.6, 0.6, 2.6 / 3, 1.36 / 3, None])
    assert (summary["model"], summary["facts"]["unscored"], summary["facts"]["scenes"]) == ("mine", 1, 3)
    assert warned(summary, "SA is null")


def test_spreadsheets_and_parquet_give_the_same(score):
    plain = score(ROWS)["metrics"]
    pd.read_csv("mine.csv").to_parquet("mine.parquet")
    assert score(None, name="mine.parquet")["metrics"] == plain
    saved = "My scores;;;\r\n Image ID ;Kind;G;U\r\n1,0;Object;TRUE;1\r\n;;;\r\n1;relation;0,4;0,8\r\n2;object;0;0\r\n3;object;1;\r\n"  # noqa: E501
    assert score(saved.encode("utf-16"))["metrics"] == plain


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("g,u\n1,1\n1,5\n", "line 3: u is '5'"),
        ("g,u\nNaN,1\n", "line 2: g is 'NaN'"),
        ("g,u\n-0.1,1\n", "line 2: g is '-0.1'"),
        ("g,u\n1,yes\n", "line 2: u is 'yes'"),
        ("gen,und\n1,1\n", "has no g and u column"),
        ("g,u\n", "has no rows"),
        ("g,u,item\n1,1,a\n1,1,\n", "line 3: item is empty"),
        ("g,u,item,fact\n1,1,a,f\n1,0,a,f\n", "line 3: fact is 'f'"),
        ("g,u,g_status\n1,1,no_output\n", "does not fit its status"),
    ],
)
def test_bad_tables_are_refused(score, content, message):
    assert message in score(content, status=2)


def test_rows_without_items_are_scenes_with_a_warning(score):
    summary = score("g,u,note\n1,1,a\n1,0,b\n")
    assert (summary["facts"]["scenes"], warned(summary, "too narrow"), warned(summary, "not used: note")) == (
        2,
        True,
        True,
    )


def test_answers_give_sa(score):
    summary = score("g,u,g_answer,u_answer\n0,0,grey,It is gray\n0,0,red,blue\n")
    assert summary["metrics"]["sa"]["value"] == 0.5


def test_each_model_gets_a_folder_inside_the_output(score, sgeval):
    content = "model,item,g,u\n../a,1,1,1\n../a,2,1,1\nb,2,0,1\nb,1,0,1\n"
    assert [run["metrics"]["g"]["value"] for run in score(content, "-o", "runs")["runs"]] == [1, 0]
    assert json.loads(sgeval("compare", *sorted(Path("runs").iterdir()), "--json").stdout)["tests"][0]["facts"] == 2
    assert score(content, "--model", "b")["model"] == "b"


def test_our_own_exports_score_the_same(score, sgeval):
    ours = json.loads(sgeval("score", "xtc", CASE, "--model", "showo", "-o", "run", "--json").stdout)
    for again in (score(sgeval("facts", "run", "--format", "csv").stdout), score(None, name="run/facts.parquet")):
        assert (again["metrics"], again["attribution"]) == (ours["metrics"], ours["attribution"])


def test_two_non_answers_do_not_agree(score):
    summary = score("g,u,g_answer,u_answer\n0,0,None.,None.\n0,0,unknown,unknown\n")
    assert [summary["metrics"][name]["value"] for name in ("sa", "coverage", "outcome/missing")] == [0, 0, 1]
    assert warned(summary, "no g_status column")


def test_renumbered_facts_are_not_compared(score, sgeval):
    score("fact,item,g,u\n0,a,1,1\n1,b,0,0\n", "-o", "first")
    score("fact,item,g,u\n0,b,0,0\n", "-o", "second")
    assert "not one fact" in sgeval("compare", "first", "second", status=2).stderr


def test_a_frames_index_is_read_and_its_images_are_not(score):
    frame = pd.DataFrame({"model": ["a", "b"], "g": [0.5, 1], "u": [1, 1], "picture": [b"\xff", b"\xfe"]})
    with pytest.warns(UserWarning, match=r"picture|item"):
        assert api.score("table", frame.set_index("model"), model="a").summary["metrics"]["g"]["value"] == 0.5
    frame.set_index("model").to_parquet("mine.parquet")
    assert len(score(None, name="mine.parquet")["runs"]) == 2
