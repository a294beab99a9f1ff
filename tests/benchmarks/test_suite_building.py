import json
import re
from pathlib import Path

import pytest
from hypothesis import given

from sgcore.lexicon import default_lexicon
from sgcore.lexicon.words import contains, words
from sgcore.protocols import JudgeRequest
from sgcore.suite import read_suite
from sgeval.benchmarks.scenegraph.build import build_suite
from sgeval.metrics.judging.rules.settle import settle
from tests.support.fakes import paint
from tests.support.graphs import graph, graphs, write_lines


def built(*arguments):
    return build_suite([graph(*arguments)], default_lexicon())


def questions(*arguments):
    return {fact.statement: fact.question or fact.unasked for fact in built(*arguments).facts}


TABLE = {"c": ("cup", "red"), "t": "table-merged"}, [("c", "on", "t")]


def test_the_prompt_states_the_facts_and_no_more():
    nodes = {
        "a": (
            "sheep",
            {"primary_color": ["black", "white"], "body_position": ["unknown"], "visual_reasoning": "Sharp."},
        ),
        "b": "sheep",
        "g": ("grass-merged", "green"),
        "s": ("skis", {"brand_text_visible": "Acme"}),
    }
    [prompt] = built(nodes, [("a", "standing on", "g"), ("b", "beside", "a"), ("a", "next to", "b")]).prompts
    assert prompt.prompt == (
        "An image of two sheep, grass and skis. The first sheep is black and white and is standing on the grass. "
        'The second sheep is beside the first sheep. The grass is green. The skis are branded "Acme".'
    )


def test_one_question_for_each_fact():
    assert questions(*TABLE) == {
        "There is a cup.": "What is on the table?",
        "There is a table.": "What is the object that the cup is on?",
        "The cup is red.": "What color is the cup?",
        "The cup is on the table.": "What is the cup doing or where is it, relative to the table?",
    }


def test_twins_are_told_apart_by_something_other_than_the_answer():
    dogs = {
        "a": ("dog", {"primary_color": "black", "body_position": "sitting"}),
        "b": ("dog", {"primary_color": "white", "body_position": "running"}),
    }
    asked = questions(dogs)
    assert asked["The first dog is black."] == "What color is the dog that is sitting?"
    assert asked["The second dog is running."] == "What is the posture of the white dog?"


@pytest.mark.parametrize("rival", ["grey", "silver", "dark gray", ["white", "gray"], "unknown"])
def test_a_rival_that_may_look_the_same_makes_a_question_ambiguous(rival):
    cats = {"a": ("cat", {"primary_color": "gray", "body_position": "lying"}), "b": ("cat", rival)}
    assert questions(cats)["The first cat is lying."] == "ambiguous"


def test_a_man_is_a_rival_of_a_person():
    asked = questions({"a": "person", "b": "man", "h": "horse"}, [("a", "riding", "h")])
    assert asked["The person is riding the horse."] == "ambiguous"


def test_a_name_that_holds_the_answer_is_counted_not_asked():
    suite = built({"o": ("orange", "orange"), "s": ("sand", {"surface_material": "sand"})})
    assert [fact.unasked for fact in suite.facts if fact.kind == "attribute"] == ["gives_answer_away"] * 2
    assert suite.record.questions + sum(suite.record.unasked.values()) == suite.record.facts == 4


def test_fact_ids_come_from_content_not_position():
    nodes, edges = TABLE
    ids = {fact.statement: fact.fact for fact in built(nodes, edges).facts}
    grown = {fact.statement: fact.fact for fact in built({"d": "dog", **dict(reversed(nodes.items()))}, edges).facts}
    assert ids.items() < grown.items()


@given(graphs())
def test_questions_are_distinct_and_never_hold_their_answer(scene):
    suite = build_suite([scene], default_lexicon())
    asked = [fact for fact in suite.facts if fact.question]
    assert len({fact.question for fact in asked}) == len(asked)
    assert len({fact.fact for fact in suite.facts}) == len(suite.facts)
    assert all((fact.question is None) == (fact.unasked is not None) for fact in suite.facts)
    for fact in asked:
        assert not any(contains(words(fact.question), words(gold)) for gold in fact.gold)
        echo = settle(JudgeRequest(fact.kind, fact.question, tuple(fact.gold), fact.question), default_lexicon())
        assert echo is None or echo.grade == 0


@given(graphs())
def test_the_prompt_has_every_gold_answer_and_no_other_colour(scene):
    suite = build_suite([scene], default_lexicon())
    said = words(suite.prompts[0].prompt)
    golds = [gold for fact in suite.facts for gold in fact.gold]
    assert all(contains(said, words(gold)) for gold in golds)
    assert set(re.findall("red|crimson|blue", suite.prompts[0].prompt)) <= set(golds)


def test_a_suite_holds_its_images_and_can_move(sgeval):
    paint(Path("data/pictures/one.png"))
    scenes = [graph(*TABLE).model_copy(update={"image": "pictures/one.png"}), graph({}, graph_id="blank")]
    report = json.loads(sgeval("build", write_lines(Path("data/g.jsonl"), scenes), "-o", "suite", "--json").stdout)
    assert (report["items"], report["facts"], report["warnings"]) == (1, 4, ["left out 1 graph with no node: blank"])
    moved = Path("suite").rename("moved")
    assert (moved / read_suite(moved).graphs[0].image).read_bytes() == Path("data/pictures/one.png").read_bytes()


def test_another_suite_is_not_overwritten(sgeval):
    first, second = write_lines(Path("a.jsonl"), [graph(*TABLE)]), write_lines(Path("b.jsonl"), [graph({"d": "dog"})])
    sgeval("build", first, "-o", "suite")
    sgeval("build", first, "-o", "suite")
    assert "different suite" in sgeval("build", second, "-o", "suite", status=2).stderr
    sgeval("build", second, "-o", "suite", "--force")
    assert len(read_suite(Path("suite")).facts) == 1


def test_an_id_cannot_lead_out_of_the_suite(sgeval):
    source = write_lines(Path("a.jsonl"), [graph(*TABLE, graph_id="../escape")])
    assert "cannot be the name" in sgeval("build", source, "-o", "suite", status=2).stderr


def test_data_set_wording_becomes_english():
    nodes = {"p": ("people", {"headwear_eyewear": "none"}), "b": ("bench", {"attribute": ["small", "green"]})}
    suite = built(nodes, [("p", "sit on", "b"), ("b", "near", "p")])
    assert suite.prompts[0].prompt == (
        "An image of people and a bench. The people have no headwear eyewear and are near and sitting on the bench. "
        "The bench is green and is small."
    )
    asked = {fact.gold[0]: fact.question for fact in suite.facts if fact.key == "attribute"}
    assert asked == {"green": "What color is the bench?", "small": None}


@pytest.mark.parametrize(
    ("provenance", "flags", "facts"),
    [({"min_confidence": 0.8}, [], 3), ({"min_confidence": 0.8}, ["--min-confidence", 0], 7), ({}, [], 7)],
)
def test_an_extractors_doubtful_facts_stay_out_of_the_reference(sgeval, tmp_path, provenance, flags, facts):
    attributes = {"primary_color": ["red"], "material": ["glass"]}
    nodes = [
        {"id": "a", "label": "cup", "attributes": attributes, "attribute_scores": {"primary_color": {"red": 0.6}}},
        {"id": "b", "label": "table", "score": 0.9},
        {"id": "c", "label": "wall", "score": 0.5},
    ]
    edges = [
        {"source": "a", "target": "b", "relation": "on", "score": 0.7},
        {"source": "b", "target": "c", "relation": "in front of", "score": 1},
    ]
    made = {"image_sha256": "0", "extractor": "0", **provenance}
    (tmp_path / "g.json").write_text(json.dumps({"nodes": nodes, "edges": edges, "provenance": made}))
    built = json.loads(sgeval("build", "g.json", "-o", "suite", "--json", *flags).stdout)
    assert built["facts"] == facts
    assert any("left out 4 facts" in warning for warning in built["warnings"]) == (facts == 3)
