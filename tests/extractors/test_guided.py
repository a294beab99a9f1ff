"""Guided extraction, from a reference and an image to each fact's g."""

import pickle

import pytest

from sgcore.errors import InputError
from sgcore.graph import Edge, Graph, Node
from sgcore.lexicon import default_lexicon
from sgeval.benchmarks.scenegraph.build import build_suite
from sgeval.benchmarks.scenegraph.generation import GenerationScorer, plans_of
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import make_plan
from sgeval.extractors.guided.relations import read_rule
from sgeval.extractors.settings import Settings
from tests.support.guided_fakes import Thing, World

LEXICON = default_lexicon()
LEFT, RIGHT, TOP, BOTTOM = (20, 100, 120, 200), (140, 100, 240, 200), (40, 40, 100, 110), (20, 100, 220, 200)


def reference(labels, attributes=None, relations=()):
    """Nodes are numbered from 0."""
    nodes = [Node(id=str(n), label=name, attributes=(attributes or {}).get(n, {})) for n, name in enumerate(labels)]
    return Graph(id="a", nodes=nodes, edges=[Edge(source=str(s), target=str(t), relation=p) for s, p, t in relations])


def evaluated(wanted, *things, world=None):
    """The extracted graph, and the findings of each kind."""
    world, suite = world or World(), build_suite([wanted], LEXICON)
    [graph] = GuidedExtractor(world, world, world, Settings()).extract(
        {"a": world.paint(*things)}, plans_of(suite, LEXICON)
    )
    findings, _ = GenerationScorer(LEXICON, None).find(wanted, suite.facts, graph)
    kinds = {"object": [], "attribute": [], "relation": []}
    for fact, found in zip(suite.facts, findings, strict=True):
        kinds[fact.kind].append(found)
    return graph, kinds


def outcomes(findings):
    return sorted((found.side.cause or found.side.status) for found in findings)


def test_the_locator_is_asked_only_for_what_the_detector_lacks():
    world = World()
    things = Thing("cup", LEFT, detected="cup"), Thing("shark", RIGHT), Thing("sheep", TOP)
    graph, found = evaluated(reference(["cup", "shark", "sheep", "helmet"]), *things, world=world)
    assert world.located == [["a helmet", "a shark", "a sheep"]]
    assert {node.label: node.box for node in graph.nodes} == {"cup": LEFT, "shark": RIGHT, "sheep": TOP}
    assert outcomes(found["object"]) == ["missing_object", "scored", "scored", "scored"]
    assert all(finding.confidence > 0.8 for finding in found["object"])


@pytest.mark.parametrize("detected", ["cat", None])
def test_one_cat_never_satisfies_two_and_a_third_is_an_extra(detected):
    cats = [Thing("cat", box, detected=detected) for box in (LEFT, RIGHT, (260, 100, 360, 200))]
    assert outcomes(evaluated(reference(["cat", "cats"]), cats[0])[1]["object"]) == ["missing_object", "scored"]
    graph, found = evaluated(reference(["cat", "cat"]), *cats)
    assert (len(graph.nodes), outcomes(found["object"])) == (3, ["scored", "scored"])


@pytest.mark.parametrize(
    ("labels", "thing"),
    [
        (["sofa", "couch"], Thing("sofa/couch", LEFT, detected="couch")),
        (["person", "surfer"], Thing("surfer/person", LEFT, detected="person")),
        (["animal", "dog"], Thing("animal/dog", LEFT, detected="dog")),
        (["lion", "tiger"], Thing("lion/tiger", LEFT)),
        (["bike", "motorcycle"], Thing("bike/motorcycle", LEFT, detected="motorcycle")),
    ],
)
def test_one_object_has_one_name(labels, thing):
    assert outcomes(evaluated(reference(labels), thing)[1]["object"]) == ["missing_object", "scored"]


@pytest.mark.parametrize(
    ("label", "thing", "outcome"),
    [
        ("bike", Thing("", LEFT, detected="motorcycle"), "scored"),
        ("bicycle", Thing("", LEFT, detected="motorcycle"), "missing_object"),
        ("woman", Thing("", LEFT, detected="person", says=("woman",)), "scored"),
        ("woman", Thing("woman", LEFT, detected="person", says=("man",)), "missing_object"),
        ("child", Thing("", LEFT, detected="person", says=("girl",)), "scored"),
        ("tiger", Thing("tiger", LEFT, detected="cat", says=("tiger",)), "scored"),
        ("tiger", Thing("tiger", LEFT, detected="cat", says=("cat",)), "missing_object"),
    ],
)
def test_a_name_that_the_detector_does_not_tell_from_another(label, thing, outcome):
    assert outcomes(evaluated(reference([label]), thing)[1]["object"]) == [outcome]


def test_a_dog_that_is_no_poodle_does_not_pass_for_one():
    dogs = (Thing("dog", box, detected="dog") for box in (LEFT, RIGHT))
    assert [found.side.score for found in evaluated(reference(["poodle", "dog"]), *dogs)[1]["object"]] == [0, 1]


def test_a_garment_may_share_its_wearers_box():
    things = Thing("", LEFT, detected="person"), Thing("coat", (22, 110, 118, 200))
    assert outcomes(evaluated(reference(["person", "coat"]), *things)[1]["object"]) == ["scored", "scored"]


@pytest.mark.parametrize(
    ("attributes", "says", "score", "answer"),
    [
        (["blue"], (), 1, "blue"),
        (["red"], (), 0, "blue"),
        ({"color": "navy"}, (), 0.8, "blue"),
        ({"lid color": "red"}, (), 0, "blue"),
        (["light blue"], ("dark blue",), 0, "dark blue"),
        (["wooden"], ("wood",), 1, "wood"),
        (["brass"], ("metal",), 0.6, "metal"),
        ({"material": "gold"}, ("metal",), 0.6, "metal"),
        ({"text color": "blue"}, (), 1, "blue"),
        ({"color": "multicolored"}, ("multicolored",), 1, "multicolored"),
        ({"color": "not red"}, (), 1, "blue, not red"),
        (["not blue"], (), 0, "blue"),
        (["standing"], ("running",), 0, "running"),
        ({"material": "marble"}, ("plastic",), 0, "plastic"),
        (["tall"], ("short",), 0, "short"),
        ({"spouts": "2"}, ("3",), 0, "3"),
        (["whimsical"], ("whimsical",), 1, "whimsical"),
        (["whimsical"], (), 0, "not whimsical"),
        ({"content_visible": "cocoa"}, ("inside", "cocoa"), 1, "cocoa"),
        ({"content_visible": "cocoa"}, ("inside", "milk"), 0, "milk"),
        ({"content_visible": "cocoa"}, ("cocoa",), 0, None),
        ({"content_visible": "none"}, (), 1, "none"),
        ({"text": "ACME"}, ("legible",), 1, "Acme"),
        ({"text": "Open"}, ("legible",), 0, "Acme"),
    ],
)
def test_an_attribute_of_any_key_says_what_was_drawn(attributes, says, score, answer):
    _, found = evaluated(reference(["teapot"], {0: attributes}), Thing("teapot", LEFT, "blue", says=says))
    [(side, check, confidence, _)] = found["attribute"]
    assert (side.score, side.answer, check is not None) == (score, answer, True)
    assert side.cause == (None if score else "wrong_attribute" if answer else "missing_attribute")
    assert 0.5 < confidence <= 1


def test_a_verdict_on_size_is_less_sure_than_one_on_colour():
    _, found = evaluated(reference(["cup"], {0: ["blue", "large"]}), Thing("cup", LEFT, "blue", says=("large",)))
    color, size = (finding.confidence for finding in found["attribute"])
    assert size < 0.75 < 0.9 < color


def test_the_questions_are_the_same_whichever_value_is_sought():
    def questions(*values):
        world = World()
        evaluated(reference(["cup"], {0: list(values)}), Thing("cup", LEFT, "blue"), world=world)
        return {(view.image.size, choice) for view in world.views for choice in view.choices}

    assert questions("red", "wooden", "open") == questions("blue", "plastic", "closed")


def test_each_namesake_has_its_own_colour():
    wanted = reference(["cup", "cup"], {0: ["red"], 1: ["blue"]})
    for colors, expected in ((("blue", "red"), ["scored"] * 2), (("red", "red"), ["scored", "wrong_attribute"])):
        things = (Thing("cup", box, color, "cup") for box, color in zip((LEFT, RIGHT), colors, strict=True))
        assert outcomes(evaluated(wanted, *things)[1]["attribute"]) == expected


def test_the_facts_of_a_missing_object_fail_with_that_cause():
    graph, found = evaluated(reference(["cup", "plate"], {1: ["red"]}, [(0, "on", 1)]), Thing("cup", TOP))
    assert outcomes(found["attribute"] + found["relation"]) == ["missing_object"] * 2
    assert graph.checks[found["relation"][0].check].sought == "plate"


@pytest.mark.parametrize(
    ("predicate", "boxes", "outcome"),
    [
        *((predicate, (TOP, BOTTOM), "scored") for predicate in ("on", "on top of", "above", "sitting on", "rests on")),
        *((predicate, (BOTTOM, TOP), "reversed_relation") for predicate in ("on", "above", "sitting on")),
        *((predicate, (BOTTOM, TOP), "scored") for predicate in ("under", "bigger than", "has", "placed under")),
        ("under", (TOP, BOTTOM), "reversed_relation"),
        ("to the left of", (LEFT, RIGHT), "scored"),
        ("right of", (LEFT, RIGHT), "reversed_relation"),
        ("next to", (LEFT, RIGHT), "scored"),
        ("next to", ((0, 0, 30, 30), (300, 200, 330, 230)), "missing_relation"),
        ("on", (LEFT, RIGHT), "wrong_relation"),
        ("on", ((80, 160, 140, 200), (20, 40, 220, 200)), "reversed_relation"),
        ("inside", ((60, 120, 100, 160), BOTTOM), "scored"),
        ("behind", (TOP, (60, 80, 160, 250)), "scored"),
        ("in front of", (TOP, (60, 80, 160, 250)), "reversed_relation"),
        ("in front of", (LEFT, RIGHT), "unscored"),
        *((predicate, (TOP, BOTTOM), "scored") for predicate in ("near", "with", "at the top of", "not under")),
        ("at the bottom of", (TOP, BOTTOM), "missing_relation"),
        ("lower than", ((300, 200, 390, 290), (0, 0, 40, 40)), "scored"),
        ("not on", (LEFT, RIGHT), "scored"),
        ("not on", (TOP, BOTTOM), "missing_relation"),
        ("without", (TOP, BOTTOM), "missing_relation"),
        ("opposite", (LEFT, RIGHT), "unscored"),
        ("longer than", (BOTTOM, TOP), "unscored"),
    ],
)
def test_boxes_decide_position(predicate, boxes, outcome):
    things = Thing("book", boxes[0]), Thing("laptop", boxes[1])
    _, found = evaluated(reference(["book", "laptop"], relations=[(0, predicate, 1)]), *things)
    assert outcomes(found["relation"]) == [outcome]


@pytest.mark.parametrize(
    ("relation", "says", "outcome", "answer"),
    [
        ((0, "riding", 1), "riding a horse", "scored", "riding"),
        ((1, "ridden by", 0), "riding a horse", "scored", "ridden by"),
        ((0, "rides", 1), "pushing a horse", "wrong_relation", "pushing"),
        ((1, "riding", 0), "riding an astronaut", "reversed_relation", "on (reversed)"),
        ((0, "standing on", 1), "sitting on a horse", "wrong_relation", "sitting on"),
        ((0, "looking at", 1), "looking at a horse", "unscored", None),
        ((0, "looking at", 1), "next to a horse", "unscored", None),
        ((0, "kissing", 1), "kissing a horse", "scored", "kissing"),
        ((0, "not riding", 1), "pushing a horse", "scored", "not riding"),
        ((0, "not riding", 1), "riding a horse", "wrong_relation", "riding"),
        ((0, "riding", 1), "all are equal", "wrong_relation", "looking at"),
    ],
)
def test_the_vlm_decides_an_action_but_never_its_direction(relation, says, outcome, answer):
    things = Thing("astronaut", TOP, says=(says,)), Thing("horse", BOTTOM, detected="horse")
    [found] = evaluated(reference(["astronaut", "horse"], relations=[relation]), *things)[1]["relation"]
    assert (outcomes([found]), found.side.answer) == ([outcome], answer)


@pytest.mark.parametrize(("kind", "outcome"), [("an object", "scored"), ("an animal", "unscored")])
def test_only_an_agent_acts_on_a_thing(kind, outcome):
    things = Thing("dog", LEFT, says=("sniffing a wombat", "sniffing a dog", kind)), Thing("wombat", RIGHT)
    _, found = evaluated(reference(["dog", "wombat"], relations=[(0, "sniffs", 1), (1, "sniffs", 0)]), *things)
    assert [finding.side.status for finding in found["relation"]] == [outcome, "unscored"]


def test_a_refuted_action_does_not_pass_on_its_position():
    wanted = reference(["dog", "dog", "horse"], relations=[(0, "riding", 2), (1, "on", 2)])
    dogs = (Thing("dog", box, says=("next to a horse",)) for box in (TOP, (120, 40, 180, 110)))
    assert outcomes(evaluated(wanted, *dogs, Thing("horse", BOTTOM))[1]["relation"]) == ["scored", "wrong_relation"]


@pytest.mark.parametrize(
    ("predicate", "spoken"),
    [
        ("hits", "hitting"),
        ("hit by", "hitting"),
        ("is painted by", "painting"),
        ("chase", "chasing"),
        ("sees", "seeing"),
        ("written on", "written on"),
    ],
)
def test_a_predicate_is_asked_in_the_active_voice(predicate, spoken):
    assert read_rule(predicate, LEXICON).options[0] == spoken


def test_the_views_of_all_images_go_to_the_vlm_together():
    world, plan = World(), make_plan(reference(["vat"], {0: ["red"]}), LEXICON)
    images = {color: world.paint(Thing("vat", LEFT, color)) for color in ("red", "blue", "green")}
    graphs = GuidedExtractor(world, world, world, Settings()).extract(images, dict.fromkeys(images, plan))
    assert [graph.nodes[0].attributes for graph in graphs] == [{"attribute": [color]} for color in images]
    assert (world.rounds, len(world.views)) == (2, 6)


def test_boxes_are_in_the_pixels_of_the_full_image():
    world = World()
    small = world.paint(Thing("cup", LEFT, detected="cup"))
    world.detect = lambda image, threshold: World.detect(world, small, threshold)
    extractor = GuidedExtractor(world, world, world, Settings(longest_side=400))
    [graph] = extractor.extract({"a": small.resize((800, 600), 0)}, {"a": make_plan(reference(["cup"]), LEXICON)})
    assert (graph.width, graph.nodes[0].box) == (800, (40, 200, 240, 400))


def test_a_plan_knows_neither_boxes_nor_order_and_reaches_a_worker():
    wanted = reference(["cup", "vat"], {0: ["red"]}, [(0, "on", 1)])
    moved = [node.model_copy(update={"box": LEFT}) for node in reversed(wanted.nodes)]
    plan = make_plan(wanted, LEXICON)
    assert make_plan(wanted.model_copy(update={"nodes": moved}), LEXICON).digest == plan.digest
    assert make_plan(wanted.model_copy(update={"edges": []}), LEXICON).digest != plan.digest
    assert pickle.loads(pickle.dumps(make_plan(wanted, LEXICON))).digest == plan.digest


def test_too_many_names_are_refused():
    with pytest.raises(InputError, match="301 object names"):
        make_plan(reference([f"thing {n}" for n in range(301)]), LEXICON)


def scores(wanted, kind, *things):
    return [found.side.score for found in evaluated(wanted, *things)[1][kind]]


@pytest.mark.parametrize(("labels", "found"), [(["person", "bicycle"], 2), (["car", "truck"], 1)])
def test_two_detections_in_one_box_are_one_object_only_if_alike(labels, found):
    things = (Thing("", box, detected=name) for name, box in zip(labels, (LEFT, (20, 110, 120, 205)), strict=True))
    assert sum(scores(reference(labels), "object", *things)) == found


def test_the_smallest_of_a_crowd_is_examined_too():
    cups = [Thing("", (50 * n, 0, 50 * n + 45 - n, 60), "red" if n == 7 else "blue", "cup") for n in range(8)]
    assert scores(reference(["cup"], {0: ["red"]}), "attribute", *cups) == [1]


def test_a_general_name_leaves_an_unlisted_one_its_object():
    things = Thing("animal/tiger", LEFT), Thing("animal", RIGHT)
    assert scores(reference(["animal", "tiger"]), "object", *things) == [1, 1]


def test_a_bike_may_be_a_motorcycle_but_a_bicycle_never():
    motorcycles = [Thing("", box, detected="motorcycle") for box in (LEFT, RIGHT)]
    assert scores(reference(["bike"]), "object", *motorcycles) == [1]
    assert sum(scores(reference(["bike", "bicycle"]), "object", *motorcycles)) < 2


def test_the_vlm_tells_a_glass_from_a_cup():
    things = Thing("", LEFT, "blue", "cup", ("cup",)), Thing("", RIGHT, "red", "cup", ("glass",))
    assert scores(reference(["glass", "cup"], {0: ["red"], 1: ["blue"]}), "attribute", *things) == [1, 1]


@pytest.mark.parametrize(("water", "score"), [((0, 0, 400, 80), 0), ((0, 150, 400, 300), 1)])
def test_water_in_the_distance_holds_nothing(water, score):
    things = Thing("water", water, "blue"), Thing("dog", (20, 200, 120, 290))
    assert scores(reference(["dog", "water"], relations=[(0, "in", 1)]), "relation", *things) == [score]


def test_a_second_colour_of_one_cup_lowers_no_bar_for_another():
    plan = make_plan(reference(["cup", "cup"], {0: ["red"], 1: ["green", "white"]}), LEXICON)
    assert {value: most for (_, _, value), most in plan.colors.items()} == {"red": 1, "green": 2, "white": 2}


def test_a_relation_of_an_object_to_itself_is_unscored():
    wanted = reference(["cat", "cat"], relations=[(0, "left of", 0), (0, "left of", 1)])
    assert outcomes(evaluated(wanted, Thing("cat", LEFT), Thing("cat", RIGHT))[1]["relation"]) == ["scored", "unscored"]


class Mumbling(World):
    """Gives no readable reply to the questions that hold a word."""

    def __init__(self, word):
        super().__init__()
        self.word = word

    def _logits(self, image, choice):
        logits = super()._logits(image, choice)
        return [float("nan")] * len(logits) if self.word in choice.question else logits


@pytest.mark.parametrize(
    ("word", "unscored"),
    [("any helmet", {"object": 1}), ("color", {"attribute": 1}), ("Describe the picture", {"relation": 1})],
)
def test_an_unreadable_reply_leaves_only_its_own_facts_unscored(word, unscored):
    wanted = reference(["person", "horse", "helmet"], {1: {"color": ["red"]}}, [(0, "riding", 1)])
    things = Thing("person", TOP, detected="person"), Thing("horse", BOTTOM, "blue", detected="horse")
    _, found = evaluated(wanted, *things, world=Mumbling(word))
    counts = {kind: outcomes(findings).count("unscored") for kind, findings in found.items()}
    assert counts == dict.fromkeys(counts, 0) | unscored
