"""`sgeval score unig2u`: the benchmark's own figures, and bad input."""

import csv
import json
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

import sgeval as library
from sgeval.benchmarks.unig2u.tasks import REGIMES, TASKS, find_task

CASE = Path(__file__).parents[1] / "cases" / "unig2u"
EXPECTED = json.loads((CASE / "expected.json").read_text())
FOLDERS = {"base": "base", "direct": "umm_direct", "gta": "umm_gta"}
BASE, DIRECT, GTA = (CASE / "logs" / name for name in FOLDERS.values())


def score(sgeval, *arguments, status=0):
    with patch("sgeval.metrics.bootstrap.RESAMPLES", 50):  # intervals for 31 tasks would take most of the time
        return json.loads(sgeval("score", "unig2u", *arguments, "--json", status=status).stdout)


def warned(summary, *texts):
    return any(all(text in warning for text in texts) for warning in summary["warnings"])


def samples_of(folder, task):
    [path] = folder.rglob(f"*_samples_*{task}.jsonl")
    return path


def edit_rows(path, change):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    change(rows)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def copy_of(folder, tmp_path):
    return Path(shutil.copytree(folder, tmp_path / "logs" / folder.name))


def test_every_expected_value(sgeval):
    runs = ["--base", BASE, "--direct", DIRECT, "--gta", GTA, "--root", CASE, "--ra-al", CASE / "ra_al.csv"]
    summary = score(sgeval, *runs, "--replies", CASE / "judge_replies.jsonl", "-o", "run")
    native, rows = summary["native"], list(csv.DictReader(Path("run/items.csv").read_text().splitlines(True)))
    for run, folder in FOLDERS.items():
        expected = EXPECTED["runs"][folder]
        for name, value in ({"overall": expected["overall"]} | expected["regimes"] | expected["subtasks"]).items():
            assert native[f"{run}/{name}"] == pytest.approx(value)
        for name, task in expected["tasks"].items():
            assert native[f"{run}/{find_task(name).name}"] == pytest.approx(task["value"])
            assert [float(row[run]) for row in rows if row["task"] == find_task(name).name] == task["rows"]
        guesses = {f"{find_task(task).name} {doc}" for task, doc, _ in expected["random_guess"]}
        assert set(summary["analysis"]["random_guesses"][run]) == guesses
    for delta, values in EXPECTED["derived"].items():
        for group, value in values.items():
            key = delta if group == "overall" else f"{delta}/{group}"
            interval = summary["metrics"][key]
            assert [native[key], interval["value"]] == pytest.approx([value] * 2, abs=1e-9)
        assert summary["metrics"][delta]["low"] < native[delta] < summary["metrics"][delta]["high"]
    for name, (ra, _, al, _) in EXPECTED["ra_al"]["tasks"].items():
        assert [native[f"{rating}/{find_task(name).name}"] for rating in ("ra", "al")] == pytest.approx([ra, al])
    assert native["ra/Puzzles and Games"] == pytest.approx((150 + 800 / 3 + 83 * 2.25) / 283)
    sizes = (200, 200, 200, 537, 100, 500, 1263)
    assert native["al"] == pytest.approx(sum(n * native[f"al/{r}"] for r, n in zip(REGIMES, sizes, strict=True)) / 3000)

    changes = [float(row["gta"]) - float(row["direct"]) for row in rows]
    counts = summary["analysis"]["drawing"]["overall"]
    assert (counts["helped"], counts["harmed"]) == (sum(c > 0 for c in changes), sum(c < 0 for c in changes))
    assert [row["effect"] == "helped" for row in rows] == [change > 0 for change in changes]
    assert summary["corrected"].keys() == native.keys()
    assert warned(summary, "gta", "110 of 3000")
    assert warned(summary, "max_new_tokens", "VisualPuzzles")
    assert warned(summary, "outage", "geometry3k 2")

    # No read-back is recorded, so a missing drawing must not become the whole of G; and RA is only a proxy.
    assert [summary["metrics"][name]["value"] for name in ("g", "ccta")] == [None, None]
    assert summary["unpaired"].keys() == {task.name for task in TASKS}
    proxies = library.load_run("run").facts.query("pairing == 'proxy'")
    assert len(proxies) == sum(valid for _, valid, _, _ in EXPECTED["ra_al"]["tasks"].values())
    assert proxies.query("task == 'chartqa100'")["g"].tolist() == [1, 0.25]


def test_corrected_mends_the_scorers(sgeval):
    summary = score(sgeval, "--base", BASE, "--direct", DIRECT)
    mended = {
        "direct/realunify_attentional_focusing": 1,
        "direct/vsp_google_map": 2 / 4,
        "direct/chartqa100": 1,
        "direct/uni_mmmu_maze100": (4 / 6 + 0 + 1 + 1) / 4,
        "direct/illusionbench_arshia_in_shape_test": 1 / 4,
        "direct/phyx_optics100": 1,
        "base/VisualPuzzles_spatial": 1,
        "base/uni_mmmu_jigsaw100": 3 / 4,
    }
    assert {key: summary["corrected"][key] for key in mended} == pytest.approx(mended)
    assert [summary["native"][key] for key in ("gta/overall", "delta_gta", "delta_g2u", "ra")] == [None] * 4


def test_illusion_labels_come_from_data_where_the_log_lacks_them(sgeval):
    key = "base/illusionbench_arshia_logo_scene_test"
    without = score(sgeval, "--base", BASE)
    assert without["corrected"][key] == 0.5
    assert warned(without, "22 illusion answers")
    assert score(sgeval, "--base", BASE, "--data", CASE / "gold.json")["corrected"][key] == 0


@pytest.mark.slow
def test_python_api_and_one_tree_for_the_whole_study():
    logs = str(CASE / "logs")
    with pytest.warns(UserWarning, match="."):
        run = library.score("unig2u", base=logs, direct=logs, gta=logs)
    assert run.model == "toylab/Uni-Gen-2B"
    assert run.summary["native"]["delta_umm"] == pytest.approx(EXPECTED["derived"]["delta_umm"]["overall"])
    facts = run.facts.query("task == 'uni_mmmu_sliding54' and item == '0'")
    assert list(zip(facts["gold"], facts["u"], strict=True)) == [("down", 1), ("left", 1), ("down", 0), ("up", 1)]


def rival(logs, stamp, change=lambda report: None):
    """Another invocation of ChartQA, in which every answer is wrong."""
    folder = logs / "zz"
    folder.mkdir()
    for path in list(samples_of(logs, "chartqa100").parent.iterdir()):
        shutil.copy(path, folder / f"{stamp}{path.name[len(stamp) :]}")
    edit_rows(samples_of(folder, "chartqa100"), lambda rows: [row.update(relaxed_overall=0) for row in rows])
    edit_json(folder / f"{stamp}_results.json", change)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stamp", "change", "expected", "text"),
    [
        ("20250101_000000", lambda report: None, 0.75, "stale"),
        ("20270101_000000", lambda report: None, 0, "30 tasks not rerun"),
        ("20270101_000000", lambda report: report.update(model_name="lab/Other"), 0.75, "lab/Other"),
        ("20270101_000000", lambda r: r["configs"]["chartqa100"].update(dataset_path="lab/Charts"), 0.75, "look-alike"),
        ("20270101_000000", lambda r: r["n-samples"]["chartqa100"].update(original=2500), 0.75, "look-alike"),
    ],
)
def test_rival_logs_are_named_and_not_mixed_in(sgeval, tmp_path, stamp, change, expected, text):
    logs = copy_of(BASE, tmp_path)
    rival(logs, stamp, change)
    summary = score(sgeval, "--base", logs)
    assert summary["native"]["base/chartqa100"] == expected
    assert warned(summary, text)


def test_two_models_with_equal_claims_must_be_chosen_between(sgeval):
    assert "Pick one with --model" in sgeval("score", "unig2u", "--direct", CASE / "logs", status=2).stderr
    summary = score(sgeval, "--direct", CASE / "logs", "--model", "toylab__Base-VL-2B", "--gta", GTA)
    assert summary["native"]["direct/overall"] == pytest.approx(EXPECTED["runs"]["base"]["overall"])
    assert warned(summary, "Base-VL-2B", "Uni-Gen-2B", "paired as one")


def test_a_missing_task_nulls_only_the_totals_that_need_it(sgeval, tmp_path):
    logs = copy_of(BASE, tmp_path)
    shutil.rmtree(logs / "chartqa100")
    samples_of(logs, "geometry3k").unlink()
    summary = score(sgeval, "--base", logs, "--direct", DIRECT)
    native = summary["native"]
    assert [native["base/overall"], native["delta_umm"], summary["metrics"]["delta_umm"]["value"]] == [None] * 3
    assert native["base/Geometry Reasoning"] == pytest.approx(0.5)
    assert warned(summary, "missing", "chartqa100")
    assert warned(summary, "--log_samples", "geometry3k")


def test_results_files_alone_give_the_totals(sgeval, tmp_path):
    logs = copy_of(DIRECT, tmp_path)
    for path in list(logs.rglob("*.jsonl")):
        path.unlink()
    summary = score(sgeval, "--direct", logs, "-o", "run")
    assert summary["native"]["direct/overall"] == pytest.approx(EXPECTED["runs"]["umm_direct"]["overall"])


def test_bad_rows_affect_their_own_items(sgeval, tmp_path):
    logs = copy_of(DIRECT, tmp_path)
    charts = samples_of(logs, "chartqa100")
    charts.write_text(charts.read_text()[:-40])
    edit_rows(samples_of(logs, "mmsi_motion_cam"), lambda rows: rows[0].update(filtered_resps=None))
    edit_rows(samples_of(logs, "maze100"), lambda rows: rows[2].update(filtered_resps='{"text": null, "images": []}'))
    edit_rows(samples_of(logs, "mmsi_msr"), lambda rows: (rows[0].update(filtered_resps="So\u2028B"), rows.reverse()))
    edit_rows(samples_of(logs, "mmsi_motion_obj"), lambda rows: rows[0].update(target="A"))
    [results] = logs.rglob("*_results.json")
    edit_json(results, lambda report: report["config"].update(model_args="api_key=hunter2", limit=4))
    edit_json(results, lambda report: report["n-samples"]["unig2u_phyx_optics100"].update(original=100))
    summary = score(sgeval, "--base", BASE, "--direct", logs, "-o", "run")
    assert summary["native"]["direct/overall"] == pytest.approx(EXPECTED["runs"]["umm_direct"]["overall"])
    assert warned(summary, "1 line cut", "chartqa100.jsonl, line 4")
    assert warned(summary, "different target", "mmsi_motion_obj 0")
    assert warned(summary, "--limit", "phyx_optics100")
    facts = library.load_run("run").facts
    assert facts.query("task == 'chartqa100'")["u_status"].tolist() == ["scored"] * 3 + ["no_output"]
    assert facts.query("task == 'mmsi_motion_cam'")["u"].tolist() == [0, 1, 1, 1]
    assert facts.query("task == 'mmsi_msr'")["u"].tolist() == [1, 1, 1]
    assert not any(b"hunter2" in path.read_bytes() for path in Path("run").rglob("*.*"))


def test_ratings_are_found_in_the_gta_logs(sgeval, tmp_path):
    logs = copy_of(GTA, tmp_path)
    task = "chartqa100_visual_cot"
    (logs / task / "scores.csv").write_text(
        "doc_id,task,json_path,ra_score,ra_reasoning,al_score,al_reasoning,error\n"
        f'0,{task},x,4.0,"two\nlines",7,-,\n1,{task},x,2,-,3,-,\n,,logs/{task}/3_metadata.json,,,,,crashed\n'
        f"99,{task},x,5,-,5,-,\n2,{task},x,5"
    )
    summary = score(sgeval, "--gta", logs)
    assert [summary["native"][key] for key in ("ra/chartqa100", "al/Chart & Table Reasoning", "ra")] == [3, 3, None]
    assert warned(summary, "3 ratings null")
    assert warned(summary, "1 RA/AL row cut")
    assert warned(summary, "chartqa100 99")


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((), "at least one"),
        (("--gta", DIRECT), "chartqa100_visual_cot"),
        (("--direct", GTA), "_samples_<task>.jsonl"),
        (("--gta", GTA, "--ra-al", BASE), "ra_score"),
        (("--direct", DIRECT, "--data", CASE / "expected.json"), "'note' is no UniG2U task"),
        (("--direct", DIRECT, "--data", BASE), "gold.json"),
    ],
)
def test_wrong_input_says_what_was_looked_for(sgeval, arguments, text):
    assert text in sgeval("score", "unig2u", *arguments, status=2).stderr


def test_a_real_log_of_other_tasks(sgeval, shared_data):
    error = sgeval("score", "unig2u", "--base", shared_data / "lmms-eval-logs", status=2).stderr
    assert "has no UniG2U logs" in error
    assert "pope, scienceqa_img" in error
