import base64
import json
import random
from pathlib import Path

import pytest

from sgcore.images import as_png
from sgeval import load_run
from tests.support.fakes import paint
from tests.support.graphs import read_lines
from tests.support.mock_server import images_of, prompt_of, serving
from tests.support.scenes import TOY, assert_same_run, build_suite
from tests.support.toy_model import Toy

RUN = ("run", "suite", "-o", "outputs")
EVAL = ("eval", "suite", "outputs", "--judge", "rules", "--json", "-o")


@pytest.fixture(autouse=True)
def suite(sgeval, segmenter):
    build_suite(sgeval, 3)


def toy_server(body):
    if "prompt" in body:
        return {"data": [{"b64_json": base64.b64encode(as_png(Toy().generate(body["prompt"], body["seed"]))).decode()}]}
    if "Mark an answer" in prompt_of(body):
        return str(len(prompt_of(body)) % 6)
    return (
        Toy().answer(images_of(body), "") if "color" in prompt_of(body) else f"A thingamajig of {len(prompt_of(body))}"
    )


def test_a_python_model_draws_and_answers_with_recorded_seeds(sgeval):
    """Rules out that settings go unrecorded, and lost images unnoticed."""
    assert json.loads(sgeval(*RUN, "--model", TOY, "--dry-run", "--json").stdout)["calls"] == {
        "drawings": 3,
        "questions": 15,
    }
    assert not Path("outputs").exists()
    assert "3 drawn, 0 already there; 15 answered" in sgeval(*RUN, "--model", TOY).stdout
    assert "0 drawn, 3 already there; 0 answered" in sgeval(*RUN, "--model", TOY).stdout
    assert json.loads(sgeval(*EVAL, "run", status=3).stdout)["model"] == "toy"
    settings = json.loads(Path("run/run.json").read_text())["settings"]
    assert (len(set(settings["seeds"].values())), settings["drawing"][0]["steps"]) == (3, 4)
    assert "--force" in sgeval(*RUN, "--model", TOY, "--seed", 1, status=2).stderr
    assert "3 drawn" in sgeval(*RUN, "--model", TOY, "--seed", 1, "--force").stdout


def test_a_users_own_drawing_is_not_overwritten(sgeval):
    before = paint(Path("outputs/images/1.jpg")).read_bytes()
    assert "(1)" in sgeval(*RUN, "--model", TOY, status=2).stderr
    assert Path("outputs/images/1.jpg").read_bytes() == before


@pytest.mark.parametrize(("ask_about", "answers"), [("reference", 15), ("generated", 45)])
def test_samples_are_facts_of_one_scene(sgeval, ask_about, answers):
    sgeval(*RUN, "--model", TOY, "--ask-about", ask_about)
    assert "6 drawn, 3 already" in sgeval(*RUN, "--model", TOY, "--ask-about", ask_about, "--samples", 3).stdout
    summary = json.loads(sgeval(*EVAL, "run", status=3).stdout)
    assert (summary["facts"]["total"], summary["facts"]["scenes"], "|samples:3|" in summary["signature"]) == (
        45,
        3,
        True,
    )
    colors = load_run("run").facts.query("kind == 'attribute' and label == 'cup'")
    assert (len(read_lines(Path("outputs/answers.jsonl"))), colors["g_answer"].nunique()) == (answers, 2)
    assert list(colors["u_answer"]) == list(colors["gold" if ask_about == "reference" else "g_answer"])


def test_a_failed_call_is_ours_and_a_missing_image_is_the_models(sgeval):
    assert "out of memory" in sgeval(*RUN, "--model", "python:tests.support.toy_model:Faulty", status=3).stderr
    sgeval(*EVAL, "run", status=3)
    assert load_run("run").facts.query("label == 'cup' and kind == 'object'")["g_status"].tolist() == [
        "scored", "unscored", "no_output"
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "message"), [("python:nowhere:Toy", "cannot be imported"), ("python:json:loads", "has neither")]
)
def test_a_wrong_python_model_is_named(sgeval, name, message):
    assert message in sgeval(*RUN, "--model", name, status=2).stderr


def test_a_server_that_fails_three_calls_in_ten_gives_the_same_scores(sgeval, monkeypatch):
    dice = random.Random(0)

    def flaky(body):
        return dice.choice([(500, {}), (429, {}), (503, {}), None]) if dice.random() < 0.3 else toy_server(body)

    monkeypatch.setenv("SGEVAL_API_KEY", "sk-secret")
    calls, printed = [], ""
    for name, respond in (("healthy", toy_server), ("flaky", flaky)):
        with serving(respond) as server:
            printed += sgeval(
                "run", "suite", "-o", f"{name}-outputs", "--model", server.model, "--draw", server.model
            ).output
            printed += sgeval("eval", "suite", f"{name}-outputs", "-o", name, "--judge", server.model).output
        calls.append(len(server.requests))
    assert_same_run("healthy", "flaky")
    assert calls[1] > 1.15 * calls[0]
    assert "sk-secret" not in printed
    assert not any(b"sk-secret" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_only_failed_judge_calls_are_repeated_and_then_no_server_is_needed(sgeval):
    """Rules out that judging cannot resume."""
    with serving(toy_server) as server:
        sgeval(*RUN, "--model", server.model)
        judged = (
            "eval",
            "suite",
            "outputs",
            "-o",
            "run",
            "--json",
            "--judge",
            f"{server.model},retries=0,concurrency=1",
        )
        planned = json.loads(sgeval(*judged, "--dry-run").stdout)["calls"]["answers_to_judge"]
        server.requests.clear()
        server.respond = lambda body: (500, {}) if len(server.requests) <= 2 else toy_server(body)
        partial = json.loads(sgeval(*judged, status=3).stdout)
        assert (len(server.requests), partial["facts"]["unscored"] > 0) == (planned, True)
        assert partial["metrics"]["unscored_as_zero/u"]["value"] < partial["metrics"]["u"]["value"]
        whole = sgeval(*judged).stdout
        assert len(server.requests) == planned + 2
    assert sgeval(*judged).stdout == whole


def test_a_refused_key_stops_before_any_extraction(sgeval, segmenter):
    """Rules out that a judge is replaced in silence."""
    sgeval(*RUN, "--model", TOY)
    seen = segmenter.seen
    with serving(lambda body: (401, {})) as server:
        assert (
            "Check the key" in sgeval("eval", "suite", "outputs", "-o", "run", "--judge", server.model, status=1).stderr
        )
    assert (segmenter.seen, Path("run/summary.json").exists()) == (seen, False)


def test_a_refusal_is_the_models_answer(sgeval):
    """Rules out that failed calls flatter a model."""
    with serving(lambda body: {"choices": [{"message": {"refusal": "No."}}]}) as server:
        sgeval(*RUN, "--model", server.model)
    assert json.loads(sgeval(*EVAL, "run").stdout)["metrics"]["u"]["value"] == 0
    assert set(load_run("run").facts["u_cause"]) == {"refused_answer"}


def test_another_run_of_the_same_pixels_calls_no_model(sgeval, segmenter):
    sgeval(*RUN, "--model", TOY)
    sgeval(*EVAL, "run", status=3)
    seen = segmenter.seen
    Path("mine.toml").write_text('[labels.narrower]\ncup = ["beaker"]\n')
    sgeval(*EVAL, "other", "--lexicon", "mine.toml", status=3)
    assert (segmenter.seen, load_run("run").signature == load_run("other").signature) == (seen, False)
    paint(Path("outputs/images/0.png"), vase="green")
    sgeval(*EVAL, "third", status=3)
    assert segmenter.seen == seen + 1


@pytest.mark.slow
def test_a_changed_prompt_or_judge_changes_the_signature_and_compare_objects(sgeval):
    """Rules out that runs with other prompts or judges look comparable."""
    sgeval(*RUN, "--model", TOY)
    sgeval(*EVAL, "run", status=3)
    with serving(toy_server) as server:
        sgeval("eval", "suite", "outputs", "-o", "judged", "--judge", server.model)
    assert "judge is" in sgeval("compare", "run", "judged").stderr
    prompts = Path("suite/prompts.jsonl")
    prompts.write_text(prompts.read_text().replace("red", "crimson", 1))
    assert "other prompts than the suite's: 0" in sgeval(*EVAL, "reworded", status=3).stderr
    assert "data is" in sgeval("compare", "run", "reworded").stderr


def test_a_replaced_image_is_not_credited_to_the_recorded_seed(sgeval):
    sgeval(*RUN, "--model", TOY)
    paint(Path("outputs/images/1.png"))
    assert "not those that drawings.jsonl records: 1" in sgeval(*EVAL, "run", status=3).stderr
    assert list(json.loads(Path("run/run.json").read_text())["settings"]["seeds"]) == ["0", "2"]


def test_a_judges_shrug_is_unscored_counted_and_kept(sgeval):
    """Rules out that an unreadable verdict counts as wrong."""
    with serving(lambda body: "A thingamajig") as server:
        sgeval(*RUN, "--model", server.model)
        server.respond = lambda body: "hard to say" if "color" in prompt_of(body) else "5"
        sgeval("eval", "suite", "outputs", "-o", "run", "--judge", server.model, status=3)
    shrugs = [row for row in read_lines(Path("run/judge_replies.jsonl")) if "hard to say" in row["reply"]]
    run = load_run("run")
    assert 0 < len(shrugs) == run.summary["facts"]["unscored"] == (run.facts["u_status"] == "unscored").sum() < 15


def test_a_judge_without_its_key_has_no_substitute(sgeval):
    """Rules out that a judge is replaced in silence."""
    sgeval(*RUN, "--model", TOY)
    with serving(toy_server) as server:
        judge = f"{server.model},key_env=UNSET_KEY"
        assert "needs a key" in sgeval("eval", "suite", "outputs", "-o", "run", "--judge", judge, status=2).stderr
    assert (server.requests, Path("run").exists()) == ([], False)


def test_another_number_of_shards_extracts_nothing_twice(sgeval, segmenter):
    """Rules out that resuming depends on the number of workers."""
    sgeval(*RUN, "--model", TOY)
    seen = segmenter.seen
    sgeval(*EVAL, "half", "--shard", "0/2", status=3)
    for number in range(3):
        sgeval(*EVAL, f"third{number}", "--shard", f"{number}/3", status=3)
    sgeval(*EVAL, "whole", status=3)
    assert segmenter.seen == seen + 3


def test_a_reference_image_changed_since_the_build_is_not_asked_about(sgeval):
    paint(Path("suite/images/0.png"), cup="green")
    assert "0.png" in sgeval(*RUN, "--model", TOY, status=2).stderr
