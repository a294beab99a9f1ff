import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcore.graph import Graph
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.words import contains, words
from sgcore.responses import GivenAnswer
from sgeval import load_run
from sgeval.benchmarks.scenegraph.build import BuildOptions, build_suite
from sgeval.benchmarks.scenegraph.scoring import judge_answer
from sgeval.metrics.judging.judge import RulesThenModel
from tests.support.fakes import paint
from tests.support.graphs import graph, graphs, read_lines, write_lines
from tests.support.mock_server import images_of, prompt_of, serving

LEXICON = default_lexicon()


def facts(scene, form="open", seed=0):
    return {fact.statement: fact for fact in build_suite([scene], LEXICON, BuildOptions(form, None, seed)).facts}


def questions(*arguments):
    return {said: fact.question or fact.unasked for said, fact in facts(graph(*arguments)).items()}


def boxed(nodes, edges=()):
    """In an image of 100 by 100, with each node's box as its third part."""
    plain = graph({name: entry[:2] for name, entry in nodes.items()}, edges).model_dump()
    placed = [node | {"box": nodes[node["id"]][2]} for node in plain["nodes"]]
    return Graph.model_validate(plain | {"nodes": placed, "width": 100, "height": 100})


def u(scene, fact, answer):
    labels = {node.id: node.label for node in scene.nodes}
    return judge_answer(fact, labels, GivenAnswer(answer), RulesThenModel(LEXICON, None), LEXICON)[0].score


def test_a_question_names_the_kind_of_answer():
    nodes = {"m": "man", "h": ("horse", "brown"), "k": "hat", "f": "fence", "b": "boots"}
    asked = questions(nodes, [("m", "ride", "h"), ("m", "wear", "k"), ("f", "behind", "h"), ("m", "wear", "b")])
    assert asked["The horse is brown."] == "What color is the horse?"
    assert asked["There is a horse."] == "What is the man riding?"
    assert asked["There is a hat."] == "What is the man wearing on his head?"
    assert asked["The man is riding the horse."] == "What is the man doing with the horse?"
    assert asked["The fence is behind the horse."] == "Is the fence in front of or behind the horse?"
    assert asked["The man is wearing the boots."] == "obvious"


def test_what_may_not_be_the_only_answer_is_a_choice():
    glasses = facts(graph({"g": "guy", "e": "eyeglasses"}, [("g", "wearing", "e")]))["There are eyeglasses."]
    assert glasses.question.startswith("What is the guy wearing, ")
    assert (len(glasses.options), "eyeglasses" in glasses.options.values()) == (2, True)
    flag = facts(graph({"f": ("flag", {"attribute": ["red", "white"]})}))
    for color, other in (("red", "white"), ("white", "red")):
        assert other not in flag[f"The flag is {color}."].question


SIDES = graph({"c": "cup", "p": "plate"}, [("c", "to the left of", "p")])
ON = graph({"c": "cup", "t": "table"}, [("c", "on", "t")])


@pytest.mark.parametrize(
    ("scene", "answer", "expected"),
    [
        *(
            (SIDES, right, 1)
            for right in ("Left.", "To the left", "On the left side.", "The cup is left of the plate.")
        ),
        *((SIDES, right, 1) for right in ("The plate is to the right of the cup.", "Not right, but left.")),
        *((SIDES, wrong, 0) for wrong in ("Right", "The plate is to the left of the cup.", "Yes.", "Left or right")),
        *((SIDES, wrong, 0) for wrong in ("It is next to it.", "left and right", "Is it left or right? I don't know")),
        *((ON, right, 1) for right in ("On.", "It is on top of the table.", "The cup is sitting on the table.")),
        *((ON, wrong, 0) for wrong in ("Beside it", "To the left of the table", "on and under", "Underneath.")),
    ],
)
def test_options_in_words_are_read_by_rule(scene, answer, expected):
    assert u(scene, list(facts(scene).values())[-1], answer) == expected


def test_left_and_right_are_balanced_and_a_turned_fact_is_the_same_fact():
    scenes = [SIDES.model_copy(update={"id": str(number)}) for number in range(20)]
    sides = [fact for fact in build_suite(scenes, LEXICON).facts if fact.kind == "relation"]
    assert Counter(fact.gold[0] for fact in sides) == {"to the left of": 10, "to the right of": 10}
    turned = sides[1]
    assert (turned.nodes, turned.statement) == (["p", "c"], "The plate is to the right of the cup.")
    assert turned.fact == list(facts(scenes[1]).values())[-1].fact
    assert [u(SIDES, turned, answer) for answer in ("Right.", "Left.", "The cup is left of the plate.")] == [1, 0, 1]


def test_namesakes_go_by_colour_or_place_but_no_place_gives_a_side_away():
    nodes = {"a": ("dog", "black", [0, 0, 30, 30]), "b": ("dog", "white", [70, 0, 100, 30])}
    nodes |= {
        "c": ("cat", {}, [0, 60, 25, 90]),
        "d": ("cat", {}, [75, 60, 100, 90]),
        "k": ("ball", {}, [45, 45, 55, 55]),
    }
    asked = facts(boxed(nodes, [("a", "to the left of", "k"), ("c", "to the left of", "k")]))
    assert asked["The first dog is black."].question == "What color is the dog on the left?"
    assert asked["The first dog is black."].needs_reference
    assert asked["The first dog is to the left of the ball."].question.startswith("Is the black dog to the left or")
    assert asked["The first cat is to the left of the ball."].unasked == "ambiguous"


def test_overlapping_boxes_and_specks_get_no_question():
    nodes = {"a": ("cup", {}, [10, 10, 50, 50]), "b": ("plate", {}, [15, 10, 60, 50]), "c": ("coin", {}, [0, 0, 2, 2])}
    asked = facts(boxed(nodes, [("a", "left of", "b")]))
    assert [fact.unasked for fact in asked.values()][2:] == ["too_small", "ambiguous"]


@pytest.mark.parametrize("rival", ["grey", "silver", "dark gray", ["white", "gray"], "unknown"])
def test_a_rival_that_may_look_the_same_makes_a_question_ambiguous(rival):
    cats = {"a": ("cat", {"primary_color": "gray", "body_position": "lying"}), "b": ("cat", rival)}
    assert questions(cats)["The first cat is lying."] == "ambiguous"


def test_twins_are_told_apart_by_something_other_than_the_answer():
    dogs = {
        "a": ("dog", {"primary_color": "black", "body_position": "sitting"}),
        "b": ("dog", {"primary_color": "white", "body_position": "lying"}),
    }
    asked = questions(dogs)
    assert asked["The first dog is black."] == "What color is the sitting dog?"
    assert asked["The second dog is lying."].startswith("Is the white dog ")


def test_a_man_is_a_rival_of_a_person():
    asked = questions({"a": "person", "b": "man", "h": "horse"}, [("a", "riding", "h")])
    assert asked["The person is riding the horse."] == "ambiguous"


def test_an_object_of_low_confidence_is_still_a_rival(sgeval):
    nodes = [{"id": 1, "label": "cup", "attributes": {"color": "red"}}, {"id": 2, "label": "cup", "score": 0.3}]
    sgeval("build", write_lines(Path("g.jsonl"), [{"nodes": nodes}]), "-o", "suite", "--min-confidence", 0.5)
    assert read_lines(Path("suite/questions.jsonl"))[1]["unasked"] == "ambiguous"


def test_a_name_that_holds_the_answer_is_counted_not_asked():
    suite = build_suite([graph({"o": ("orange", "orange"), "s": ("sand", {"surface_material": "sand"})})], LEXICON)
    assert [fact.unasked for fact in suite.facts if fact.kind == "attribute"] == ["gives_answer_away"] * 2
    assert suite.record.questions + sum(suite.record.unasked.values()) == suite.record.facts == 4


@given(graphs(), st.sampled_from(["open", "choice", "mixed"]))
def test_the_gold_answer_is_right_and_an_echo_or_another_option_is_not(scene, form):
    built = list(build_suite([scene], LEXICON, BuildOptions(form)).facts)
    asked = [fact for fact in built if fact.question]
    assert len({fact.fact for fact in built}) == len(built)
    assert all((fact.question is None) == (fact.unasked is not None) for fact in built)
    for fact in asked:
        assert not u(scene, fact, fact.question)
        if fact.options:
            scores = [u(scene, fact, text if fact.in_words else letter) for letter, text in fact.options.items()]
            assert sorted(scores) == [0] * (len(scores) - 1) + [1], fact
        else:
            assert (form != "choice", u(scene, fact, fact.gold[0])) == (True, 1)
            assert not any(contains(words(fact.question), words(gold)) for gold in fact.gold)


def test_wrong_options_are_false_and_shuffled_by_the_seed():
    scenes = [graph({"c": ("cup", "red"), "d": "dog", "k": "cat"}, graph_id=str(number)) for number in range(40)]
    first, again, other = (list(build_suite(scenes, LEXICON, BuildOptions("choice", None, s)).facts) for s in (0, 0, 1))
    assert first == again != other
    colors = [fact for fact in first if fact.key]
    assert not {"orange", "pink", "brown"} & {text for fact in colors for text in fact.options.values()}
    assert not any("a cat" in fact.options.values() for fact in first if fact.gold == ["dog"])
    places = Counter(letter for fact in colors for letter, text in fact.options.items() if text == "red")
    assert (len(places), max(places.values()) < 20) == (4, True)


@pytest.fixture
def study(sgeval):
    paint(Path("cup.png"))
    cups = {"a": ("cup", "red", [0, 0, 30, 30]), "b": ("cup", "blue", [70, 0, 100, 30])}
    scene = boxed(cups | {"c": ("cake", {}, [30, 50, 70, 90])})
    scenes = [scene.model_copy(update={"id": str(n), "image": "cup.png"}) for n in range(3)]
    return write_lines(Path("g.jsonl"), scenes)


def test_choice_needs_no_judge_model_and_reports_chance(sgeval, study):
    built = json.loads(sgeval("build", study, "-o", "suite", "--questions", "choice", "--json").stdout)
    with serving(lambda body: "A") as server:
        sgeval("run", "suite", "--model", server.model, "-o", "outputs")
    assert all(prompt_of(body).endswith("right option.") for body in server.requests)
    result = sgeval("eval", "suite", "outputs", "-o", "run")
    summary = load_run("run").summary
    asked = [fact for fact in read_lines(Path("suite/questions.jsonl")) if "question" in fact]
    chance = sum(1 / len(fact["options"]) for fact in asked) / len(asked)
    assert [summary["metrics"]["floor/chance"]["value"], built["chance"]] == pytest.approx([chance] * 2)
    assert summary["metrics"]["u"]["value"] == sum(f["options"]["A"] in f["accepted"] for f in asked) / len(asked)
    assert (f"would give a U of {chance:.3f}" in result.stdout, "flan" in summary["signature"]) == (True, False)


def test_u_stands_beside_its_floor(sgeval, study):
    sgeval("build", study, "-o", "suite")

    def respond(body):
        is_grey = len(images_of(body)[0].getcolors(1 << 16)) == 1
        return "Blue." if is_grey or "right" in prompt_of(body) else "Red." if "color" in prompt_of(body) else "A cake."

    with serving(respond) as server:
        sgeval("run", "suite", "--model", server.model, "-o", "seen")
        assert (
            "settings" in sgeval("run", "suite", "--model", server.model, "-o", "seen", "--no-image", status=2).stderr
        )
        sgeval("run", "suite", "--model", server.model, "-o", "blind", "--no-image")
    result = sgeval("eval", "suite", "seen", "--floor", "blind", "--judge", "rules", "-o", "run", status=3)
    colors = load_run("run").facts.query("kind == 'attribute'")
    assert (colors["u"].mean(), colors["u_no_image"].mean(), "With no image, U is" in result.stdout) == (1, 0.5, True)
    assert "is a floor" in sgeval("eval", "suite", "blind", "--judge", "rules", "-o", "alone", status=3).stderr
    assert "image:none" in load_run("alone").signature
    assert "--no-image" in sgeval("eval", "suite", "seen", "--floor", "seen", "-o", "x", status=2).stderr


def test_a_place_in_the_reference_is_not_asked_of_a_generated_image(sgeval, study, segmenter):
    sgeval("build", study, "-o", "suite")
    for item in range(3):
        paint(Path(f"outputs/images/{item}.png"))
    with serving(lambda body: "A cake.") as server:
        sgeval("run", "suite", "--model", server.model, "-o", "outputs", "--ask-about", "generated")
    assert not any("left" in prompt_of(body) for body in server.requests)
    assert "have no answer" not in sgeval("eval", "suite", "outputs", "--judge", "rules", "-o", "run").stderr
    assert set(load_run("run").facts.query("kind == 'attribute'")["u_status"]) == {"not_measured"}
