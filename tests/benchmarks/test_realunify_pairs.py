"""RealUnify's derived pairs, with a scripted judge."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from sgcore.io.json_files import read_entries
from sgcore.protocols import Reply
from sgcore.suite import read_query_suite
from sgeval.benchmarks.verdicts import read_out
from tests.benchmarks.test_realunify import facts, score, warned, write
from tests.support.fakes import PAINTS, PLACES, as_judge, paint

JUDGED = ("--judge", "scripted", "--data", "data")
QUESTIONS = {
    "mental_reconstruction": "What colour is the cup?",
    "mental_tracking": "Swap red and blue. After that, what colour is the cup?",
    "cognitive_navigation": "What colour is the cup at the route's end?",
    "attentional_focusing": "What colour is the cup?",
}


class CupJudge:
    """Sees the colour of the cup, and takes green for a picture that shows no answer."""

    def __init__(self):
        self.prompts, self.down = [], False

    def chat(self, images, prompts, max_tokens):
        if self.down:
            raise ConnectionError("down")
        self.prompts += prompts
        return [Reply(self._reply(images, prompt)) for prompt in prompts]

    def _reply(self, images, prompt):
        if not images:
            return "A" if "red cup" in prompt else "B" if "blue cup" in prompt else "C"
        color = next(name for name, rgb in PAINTS.items() if images[0].getpixel(PLACES["cup"][:2]) == rgb)
        if "yes or no" in prompt:
            return "yes" if color == "red" else "no"
        return {"red": "A", "blue": "B", "brown": "C", "green": "D"}[color]


@pytest.fixture
def judge(sgeval, monkeypatch):
    return as_judge(monkeypatch, CupJudge())


def write_ueg(*cases):
    """Each case is the direct picture's colour and the rewrite. The stepwise picture is always right."""
    direct, step = [], []
    for n, (color, rewrite) in enumerate(cases):
        checks = [{"question": "Is the cup red?", "answer": "yes"}]
        item = {"index": n, "task_type": "world_knowledge", "question_list": checks}
        picture = color and str(paint(Path(f"model/{color}.png"), color))
        direct.append(item | {"prompt": "A cup the colour of blood.", "generated_image": picture})
        right = str(paint(Path("model/step.png")))
        step.append(item | {"new_prompt": "Restate it.", "response": rewrite, "generated_image": right})
    write("UEG_direct.json", direct)
    write("UEG_step.jsonl", step)


def write_geu(*cases):
    """Each case is the category, the input's and the edit's colour, and the direct answer. Red is right."""
    data, direct, step = [], [], []
    for n, (task, source, edit, response) in enumerate(cases):
        paint(Path(f"data/image/{source}.png"), source)
        prompt = f"{QUESTIONS[task]}\nA. red\nB. blue\nC. brown\nGive one letter."
        item = {"index": n, "task_type": task, "evaluation_prompt": prompt, "answer": "A"}
        data.append(item | {"input_image": f"./image/{source}.png"})
        direct.append(data[-1] | {"response": response})
        picture = edit and str(paint(Path(f"model/{edit}.png"), edit))
        step.append(data[-1] | {"edit_prompt": "Edit it.", "edit_image": picture, "response": "A"})
    shutil.move(write("GEU_direct.json", data), "data")
    write("GEU_direct.json", direct)
    write("GEU_step.json", step)


def column(*names):
    return [tuple(fact[name] for name in names) for fact in facts()]


def test_u_from_the_rewrite(sgeval, judge):
    repeated = "a cup, the colour of blood"
    write_ueg(("red", "A red cup."), ("blue", "A blue cup."), ("blue", "A cup."), ("red", repeated), (None, None))
    summary = score(sgeval, "model", "--judge", "scripted")
    assert column("g", "u", "same_answer") == [(1, 1, None), (0, 0, True), (0, 0, False), (1, 0, None), (0, 0, None)]
    assert [summary["metrics"][name]["value"] for name in ("ccta", "aw_ccta", "sa")] == pytest.approx([0.8, 0.2, 0.4])
    assert summary["analysis"]["ueg_u_from"] == "rewrite"
    assert column("u_answer")[:2] == [("A red cup.",), ("A blue cup.",)]
    assert not any("blood" in prompt for prompt in judge.prompts)


def test_the_models_answers_replace_the_rewrite(sgeval, judge):
    write_ueg(*((color, "A red cup.") for color in ("red", "blue", "blue", "red")))
    score(sgeval, "model", "--judge", "scripted")
    queries, asked = read_query_suite(Path("run/suite")), len(judge.prompts)
    assert all("blood" in query.question and not query.images for query in queries)
    answers = [{"fact": q.fact, "answer": a} for q, a in zip(queries, ("Yes.", "No", "I cannot tell"), strict=False)]
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    summary = score(sgeval, "model", "--judge", "scripted", "--answers", "answers.jsonl")
    assert column("g", "u", "same_answer") == [(1, 1, None), (0, 0, True), (0, 0, False), (1, 0, None)]
    assert (summary["analysis"]["ueg_u_from"], len(judge.prompts)) == ("answers", asked)
    assert set(column("pairing")) == {("derived",)}


def test_g_from_the_edit(sgeval, judge):
    write_geu(
        ("attentional_focusing", "blue", "red", "A"),
        ("cognitive_navigation", "green", "green", "A"),
        ("mental_reconstruction", "red", "red", "A"),
        ("mental_reconstruction", "green", None, "A"),
        ("mental_tracking", "blue", "blue", "B"),
        ("mental_tracking", "blue", "blue", "C"),
    )
    summary = score(sgeval, "model", *JUDGED)
    assert column("g", "u", "pairing", "same_answer", "flag") == [
        (1, 1, "proxy", None, None),
        (0, 1, "derived", None, None),
        (1, 1, "derived", None, "copy_passes"),
        (0, 1, "derived", None, None),
        (0, 0, "derived", True, None),
        (0, 0, "derived", False, None),
    ]
    assert summary["metrics"]["ccta"]["value"] == pytest.approx(3 / 5)
    assert warned(summary, "already passes for 1 fact")
    assert not any("Swap" in prompt for prompt in judge.prompts)


def test_a_missing_edit_alone_makes_no_pair_without_a_judge(sgeval):
    write_geu(("mental_tracking", "blue", None, "B"), ("mental_tracking", "blue", "red", "A"))
    summary = score(sgeval, "model")
    assert summary["facts"]["paired"] == 0
    assert "--judge" in summary["unpaired"]["mental_tracking"]


def test_stepwise_scores_are_no_sides(sgeval, judge):
    write_ueg(("red", "A red cup."))
    write_geu(("mental_tracking", "blue", "red", "A"))
    for axis in ("UEG", "GEU"):
        Path(f"model/{axis}_direct.json").unlink()
    score(sgeval, "model", *JUDGED)
    assert column("g", "u", "pairing") == [(None, 1, "none"), (1, None, "none")]


def test_an_outage_and_then_a_rerun(sgeval, judge):
    write_ueg(("red", "A red cup."), (None, "A blue cup."))
    write_geu(("mental_tracking", "blue", "red", "A"))
    judge.down = True
    summary = score(sgeval, "model", *JUDGED, status=3)
    assert (summary["facts"]["unscored"], summary["facts"]["paired"]) == (3, 0)
    assert (summary["native"]["direct/UEG"], summary["corrected"]["direct/UEG"]) == (None, None)
    judge.down = False
    mended, asked = score(sgeval, "model", *JUDGED), len(judge.prompts)
    assert (mended["facts"]["paired"], mended["native"]["direct/UEG"]) == (3, 1 / 600)
    assert score(sgeval, "model", *JUDGED) == mended
    assert len(judge.prompts) == asked


def test_a_runs_own_replies_give_the_same_scores(sgeval, judge):
    write_ueg(("blue", "A red cup."))
    write_geu(("mental_tracking", "blue", "red", "A"))
    judged = score(sgeval, "model", *JUDGED)
    shutil.move("run", "first")
    replayed = score(sgeval, "model", "--data", "data", "--replies", "first/judge_replies.jsonl")
    assert replayed | {"signature": ""} == judged | {"signature": ""}


def test_an_unreadable_picture_is_the_models_fault(sgeval, judge):
    write_ueg(("red", "A red cup."), ("blue", "A red cup."))
    Path("model/blue.png").write_text("cut")
    assert score(sgeval, "model", "--judge", "scripted")["native"]["direct/UEG"] == 1 / 600
    assert column("g", "g_cause") == [(1, None), (0, "unreadable_image")]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("After the recolouring, how many red posts remain?", "How many red posts remain?"),
        ("Turn blue to red; then turn red to green. Which digit is green?", "Which digit is green?"),
        ("How many posts are red after the two are swapped?", "How many posts are red?"),
        ("If the ball is moved left, which cup is over it?", "Which cup is over it?"),
        ("Which digit results from turning blue to red?", None),
        ("What would be left if the top row went?", None),
        ("Move the ball left and name its cup.", None),
    ],
)
def test_the_read_out_has_no_steps(question, expected):
    assert read_out(question) == expected


def test_a_dry_run_counts_the_copy_controls(sgeval, judge):
    write_geu(("mental_reconstruction", "blue", "red", "A"))
    dry = score(sgeval, "model", "--judge", "fake", "--dry-run")
    score(sgeval, "model", "--judge", "fake")
    assert dry["calls"]["judge_queries"] == len(judge.prompts) == 2


def copy_of_results(change):
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "cases/realunify/results/toy", "results/toy"))
    for name in ("GEU_step.jsonl", "UEG_direct.json"):
        items = [item for _, item in read_entries(folder / name)]
        change(name, items)
        (folder / name).write_text("\n".join(map(json.dumps, items)))
    return folder


def test_a_shortened_stepwise_question_is_still_paired_and_a_blank_check_drops_only_itself(sgeval):
    def change(name, items):
        if name.startswith("UEG"):
            items[0]["question_list"].append({"question": "", "answer": "yes"})
            items[0]["score"] = 1
        for item in (item for item in items if item["task_type"] == "mental_tracking"):
            item["question"] = "What is the digit now?"

    summary = json.loads(
        sgeval("score", "realunify", copy_of_results(change), "--judge", "none", "-o", "run", "--json").stdout
    )
    assert summary["analysis"]["gap"]["GEU/mental_tracking"]["items"] == 3
    assert [warning for warning in summary["warnings"] if "UEG_direct: skipped" in warning] == []
    facts = pd.read_parquet("run/facts.parquet")
    assert list(facts.loc[facts["scene"] == "world_knowledge/1", "g"]) == [1]
