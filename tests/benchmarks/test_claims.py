import pytest

from sgcore.lexicon import default_lexicon
from sgeval.benchmarks.claims.checking import ClaimChecker
from sgeval.benchmarks.claims.falsifying import false_variant
from sgeval.benchmarks.claims.reading import read_claim, type_question
from sgeval.matching.scene import read_scene
from tests.support.graphs import graph

LEXICON = default_lexicon()
NODES = {
    "cup": ("cup", "red"),
    "cat": ("cat", {"primary_color": "black", "body_position": "sitting"}),
    "couch": "couch",
    "sheep1": ("sheep", "white"),
    "sheep2": ("sheep", "black"),
    "person": ("person", {"upper_clothing_color": "red"}),
}
BOXES = {"cup": (0, 0, 10, 10), "cat": (50, 0, 60, 10)}


def verdict(question):
    scene = graph(NODES, [("cat", "sitting on", "couch")])
    scene = scene.model_copy(update={"nodes": [n.model_copy(update={"box": BOXES.get(n.id)}) for n in scene.nodes]})
    claim, checker = read_claim(question, LEXICON), ClaimChecker(LEXICON)
    return checker.check(claim, read_scene(scene, LEXICON)) if claim and checker.is_covered(claim) else None


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is there a sofa in the image?", True),
        ("Does the picture show a car?", False),
        ("Is the cup crimson?", True),
        ("Is there a blue cup?", False),
        ("Is the cat standing?", False),
        ("Is the bus red?", False),
        ("Are there exactly two sheep?", True),
        ("Are there three cups?", False),
        ("Is there more than one sheep?", True),
        ("Is there only one black sheep?", True),
        ("Is the cat on the couch?", True),
        ("Is the couch on the cat?", False),
        ("Is the cup to the left of the cat?", True),
        ("Is the cup to the right of the cat?", False),
        ("Is the cat on the laptop?", False),
    ],
)
def test_what_a_graph_settles(question, expected):
    assert verdict(question) is expected


@pytest.mark.parametrize(
    "question",
    [
        "Is there no cat?",
        "Is the cup not red?",
        "Is there a cat and a dog?",
        "Is the cup red or blue?",
        "Is the cat's collar black?",
        "Is there a kettle?",
        "Is there a woman?",
        "Is there a toy cat?",
        "Is the cat fully visible?",
        "Is there grass?",
        "Is there a dog?",
        "Are there three sheep?",
        "Is the couch green?",
        "Is the person red?",
        "Is the cup shiny?",
        "Are the sheep white?",
        "Is there one sheep?",
        "Is the cup near the couch?",
        "Is the cat on the left?",
        "Is the cat bigger than the cup?",
    ],
)
def test_what_it_leaves_to_the_model(question):
    assert verdict(question) is None


def test_questions_are_typed():
    questions = "Is there a kettle?", "Are there 3 plums?", "Is the kettle teal?", "Is the man holding a kite?", "Why?"
    assert [type_question(text).kind for text in questions] == ["object", "count", "attribute", "relation", "other"]


@pytest.mark.parametrize(
    ("question", "variant"),
    [
        ("Are there exactly three plums?", "Are there exactly 8 plums?"),
        ("Is the door open?", "Is the door closed?"),
        ("Is the cup to the left of the vase?", "Is the cup to the right of the vase?"),
        ("Is there a red car?", "Is there a green car?"),
        ("Is the top face light blue?", "Is the top face green?"),
        ("Are there at least two cups?", None),
        ("Is the cat beside the dog?", None),
        ("Is the lamp red?", None),
    ],
)
def test_false_variants(question, variant):
    assert false_variant(question, [question, "Two lamps, in purple, orange, blue, red and yellow."]) == variant


def test_a_false_object_is_one_that_nothing_mentions():
    said = "A giraffe, a toaster, a fire hydrant, a surfboard, a zebra, a parking meter and a snowboard."
    assert false_variant("Is there a kettle?", [said]) == "Is there an elephant?"
