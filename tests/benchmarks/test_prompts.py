import re

import pytest
from hypothesis import given

from sgcore.graph import Edge, Node
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.words import contains, words
from sgeval.benchmarks.scenegraph.build import BuildOptions, build_suite, facts_of
from tests.support.graphs import graph, graphs

LEXICON = default_lexicon()


def loose(label, *values):
    return label, {"attribute": list(values)}


def prompt(*arguments):
    return build_suite([graph(*arguments)], LEXICON).prompts[0].prompt


DRESSED = {"upper_clothing_type": "coat", "upper_clothing_color": "black", "lower_clothing_type": "jeans"}


@pytest.mark.parametrize(
    ("nodes", "edges", "expected"),
    [
        (
            {"m": ("man", DRESSED), "g": "grass-merged", "c": "camera"},
            [("m", "standing on", "g"), ("m", "behind", "c")],
            "A man in a black coat and jeans is standing on grass behind a camera.",
        ),
        (
            {"p": "people", "b": loose("bench", "wood", "green", "small")},
            [("p", "sit on", "b"), ("b", "near", "p")],
            "People are sitting on a small green wooden bench.",
        ),
        (
            {"u": "uniform", "h": "hourglass", "m": "meat", "l": "leaves"},
            [],
            "A uniform, an hourglass, meat and leaves.",
        ),
        (
            {"a": ("sheep", "white"), "b": ("sheep", "white"), "f": "field"},
            [("a", "graze in", "f"), ("b", "graze in", "f")],
            "Two white sheep are grazing in a field.",
        ),
        (
            {"a": ("dog", "black"), "b": ("dog", "white"), "k": "ball"},
            [("a", "chase", "b"), ("b", "have", "k")],
            "A black dog is chasing a white dog. The white dog has a ball.",
        ),
        (
            {"w": "woman", "h": "hat", "k": "kite", "s": ("skis", {"brand_text_visible": "Acme", "pose": "unknown"})},
            [("w", "wear", "h"), ("w", "holds", "k")],
            'A woman wearing a hat is holding a kite. Skis with the brand name "Acme" are also in view.',
        ),
        ({"c": "cup", "p": "pen", "d": "desk"}, [("c", "on", "d"), ("p", "on", "d")], "A cup and a pen on a desk."),
        (
            {"p": "person", "s": "shirt", "r": "street", "k": "sky", "t": "trees"},
            [
                ("p", "has", "s"),
                ("s", "on", "p"),
                ("p", "on", "r"),
                ("r", "under", "p"),
                ("k", "above", "p"),
                ("t", "behind", "p"),
            ],
            "A person wearing a shirt on a street, with trees behind them. The sky is overhead.",
        ),
        ({"b": "boat", "d": "dock"}, [("b", "tie to", "d")], "A boat is tied to a dock."),
        ({"c": loose("candles", "4"), "g": loose("gloves", "pair of")}, [], "Four candles and a pair of gloves."),
        ({"g": "geese"}, [("g", "next to", "g")], "Geese next to each other."),
        ({"s": "sign", "b": "bus"}, [("s", "on side of", "b")], "A sign on the side of a bus."),
    ],
)
def test_it_reads_like_a_caption(nodes, edges, expected):
    assert prompt(nodes, edges) == expected


def test_a_statement_agrees_in_number():
    facts = facts_of(graph({"a": "leaves", "b": ("leaves", "red"), "c": "children"}, [("c", "have", "a")]), LEXICON)
    assert [fact.statement for fact in facts][1:] == [
        "There is a second group of leaves.",
        "There are children.",
        "The second group of leaves is red.",
        "The children have the first group of leaves.",
    ]


@given(graphs())
def test_it_states_every_fact_and_no_other_colour(scene):
    said, facts = build_suite([scene], LEXICON).prompts[0].prompt, facts_of(scene, LEXICON)
    for fact in facts:
        stated = [contains(words(said), words(gold)) for gold in fact.gold]
        assert fact.kind == "relation" or all(stated), (fact, said)
    assert set(re.findall("red|crimson|blue", said)) <= {gold for fact in facts for gold in fact.gold}


@pytest.mark.parametrize("predicate", ["on", "behind", "holding", "to the left of"])
@given(scene=graphs())
def test_a_further_relation_is_stated_too(scene, predicate):
    nodes = [*scene.nodes, Node(id="z", label="zither")]
    edges = [*scene.edges, Edge(source="n0", target="z", relation=predicate)]
    said = build_suite([scene.model_copy(update={"nodes": nodes, "edges": edges})], LEXICON).prompts[0].prompt
    turned = {"behind": "in front of", "to the left of": "to the right of"}.get(predicate, predicate)
    assert re.search(rf"{predicate} [^.]*zither|zither[^.]* {turned} ", said, re.IGNORECASE), said


@given(graphs())
def test_it_does_not_depend_on_the_questions(scene):
    one, other = (build_suite([scene], LEXICON, options).prompts for options in (None, BuildOptions("choice", None, 7)))
    assert one == other
