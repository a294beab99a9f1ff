"""RealUnify's own numbers, its faults, and bad input."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import sgeval as api
from sgcore.fact_table import as_rows
from sgeval.benchmarks.realunify import CATEGORIES
from sgeval.benchmarks.realunify.parsers import lmms_eval_letter, native_letter, native_verdict

CASES = Path(__file__).parents[1] / "cases" / "realunify"
EXPECTED = json.loads((CASES / "expected.json").read_text())
REPLIES = ("--replies", CASES / "judge_replies.json")
TOY = CASES / "results" / "toy"


def score(sgeval, folder, *flags, status=0):
    return json.loads(sgeval("score", "realunify", folder, "-o", "run", "--json", *flags, status=status).stdout)


def facts():
    return as_rows(api.load_run("run").facts)


def items():
    with Path("run/items.csv").open() as file:
        return {(row["task_type"], int(row["index"])): row for row in csv.DictReader(file)}


def warned(summary, *parts):
    return any(all(part in warning for part in parts) for warning in summary["warnings"])


def write(name, entries):
    path = Path("model") / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(e) + "\n" for e in entries) if name.endswith("l") else json.dumps(entries))
    return path


def puzzle(index, response="A", task="mental_tracking"):
    return {"index": index, "task_type": task, "evaluation_prompt": "Which?", "answer": "A", "response": response}


def request(index, stored, task="world_knowledge", questions=1):
    checks = [{"question": f"Is number {n} shown?", "answer": "yes"} for n in range(questions)]
    return {"index": index, "task_type": task, "question_list": checks, "generated_image": "x.png", "score": stored}


def check_report(native, name, report):
    axis, protocol = name.split("_")
    for key, line in (
        {f"/{task}": line for task, line in report["categories"].items()} | {"": report["total"]}
    ).items():
        assert native[f"{protocol}/{axis}{key}"] == pytest.approx(line["correct"] / line["denominator"])


def test_the_reference_values(sgeval):
    summary = score(sgeval, TOY, *REPLIES, status=3)
    native, rows = summary["native"], items()
    for name, expected in EXPECTED["results"]["toy"].items():
        check_report(native, name, expected.get("report") or expected["report_with_counter_fix"])
        protocol = name.partition("_")[2]
        for item in expected["items"]:
            row = rows[item["task_type"], item["index"]]
            assert row[f"{protocol}_native"] == str(item["score"])
            for column in ("extracted", "lmms_eval_extracted"):
                assert row[f"{protocol}_{column}"] == item.get(column, "")
        for task, accuracy in expected.get("lmms_eval_accuracy", {}).items():
            assert native[f"lmms_eval/{protocol}/GEU/{task}"] == pytest.approx(accuracy)
    assert (native["direct/total"], native["step/total"]) == (0.010, 0.019)
    assert native.keys() == summary["corrected"].keys()
    assert (summary["facts"]["paired"], summary["metrics"]["ccta"]["value"]) == (0, None)


def test_the_reference_parsers():
    for name, parser in (("letter", native_letter), ("lmms_eval_letter", lmms_eval_letter)):
        assert [[text, parser(text)] for text, _ in EXPECTED["parsers"][name]] == EXPECTED["parsers"][name]
    assert lmms_eval_letter("well it is hard to tell but i would go with b") == ""
    replies = ("I cannot tell", "unknown", "The eyes see", "yes/no", "Unclear ")
    assert list(map(native_verdict, replies)) == ["no", "no", "yes", "yes", "unclear "]


def test_the_faults_are_corrected_and_counted(sgeval):
    summary = score(sgeval, TOY, *REPLIES, status=3)
    rows = items()
    pairs = {
        ("commonsense_reasoning", 2): ("1", ""),  # I cannot tell
        ("mathematical_reasoning", 2): ("0", "1"),  # the key is "Yes"
        ("code_to_image", 2): ("1", ""),  # no questions
        ("mental_tracking", 1): ("0", "1"),  # Based on ...
        ("attentional_focusing", 1): ("1", "0"),  # right by a word's first letter
    }
    assert {key: (rows[key]["direct_native"], rows[key]["direct_corrected"]) for key in pairs} == pairs
    corrected = summary["corrected"]
    assert [corrected[f"direct/{name}"] for name in ("UEG", "GEU", "total")] == [3 / 9, 9 / 12, 12 / 21]
    for text in ("2 items with no image", "1 item with no question", "1 item with a key", "1 item with a judge's"):
        assert warned(summary, "UEG_direct", text)
    assert warned(summary, "GEU_direct: 5 items scored otherwise")
    assert warned(summary, "GEU_step: 2 items whose edit is missing")
    snowman = [fact["g"] for fact in facts() if fact["scene"] == "commonsense_reasoning/1"]
    assert snowman == [0, 1, 1], "the questions after a failure are judged too"


def test_absent_files_and_categories_are_null(sgeval):
    summary = score(sgeval, CASES / "results" / "partial")
    native = summary["native"]
    check_report(native, "GEU_direct", EXPECTED["results"]["partial"]["GEU_direct"]["report"])
    absent = ("direct/UEG", "direct/total", "step/GEU", "gap/GEU", "direct/GEU/cognitive_navigation")
    assert [native[key] for key in absent] == [None] * 5
    listed = score(sgeval, CASES / "results" / "partial", "--data", CASES / "data", "--force")
    assert listed["native"] == native
    assert [run["corrected"]["direct/GEU"] for run in (summary, listed)] == [4 / 4, 4 / 12]


@pytest.mark.parametrize("case", ["null_response", "empty_list"])
def test_an_unusable_response_costs_one_item(sgeval, case):
    summary = score(sgeval, CASES / "results" / case)
    assert (summary["native"]["direct/GEU"], summary["corrected"]["direct/GEU"]) == (0.01, 0.5)
    assert [fact["u_status"] for fact in facts()] == ["scored", "no_output"]
    assert warned(summary, "1 item with a null")


def test_duplicates_count_once_when_corrected(sgeval):
    write("GEU_direct.jsonl", [puzzle(1, "B"), puzzle(2, "B"), puzzle(1), puzzle(1)])
    summary = score(sgeval, "model")
    assert (summary["native"]["direct/GEU"], summary["corrected"]["direct/GEU"]) == (0.02, 0.5)
    assert summary["facts"]["total"] == 2
    assert warned(summary, "2 items duplicated")


def test_a_cut_line_costs_its_item(sgeval):
    path = write("GEU_direct.jsonl", [puzzle(1), puzzle(2, 7), {"index": 9}, puzzle(3, "A \ud83d"), puzzle(4)])
    path.write_text(path.read_text()[:-4].replace("\n", "\n\n", 1))
    summary = score(sgeval, "model")
    assert [fact["u"] for fact in facts()] == [1, 0, 1, 0]
    assert warned(summary, "2 unreadable entries", "line 4")


def test_an_item_dropped_from_one_file_is_wrong_and_unpaired(sgeval):
    write("GEU_direct.json", [puzzle(1), puzzle(3)])
    write("GEU_step.json", [puzzle(1), puzzle(2), puzzle(3) | {"answer": "B"}])
    summary = score(sgeval, "model")
    assert summary["metrics"]["u"]["value"] == pytest.approx(2 / 3)
    assert summary["analysis"]["gap"]["GEU"]["items"] == 1
    assert warned(summary, "1 item asking something else")


def test_judge_failures_are_unscored(sgeval):
    summary = score(sgeval, CASES / "results" / "judge_failures", *REPLIES, status=3)
    rows = items()
    for item in EXPECTED["results"]["judge_failures"]["UEG_direct"]["items"]:
        assert json.loads(rows[item["task_type"], item["index"]]["direct_native"] or "null") == item["score"]
    assert summary["facts"]["unscored"] == 3
    assert [summary["native"][f"direct/UEG{task}"] for task in ("", "/commonsense_reasoning")] == [None, 0.01]
    assert summary["corrected"]["direct/UEG"] == 1


def test_scored_files_need_no_judge(sgeval):
    summary = score(sgeval, CASES / "scored" / "toy")
    for name in ("UEG_direct", "UEG_step"):
        check_report(summary["native"], name, EXPECTED["results"]["toy"][name]["report_with_counter_fix"])
    g = {fact["scene"]: fact["g"] for fact in facts()}
    known = {"world_knowledge/2": 1, "mathematical_reasoning/1": 0, "scientific_reasoning/1": 0}
    unknown = dict.fromkeys(("commonsense_reasoning/1", "mathematical_reasoning/2"))
    assert g.items() >= (known | unknown).items()
    assert warned(summary, "3 items whose stored 0")


def test_scored_files_without_their_pictures_blame_no_question(sgeval):
    write("UEG_direct.json", [request(1, 0, questions=2), None])
    summary = score(sgeval, "model")
    assert [fact["g_status"] for fact in facts()] == ["not_measured"] * 2
    assert summary["corrected"]["direct/UEG"] == 0
    assert warned(summary, "1 null entry")


def test_a_judge_leaves_the_stored_scores_as_native(sgeval):
    entries = json.loads((CASES / "scored" / "toy" / "UEG_direct.json").read_text())
    write("UEG_direct.json", [entry | {"score": 0} for entry in entries])
    summary = score(sgeval, "model", "--root", CASES, "--model", "toy", *REPLIES, status=3)
    assert (summary["native"]["direct/UEG"], summary["corrected"]["direct/UEG"]) == (0, 3 / 9)
    assert warned(summary, "would change 3 of the 9")


def test_no_judge_gives_null(sgeval):
    assert "--judge" in sgeval("score", "realunify", TOY, status=2).stderr
    summary = score(sgeval, TOY, "--judge", "none")
    for figures in (summary["native"], summary["corrected"]):
        assert {value for key, value in figures.items() if "UEG" in key or "total" in key} == {None}
    assert (summary["native"]["direct/GEU"], summary["metrics"]["g"]["value"]) == (0.015, None)


def test_a_wrong_working_directory_is_not_a_score(sgeval):
    Path("model").mkdir()
    shutil.copy(TOY / "UEG_direct.json", "model")
    assert "--root" in sgeval("score", "realunify", "model", *REPLIES, status=2).stderr
    assert "--root" in sgeval("score", "realunify", "model", *REPLIES, "--root", ".", status=2).stderr
    with pytest.warns(UserWarning, match="UEG_direct|unscored"):
        run = api.score("realunify", "model", root=str(CASES), replies=str(REPLIES[1]), model="toy")
    assert (run.model, run.summary["native"]["direct/UEG"]) == ("toy", 4 / 600)


def test_wrong_folders_and_files(sgeval):
    def error(folder):
        return " ".join(sgeval("score", "realunify", folder, status=2).stderr.split())

    assert "none of UEG_direct, GEU_direct, UEG_step, GEU_step" in error(CASES / "results")
    assert "is a data file" in error(CASES / "data")
    write("GEU_direct.json", [request(1, 1)])
    assert "No entry of this file is a GEU item" in error("model")
    write("GEU_direct.json", [puzzle(1) | {"edit_prompt": "Mark it.", "edit_image": "x.png"}])
    assert "Name it GEU_step" in error("model")
    write("GEU_direct.jsonl", [])
    assert "Keep one" in error("model")


def test_an_empty_file(sgeval):
    write("GEU_direct.json", [])
    summary = score(sgeval, "model")
    assert (summary["native"]["direct/GEU"], summary["corrected"]["direct/GEU"]) == (0, None)


def write_full(protocol, ueg, geu):
    """The right items are spread evenly over the categories."""
    write(f"UEG_{protocol}.json", [request(n, int(n < ueg), CATEGORIES["UEG"][n % 6]) for n in range(600)])
    write(f"GEU_{protocol}.json", [puzzle(n, "AB"[n >= geu], CATEGORIES["GEU"][n % 4]) for n in range(400)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("direct", "step", "published", "diagnoses"),
    [
        ((196, 157), (286, 143), ["32.7 47.7", "39.3 35.8", "35.3 42.9"], ["not integrated", "capability missing"]),
        ((225, 96), (243, 95), ["37.5 40.5", "24.0 23.8", "32.1 33.8"], ["not integrated", "capability missing"]),
        ((225, 125), (234, 117), ["37.5 39.0", "31.3 29.3", "35.0 35.1"], ["not integrated", "capability missing"]),
        ((378, 127), None, ["63.0 -", "31.8 -", "50.5 -"], []),
        (None, (436, 127), ["- 72.7", "- 31.8", "- 56.3"], []),
    ],
    ids=["BAGEL", "UniPic2", "OneCAT", "Nano Banana", "Oracle"],
)
def test_the_published_rows(sgeval, direct, step, published, diagnoses):
    for protocol, counts in (("direct", direct), ("step", step)):
        if counts:
            write_full(protocol, *counts)
    summary = score(sgeval, "model")
    shown = {row[0]: " ".join(row[1:3]) for row in summary["tables"][0]["rows"]}
    assert [shown[name] for name in ("UEG", "GEU", "total")] == published
    assert summary["native"] == pytest.approx(summary["corrected"])
    gaps = summary["analysis"]["gap"]
    assert [gaps[axis]["diagnosis"] for axis in ("UEG", "GEU") if axis in gaps] == diagnoses


@pytest.mark.parametrize(("helped", "harmed", "right"), [(22, 18, 40), (3, 0, 90)])
def test_the_interval_is_paired_and_a_gap_within_it_shows_nothing(sgeval, helped, harmed, right):
    pairs = ["BA"] * helped + ["AB"] * harmed + ["AA"] * right
    pairs += ["BB"] * (100 - len(pairs))
    for side, protocol in enumerate(("direct", "step")):
        entries = [puzzle(n, pair[side]) for n, pair in enumerate(pairs)]
        write(f"GEU_{protocol}.json", entries[::-1] if side else entries)
    summary = score(sgeval, "model")
    gap, mean = summary["metrics"]["gap/GEU"], (helped - harmed) / 100
    assert gap["value"] == pytest.approx(mean)
    assert gap["high"] - gap["low"] == pytest.approx(0.392 * ((helped + harmed) / 100 - mean**2) ** 0.5, rel=0.15)
    assert summary["analysis"]["gap"]["GEU"] == {
        "items": 100,
        "helped": helped,
        "harmed": harmed,
        "diagnosis": "inconclusive",
    }
