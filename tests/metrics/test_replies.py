"""One reader of replies, whichever way a reply arrives."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sgeval import load_run, score
from sgeval.benchmarks.unig2u.scoring import score_value
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.number import read_labelled_number, read_number
from sgeval.metrics.parsers.reply import read_reply
from tests.support.fakes import paint
from tests.support.graphs import graph, read_lines, write_lines
from tests.support.mock_server import completion, serving

ASKED = "What color is the mug?"
EVAL = ("eval", "suite", "outputs", "-o", "run", "--judge", "rules")


@pytest.mark.parametrize(
    "reply",
    [
        "Teal.",
        "<think>Pink? Gray?</think>\n\nTeal.",
        "Pink, or gray.\n</think>Teal.",
        "<THINKING>Pink.</THINKING>Hm.<thinking>Gray.</thinking> Teal.",
        "<think>Question: pink?\nUser: gray?</think>Teal.",
        "◁think▷Pink.◁/think▷Teal.",
        "[THINK]Pink.[/THINK]Teal.</s>",
        "<|begin_of_thought|>Pink.<|end_of_thought|><|begin_of_solution|>Teal.<|end_of_solution|>",
        "<SUMMARY>Pink.</SUMMARY><REASONING>Gray.</REASONING><CONCLUSION>Teal.</CONCLUSION>",
        "Teal.<think>Or pink.</think>",
        "analysisPink, I think.assistantfinalTeal.",
        "<|channel|>analysis<|message|>Pink.<|end|><|start|>assistant<|channel|>final<|message|>Teal.<|return|>",
        "<|channel|>final<|message|>Teal.",
        "Pink at first. <answer>Pink.</answer> No: <answer> Teal. </answer>",
        "Pink at first. <answer>Teal.",
        r"Not \boxed{pink} but $\boxed{\text{Teal.}}$, as \boxed{} asks",
        r"<answer>\boxed{Teal.}</answer>",
        "</s>Teal.</s>",
        "<pad> Teal.<eos><pad>",
        "<think>Gray.</think>Teal.<|im_end|>\n<|im_start|>user\nAgain?<|im_end|>\n<think>Hm.</think>Pink.",
        "Teal.\nUser: And the plate?\nAssistant: <think>Hm.</think>Pink.",
        "Teal. USER: And the plate? ASSISTANT: Pink.",
        "Teal.\n### Human: More?",
        "Teal.\nQ: And the plate?\nA: Pink.",
        f"<|im_start|>system\nBe pink.<|im_end|>\n<|im_start|>user\n{ASKED}<|im_end|>\n<|im_start|>assistant\nTeal.",
        f"system\nYou are helpful.\nuser\n{ASKED} Put <think> first.\nassistant\nTeal.",
        f"A chat between a user and an assistant. USER: <image>\n{ASKED} ASSISTANT: Teal.",
        f"User: What color is grass?\nAssistant: Green.\nUser: {ASKED}\nAssistant: Teal.\nUser: Thanks",
        f"<s>[INST] {ASKED} [/INST] Teal.",
        f"<bos><start_of_turn>user\n{ASKED}<end_of_turn>\n<start_of_turn>model\nTeal.<end_of_turn>",
        f"Question: {ASKED} Answer: Teal.\nQuestion: And the plate? Answer: Pink.",
        f"{ASKED} Answer briefly.\nTeal.",
        "assistant\n\nTeal.",
    ],
)
def test_the_final_answer(reply):
    assert read_reply(reply, ASKED).text == "Teal."


@pytest.mark.parametrize(
    "reply",
    [
        "The user manual is teal.",
        "analysis of the glaze: teal",
        "Let me restate it.\nQuestion: which color?\nAnswer: teal",
        "Teal, as 3 < 4 and {x} show.",
    ],
)
def test_an_ordinary_reply_is_left_whole(reply):
    assert read_reply(reply, ASKED).text == reply


@pytest.mark.parametrize(
    ("reply", "is_unfinished"),
    [
        (r"<think>It is \boxed{teal}, or", True),
        ("<think>Hm.</think>\n<think>Teal", True),
        ("analysisTeal, but", True),
        ("<|channel|>analysis<|message|>Teal.<|end|>", True),
        ("Teal, I think.</think>", False),
        ("<|im_end|>Teal", False),
        (f"USER: {ASKED} Teal?", False),
    ],
)
def test_replies_with_no_answer(reply, is_unfinished):
    assert read_reply(reply, ASKED) == ("", "", is_unfinished)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        (r"Line A meets B. Answer: \(\mathrm{D}\)", "D"),
        ("Line A meets B.\n(D)", "D"),
        ("A. one\nB. two\nB", "B"),
        ("Line A meets B, which leaves:\nD) four", "D"),
        ("Line A is longer, so the answer to the question is C", "C"),
        ("A\nB\nC\nD", None),
        ("Line A meets B.\nC or D", None),
    ],
)
def test_letters_after_working(reply, letter):
    assert read_choice(reply, dict.fromkeys("ABCD", "")) == letter


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("3 lines stay above 60.", "3"),
        ("From 1999 on, it held at 72.", "72"),
        ("In 1999 it was 72, up from 55.", "72"),
        ("It passed 60 in 1987.", "1987"),
        ("9 + 14 = 23", "23"),
        ("One has 9 and one 14, hence 5 more.", "5"),
        ("It is **41** of the 90 asked and the 75 who replied.", "41"),
        ("It is 41 or 42.", None),
        ("41, 42, 43", None),
        ("The tallest bar is Peru, with 41.", "peru"),
        ("Peru is the tallest.", "peru"),
        ("Peru passed it first.", "peru"),
    ],
)
def test_the_gold_never_helps_to_read_a_chart_answer(reply, said):
    golds = ("Peru", "Chile") if said == "peru" else ("3", "14", "42", "60", "1999")
    read = {score_value(reply, gold, "Which passed 60?").said for gold in golds}
    assert read == {said}


def test_each_part_may_have_its_own_box():
    assert [read_labelled_number(r"car: \boxed{3}, person: \boxed{5}", name) for name in ("car", "person")] == [3, 5]


@pytest.fixture
def suite(sgeval):
    scene = graph({"m": ("mug", "red")}).model_copy(update={"image": str(paint(Path("scene.png")))})
    sgeval("build", write_lines(Path("graphs.jsonl"), [scene]), "-o", "suite")


def color_fact():
    return load_run("run").facts.set_index("kind").loc["attribute"]


@pytest.mark.parametrize("source", ["python", "served"])
@pytest.mark.parametrize(
    ("reply", "u", "cause"),
    [("<think>Blue or green?</think>Red.<|im_end|>", 1, None), ("<think>It is red, so", 0, "unfinished_thought")],
)
def test_a_reply_scores_the_same_however_it_arrived(sgeval, suite, monkeypatch, source, reply, u, cause):
    model = SimpleNamespace(answer=lambda images, question: reply)
    monkeypatch.setitem(sys.modules, "thinker", SimpleNamespace(model=model, __file__=None))
    with serving(lambda body: completion(reply)) as server:
        sgeval(
            "run",
            "suite",
            "--model",
            f"m@{server.url}" if source == "served" else "python:thinker:model",
            "-o",
            "outputs",
        )
    assert {answer["answer"] for answer in read_lines(Path("outputs/answers.jsonl"))} == {reply}
    assert ("--max-tokens" in sgeval(*EVAL, status=3 * u).stderr) == (u == 0)
    fact = color_fact()
    assert (fact["u"], fact["u_reply"]) == (u, reply)
    told = json.loads(sgeval("explain", "run", fact["fact"], "--json").stdout)
    assert (told["u_answer"], told["u_cause"]) == ("Red." if u else None, cause)
    assert reply in sgeval("explain", "run", fact["fact"]).stdout


def test_markers_from_the_config_count_and_are_signed(sgeval, suite):
    answer = {"item": "scene", "question": ASKED, "answer": "<<Blue? Pink? Gray?>>Red.@@Green."}
    write_lines(Path("outputs/answers.jsonl"), [answer])
    Path("markers.toml").write_text('[replies]\nthoughts = [["<<", ">>"]]\nends = ["@@"]\n')
    sgeval(*EVAL, "--config", "markers.toml")
    assert (color_fact()["u"], "replies:1+" in load_run("run").signature) == (1, True)
    assert "holds a different run" in sgeval(*EVAL, status=2).stderr
    Path("markers.toml").write_text('[replies]\nthoughts = ["<<", ">>"]\n')
    assert "markers.toml, [replies]" in sgeval(*EVAL, "--config", "markers.toml", status=2).stderr


def test_a_benchmark_reads_the_final_answer_and_native_does_not(tmp_path):
    item = {"task_type": "mental_tracking", "index": 1, "question": "Which?\nA. one\nB. two", "answer": "B"}
    (tmp_path / "GEU_direct.json").write_text(json.dumps([item | {"response": "A is near.##B"}]))
    (tmp_path / "markers.toml").write_text('[replies]\nthoughts = [["#>", "##"]]\n')
    run = score("realunify", tmp_path, judge="none", config=tmp_path / "markers.toml")
    assert run.facts[["u", "u_answer"]].to_numpy().tolist() == [[1, "B"]]
    assert run.summary["native"] != run.summary["corrected"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("human", "human"),
        ("Human: a person in red", "a person in red"),
        ("USER: What is it?", ""),
        ("Sure!\nQuestion: What is it?\nAnswer: red", "Sure!\nQuestion: What is it?\nAnswer: red"),
        ("Red.\nQuestion: What is it?\nAnswer: blue", "Red."),
        ("Let me think.\n<think>Hmm, maybe red", ""),
        ("Shape B seems likely.\n<think>Let me check", ""),
        ("Red.\n<think>Let me check", "Red."),
        ("<answer>red</answer><think>x</think>Hope that helps!", "red"),
        ("What is it? Use three words at most. Red", "Red"),
    ],
)
def test_a_preamble_is_no_answer_and_an_answer_no_header(reply, expected):
    assert read_reply(reply, "What is it?").text == expected


@pytest.mark.parametrize(
    ("reply", "question", "expected"),
    [
        ("The difference between 52 and 35 is 17.", "What is the difference between the bars?", 17),
        ("The average is 20, so 2 bars exceed it.", "What is the average?", 20),
        ("The sum is 10 + 20 = 30.", "What is the sum?", 30),
        ("The peak was 45 in 2019.", "In which year was the peak?", 2019),
        (r"\boxed{1{,}200}", "", 1200),
    ],
)
def test_the_question_tells_which_number_is_the_answer(reply, question, expected):
    assert read_number(reply, question).value == expected
