import json
import shutil
from pathlib import Path

import pytest

from sgeval import load_run
from sgeval.models.load import LOADERS
from sgeval.models.loaded import LoadedModel
from sgeval.pipeline.build import load_suite
from tests.benchmarks.test_score_xtc import CASE, edit_json, warned
from tests.support.fakes import ScriptedVlm, paint
from tests.support.graphs import read_lines, write_lines

ANSWERS = Path("outputs/answers.jsonl")
ITEMS = (101, 205, 317, 422, 538)
RUN = ("run", "bundle", "-o", "outputs", "--model", "m")


class ColorReader(ScriptedVlm):
    def chat(self, images, questions, max_tokens):
        self.calls += questions
        self.replies = ["red" if images[0].getpixel((50, 50))[0] > 200 else "blue"]
        return super().chat(images, questions, max_tokens)


@pytest.fixture(autouse=True)
def vlm(sgeval, segmenter, monkeypatch):
    shutil.copytree(CASE, "bundle")
    for item in ITEMS:
        paint(Path(f"bundle/images/{item:012}.jpg"))
        paint(Path(f"outputs/images/{item:012}.png"), cup="blue", vase="blue")
    reader = ColorReader(None)
    monkeypatch.setitem(LOADERS, "answer", lambda name, **_: LoadedModel(reader, name, name, {}))
    return reader


def evaluated(sgeval, *options, suite="bundle", status=3):
    result = sgeval(
        "eval", suite, "outputs", "-o", "run", "--judge", "rules", "--force", "--json", *options, status=status
    )
    return result.stderr if status == 2 else json.loads(result.stdout)


def test_a_bundle_is_asked_and_scored_in_its_own_words(sgeval, vlm):
    sgeval(*RUN)
    assert vlm.calls[0] == "dog (black): which body position? Use three words at most."
    assert {row["answer"] for row in read_lines(ANSWERS)} == {"red"}
    summary = evaluated(sgeval)
    assert (summary["benchmark"], summary["facts"]["total"]) == ("xtc", 50)
    assert "|ask:reference|" in summary["signature"]
    ours = load_run("run").facts.set_index("question")
    assert ours.loc["vase to dining table: which relation?", "g"] == 1
    assert ours.loc["person (raincoat): which upper clothing color?", "u"] == 1
    sgeval("score", "xtc", "bundle", "--model", "showo", "-o", "theirs")
    assert set(ours["fact"]) == set(load_run("theirs").facts["fact"])


def test_asking_about_the_drawing(sgeval):
    lost = Path("outputs/images/000000000538.png").rename("lost.png")
    assert "45 answered" in sgeval(*RUN, "--ask-about", "generated").stdout
    assert {row["answer"] for row in read_lines(ANSWERS)} == {"blue", ""}
    summary = evaluated(sgeval)
    assert "|ask:generated|" in summary["signature"]
    assert warned(summary, "5 of 50 questions have no answer")
    assert "about the generated images" in evaluated(sgeval, "--ask-about", "reference", status=2)
    assert "--force" in sgeval(*RUN, status=2).stderr
    lost.rename("outputs/images/538.png")
    assert "5 answered, 45 already" in sgeval(*RUN, "--ask-about", "generated").stdout
    paint(Path("outputs/images/538.png"), cup="green")
    assert "another image" in evaluated(sgeval, status=2)


def test_answers_from_elsewhere_say_their_image_by_flag(sgeval):
    write_lines(ANSWERS, [{"item": "000000000101", "question": "Which thing fits: lime?", "answer": "A frisbee"}])
    assert "|ask:unstated|" in evaluated(sgeval, status=0)["signature"]
    summary = evaluated(sgeval, "--ask-about", "generated", status=0)
    assert ("|ask:generated|" in summary["signature"], summary["metrics"]["u"]["value"]) == (True, 1 / 50)


def test_build_writes_the_bundle_as_an_ordinary_suite(sgeval):
    sgeval("build", "bundle", "-o", "suite")
    assert read_lines(Path("suite/prompts.jsonl"))[0]["prompt"].startswith("Draw black lying dog")
    sgeval("run", "suite", *RUN[2:])
    assert evaluated(sgeval, suite="suite")["metrics"] == evaluated(sgeval)["metrics"]


def test_prompts_may_be_keyed_by_image():
    path, before = Path("bundle/6_prompt_generation/prompts.json"), load_suite(Path("bundle")).prompts
    path.write_text(json.dumps({p["image_id"]: {"caption": p["prompt"]} for p in json.loads(path.read_text())}))
    assert load_suite(Path("bundle")).prompts == before


@pytest.mark.parametrize(("answer", "u"), [("I choose B.", 1), ("A", 0), ("They are beside each other", 1)])
def test_multiple_choice_is_judged_by_the_option_chosen(sgeval, answer, u):
    def add_options(document):
        document["questions"][49] |= {"answer": "B", "meta": {"options": ["on", "beside", "in", "over"]}}

    edit_json(Path("bundle/vqa_questions/generated_questions.json"), add_options)
    write_lines(ANSWERS, [{"item": 538, "question": "knife to pizza: which relation?", "answer": answer}])
    evaluated(sgeval, status=0)
    assert load_run("run").facts.iloc[-1][["gold", "u"]].tolist() == ["beside", u]


def test_questions_about_other_graphs_are_refused(sgeval):
    Path("bundle/sg_with_attributes/scene-graph_538.json").unlink()
    assert "question 45: is about segment" in sgeval(*RUN, status=2).stderr
