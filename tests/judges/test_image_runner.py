import json
from pathlib import Path

import numpy as np
import pytest

from sgcore.errors import InputError
from sgcore.lexicon import default_lexicon
from sgcore.protocols import ImageRequest, JudgeQuery, Reply
from sgeval.benchmarks.images import ImageFinder
from sgeval.benchmarks.verdicts import judged_side, score_yes_no, yes_no_query
from sgeval.extractors.settings import Settings
from sgeval.judges.image import GraphJudge, VlmJudge
from sgeval.judges.runner import ImageJudgeRunner
from sgeval.models.load import LOADERS, as_vlm, load_model
from sgeval.models.loaded import LoadedModel
from sgeval.pipeline.context import load_context
from tests.support.fakes import BlockSegmenter, loaded_extractor, paint
from tests.support.scenes import TOY


class ScriptedModel:
    """Replies by the prompt's first line, and fails on those that it has no reply for."""

    def __init__(self, replies):
        self.replies, self.asked = replies, []

    def chat(self, images, prompts, max_tokens):
        self.asked += [prompt.splitlines()[0] for prompt in prompts]
        return [Reply(self.replies[prompt.splitlines()[0]]) for prompt in prompts]

    def choose(self, images, choice):
        return np.eye(len(choice.options))[choice.lead.count("\n")]


def queries(folder, *questions):
    return [yes_no_query(text, paint(folder / f"{n}.png"), {"item": str(n)}) for n, text in enumerate(questions)]


def runner_of(model, signature):
    return ImageJudgeRunner(LoadedModel(VlmJudge(model, signature), signature, signature, {}))


def statuses(runner, asked):
    return [judged_side(answer, score_yes_no(True), "wrong").status for answer in runner.ask(asked)]


def test_a_rerun_asks_only_for_what_failed_or_changed(tmp_path):
    asked, journal = queries(tmp_path, "a?", "b?", "c?", "d?"), tmp_path / "replies.jsonl"
    first = runner_of(ScriptedModel({"a?": "Yes", "b?": "Hard to say", "d?": "No"}), "m")
    first.begin(journal, force=False)
    assert statuses(first, asked) == ["scored", "unscored", "unscored", "scored"]
    paint(tmp_path / "3.png", cup="blue")
    model = ScriptedModel(dict.fromkeys(("a?", "b?", "c?", "d?"), "Yes"))
    for signature, expected in (("m", ["b?", "c?", "d?"]), ("m", []), ("other", ["a?", "b?", "c?", "d?"])):
        model.asked, runner = [], runner_of(model, signature)
        runner.begin(journal, force=False)
        assert (statuses(runner, asked), model.asked) == (["scored"] * 4, expected)


def test_an_unreadable_drawing_is_the_models_fault(tmp_path):
    [query] = queries(tmp_path, "a?")
    query.images[0].write_text("broken")
    [answer] = VlmJudge(ScriptedModel({}), "m").ask([query])
    assert [judged_side(answer, score_yes_no(True), "wrong", own).status for own in (query.images[0], None)] == [
        "no_output",
        "unscored",
    ]


def test_a_form_is_filled_in_line_by_line():
    query = JudgeQuery("Rate.", (), {}, bool, form=(("Done:", ("1", "2")), ("Blend:", ("1", "2"))))
    assert VlmJudge(ScriptedModel({}), "m").ask([query])[0].text == "Done: 1\nBlend: 2"


def test_no_judge_is_an_error_unless_it_was_chosen(tmp_path):
    asked = queries(tmp_path, "a?")
    with pytest.raises(InputError, match="need a judge"):
        load_context().judge.ask(asked)
    assert statuses(load_context("none").judge, asked) == ["not_measured"]


def test_recorded_replies(tmp_path):
    replies = ["", None, "Yes"], None, {"raise": True}
    records = [{"item": float(n), "reply": reply} for n, reply in enumerate(replies)]
    (tmp_path / "r.json").write_text(json.dumps({"replies": records}))
    runner = load_context(replies=tmp_path / "r.json").judge
    assert statuses(runner, queries(tmp_path, "a?", "b?", "c?", "d?")) == ["scored", "unscored", "unscored", "unscored"]


def test_the_graph_answers_what_it_can_and_each_answer_names_its_judge(tmp_path):
    segmenter, image = BlockSegmenter(), paint(tmp_path / "a.png")
    fallback = VlmJudge(ScriptedModel({"Is it art?": "No."}), "vlm")
    judge = GraphJudge(loaded_extractor(segmenter, Settings()), fallback, default_lexicon())
    assert (judge.ask([yes_no_query("Is it art?", image, {})])[0].judge, segmenter.seen) == ("vlm", 0)
    answers = judge.ask([yes_no_query(q, image, {}) for q in ("Is the cup red?", "Is it art?", "Is there a vase?")])
    assert [(answer.judge, answer.text) for answer in answers] == [("graph", "yes"), ("vlm", "No."), ("graph", "no")]
    assert segmenter.seen == 1


def test_the_graph_judge_falls_back_on_the_extractors_own_vlm(tmp_path, monkeypatch):
    loaded = loaded_extractor(BlockSegmenter(), Settings())
    monkeypatch.setitem(LOADERS, "vlm", lambda *_, **__: as_vlm(None, "m", "1"))
    loaded.model.vlm.replies = ["No."]
    monkeypatch.setitem(LOADERS, "extract", lambda _: loaded)
    [answer] = load_context("graph").judge.ask([yes_no_query("Is it art?", paint(tmp_path / "a.png"), {})])
    assert (answer.judge, answer.text) == ("m@1", "No.")


def test_images_are_found_after_a_move_but_never_another_models(tmp_path):
    image = paint(tmp_path / "results" / "mine" / "images" / "1.png")
    finder = ImageFinder(image.parents[1], [tmp_path])
    for name in ("results/mine/images/1.png", "/old/out/mine/images/1.png", r"D:\out\mine\images\1.png"):
        assert finder.find(name) == image
    assert [finder.find(name) for name in ("out/theirs/images/1.png", "x" * 5000, None, "")] == [None] * 4
    assert (finder.moved, ImageFinder(image.parents[1], [], Path(image.parent)).find("1.png")) == (2, image)


def test_a_renamed_folder_keeps_its_own_images(tmp_path):
    names = [f"results/mine/images/{n}.png" for n in range(3)]
    own = [paint(tmp_path / name.replace("mine", "old")) for name in names[:2]]
    for later_run in ([], names):
        for name in later_run:
            paint(tmp_path / name, cup="blue")
        finder = ImageFinder(tmp_path / "results/old", [tmp_path], names=names)
        assert ([finder.find(name) for name in names], finder.moved) == ([*own, None], 2)
    assert ImageFinder(tmp_path / "results/old", [], tmp_path, names).find(names[0]) == tmp_path / names[0]
    in_place = ImageFinder(tmp_path / "results/mine", [tmp_path], names=names)
    assert (in_place.find(names[0]), in_place.moved) == (tmp_path / names[0], 0)


def test_a_python_model_judges_and_draws(tmp_path):
    [answer] = load_context(TOY).judge.ask(queries(tmp_path, "a?"))
    assert (answer.text, answer.judge.startswith(TOY)) == ("red", True)
    assert load_model(TOY, "draw").model.draw([ImageRequest("A cup.", 1)])[0].image.size == (200, 140)
