import json
from pathlib import Path

import pandas as pd
import pytest

import sgeval as api
from tests.benchmarks.test_score_xtc import CASE, warned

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
        ("g,und\n1,1\n", "has no u column"),
        ("g,u,g_status\n1,1,no_output\n", "line 2: g is '1'. That does not fit its status"),
        ("g,u,u_status\n1,1,scored\n1,,scored\n", "line 3: u is empty. That does not fit"),
        ("g,u,u_status\n1,1,\n\n1,0.5,unscored\n", "line 4: u is '0.5'. That does not fit"),
        ("g,u,u_status\n1,1,scored\n1,1,sco", "line 3: u_status is 'sco'"),
        ("g,u,pairing\n1,1,native\n1,1,loose\n", "line 3: pairing is 'loose'"),
        ("g,u,note\n1,0.25,a\n1,0.2", "line 3: has 2 cells where the header has 3"),
        ("g,u,kind\n1,0\n1,1,object\n", "line 2: has 2 cells"),
        ("g,u\n1,0.25\n1,0.", "line 3: u is '0.'. The file seems to end"),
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


@pytest.mark.parametrize(
    ("content", "repeats", "summaries"),
    [
        ("item,question,g,u\nx,Who?,1,1\nx,What?,1,1\ny,Who?,1,1\nx,Who?,0,1\n", "line 5.", None),
        ("item,g,u\nx,1,0\ny,0,0\n\nx,1,0\n", "line 5.", None),
        (",item,g,u\n0,x,1,0\n1,x,0,0\n2,x,1,0\n3,x,0,0\n", "line 4, line 5.", None),
        ("item,g,u\nx,1,1\nx,1,1\nx,0,1\ny,1,0\n", None, None),
        ("item,fact,label,g,u\nx,1,cup,1,1\nx,2,cup,1,1\n", None, None),
        ("item,g,u\nx,1,1\nAVERAGE:,1,1\ny,0,1\nz,0,1\n", None, "line 3."),
        ("item,task,g,u\nx,a,1,1\ny,b,0,1\nz,Grand Total,1,1\n", None, "line 4."),
        ("item,g,u\nx,1,1\ny,0,1\nz,0,0\nMittelwert,0.33,0.67\n", None, "line 5."),
        ("item,task,g,u\nmeander,all,1,1\ny,all,0,0\nz,all,0.5,1\n", None, None),
        ("item,g,u,\nx,0.,1.\ny,1.,0.\n", None, None),
    ],
)
def test_repeated_and_summary_rows_are_named(score, content, repeats, summaries):
    summary = score(content)
    for fault, lines in (("repeat earlier", repeats), ("like summaries", summaries)):
        found = [warning.partition(": ")[2] for warning in summary["warnings"] if fault in warning]
        assert [text[: len(lines or "")] for text in found] == ([lines] if lines else [])


def test_versions_are_models_of_their_own_and_no_repeats(score):
    runs = score("model,item,label,g,u\n2.0,7,cup,1,1\n2,7.0,cup,0.25,1\n2.00,7,cup,0,1\n")["runs"]
    assert {run["model"]: run["metrics"]["g"]["value"] for run in runs} == {"2.0": 1, "2": 0.25, "2.00": 0}
    assert not any(warned(run, "repeat") for run in runs)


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


def test_a_score_can_be_had_with_and_without_our_failures(sgeval):
    """Rules out that failed calls flatter a model."""
    Path("scores.csv").write_text("g,u\n" + "1,1\n" * 2 + "1,0\n" * 4 + "1,\n" * 2)
    summary = json.loads(sgeval("score", "table", "scores.csv", "-o", "run", "--json").stdout)
    assert (summary["metrics"]["u"]["value"], summary["facts"]["unscored"]) == (pytest.approx(2 / 6), 2)
    assert summary["metrics"]["unscored_as_zero/u"]["value"] == 2 / 8
    assert "unscored:left-out" in summary["signature"]
