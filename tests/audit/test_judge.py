import json
from pathlib import Path

import numpy as np
import pytest

from sgeval.audit.findings import Sample
from sgeval.audit.judge_cases import read_cases
from sgeval.metrics.stats.correction import estimate_kappa
from tests.support.mock_server import prompt_of, serving

OWN = """question,gold,answer,verdict,kind
What color is the car?,red,Crimson,yes,attribute
What color is the car?,red,Blue,no,attribute
What color is the bus?,black|white,White,No,attribute
What is this?,couch,A sofa,1,object
What is that?,cup,A beaker,true,object
"""


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def audited(sgeval, data, *flags, judge="rules", status=0):
    found = json.loads(sgeval("audit", "judge", data, "--judge", judge, "--json", *flags, status=status).stdout)
    return found, {name: figure["value"] for name, figure in found["metrics"].items()}


def vqa_folder(*answer_lists):
    questions = [{"question_id": n, "question": "What color is it?"} for n in range(len(answer_lists))]
    annotations = [
        {"question_id": n, "question_type": "what color", "answer_type": "other", "multiple_choice_answer": given[0]}
        | {"answers": [{"answer": answer} for answer in given]}
        for n, given in enumerate(answer_lists)
    ]
    written("vqa/v2_OpenEnded_mscoco_val2014_questions.json", json.dumps({"questions": questions}))
    written("vqa/v2_mscoco_val2014_annotations.json", json.dumps({"annotations": annotations}))
    return Path("vqa")


def test_kappa_of_a_worked_table_and_its_interval_over_questions():
    ours, theirs = np.repeat([[1.0, 1], [1, 0], [0, 1], [0, 0]], [20, 5, 10, 15], axis=0).T
    once = estimate_kappa(ours, theirs, list(map(str, range(50))))
    assert once.low < once.value == pytest.approx(0.4)
    # Nine more copies of each answer are no new evidence.
    repeated = estimate_kappa(np.tile(ours, 10), np.tile(theirs, 10), list(map(str, range(50))) * 10)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))
    assert estimate_kappa(np.ones(3), np.ones(3), ["a", "b", "c"]).value is None


def test_unscored_answers_are_left_out_counted_and_shown_as_refused_too(sgeval):
    found, values = audited(sgeval, written("own.csv", OWN))
    assert (values["agreement"], values["kappa"], values["wrong_refused"]) == (0.75, 0.5, 0.5)
    assert (values["unscored_as_zero/agreement"], values["object/agreement"]) == (0.6, 1)
    assert (found["counts"]["questions"], found["counts"]["unscored"]) == (4, 1)
    assert "1 answer unscored" in " ".join(found["warnings"])
    assert "Cohen's kappa" in sgeval("audit", "judge", "own.csv", "--judge", "rules").stdout


def test_a_served_judge_gets_what_the_rules_leave_and_its_failures_are_listed(sgeval):
    with serving(lambda body: "4") as server:
        found, values = audited(sgeval, written("own.csv", OWN), judge=server.model)
    prompts = list(map(prompt_of, server.requests))  # those of blind strategies too
    assert sum("A beaker" in prompt for prompt in prompts) == 1
    assert (values["agreement"], values["model/agreement"], found["counts"]["judged_by_model"]) == (0.8, 1, 1)
    with serving(lambda body: "Who knows") as server:
        found, _ = audited(sgeval, written("one.csv", OWN.replace("beaker", "flask")), judge=server.model, status=3)
    assert list(found["failures"]) == ["one.csv, line 6"]


def test_jsonl_takes_lists_numbers_and_the_names_in_a_relation(sgeval):
    asked = {"question": "Where is the cat?", "gold": ["on"], "kind": "relation", "subject": "cat", "object": "couch"}
    rows = [
        asked | {"answer": "The couch is on the cat.", "verdict": False},
        asked | {"answer": "The cat is on the sofa.", "verdict": True},
        {"question": "How many?", "gold": 3, "answer": "three", "verdict": 1},
    ]
    _, values = audited(sgeval, written("own.jsonl", "\n".join(map(json.dumps, rows))))
    assert values["agreement"] == values["kappa"] == 1


def test_vqa_cases_and_the_form_without_copies(sgeval):
    folder = vqa_folder(["red"] * 7 + ["crimson"] * 2 + ["gray"], ["blue"] * 9 + ["red"], ["grey"] * 10)
    cases = read_cases(folder, Sample())
    assert [(c.request.answer, c.request.gold, c.right, c.probe) for c in cases if c.unit == "0"] == [
        ("red", ("crimson", "gray", "red"), True, False),
        ("red", ("crimson", "gray"), True, True),
        ("blue", ("crimson", "gray", "red"), False, False),
    ]
    assert read_cases(folder, Sample(limit=1)) == [case for case in cases if case.unit == cases[0].unit]
    _, values = audited(sgeval, folder / "v2_mscoco_val2014_annotations.json")
    assert (values["right_accepted"], values["wrong_refused"], values["accepted_without_copies"]) == (1, 1, 0.5)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("own.csv", OWN.replace(",no,", ",maybe,"), "line 3: verdict is 'maybe'"),
        ("own.csv", OWN.replace("couch", ""), "line 5: gold"),
        ("own.csv", OWN.replace("couch", "['couch']"), "Put | between"),
        ("own.csv", OWN.replace("verdict", "mark"), "verdict column"),
        ("own.csv", OWN.splitlines()[0], "holds no answers"),
        ("own.jsonl", '{"question": "Q", "gold": "a", "answer": "b", "verdict": 4}', "line 1: verdict is 4"),
        ("nq/NQ301_human.tsv", "Question\tModel answer\tAcceptable?\nwho\tme\tYes", "reference answers to 'who'"),
        ("vqa/annotations.json", "{}", "*questions.json"),
        ("other/notes.txt", "", "has neither"),
    ],
)
def test_bad_data_is_named(sgeval, name, text, message):
    data = written(name, text).partition("/")[0]
    assert message in " ".join(sgeval("audit", "judge", data, "--judge", "rules", status=2).output.split())


@pytest.mark.slow
def test_nq301_as_published_and_its_halves(sgeval, shared_data):
    folder = shared_data / "answer-judgments-nq301"
    whole, _ = audited(sgeval, folder / "NQ301_human.tsv")
    fit, report = (audited(sgeval, folder, "--half", half)[0]["counts"] for half in ("fit", "report"))
    assert (whole["counts"]["answers"], whole["counts"]["right_answers"]) == (860, 481)
    assert fit["questions"] + report["questions"] == whole["counts"]["questions"] == 177


def test_kappa_has_no_interval_against_a_rater_who_never_varies():
    found = estimate_kappa(np.ones(6), np.array([1.0, 0, 1, 1, 0, 1]), list("aabbcc"))
    assert (found.value, found.low) == (pytest.approx(0), None)
