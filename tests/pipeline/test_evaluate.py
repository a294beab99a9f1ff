import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest

from sgcore.fact_table import as_rows
from sgcore.run import RunFolder
from sgeval import load_run
from tests.support.fakes import paint
from tests.support.graphs import graph, read_lines, write_lines
from tests.support.scenes import TOY, build_suite

ANSWERS = Path("outputs/answers.jsonl")
EVAL = ("eval", "suite", "outputs", "-o", "run", "--judge", "rules")


@pytest.fixture(autouse=True)
def perfect_outputs(sgeval, segmenter):
    """Two scenes of five facts each, drawn and answered without a fault."""
    for name in "ab":
        paint(Path(f"photos/{name}.png"))
    sgeval("extract", "photos", "-o", "graphs.jsonl")
    sgeval("build", "graphs.jsonl", "-o", "suite")
    shutil.copytree("photos", "outputs/images")
    write_lines(
        ANSWERS, [{"fact": q["fact"], "answer": q["gold"][0]} for q in read_lines(Path("suite/questions.jsonl"))]
    )


def evaluated(sgeval, *options, status=0):
    summary = json.loads(sgeval(*EVAL, "--json", *options, status=status).stdout)
    assert summary == json.loads(Path("run/summary.json").read_text())
    return summary, [summary["metrics"][name]["value"] for name in ("g", "u", "ccta", "aw_ccta")]


def facts(**wanted):
    return [row for row in as_rows(RunFolder(Path("run")).read_facts()) if wanted.items() <= row.items()]


def change_answers(old, **new):
    write_lines(ANSWERS, [row | new if row["answer"] == old else row for row in read_lines(ANSWERS)])


def test_a_perfect_model_scores_one(sgeval):
    summary, scores = evaluated(sgeval)
    assert scores == [1, 1, 1, 1]
    assert (summary["model"], summary["facts"]["paired"], summary["warnings"]) == ("outputs", 10, [])
    assert all(path.is_file() for path in RunFolder(Path("run")).files)
    assert {"suite", "answers", "images/a", "images/b"} == set(json.loads(Path("run/run.json").read_text())["inputs"])


def test_each_failure_has_its_cause(sgeval):
    paint(Path("outputs/images/a.png"), cup="blue")
    paint(Path("outputs/images/b.png"), cup=None)
    change_answers("brown", answer="Green.")
    assert evaluated(sgeval)[1] == pytest.approx([0.6, 0.8, 0.4, 0.4])
    [recoloured] = facts(cause="wrong_attribute")
    assert (recoloured["item"], recoloured["gold"], recoloured["g_answer"]) == ("a", "red", "blue")
    lost = facts(item="b", cause="missing_object", g_status="no_output")
    assert [row["kind"] for row in lost] == ["object", "attribute", "relation"]
    assert len(facts(cause="wrong_answer")) == 2
    listing = sgeval("facts", "run").stdout
    assert "6 of 10 facts failed" in listing
    assert "blue (wrong attribute)" in listing
    assert (
        len(sgeval("facts", "run", "--side", "g", "--kind", "attribute", "--format", "jsonl").stdout.splitlines()) == 2
    )


def test_missing_outputs_stay_in_the_denominator_even_after_an_earlier_run(sgeval):
    """Rules out that settings go unrecorded, and lost images unnoticed."""
    evaluated(sgeval)
    Path("outputs/images/b.png").unlink()
    write_lines(ANSWERS, read_lines(ANSWERS)[1:])
    assert "other images or answers" in sgeval(*EVAL, status=2).stderr
    summary, scores = evaluated(sgeval, "--force")
    assert scores[:2] == [0.5, 0.9]
    assert len(facts(g_cause="no_image")) == 5
    assert [warning[:7] for warning in summary["warnings"]] == ["1 of 2 ", "1 of 10"]


def test_a_broken_image_scores_zero_and_is_listed(sgeval):
    Path("outputs/images/b.png").write_text("broken")
    summary, scores = evaluated(sgeval, status=3)
    assert (scores[0], list(summary["failures"])) == (0.5, ["b"])


def test_our_own_failures_are_left_out_and_counted(sgeval):
    change_answers("cup", answer="A beaker")
    change_answers("red", answer=None, error="the server was down")
    summary, scores = evaluated(sgeval, status=3)
    assert (scores, summary["facts"]["unscored"], summary["facts"]["paired"]) == ([1, 1, 1, 1], 4, 6)
    assert "A beaker" in Path("run/judge_replies.jsonl").read_text()


def test_an_absent_side_is_not_measured(sgeval):
    hidden = ANSWERS.rename("hidden.jsonl")
    assert evaluated(sgeval)[1] == [1, None, None, None]
    assert len(facts(u_status="not_measured", pairing="none")) == 10
    hidden.rename(ANSWERS)
    shutil.rmtree("outputs/images")
    assert evaluated(sgeval, "--force")[1] == [None, 1, None, None]


def test_answers_join_by_item_and_question_in_any_order(sgeval):
    rows = [
        {"item": q["item"], "question": q["question"], "answer": q["gold"][0]}
        for q in read_lines(Path("suite/questions.jsonl"))
    ]
    write_lines(ANSWERS, rows[::-1])
    assert evaluated(sgeval)[1][1] == 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: [*rows, rows[0] | {"answer": "other"}], "line 11: a second, different answer"),
        (lambda rows: [rows[0] | {"question": "Why?"}], "line 1: answers another question"),
        (lambda rows: [{"answer": "red"}], "line 1: names no question"),
        (lambda rows: [{"fact": rows[0]["fact"], "reply": "red"}], "answer is missing"),
        (lambda rows: [{"fact": "elsewhere", "answer": "red"}], "none of its answers"),
        (lambda rows: [rows[0] | {"model": "x"}, rows[1] | {"model": "y"}], "mixes the answers of x, y"),
    ],
)
def test_doubtful_answers_are_refused(sgeval, spoil, message):
    write_lines(ANSWERS, spoil(read_lines(ANSWERS)))
    assert message in sgeval(*EVAL, status=2).stderr


def test_a_rerun_calls_no_model_and_another_run_needs_force(sgeval, segmenter):
    """Rules out that resuming depends on the number of workers."""
    first, _ = evaluated(sgeval)
    seen = segmenter.seen
    assert evaluated(sgeval)[0] == first
    prompts = Path("suite/prompts.jsonl")
    prompts.write_text(prompts.read_text().replace("red", "bright red"))
    assert "different run" in sgeval(*EVAL, status=2).stderr
    assert evaluated(sgeval, "--force")[0]["signature"] != first["signature"]
    assert segmenter.seen == seen


def test_a_run_of_earlier_rules_is_graded_again_with_a_warning(sgeval, segmenter):
    summary, _ = evaluated(sgeval)
    seen, record = segmenter.seen, Path("run/run.json")
    record.write_text(re.sub(r"rules-\d+", "rules-1", record.read_text()))
    assert "as an earlier release graded it" in sgeval(*EVAL).stderr
    assert (evaluated(sgeval)[0], segmenter.seen) == (summary, seen)


def test_an_unfinished_run_is_not_read(sgeval):
    evaluated(sgeval)
    record = Path("run/run.json")
    record.write_text(record.read_text().replace("complete", "running"))
    assert "did not finish" in sgeval("facts", "run", status=2).stderr


def rebuilt(sgeval, nodes, edges):
    sgeval("build", write_lines(Path("mine.jsonl"), [graph(nodes, edges, "a")]), "-o", "suite", "--force")
    ANSWERS.unlink()
    paint(Path("outputs/images/a.png"), vase="green")
    return evaluated(sgeval)


def test_what_the_extractor_cannot_see_is_not_blamed_on_the_model(sgeval):
    nodes = {"c": ("mug", {"color": "red", "size": "big"}), "t": ("table", "plaid"), "u": "unicorn"}
    summary, scores = rebuilt(sgeval, nodes, [("c", "made for", "t"), ("u", "on", "t")])
    assert (scores[0], summary["facts"]["total"], summary["facts"]["unscored"]) == (1, 8, 5)
    assert "general class of these labels: mug" in summary["warnings"][-2]
    assert "no class for 'unicorn'" in summary["warnings"][-1]


@pytest.mark.parametrize(("predicate", "g"), [("to the left of", 1), ("right of", 0)])
def test_left_and_right_come_from_the_boxes(sgeval, predicate, g):
    rebuilt(sgeval, {"c": "cup", "v": "vase"}, [("c", predicate, "v")])
    assert [row["g"] for row in facts(kind="relation")] == [g]


def test_answers_stay_text_in_the_terminal_and_in_spreadsheets(sgeval):
    change_answers("red", answer="=1+1 \ud83d [/bold] \x1b[2J no idea")
    evaluated(sgeval)
    listing = sgeval("facts", "run").stdout
    assert "[/bold]" in listing
    assert "\x1b" not in listing
    rows = list(csv.DictReader(io.StringIO(sgeval("facts", "run", "--failed", "--format", "csv").stdout)))
    assert [row["u_answer"][:5] for row in rows] == ["'=1+1"] * 2


def test_a_users_lexicon_serves_the_judge_too(sgeval):
    change_answers("cup", answer="A beaker")
    Path("mine.toml").write_text('[labels.narrower]\ncup = ["beaker"]\n')
    summary, scores = evaluated(sgeval, "--lexicon", "mine.toml")
    assert (scores[1], summary["facts"]["unscored"]) == (1, 0)


def test_attributes_without_keys_are_scored_one_by_one(sgeval):
    rebuilt(sgeval, {"c": ("cup", {"attribute": ["red", "blue", "shiny"]})}, [])
    assert {row["gold"]: row["g"] for row in facts(kind="attribute")} == {"red": 1, "blue": 0, "shiny": None}


def test_the_size_of_a_batch_of_scenes_changes_no_fact(sgeval, monkeypatch):
    Path("study").mkdir()
    monkeypatch.chdir("study")
    build_suite(sgeval, 5)
    sgeval("run", "suite", "--model", TOY, "-o", "outputs")
    sgeval("eval", "suite", "outputs", "--judge", "rules", "-o", "whole", status=3)
    monkeypatch.setattr("sgeval.benchmarks.scenegraph.scoring._FACTS_AT_ONCE", 1)
    write_lines(Path("suite/questions.jsonl"), read_lines(Path("suite/questions.jsonl"))[::-1])
    sgeval("eval", "suite", "outputs", "--judge", "rules", "-o", "each", status=3)
    whole, each = (load_run(name).facts.sort_values("fact", ignore_index=True) for name in ("whole", "each"))
    assert whole["item"].nunique() == 5
    assert whole.equals(each)
