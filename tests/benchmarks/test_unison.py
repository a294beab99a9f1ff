import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import sgeval as api
from sgcore.protocols import Reply
from tests.support.fakes import as_judge

CASES = Path(__file__).parents[1] / "cases/unison"
EXPECTED, FACTS, REPLIES = (
    json.loads((CASES / f"{name}.json").read_text()) for name in ("expected", "facts", "judge_replies")
)
TOY = "Toy-Edit-7B"
RESULTS = Path("cases/Inference_Pipeline/result")
NAMES = {"und": "understanding_score", "gen": "generation_score", "uni": "unified_score"}
TASKS = ("IC", "UGG", "GGU", "ME")
# Marks that Unison misreads: its rating, and that of our facts.
MISREAD = {
    ("g", "**Fit:** 5\n**Look:** 2\n**Physics:** 2"): (1, 0.5),
    ("g", "Fit: 5, Look: 1, Physics: 1"): (1, 1 / 3),
    ("g", "Fit: 4.5\nLook: 4/5\nPhysics: 3"): (2 / 3, 17 / 24),
}


@pytest.fixture
def score(sgeval, tmp_path):
    """Scores a copy of the cases into run/, by default with the recorded replies."""
    shutil.copytree(CASES, tmp_path / "cases")

    def invoke(model, *flags, judge=("--replies", "cases/judge_replies.json"), status=3):
        arguments = (RESULTS / model, "--data", "cases/data", *judge, *flags, "-o", "run", "--json")
        result = sgeval("score", "unison", *arguments, status=status)
        return result.stderr if status == 2 else json.loads(result.stdout)

    return invoke


class Judge:
    """Says yes to everything, picks A, and gives every mark a 5."""

    def __init__(self):
        self.prompts, self.fails_on = [], None

    def chat(self, images, prompts, max_tokens):
        if self.fails_on and self.fails_on in prompts[0]:
            raise ConnectionError("down")
        self.prompts += prompts
        return [Reply("A" if "one letter" in prompt else "yes") for prompt in prompts]

    def choose(self, images, choice):
        self.prompts.append(choice.question)
        return np.arange(len(choice.options))


@pytest.fixture
def judge(monkeypatch):
    return as_judge(monkeypatch, Judge())


def facts():
    return api.load_run("run").facts


def warned(summary, text):
    return next(warning for warning in summary["warnings"] if text in warning)


def flat(value, path=""):
    if not isinstance(value, dict | list) or not value:
        return {path: value if value or not isinstance(value, dict | list) else repr(value)}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, child in children for name, leaf in flat(child, f"{path}/{key}").items()}


def native_of(model):
    summary = EXPECTED["eval"][model]["summary"]
    figures = {f"{task}/{name}": summary["tasks"][task][long] for task in TASKS for name, long in NAMES.items()}
    return pytest.approx({"overall": summary["overall_score"], **figures}, abs=1e-9)


def only_task(model, task):
    for other in set(TASKS) - {task}:
        shutil.rmtree(RESULTS / model / other, ignore_errors=True)
    return RESULTS / model / task / f"{task}_{model}_results.csv"


@pytest.mark.slow
@pytest.mark.parametrize("model", EXPECTED["eval"])
def test_native_figures_eval_file_and_facts_are_the_references(score, model):
    native = score(model)["native"]
    assert native == native_of(model)
    written = Path(f"run/eval_{model}.json").read_text().replace(f"{RESULTS.parent.resolve()}/", "")
    assert flat(json.loads(written)) == pytest.approx(flat(EXPECTED["eval"][model]), abs=1e-9)
    for task, row in EXPECTED["evaluation_summary"]["models"][model]["tasks"].items():
        assert [round(native[f"{task}/{name}"], 6) for name in NAMES] == [row[long] for long in NAMES.values()]
    table, questions = facts(), json.loads((CASES / "data/Internal_Consistency/questions.json").read_text())
    for task, listed in FACTS.get(model, {}).items():
        for fact in listed["facts"]:
            rows = table[(table["task"] == task) & (table["item"] == str(fact["item"]))]
            if task == "IC":
                rows = rows[rows["question"] == questions["questions"][f"prompt_{fact['item']}"][fact["fact"]]]
            row = rows.iloc[0 if task == "IC" else int(fact["fact"]) - 1]
            assert row["pairing"] == "native"
            for side in "gu":
                is_failure = row[f"{side}_status"] == "unscored" or row[f"{side}_answer"] == "There is no doubt: yes"
                if (side, row["g_answer"]) in MISREAD:
                    assert (fact[side], row[side]) == pytest.approx(MISREAD[side, row["g_answer"]])
                else:
                    assert fact[side] == pytest.approx(0 if is_failure else row[side])


def test_corrected_mends_the_faults_and_warnings_count_them(score):
    summary = score(TOY)
    corrected = summary["corrected"]
    assert corrected.keys() == summary["native"].keys()
    # Item 3 has a failed row and "no doubt: yes"; all of item 5 failed.
    assert corrected["IC/und"] == pytest.approx((3 / 4 + 1 / 3 + 3 / 5 + 1 / 2 + 0 + 1 / 2) / 6)
    assert corrected["IC/gen"] == pytest.approx((1 + 2 / 3 + 3 / 4 + 0 + 1 / 2 + 0) / 6)
    assert corrected["GGU/und"] == pytest.approx(6 / 7)
    assert corrected["GGU/gen"] == pytest.approx((1 / 2 + 1 + 1 + 1 + 1 / 2 + 0) / 6)
    assert corrected["UGG/gen"] == pytest.approx((1 + 1 / 6 + 5 / 6 + 1 + 1 + 0 + 1 / 2 + 0 + 0) / 9)
    assert corrected["ME/und"] == pytest.approx((0.7 + 0.75 + 0 + 0.5 + 1) / 5)
    for text, start in {
        "questions of another item": "1 item: GGU 2)",
        "stored answer": "1 item: GGU 1)",
        "wrong rubric": "2 items: UGG 1, UGG 5)",
        "with its pixels": "2 items: UGG 1, UGG 4)",
        "misreads the box": "1 item: UGG 5)",
        "takes 'Yes.'": "1 item: ME 1)",
        "a call failed": "10 items",
    }.items():
        assert warned(summary, text).rpartition(" (")[2].startswith(start)
    assert summary["unpaired"].keys() == {"UGG", "GGU"}
    assert summary["facts"]["proxies"] == 10
    assert {"object", "count", "attribute", "relation"} <= set(facts().query("task == 'IC'")["kind"])


def test_what_a_model_cannot_do_is_null(score):
    summary = score("Toy-NoEdit-1B")
    nulls = {key for key, value in summary["corrected"].items() if value is None}
    assert nulls == {"UGG/gen", "UGG/uni", "GGU/uni", "ME/und", "ME/gen", "ME/uni", "overall"}
    assert set(facts().query("task == 'UGG'")["g_status"]) == {"not_measured"}
    assert "(18 items: " in warned(summary, "in the data set but not in the results")


def test_the_box_scale_follows_the_folder_unless_it_is_stated(score):
    only_task("OmniGen2", "UGG")
    (RESULTS / "OmniGen2").rename(RESULTS / "run2")
    by_name = score("run2", "--model", "OmniGen2", status=0)
    assert by_name["native"]["UGG/und"] == pytest.approx(1 / 3, abs=1e-3)
    assert "read as relative" in warned(by_name, "--box-scale")
    stated = score("run2", "--box-scale", "pixels", "--force", status=0)
    assert stated["native"]["UGG/und"] == pytest.approx(0.44131944444444443)
    assert "|box:pixel|" in stated["signature"]
    assert score("bagel", "--box-scale", "1", "--force")["native"]["UGG/und"] == 0
    (RESULTS / "bagel").rename(RESULTS / "omnigen2")
    assert "|box:pixel|" in score("omnigen2", "--force", judge=("--judge", "none"), status=0)["signature"]


def test_json_data_files_are_the_same_data(score):
    signature = score(TOY)["signature"]
    for path in Path("cases/data").glob("*/*.csv"):
        rows = list(csv.DictReader(path.read_text().splitlines()))
        lists = [{k: json.loads(v) if v.startswith("[") else v or None for k, v in row.items()} for row in rows]
        path.with_suffix(".json").write_text(json.dumps(lists))
        path.unlink()
    summary = score(TOY)
    assert (summary["native"], summary["signature"]) == (native_of(TOY), signature)


def test_corrected_reads_every_shard_and_survives_reordered_data(score):
    path = only_task(TOY, "UGG")
    whole, rows = score(TOY), pd.read_csv(path)
    path.unlink()
    for number, shard in rows.groupby(rows["dialogue_index"] > 1):
        shard.to_csv(path.with_name(f"UGG_{TOY}_gpu{int(number)}_results.csv"), index=False)
    summary = score(TOY, "--force")
    assert summary["corrected"] == whole["corrected"]
    assert summary["native"]["UGG/und"] == pytest.approx((1 + 0.8479166666666665) / 2)
    assert "(8 items: " in warned(summary, "GPU shard")
    data = Path("cases/data/Und_Guided_Gen/UGG.csv")
    pd.read_csv(data)[::-1].to_csv(data, index=False)
    summary = score(TOY, "--force")
    assert summary["corrected"] == whole["corrected"]
    assert warned(summary, "another item at its position")


def test_a_cut_row_a_huge_reply_and_a_ruined_picture_cost_their_own_facts(score, judge):
    path = only_task("Toy-NoEdit-1B", "IC")
    rows = pd.read_csv(path)
    rows.loc[1, "model_response"] = "Yes. " + "so " * 400_000
    lines = rows.to_csv(index=False).splitlines()
    path.write_text("\n".join([lines[0], lines[1][:80], *lines[2:]]))
    (RESULTS / "Toy-NoEdit-1B/images/IC/000001_generation.png").write_text("cut")
    summary = score("Toy-NoEdit-1B", judge=("--judge", "fake"), status=0)
    assert "line 2" in warned(summary, "1 broken row")
    table = facts()
    assert list(table["u_status"]) == ["no_output"] + ["scored"] * 6
    assert list(table["g"]) == [1] * 4 + [0] * 3
    assert table["u"][1] == 0
    assert "SGEVAL_MAX_ANSWER" in warned(summary, "cannot score")


def test_without_a_judge_what_needs_one_is_null(score):
    assert "--judge" in score(TOY, judge=(), status=2)
    summary = score(TOY, judge=("--judge", "none"), status=0)
    for figures in (summary["native"], summary["corrected"]):
        assert {key for key, value in figures.items() if value is not None} == {"IC/und", "UGG/und", "GGU/und"}
    assert summary["metrics"]["g"]["value"] is summary["metrics"]["ccta"]["value"] is None


def test_a_rerun_after_an_outage_asks_only_for_what_is_lacking(score, judge):
    only_task(TOY, "IC")
    judge.fails_on = "?"
    summary = score(TOY, judge=("--judge", "fake"))
    assert (summary["native"]["IC/gen"], summary["corrected"]["IC/gen"], summary["facts"]["unscored"]) == (0, None, 14)
    judge.fails_on = "kettle"
    score(TOY, judge=("--judge", "fake"))
    judge.fails_on, judge.prompts = None, []
    assert score(TOY, judge=("--judge", "fake"), status=0)["native"]["IC/gen"] == 0.6
    assert len(judge.prompts) == 4


@pytest.mark.slow
def test_extra_queries_pair_ggu_ugg_and_the_controls(score, judge):
    flags = {"judge": ("--judge", "fake", "--controls"), "status": 0}
    first = score(TOY, **flags)
    assert "|controls:on|" in first["signature"]
    assert not any("half turn" in prompt or "left of a piano" in prompt for prompt in judge.prompts)
    answers = []
    for query in map(json.loads, Path("run/suite/queries.jsonl").read_text().splitlines()):
        answers.append({"fact": query["fact"], "answer": "Yes"})
        if query["wants"] == "image":
            picture = Image.open(Path("run/suite") / query["images"][0]).convert("RGB")
            ImageDraw.Draw(picture).rectangle((20, 10, 99, 59), "orange")
            picture.save(name := f"{query['fact']}.png")
            answers[-1]["answer"] = name
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    summary = score(TOY, "--answers", "answers.jsonl", **flags)
    assert (summary["native"], summary["corrected"], summary["unpaired"]) == (first["native"], first["corrected"], {})
    derived = facts().query("pairing == 'derived'")
    controls = derived.query("task == 'IC'")
    assert (set(controls["gold"]), set(controls["g"]), set(controls["u"])) == ({"no"}, {0}, {0})
    assert summary["by"]["gold"]["no"]["metrics"]["u"]["value"] == 0
    vase = derived.query("task == 'UGG' and item == '0'")
    assert vase[["g", "u"]].to_numpy().ravel().tolist() == pytest.approx([1, 1, 1, 0], abs=0.03)
    cube = derived.query("task == 'GGU' and item == '2'")
    assert list(cube["question"]) == ["Is a cube shown?", "Is the top face red?", "Fold the net. What colour faces up?"]
    assert list(facts().query("flag == 'copy_passes'")["item"]) == ["2"]
    assert derived.query("task == 'GGU' and item == '4' and gold == 'E'")[["g", "u"]].to_numpy().tolist() == [[0, 1]]


def test_the_judges_log_replaces_the_judge(score):
    rows = []
    for record in filter(lambda record: record["native"], REPLIES["replies"]):
        picture = f"/elsewhere/Inference_Pipeline/{record['image']}"
        row = {
            "yes_no": {"call_type": "vqa", "question": record["question"], "img1": picture},
            "edit_rating": {
                "call_type": "imgedit",
                "instruction": record["question"],
                "img1": "a.png",
                "img2": picture,
            },
            "mismatch_rating": {"call_type": "mismatch", "operation": record["question"]},
        }[record["kind"]] | {"predicted": record.get("predicted"), "bbox": record.get("region"), "raw": record["reply"]}
        rows += [] if record["reply"].startswith("ERROR") else [row]
    pd.DataFrame(rows).to_csv("judge_io.csv", index=False)
    assert score(TOY, judge=("--judge-log", "judge_io.csv"))["native"] == native_of(TOY)


def read_eval(sgeval, document, status=0):
    Path("eval_m.json").write_text(json.dumps(document))
    result = sgeval("score", "unison", "eval_m.json", "-o", "read", "--force", "--json", status=status)
    return result.stderr if status else json.loads(result.stdout)


def test_an_eval_file_gives_native_figures_and_the_ccta_of_ic(sgeval):
    summary = read_eval(sgeval, EXPECTED["eval"][TOY])
    assert (summary["model"], summary["native"]) == (TOY, native_of(TOY))
    assert summary["facts"]["paired"] == len(FACTS[TOY]["IC"]["facts"])
    for name in ("ccta", "aw_ccta"):
        assert summary["metrics"][name]["value"] == pytest.approx(FACTS[TOY]["IC"][name])
    assert "Divide" in read_eval(sgeval, {"summary": {"tasks": {"IC": {"unified_score": 80.3}}}}, status=2)


@pytest.mark.parametrize(
    ("cells", "overall"),
    [
        ("43.4 19.9 10.5 10.3 7.7 9.0 11.3 30.1 15.1 1.0 5.5 3.2", 9.4),
        ("80.2 20.4 16.7 12.4 10.4 11.4 11.3 27.7 13.9 2.7 6.8 4.8", 11.7),
        ("92.3 79.0 74.5 61.3 42.6 52.0 19.7 41.9 30.9 45.0 50.3 47.7", 51.3),
        ("96.0 82.5 80.3 57.6 78.1 67.9 28.2 41.6 32.0 7.2 57.7 32.5", 53.2),
        ("82.8 38.9 34.2 18.6 13.7 16.1 13.5 27.4 20.8 0.2 16.8 8.5", 19.9),
        ("92.6 68.5 65.1 63.4 26.4 44.9 22.8 32.0 26.9 46.4 16.2 31.3", 42.1),
        ("98.3 88.1 86.9 71.0 82.8 76.9 42.2 46.5 43.9 65.3 77.4 71.4", 69.8),
        ("98.6 86.3 84.7 69.7 85.7 77.7 44.8 58.2 52.7 69.1 71.2 70.2", 71.3),
    ],
)
def test_published_rows_follow_from_their_parts(sgeval, cells, overall):
    rows = np.array(cells.split(), dtype=float).reshape(4, 3) / 100
    tasks = {task: dict(zip(NAMES.values(), row, strict=True)) for task, row in zip(TASKS, rows, strict=True)}
    summary = read_eval(sgeval, {"summary": {"tasks": tasks}})
    assert summary["native"]["overall"] == pytest.approx(overall / 100, abs=0.001)
    assert any("no set of answers" in warning for warning in summary["warnings"]) == (overall == 71.3)


def test_wrong_folders_say_what_was_looked_for(score, sgeval):
    assert "<TASK>_<Model>_results.csv" in score("..", status=2)
    assert "Internal_Consistency/questions.json" in score(TOY, "--data", "cases", status=2)
    assert "Choose from pixel" in score(TOY, "--box-scale", "inches", status=2)
    assert "--data" in sgeval("score", "unison", RESULTS / TOY, status=2).stderr
    assert "is no eval_" in sgeval("score", "unison", "cases/facts.json", status=2).stderr


def test_the_python_api_takes_text_paths():
    options = {"data": str(CASES / "data"), "replies": str(CASES / "judge_replies.json")}
    with pytest.warns(UserWarning, match="."):
        run = api.score("unison", str(CASES / "Inference_Pipeline/result/bagel"), **options)
    assert run.summary["native"] == native_of("bagel")


def test_a_renamed_folder_scores_the_same_and_lost_pictures_are_an_error(score):
    (RESULTS / TOY).rename(RESULTS / "v1")
    summary = score("v1")
    assert summary["native"] == native_of(TOY)
    assert warned(summary, f"replies recorded for {TOY} are taken for v1")
    shutil.rmtree(RESULTS / "v1/images")
    assert "--root" in score("v1", "--force", status=2)


@pytest.mark.parametrize(("flag", "content"), [("--replies", "[]"), ("--judge-log", "call_type,raw\nvqa,yes\n")])
def test_another_runs_recording_gives_null_and_not_zero(score, flag, content):
    Path("other").write_text(content)
    summary = score(TOY, judge=(flag, "other"))
    assert [summary["native"][key] for key in ("overall", "IC/gen", "UGG/gen", "GGU/gen", "ME/und")] == [None] * 5
    assert warned(summary, "no recorded reply, so native is null")


def test_another_models_shard_is_not_mixed_in(score):
    alone = score("Toy-NoEdit-1B")["corrected"]
    shutil.copy(RESULTS / TOY / f"IC/IC_{TOY}_results.csv", RESULTS / "Toy-NoEdit-1B/IC/IC_Z_gpu1_results.csv")
    summary = score("Toy-NoEdit-1B", "--force")
    assert summary["corrected"] == alone
    assert warned(summary, "and not IC_Z_gpu1_results.csv")


def test_a_dry_run_writes_nothing(score, sgeval):
    Path("log.csv").write_text("call_type,raw\n")
    assert score(TOY, "--dry-run", judge=("--judge-log", "log.csv"), status=0) == {"calls": {"judge_queries": 0}}
    Path("eval_m.json").write_text(json.dumps(EXPECTED["eval"][TOY]))
    sgeval("score", "unison", "eval_m.json", "-o", "run", "--dry-run", status=2)
    assert not Path("run").exists()


def test_a_truncated_file_gains_nothing(score):
    before = score(TOY)
    for task in ("UGG", "ME"):
        path = RESULTS / TOY / task / f"{task}_{TOY}_results.csv"
        rows = pd.read_csv(path, dtype=str, keep_default_na=False)
        rows[rows["dialogue_index"] == "0"].to_csv(path, index=False)
    after = score(TOY, "--force")
    assert after["corrected"]["overall"] < before["corrected"]["overall"]
    assert all(after["metrics"][name]["value"] < before["metrics"][name]["value"] for name in ("g", "u", "aw_ccta"))
    assert warned(after, "going by the images")
