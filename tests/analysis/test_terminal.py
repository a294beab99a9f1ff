"""A result fits one screen, and says what it holds back."""

import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from sgeval.analysis.summary import answer_of
from sgeval.render.cautions import grouped_failures, grouped_warnings
from tests.support.runs import CASES

UNISON = CASES / "unison"


def scored(sgeval, name, *flags, **columns):
    rows = pd.DataFrame(columns)
    rows.assign(item=rows["fact"]).to_csv(f"{name}.csv", index=False)
    return sgeval("score", "table", f"{name}.csv", "--model", name, "-o", name, *flags)


def test_a_benchmark_fits_one_screen_and_verbose_has_the_rest(sgeval):
    command = (
        *("score", "unison", UNISON / "Inference_Pipeline/result/Toy-Edit-7B", "--data", UNISON / "data"),
        *("--replies", UNISON / "judge_replies.json", "-o", "run"),
    )
    brief, full, as_json = (sgeval(*command, *flags, status=3) for flags in ((), ["--verbose"], ["--json"]))
    summary = json.loads(Path("run/summary.json").read_text())
    assert len(brief.output.splitlines()) <= 25
    assert brief.output.index("AW-CCTA") < brief.output.index("warning:")
    for view in ("native", "corrected"):
        assert f"Overall {100 * summary[view]['overall']:.1f}" in brief.stdout
    assert re.search(rf"G .*{summary['metrics']['g']['value']:.3f}.* 45 \(56%\)", brief.stdout)
    assert "sgeval facts run" in brief.stdout
    shown = sum(warning in brief.stderr for warning in summary["warnings"])
    assert f"{len(summary['warnings']) - shown} more warnings" in brief.stderr
    assert all(warning in full.stderr and warning in as_json.stderr for warning in summary["warnings"])
    assert all(f"failed: {name}: " in full.stderr for name in summary["failures"])
    assert json.loads(as_json.stdout) == summary
    for term in ("CCTA", "SA", "Coverage", "Integrity ratio", "Balanced", "Matched only"):
        assert f"\n{term} = " in full.stdout


@pytest.mark.parametrize("flags", [(), ("--verbose",)])
def test_a_side_that_was_not_measured_gets_no_rows(sgeval, flags):
    said = scored(sgeval, "a", *flags, fact=list("xyz"), g=[1, 0, 1], u=None, u_status="not_measured").stdout
    assert re.search(r"^ G .*0\.667", said, re.MULTILINE)
    assert not re.search(r"^ (U|CCTA|SA) ", said, re.MULTILINE)
    assert ("Not measured: U and CCTA." in said) != bool(flags)


def test_warnings_that_name_a_score_outlast_the_others():
    many = [f"native misreads item {n}" for n in range(9)]
    twice = ["base: partial runs", "gta: partial runs"]
    assert grouped_warnings([*many, *twice, "so G is too low"]) == [
        "so G is too low",
        "base, gta: partial runs",
        many[0],
        "8 more warnings may bear on these scores, 8 of them on the benchmark's own arithmetic. --verbose lists them.",
    ]
    assert grouped_warnings(many[:4]) == many[:4]
    weighty = [f"{n} facts are left out of U" for n in range(6)]
    assert grouped_warnings([*many, *weighty])[:-1] == weighty


def test_every_failure_is_named_or_counted():
    failures = dict.fromkeys("abcde", "timed out") | {str(n): f"reason {n}" for n in range(6)}
    first, *_, last = grouped_failures(failures, "--json")
    assert first == "failed: a, b, c and 2 more: timed out"
    assert last == "... and 2 more failures, which --json lists."


def test_several_runs_stand_side_by_side_by_fact(sgeval):
    asked = {"statement": ["Cup is red.", "Dog sits.", "Sky is blue."], "question": ["Which hue?", "Pose?", "Sky?"]}
    scored(sgeval, "old", fact=list("xyz"), g=[0, 1, 1], u=1, g_answer=["pink", "sits", "blue"], **asked)
    backwards = {name: texts[::-1] for name, texts in asked.items()}
    scored(sgeval, "new", fact=list("zyx"), g=[1, 0, 1], u=1, g_answer=["blue", "runs", "red"], **backwards)
    result = sgeval("facts", "old", "new")
    assert re.search(r"Cup is red\. +g 0\.0 pink.* g 1\.0 red *\n +Q: Which hue\?", result.stdout)
    assert re.search(r"Dog sits\. +g 1\.0 sits +g 0\.0 runs", result.stdout)
    assert "Sky" not in result.stdout
    assert "2 of 3 facts failed in at least one run" in result.stdout
    rows = pd.read_csv(io.StringIO(sgeval("facts", "old", "new", "--failed", "--format", "csv").stdout))
    assert rows[["run", "g_answer"]].to_numpy().tolist() == [
        ["old", "pink"],
        ["old", "sits"],
        ["new", "red"],
        ["new", "runs"],
    ]
    groups = pd.read_csv(io.StringIO(sgeval("facts", "old", "new", "--by", "item", "--format", "csv").stdout))
    assert groups.query("metric == 'g' and item == 'x'").set_index("run")["value"].to_dict() == {"old": 0, "new": 1}
    assert "Q: Which hue?" in sgeval("facts", "old").stdout


def test_runs_with_other_facts_are_marked_or_refused(sgeval):
    for name, facts in (("a", "xy"), ("b", "y"), ("c", "z")):
        scored(sgeval, name, fact=list(facts), g=0, u=1)
    assert "not in this run" in sgeval("facts", "a", "b").stdout
    assert "share no fact" in sgeval("facts", "a", "b", "c", status=2).stderr


def test_a_relation_found_from_its_other_end_does_not_read_as_a_fault():
    row = {"g_answer": "left of (reversed)", "u_answer": "x (reversed)"}
    assert answer_of(row | {"g": 1}, "g") == "left of, from the other object"
    assert answer_of(row | {"g": 0}, "g") == "left of, but the other way round"
    assert answer_of(row | {"g": 0}, "u") == "x (reversed)"
