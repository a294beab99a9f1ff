"""UniG2U's derived pairs, and RA and AL by our own judge."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sgeval as library
from sgcore.protocols import Reply
from tests.benchmarks.test_unig2u import DIRECT, GTA, copy_of, edit_json, edit_rows, samples_of, score, warned
from tests.support.fakes import as_judge


@pytest.fixture
def logs(tmp_path):
    return ["--direct", copy_of(DIRECT, tmp_path), "--gta", copy_of(GTA, tmp_path)]


def picture(name, colour, corner=None):
    image = Image.new("RGB", (32, 32), colour)
    image.paste(corner or colour, (16, 16, 32, 32))
    image.save(name)
    return name


def write(name, content):
    Path(name).write_text(json.dumps(content))
    return name


def replies(*records):
    return write(
        "replies.json", [dict(zip(("kind", "task", "item", "part", "reply"), r, strict=True)) for r in records]
    )


def column(task, name):
    values = library.load_run("run").facts.query("task == @task and pairing != 'proxy'")[name].astype(object)
    return values.where(values.notna(), None).tolist()


@pytest.mark.slow
def test_read_backs_pair_with_the_direct_answers(sgeval, logs):
    speeds = "car is moving up with speed 9.0; car is moving left with speed 2.0; person is moving up with speed 0.5."
    edit_rows(samples_of(logs[1], "vsp_collision"), lambda rows: rows[0].update(input=speeds))
    source = {"images": [picture("source.png", "grey")]}
    data = {
        "chartqa100": [source],
        "uni_mmmu_sliding54": {"1": source},
        "auxsolidmath_easy": [{"auxiliary_line_description": "Join A to C1. Take E with AE = 0.5; join E to B."}],
    }
    recorded = replies(
        ("read_back", "chartqa100", 0, "answer", "41"),
        ("copy_control", "chartqa100", 0, "answer", "40"),
        ("read_back", "chartqa100", 1, "answer", "Not shown."),
        ("read_back", "chartqa100", 3, "answer", "Sweden"),
        ("read_back", "vsp_google_map", 0, "north-south offset", "2 south"),
        ("read_back", "vsp_google_map", 0, "east-west offset", "-4"),
        ("read_back", "vsp_collision", 0, "car's time", "6"),
        ("read_back", "vsp_collision", 0, "person's time", "4"),
        ("read_back", "uni_mmmu_sliding54", 1, "move 1", "right"),
        ("read_back", "uni_mmmu_sliding54", 1, "move 2", "A"),
        ("read_back", "illusionbench_arshia_icon_scene_test", 0, "scene", "Medieval Village"),
        ("read_back", "realunify_mental_reconstruction", 0, "answer", "B"),
        ("read_back", "VisualPuzzles_spatial", 0, "answer", "E"),
        ("read_back", "auxsolidmath_easy", 0, "Join A to C1", "Yes"),
        ("step_in_answer", "auxsolidmath_easy", 0, "Join A to C1", "No"),
    )
    summary = score(sgeval, *logs, "--data", write("gold.json", data), "--replies", recorded, "-o", "run")
    assert column("chartqa100", "g") == [1, 0, 0, 0]
    assert column("chartqa100", "g_cause") == [None, "not_shown", "no_image", "wrong_drawing"]
    assert column("chartqa100", "flag") == ["copy_passes", None, None, None]
    assert column("vsp_google_map", "g")[:3] == [0, 1, None]
    assert column("vsp_google_map", "same_answer")[0] is True
    assert column("vsp_collision", "g")[:2] == [1, 0]
    assert column("uni_mmmu_sliding54", "g")[4:6] == [1, 0]
    assert column("illusionbench_arshia_icon_scene_test", "g_cause") == [None, "missing_image", None]
    assert column("realunify_mental_reconstruction", "same_answer")[0] is False
    assert column("VisualPuzzles_spatial", "g") == [0, None, None]
    assert column("auxsolidmath_easy", "statement")[4:] == ["Take E with AE = 0.5: yes", "join E to B: yes"]
    assert [column("auxsolidmath_easy", side)[3] for side in "gu"] == [1, 0]
    assert column("auxsolidmath_easy", "u_answer")[3] == column("auxsolidmath_easy", "u_answer")[0] != "No"
    assert summary["facts"]["paired"] == 15
    assert summary["metrics"]["ccta"]["value"] == pytest.approx(7 / 15)
    assert warned(summary, "1 fact", "copy_passes")
    assert "free-form" in summary["unpaired"]["mmsi_msr"]


class Judge:
    def __init__(self):
        self.is_down, self.asked = False, []

    def chat(self, images, prompts, max_tokens):
        self.asked += [(len(images), prompt) for prompt in prompts]
        if self.is_down and "Read value" in prompts[0]:
            raise ConnectionError("down")
        return [Reply("A" if "one letter" in prompt else "not shown") for prompt in prompts]

    def choose(self, images, choice):
        if self.is_down and "Read value" in choice.question:
            raise ConnectionError("down")
        return np.eye(5)[3 if "Rate the drawing" in choice.question else 1]


@pytest.mark.slow
def test_an_outage_leaves_gaps_that_a_rerun_fills(sgeval, logs, monkeypatch):
    judge = as_judge(monkeypatch, Judge())
    arguments, judge.is_down = [*logs, "--judge", "fake", "-o", "run"], True
    first = score(sgeval, *arguments, status=3)
    assert (first["facts"]["unscored"], first["native"]["ra"]) == (3, None)
    assert all(images == (2 if "to the second" in prompt else 1) for images, prompt in judge.asked)
    assert not any("Wait, no" in prompt for _, prompt in judge.asked)
    judge.is_down, judge.asked = False, []
    second = score(sgeval, *arguments)
    assert len(judge.asked) == 3
    assert [second["native"]["ra"], second["native"]["al"]] == pytest.approx([4, 2])
    assert None not in [second["metrics"][name]["value"] for name in ("ccta", "sa", "proxy/ccta")]


def test_metadata_of_other_runs_and_wrappers(sgeval, logs):
    folder = logs[3] / "chartqa100_visual_cot"
    edit_json(folder / "0_metadata.json", lambda record: record.update(stage2_answer="of an earlier run"))
    edit_json(folder / "3_metadata.json", lambda r: r.update(generated_image_path=r.pop("generated_images")[0]))
    recorded = replies(*(("read_back", "chartqa100", doc, "answer", "Norway") for doc in (0, 3)))
    summary = score(sgeval, *logs, "--replies", recorded, "-o", "run")
    assert column("chartqa100", "g") == [None, None, 0, 1]
    assert warned(summary, "another run", "chartqa100 0")


def test_a_wrong_root_is_not_taken_for_failed_drawings(sgeval, logs):
    for path in list(logs[3].glob("*.png")):
        path.unlink()
    summary = score(sgeval, *logs, "--replies", replies(("read_back", "chartqa100", 0, "answer", "40")))
    assert summary["metrics"]["g"]["value"] is None
    assert warned(summary, "--root")


@pytest.mark.slow
def test_the_jigsaw_is_drawn_anew_through_the_suite(sgeval):
    inputs = {"images": [picture("gap.png", "green", "white"), picture("0.png", "red"), picture("1.png", "blue")]}
    arguments = ["--direct", DIRECT, "--data", write("gold.json", {"uni_mmmu_jigsaw100": [inputs] * 4}), "-o", "run"]
    assert score(sgeval, *arguments)["facts"]["paired"] == 0
    queries = [json.loads(line) for line in Path("run/suite/queries.jsonl").read_text().splitlines()]
    drawn = [picture(f"{colour}.png", "green", colour) for colour in ("blue", "blue", "yellow")] + ["gap.png"]
    answers = [{"fact": query["fact"], "answer": name} for query, name in zip(queries, drawn, strict=True)]
    summary = score(sgeval, *arguments, "--answers", write("answers.jsonl", answers))
    assert column("uni_mmmu_jigsaw100", "g") == [1, 0, 0, 0]
    assert summary["metrics"]["ccta"]["value"] == 0.5


@pytest.mark.slow
def test_lost_gta_rows_and_files_score_0_and_say_so(sgeval, logs):
    edit_rows(samples_of(logs[3], "chartqa100_visual_cot"), lambda rows: rows.pop(1))
    (logs[3] / "chartqa100_visual_cot/3_metadata.json").write_text('{"doc_id": 3, "gen')
    recorded = replies(*(("read_back", "chartqa100", doc, "answer", "40") for doc in (0, 1, 3)))
    summary = score(sgeval, *logs, "--replies", recorded, "-o", "run")
    assert column("chartqa100", "g") == [1, 0, 0, 0]
    assert warned(summary, "2 items whose recorded image file is lost", "scores 0")


@pytest.mark.slow
def test_failed_drawings_alone_are_no_g_for_a_maze_drawn_in_one_picture(sgeval, logs):
    task = "uni_mmmu_maze100_visual_cot"
    edit_rows(samples_of(logs[3], task), lambda rows: [row.update(filtered_resps="up") for row in rows])
    (logs[3] / task).mkdir()
    write(logs[3] / task / "0_metadata.json", {"generated_images": [picture("path.png", "red")]})
    score(sgeval, *logs, "--replies", replies(("read_back", "chartqa100", 0, "answer", "40")), "-o", "run")
    assert set(column("uni_mmmu_maze100", "g")) == {None}


@pytest.mark.slow
def test_the_judge_never_sees_the_steps_of_a_tracking_question(sgeval, logs):
    task, stems = "realunify_mental_tracking", ("Swap the cups. Which cup is leftmost?", "Which would move if swapped?")
    edit_rows(
        samples_of(logs[1], task),
        lambda rows: [row.update(input=f"{stem} A: a B: b C: c D: d") for row, stem in zip(rows, stems, strict=False)],
    )
    score(sgeval, *logs, "--replies", replies(*(("read_back", task, n, "answer", "A") for n in (0, 1))), "-o", "run")
    [asked] = Path("run/judge_replies.jsonl").read_text().splitlines()
    assert ("Which cup is leftmost?" in asked, "Swap" in asked) == (True, False)
    assert column(task, "g_status")[:2] == ["scored", "not_measured"]


@pytest.mark.slow
def test_replies_that_serve_no_query_are_named(sgeval, logs):
    recorded = write("answer_judge.jsonl", {"gold": "10", "candidate": "10", "reply": "True"})
    assert warned(score(sgeval, *logs, "--replies", recorded), "answer_judge.jsonl: none of its replies")
