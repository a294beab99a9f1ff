"""RealUnify, Unison and UniG2U from their data: the calls of every task, and what becomes of them."""

import json
import os
import shutil
import subprocess
import sys
import threading
import weakref
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

from sgeval import load_run
from sgeval.benchmarks.unig2u.tasks import TASKS
from sgeval.models.under_test import load_under_test
from tests.support.fakes import ScriptedVlm, as_judge
from tests.support.graphs import read_lines
from tests.support.manual import ROOT
from tests.support.manual_inputs import provide
from tests.support.scripted_model import CALLS, SCRIPT
from tests.support.unig2u_data import write_unig2u

CASES = ROOT / "tests" / "cases"
MODEL = "python:tests.support.scripted_model:"
BARE = "--no-extra-queries"


@pytest.fixture
def run(sgeval, monkeypatch):
    CALLS.clear()
    SCRIPT.clear()
    judge = as_judge(monkeypatch, ScriptedVlm(None, ["Yes"]))
    judge.choose = lambda images, choice: pd.Series(range(len(choice.options))).to_numpy()

    def invoke(benchmark, *flags, model="Scripted", output="results", status=0):
        if not Path(benchmark).exists() and benchmark == "unig2u":
            write_unig2u(Path(benchmark), 2)
        elif not Path(benchmark).exists():
            shutil.copytree(CASES / benchmark / "data", benchmark)
        return sgeval("run", benchmark, "--model", MODEL + model, "-o", output, *flags, status=status)

    return invoke


def shapes():
    return [(kind, *images) for kind, images, _ in CALLS]


def first_of(name):
    return json.loads(Path(name).read_text())[0]


@pytest.mark.parametrize(
    ("mode", "calls"),
    [
        ("UEG_direct", [("draw", [], "prompt")]),
        ("UEG_step", [("ask", [], "new_prompt"), ("draw", [], "response")]),
        ("GEU_direct", [("ask", ["data"], "evaluation_prompt")]),
        ("GEU_step", [("edit", ["data"], "edit_prompt"), ("ask", ["made1"], "evaluation_prompt")]),
    ],
)
def test_realunifys_calls(run, mode, calls):
    task = "world_knowledge" if "UEG" in mode else "mental_reconstruction"
    run("realunify", "--tasks", f"{task},{mode.partition('_')[2]}", "--limit", 1, BARE)
    item = first_of(f"results/{mode}.json")
    assert [(kind, [i.rstrip("0123456789") if "data" in i else i for i in images], p) for kind, images, p in CALLS] == [
        (kind, images, item[field]) for kind, images, field in calls
    ]
    assert (first_of(f"realunify/{mode}.json").items() <= item.items(), SCRIPT.get("limits", {1024})) == (True, {1024})


def test_a_failed_first_step_is_never_replaced_by_the_original(run):
    SCRIPT.update(reply=lambda *_: None, image=lambda *_: None)
    assert "count against the model" in run("realunify", "--tasks", "step", "--limit", 1, BARE).stderr
    assert {(kind, len(images)) for kind, images, _ in CALLS} == {("ask", 0), ("edit", 1)}
    assert (first_of("results/GEU_step.json")["response"], first_of("results/UEG_step.json")["generated_image"]) == (
        "",
        "",
    )


def test_a_failed_call_is_never_a_wrong_answer_and_only_it_is_repeated(run, sgeval):
    def reply(images, prompt):
        if "order, how many posts" in prompt and images[0].size == (32, 32):
            raise RuntimeError("out of memory")
        return "B"

    SCRIPT["reply"] = reply
    assert "mental_reconstruction/1: GEU_step, answer: RuntimeError" in run("realunify", status=3).stderr
    summary = json.loads(
        sgeval("score", "realunify", "results", "--judge", "j", "-o", "run", "--json", status=3).stdout
    )
    assert (summary["native"]["step/total"], summary["native"]["step/GEU/mental_tracking"] is None) == (None, False)
    assert "mental_reconstruction/1" not in set(load_run("run").facts["scene"])
    CALLS.clear()
    SCRIPT.clear()
    run("realunify")
    assert [(kind, images[0][:4]) for kind, images, _ in CALLS] == [("ask", "made")]


def test_a_stopped_run_resumes_in_the_middle_of_a_chain(run, sgeval):
    def reply(images, prompt):
        if len(CALLS) >= 5:
            raise KeyboardInterrupt
        return "No, more."

    SCRIPT["reply"] = reply
    run("unison", "--tasks", "ME", "--limit", 1, status=1)
    assert "did not finish" in sgeval("score", "unison", "results", "--judge", "none", status=2).stderr
    SCRIPT["reply"] = lambda *_: "No, more."
    assert (
        json.loads(run("unison", "--tasks", "ME", "--limit", 1, "--dry-run", "--json").stdout)["calls"]["drawings"] == 0
    )
    run("unison", "--tasks", "ME", "--limit", 1, BARE)
    assert len(CALLS) == 20


def test_the_same_run_gives_ccta_and_score_needs_no_more_flags(run, sgeval):
    SCRIPT["reply"] = lambda images, prompt: "Yes" if "artist" in prompt else "B"
    planned = json.loads(run("realunify", "--dry-run", "--json").stdout)["calls"]
    assert not Path("results").exists()
    run("realunify")
    made = [kind for kind, _, prompt in CALLS if "artist" not in prompt]
    assert planned == {"drawings": made.count("draw"), "edits": made.count("edit"), "questions": made.count("ask")}
    shown = sgeval("score", "realunify", "results", "--judge", "j", "-o", "run", status=(0, 3)).stdout
    scored = load_run("run")
    assert (scored.model, scored.summary["analysis"]["ueg_u_from"]) == ("scripted", "answers")
    assert shown.index("RealUnify accuracy") < shown.index("are comparable") < shown.index("CCTA")
    assert scored.summary["facts"]["paired"] > 0


def test_what_the_model_cannot_do_is_skipped_and_reported(run, sgeval):
    assert "GEU_step is skipped: the model cannot edit" in run("realunify", model="NoEdits").stderr
    assert not Path("results/GEU_step.json").exists()
    assert "GEU_step was not run" in sgeval("score", "realunify", "results", "--judge", "none", "--json").stdout
    assert "--several-images" in run("unison", "--tasks", "ME", model="OneImage", output="me", status=2).stderr
    run("unison", "--tasks", "ME", "--limit", 1, "--several-images", "paste", model="OneImage", output="me")
    assert max(len(images) for _, images, _ in CALLS) == 1


def test_paths_of_the_authors_machine_are_found_and_missing_images_listed(run):
    shutil.copytree(CASES / "realunify/data", "realunify")
    items = json.loads(Path("realunify/GEU_step.json").read_text())
    items[0]["input_image"] = items[0]["input_image"].replace("./", "/cluster/data/")
    items[1]["input_image"] = "./image/../UEG_step.json"
    Path("realunify/GEU_step.json").write_text(json.dumps(items))
    failures = json.loads(run("realunify", "--tasks", "GEU_step", "--json", status=3).stdout)["failures"]
    assert (list(failures), first_of("results/GEU_step.json")["index"]) == (["mental_reconstruction/2"], 1)


def test_another_model_or_the_users_files_are_not_overwritten(run):
    run("realunify", "--limit", 1)
    assert "answering model" in run("realunify", model="Base", status=2).stderr
    assert "holds other files" in run("realunify", output=".", status=2).stderr
    assert "no such task" in run("realunify", "--tasks", "IC", status=2).stderr
    assert "another benchmark" in run("realunify", "--box-scale", "pixel", status=2).stderr


def test_unisons_single_turns(run):
    SCRIPT["reply"] = lambda *_: "[1, 2, 3, 4]"
    expected = {
        "IC": None,
        "UGG": [("ask", "data"), ("edit", "data"), ("edit", "data")],
        "GGU": [("ask", "data"), ("draw",), ("ask", "data", "made1")],
    }
    for task, calls in expected.items():
        CALLS.clear()
        run("unison", "--tasks", task, "--limit", 1, "--own-box-edits", BARE, output=task, status=(0, 3))
        rows = pd.read_csv(f"{task}/{task}/{task}_scripted_results.csv")
        item = json.loads(rows["input_data"][0])
        calls = calls or [*[("ask", "data")] * len(item["questions"]), ("draw",)]
        assert [tuple(part.rstrip("0123456789") if "data" in part else part for part in c) for c in shapes()] == calls
        if task == "UGG":
            assert (item["bbox"] in CALLS[1][2], "[1, 2, 3, 4]" in CALLS[2][2]) == (True, True)
            assert list(rows["operation_type"]) == ["understanding", "editing", "unify"]
        else:
            assert next(p for kind, _, p in CALLS if kind == "draw") == item.get("prompt", item.get("description"))
    assert (SCRIPT["seeds"], SCRIPT["limits"]) == ({666}, {512})


def dialogue(run, index, replies):
    """The edits' prompts, and the images of each call, in one of ME's two dialogues."""
    said, opening = iter(replies), ("The first image", "Compare")[index]
    SCRIPT["reply"] = lambda images, prompt: next(said) if prompt.startswith(opening) else "Yes"
    run("unison", "--tasks", "ME", "--limit", 1, BARE)
    rows = pd.read_csv("results/ME/ME_scripted_results.csv", keep_default_na=False)
    rows = rows[rows["operation_index"] == index]
    assert list(rows["round_number"]) == list(range(1, len(rows) + 1))
    first = json.loads(rows["input_data"].iloc[0])["instruction"]
    edits = rows.loc[rows["operation_type"] == "editing", "prompt_used"]
    return [text.replace(first, "FIRST").removeprefix("Edit the image as follows: ") for text in edits], len(rows)


@pytest.mark.parametrize(
    ("index", "replies", "edits", "rounds"),
    [
        (0, ["Yes."], ["FIRST"], 2),
        (0, ["I think no: add a duck", "No.", "", "Redder", "No"], ["FIRST", *["add a duck"] * 3, "Redder"], 10),
        (0, ["no", "No 1.[a]:[b] 2.[c]:[d]", "yes, no fault"], ["FIRST", "FIRST", "b, d"], 6),
        (1, ["Yes"], [], 1),
        (1, [""], [], 1),
        (
            1,
            ["No, add a duck", "", "There is no oar", "1.[a]:[b]", "No."],
            ["add a duck"] * 2 + ["There is no oar", "b"],
            9,
        ),
    ],
)
def test_mutual_enhancement(run, index, replies, edits, rounds):
    assert dialogue(run, index, replies) == (edits, rounds)


def test_each_edit_replaces_the_image_and_a_failed_one_falls_back_to_the_source(run):
    SCRIPT["image"] = lambda images, prompt: None if prompt == "two" else True
    dialogue(run, 0, ["No, two", "No, three", "Yes"])
    ours = [[i[:4] for i in images] for _, images, prompt in CALLS if not prompt.startswith("Compare")]
    assert ours == [["data"], ["data", "made"], ["made"], ["data", "data"], ["data"], ["data", "made"]]


def test_templates_are_signed_and_checked(run, sgeval):
    Path("ours.toml").write_text('[unison]\nic_question = "{question} {Y/N}"')
    run("unison", "--tasks", "IC", "--templates", "ours.toml", "--box-scale", "pixel", status=3)
    assert CALLS[0][2].endswith("? {Y/N}")
    summary = json.loads(sgeval("score", "unison", "results", "--judge", "j", "--json", status=3).stdout)
    assert ("wording:file-" in summary["signature"], "box:pixel" in summary["signature"]) == (True, True)
    assert "not comparable" in summary["analysis"]["comparability"]
    assert "templates" in run("unison", "--tasks", "IC", status=2).stderr
    Path("ours.toml").write_text('ic_question = "{query}"')
    assert "no field {query}" in run("unison", "--templates", "ours.toml", status=2).stderr


SOURCES = {"vsp_google_map": 2, "vsp_collision": 3, "uni_mmmu_jigsaw100": 3}


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_unig2us_calls(run, task):
    run("unig2u", "--tasks", task.name, "--limit", 1, BARE)
    data = [f"data{n}" for n in range(SOURCES.get(task.name, 2 if "mmsi" in task.name else 1))]
    one, two = [*data, "made1"], [*data, "made1", "made2"]
    gta = {
        "patch": [("edit", *data), ("edit", *one), ("ask", *two)],
        "moves": [("ask", *data), ("edit", *data), ("ask", *one), ("edit", *one), ("ask", *two)],
    }.get(task.form, [("edit", *data), ("ask", *one)])
    assert shapes() == [("ask", *data), *gta]
    assert not any("{question}" in prompt or "{rules}" in prompt for _, _, prompt in CALLS)


def test_a_model_may_end_a_maze_itself(run):
    plans = iter(["up", "left", "down", "DONE"])
    SCRIPT["reply"] = lambda images, prompt: next(plans) if "one next move" in prompt else "Well."
    run("unig2u", "--tasks", "maze,gta", "--limit", 1, "--max-steps", 9, BARE)
    assert ([kind for kind, *_ in shapes()].count("edit"), "Move 3: down" in CALLS[-1][2]) == (3, True)


@pytest.mark.slow
def test_unig2u_with_its_base_in_shards_marked_by_a_judge(run, sgeval):
    SCRIPT["reply"] = lambda images, prompt: "A" if images[-1].size == (32, 32) else "(B)"
    for number in range(2):
        run("unig2u", "--base-model", f"{MODEL}Base", "--shard", f"{number}/2", output=f"part{number}")
    assert "only shard 0/2" in sgeval("score", "unig2u", "part0", status=2).stderr
    sgeval("merge", "part0", "part1", "-o", "results")
    shutil.rmtree("part0")
    calls = len(CALLS)
    run("unig2u", "--base-model", f"{MODEL}Base")
    pending = json.loads(sgeval("score", "unig2u", "results", "--json").stdout)
    assert (len(CALLS), pending["native"]["direct/geometry3k"], pending["native"]["direct/overall"]) == (
        calls,
        None,
        None,
    )
    sgeval("score", "unig2u", "results", "--judge", "j", "-o", "run", status=(0, 3))
    summary = load_run("run").summary
    native = summary["native"]
    assert [native[f"{run}/mmsi_msr"] for run in ("base", "direct", "gta")] == [1, 1, 0]
    assert (native["direct/geometry3k"], native["delta_umm"], "marked:j@" in summary["signature"]) == (1, 0, True)
    assert summary["analysis"]["models"] == {"base": "base", "direct": "scripted", "gta": "scripted"}
    assert (
        json.loads(sgeval("score", "unig2u", "results", "--json").stdout)["native"]["gta/overall"]
        == native["gta/overall"]
    )


@pytest.mark.slow
def test_a_study_and_the_papers_tables(run, sgeval):
    shutil.copytree(CASES / "realunify/data", "plan/realunify")
    shutil.copytree(CASES / "unison/data", "plan/unison")
    models = "".join(
        f'[models.{n}]\nmodel = "{MODEL}{n}"\ngroup = "{g}"\n' for n, g in (("Scripted", "x"), ("NoEdits", "y"))
    )
    data = (
        '[benchmarks.realunify]\ndata = "realunify"\nlimit = 1\n[benchmarks.unison]\ndata = "unison"\ntasks = ["IC"]\n'
    )
    Path("plan/study.toml").write_text(f'judge = "j"\n{models}{data}')
    assert "Unison (%)" in sgeval("study", "plan/study.toml", "-o", "out", status=3).stdout
    calls = len(CALLS)
    runs = json.loads(sgeval("study", "plan/study.toml", "-o", "out", "--json", status=3).stdout)["runs"]
    assert (len(runs), len(CALLS), Path("out/report.html").is_file()) == (4, calls, True)
    unison = [run for run in runs if run.endswith("unison")]
    sgeval("compare", *unison, "--show", "native", "--published", "--metric", "IC/gen", "-o", "table.csv")
    table = pd.read_csv("table.csv").set_index("Model")
    assert (
        table.loc["BAGEL†", "IC Uni."],
        table.loc["NoEdits", "IC Gen."],
        table["IC Gen."].is_monotonic_decreasing,
    ) == (80.3, 100, True)
    assert (
        sgeval("compare", *unison, "--show", "native", "--by-group", "--format", "latex").stdout.count("toprule") == 2
    )
    assert "| Stepwise |" in sgeval("compare", runs[0], "--show", "native", "--format", "markdown").stdout
    assert "native keys are" in sgeval("compare", *unison, "--metric", "nope", status=2).stderr
    sgeval("plot", "consistency", *unison, "--by-group", "-o", "plot.svg")
    assert sorted(path.name for path in Path().glob("plot*")) == ["plot-x.svg", "plot-y.svg"]
    for name in ("a", "b"):
        shutil.copytree("out/results/Scripted/realunify", f"parent/{name}")
    sgeval("score", "realunify", "parent", "--all-models", "--judge", "none", "-o", "all")
    assert [load_run(f"all/{name}").model for name in "ab"] == ["scripted"] * 2


@pytest.mark.slow
def test_data_by_its_name_on_a_hub(tmp_path):
    files = {str(p.relative_to(CASES / "realunify/data")): p for p in (CASES / "realunify/data").glob("UEG*")}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            tree = [
                {"type": "file", "path": n, "size": p.stat().st_size, "oid": sha1(n.encode()).hexdigest()}
                for n, p in files.items()
            ]
            about = {"id": "lab/set", "sha": "1" * 40, "siblings": [{"rfilename": n} for n in files]}
            content = (
                files[name].read_bytes()
                if name in files
                else json.dumps(tree if "/tree/" in self.path else about).encode()
            )
            self.send_response(200)
            for header in {
                "Content-Length": len(content),
                "ETag": sha1(name.encode()).hexdigest(),
                "X-Repo-Commit": "1" * 40,
            }.items():
                self.send_header(*map(str, header))
            self.end_headers()
            self.wfile.write(content * (self.command == "GET"))

        do_HEAD = do_GET  # noqa: N815

    command = [sys.executable, "-m", "sgeval", "run", "lab/set", "--model", f"{MODEL}Scripted", "-o", "results"]
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hf"),
            "PYTHONPATH": str(ROOT),
        }
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | own, capture_output=True, text=True)
        hub.shutdown()
    assert done.returncode == 0, done.stderr
    assert Path(first_of(tmp_path / "results/UEG_direct.json")["generated_image"]).is_file()


def test_xtc_bench_is_exported_in_its_authors_layout(run, sgeval):
    provide("gt-1000-coco", None)
    Path("xtc").mkdir()
    shutil.move("gt-1000-coco", "xtc")
    run("xtc")
    export = Path("results/gt-1000-coco/xtc")
    rows = read_lines(export / "vqa_outputs/scripted/merged_scripted.jsonl")
    questions = json.loads(Path("xtc/gt-1000-coco/vqa_questions/generated_questions.json").read_text())["questions"]
    assert rows
    assert all(
        (questions[row["question_id"]]["question"], "B") == (row["question"], row["model_answer"]) for row in rows
    )
    assert (export / "7_images/scripted/101.jpg").is_file()
    SCRIPT["image"] = lambda *_: None
    run("xtc", "--force", status=(0, 3))
    assert [path.name for path in export.rglob("*.*")] == ["merged_scripted.jsonl"]


def scored(sgeval, benchmark, *flags, results="results", status=(0, 3)):
    return json.loads(sgeval("score", benchmark, results, "--json", *flags, status=status).stdout)


def test_a_run_that_was_given_up_is_not_carried_out_by_a_smaller_one(run):
    def stop(images, prompt):
        raise KeyboardInterrupt

    run("realunify", "--tasks", "world_knowledge,direct", "--limit", 1, BARE)
    SCRIPT["reply"] = stop
    run("realunify", BARE, status=1)
    SCRIPT.clear()
    CALLS.clear()
    run("realunify", "--tasks", "mental_tracking,direct", "--limit", 1, BARE)
    assert (len(CALLS), sorted(p.stem for p in Path("results").glob("*.json"))) == (1, ["GEU_direct", "UEG_direct"])


def test_an_image_that_another_call_has_overwritten_is_made_again(run):
    run("realunify", "--tasks", "UEG_direct", "--limit", 1, BARE)
    file, asked = Path("realunify/UEG_direct.json"), first_of("realunify/UEG_direct.json")["prompt"]
    for old, new in ((asked, "A changed prompt"), ("A changed prompt", asked)):
        file.write_text(file.read_text().replace(old, new))
        before = len(CALLS)
        run("realunify", "--tasks", "UEG_direct", "--limit", 1, BARE)
        assert CALLS[before:] == [("draw", [], new)]


def test_a_refused_command_with_force_loses_no_call(run):
    run("realunify", "--limit", 1)
    run("realunify", "--tasks", "GEU_step,direct", "--force", status=2)
    CALLS.clear()
    run("realunify", "--limit", 1)
    assert CALLS == []


def test_the_data_is_not_overwritten_under_another_name(run):
    Path("link").symlink_to(write_unig2u(Path("unig2u"), 1))
    assert "holds the data" in run("unig2u", "--force", output="link", status=2).stderr
    shutil.copytree("unig2u", "copy")
    run("unig2u", "--tasks", "maze", "--force", output="copy")
    assert Path("copy/chartqa100/chartqa100.parquet").is_file()
    assert "not of xtc" in run("unig2u", "--benchmark", "xtc", status=2).stderr


def test_force_leaves_no_log_of_the_earlier_model(run):
    run("unig2u", "--tasks", "chartqa100", BARE)
    run("unig2u", "--tasks", "chartqa100", "--force", BARE, model="Base")
    assert {path.parent.as_posix() for path in Path("results").glob("[dg]*/*/**/*.json*")} == {
        "results/direct/chartqa100/base"
    }


def test_a_part_of_a_benchmark_is_signed_and_what_was_not_chosen_is_not_wrong(run, sgeval):
    run("realunify", "--tasks", "world_knowledge,mental_tracking", BARE)
    summary = scored(sgeval, "realunify", "--judge", "j")
    figures = {key for key, value in summary["native"].items() if value is not None and key.startswith("direct/")}
    assert figures == {"direct/UEG/world_knowledge", "direct/GEU/mental_tracking"}
    run("realunify", "--limit", 1, BARE, output="few")
    assert "not comparable" in scored(sgeval, "realunify", "--judge", "j", results="few")["analysis"]["comparability"]
    signatures = set()
    for limit in (1, 2):
        run("unison", "--limit", limit, "--tasks", "IC", BARE, output="unison-results", status=(0, 3))
        signatures.add(scored(sgeval, "unison", "--judge", "j", results="unison-results")["signature"])
    assert len(signatures) == 2


def test_a_limit_chooses_the_same_items_of_both_files(run):
    shutil.copytree(CASES / "realunify/data", "realunify")
    file = Path("realunify/GEU_step.json")
    file.write_text(json.dumps(json.loads(file.read_text())[::-1]))
    run("realunify", "--tasks", "mental_reconstruction", "--limit", 1, BARE)
    assert first_of("results/GEU_step.json")["index"] == first_of("results/GEU_direct.json")["index"]


def test_unison_tells_what_a_model_cannot_do_from_what_it_withholds(run, sgeval):
    run("unison", "--limit", 1, BARE, model="NoEdits", status=(0, 3))
    native = scored(sgeval, "unison", "--judge", "j")["native"]
    assert [native[key] for key in ("UGG/und", "UGG/gen", "UGG/uni", "overall", "IC/gen")] == [0, None, None, None, 1]
    run("unison", "--limit", 1, BARE, "--force", model="OneImage", status=(0, 3))
    assert scored(sgeval, "unison", "--judge", "j")["corrected"]["GGU/gen"] is None
    SCRIPT["image"] = lambda *_: None
    run("unison", "--tasks", "IC", "--limit", 1, BARE, "--force", status=(0, 3))
    assert scored(sgeval, "unison", "--judge", "j")["corrected"]["IC/gen"] == 0


def test_an_item_without_its_text_is_listed_and_not_asked(run):
    shutil.copytree(CASES / "unison/data", "unison")
    table = pd.read_csv(file := "unison/Mutual_Enhancement/ME.csv")
    table.assign(final_caption=[None, *table["final_caption"][1:]]).to_csv(file, index=False)
    assert "ME/0: skipped, as the data lacks its final_caption" in run("unison", "--tasks", "ME", status=3).stderr


def test_boxes_in_pixels_of_a_shrunk_image_are_warned_of(run, sgeval, monkeypatch):
    monkeypatch.setattr("sgeval.pipeline.benchmark._longest_side", lambda model: 8)
    run("unison", "--tasks", "UGG", "--limit", 1, BARE)
    warned = (
        "shrunk to 8" in str(scored(sgeval, "unison", "--judge", "none", "--box-scale", scale)["warnings"])
        for scale in ("pixel", "1000")
    )
    assert list(warned) == [True, False]


def test_a_reply_cut_inside_a_character_is_kept(run):
    SCRIPT["reply"] = lambda *_: "B \ud83d"
    run("realunify", "--tasks", "GEU_direct", "--limit", 1)
    assert first_of("results/GEU_direct.json")["response"] == "B ?"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[unig2u]\nchart = "{question}"', "no template for unison"),
        ('ic_question = "{Question} Yes or no?"', "lacks {question}"),
        ('ggu_question = "{question}"', "lacks {options}"),
        ('ic_question = "{question} Use \\boxed{}."', "lost a backslash"),
    ],
)
def test_templates_that_would_not_do_what_they_say_are_refused(run, text, message):
    Path("ours.toml").write_text(text)
    assert message in run("unison", "--templates", "ours.toml", status=2).stderr


def test_a_base_under_other_limits_is_not_subtracted(run, sgeval):
    run("unig2u", "--tasks", "chartqa100", "--base-model", f"{MODEL}Base")
    assert "folder above" in sgeval("score", "unig2u", "results/base", status=2).stderr
    run("unig2u", "--tasks", "chartqa100", "--max-tokens", 99, "--force")
    assert "another wording or length limit" in sgeval("score", "unig2u", "results", status=2).stderr
    run("unig2u", "--tasks", "chartqa100,base", "--base-model", f"{MODEL}Base", "--max-tokens", 99, "--force")
    assert scored(sgeval, "unig2u")["native"]["delta_umm/chartqa100"] == 0


def test_the_number_of_steps_is_flagged_and_a_kept_flag_is_named(run, sgeval):
    run("unig2u", "--tasks", "maze", "--limit", 1)
    assert "gives its length away" in str(scored(sgeval, "unig2u")["warnings"])
    run("unig2u", "--tasks", "maze", "--limit", 1, "--max-steps", 1)
    assert "gives its length away" not in str(scored(sgeval, "unig2u")["warnings"])
    assert "--max-steps 1 still holds" in run("unig2u", "--tasks", "maze", "--limit", 1).stderr


class Unsure:
    def answer(self, images, question):
        return "Hard to tell" if "x1" in question else "Yes"


def test_an_answer_without_a_verdict_is_a_failure(run, sgeval):
    run("unig2u", "--tasks", "geometry3k,direct")
    for flags in (("--judge", f"python:{__name__}:Unsure"), ()):
        summary = scored(sgeval, "unig2u", *flags, status=3)
        assert (list(summary["failures"]), summary["native"]["direct/geometry3k"]) == (["direct geometry3k/1"], 1)


def test_a_dry_run_says_what_would_be_skipped(run):
    assert "GEU_step is skipped" in run("realunify", "--dry-run", model="NoEdits").stderr


def test_a_study_scores_what_its_file_now_says(run, sgeval):
    shutil.copytree(CASES / "realunify/data", "realunify")
    start = f'judge = "none"\n[models.mine]\nmodel = "{MODEL}Scripted"\n[benchmarks.realunify]\ndata = "realunify"\n'
    for tasks in ("GEU_direct,UEG_direct", "UEG_direct"):
        Path("study.toml").write_text(f'{start}tasks = "{tasks}"')
        warnings = sgeval("study", "study.toml", "-o", "out").stderr
    assert load_run("out/runs/mine/realunify").summary["native"]["direct/GEU"] is None
    assert ("mine on realunify: UEG_direct: holds" in warnings, "extra answers are by" in warnings) == (True, False)
    Path("study.toml").write_text(start.replace("[benchmarks", 'box_scale = "px"\n[benchmarks'))
    assert "box_scale" in sgeval("study", "study.toml", "-o", "out", status=2).stderr


def test_a_study_holds_one_model_at_a_time(run, sgeval, monkeypatch):
    held, others = weakref.WeakValueDictionary(), []

    def load(choice, force):
        others.append(len(held))
        held[len(others)] = model = load_under_test(choice, force)
        return model

    monkeypatch.setattr("sgeval.pipeline.study.load_under_test", load)
    write_unig2u(Path("unig2u"), 1)
    model = f'[models.mine]\nmodel = "{MODEL}Scripted"\nbase = "{MODEL}Base"\n'
    Path("study.toml").write_text(f'judge = "none"\n{model}[benchmarks.unig2u]\ndata = "unig2u"\ntasks = ["maze"]')
    sgeval("study", "study.toml", "-o", "out")
    assert others == [0, 0]


def test_a_studys_judge_grades_a_suite_too(run, sgeval):
    provide("gt-1000-coco", None)
    model = f'[models.mine]\nmodel = "{MODEL}Base"\n[benchmarks.xtc]\ndata = "gt-1000-coco"'
    Path("study.toml").write_text(f'judge = "python:{__name__}:Unsure"\n{model}')
    sgeval("study", "study.toml", "-o", "out", status=(0, 3))
    assert "Unsure" in load_run("out/runs/mine/xtc").summary["signature"]
