"""From a prompt to its graph."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcore.lexicon import default_lexicon
from sgeval.benchmarks.scenegraph.build import build_suite
from sgeval.extractors.text.by_model import read_parse
from sgeval.extractors.text.grammar import parse

LEXICON = default_lexicon()


def graph_of(prompt):
    return parse(prompt, LEXICON).as_graph("item", prompt, LEXICON)


def facts_in(graph):
    label = {node.id: node.label for node in graph.nodes}
    things = [" ".join([*node.attributes.get("attribute", []), node.label]) for node in graph.nodes]
    relations = {f"{label[edge.source]} {edge.relation} {label[edge.target]}" for edge in graph.edges}
    return "; ".join([*things, *sorted(relations), *(f"#{name} {n}" for name, n in (graph.counts or {}).items())])


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("A photo of a red cube on top of a sphere, 4k, studio lighting", "red cube; sphere; cube on top of sphere"),
        ("Two geese and one dog on a pier.", "goose; goose; dog; pier; dog on pier; goose on pier; #goose 2; #dog 1"),
        ("A street without cars or buses", "street; #car 0; #bus 0"),
        (
            "A gray cat sleeps on a chair. It wears a collar.",
            "gray cat; chair; collar; cat sleeping on chair; cat wearing collar",
        ),
        ("Two red cars and a blue one", "red car; red car; blue car; #car 3"),
        ("A woman waves while her dog runs behind her.", "waving woman; dog; dog running behind woman; woman has dog"),
        ("A dog that is not brown", "not brown dog"),
        ("A cup is not on the table.", "cup; table; cup not on table"),
        ("an orange and a light green apple", "orange; light green apple"),
        ("a hot dog next to a tennis racket", "hot dog; tennis racket; hot dog next to tennis racket"),
        ("A cat on a mat and a dog under a table", "cat; mat; dog; table; cat on mat; dog under table"),
        ("A man in a red shirt is riding a horse", "man; red shirt; horse; man riding horse; man wearing shirt"),
        ("There is a vase. The vase is made of glass.", "glass vase"),
        ("The ripe pear sat next to a dark cherry.", "ripe pear; dark cherry; pear sitting next to cherry"),
        ("a tv remote lying left of a bench", "tv remote; bench; tv remote lying left of bench"),
        ('A sign that says "open, daily"', 'marked "open, daily" sign'),
        ("dogs on a beach", "dogs; beach; dogs on beach"),
        ("masterpiece, best quality, 8k", ""),
        ("There aren't any cars on the road", "road; #car 0"),
        ("A dog, not a cat", "dog; #cat 0"),
        ("A boy is not wearing a hat", "boy"),
        ("An 18 year old woman at a five star hotel", "18 year old woman; five star hotel; woman at hotel"),
        ("A no parking sign", "no parking sign"),
        ("Twenty five apples", "apples"),
        ("At least three birds and two or three cats", "birds; cats"),
        ("Two dogs. One dog is black and the other is white.", "black dog; white dog; #dog 2"),
        ("Two cups on a table, one red and one blue", "red cup; blue cup; table; cup on table; #cup 2"),
        ("Three cats. Two of the cats are black.", "black cat; black cat; cat; #cat 3"),
        ("A man with no hat and a woman with a hat", "man; woman; hat; woman wearing hat"),
    ],
)
def test_the_grammar(prompt, expected):
    assert facts_in(graph_of(prompt)) == expected


@pytest.mark.parametrize(
    ("prompt", "unused"),
    [("A photo of a cat, 8k", ["A photo of", "8k"]), ("a road with no red cars", ["no red cars"]), ("50 ants", ["50"])],
)
def test_what_became_no_fact_is_listed(prompt, unused):
    assert (graph_of(prompt).unused, graph_of(prompt).counts) == (unused, None)


WORDS = """a the two no not red big and , . of on with without it her each other is that 's dog cars sitting made holds
one 0 " left"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join) | st.text(max_size=40))
def test_any_text_gives_a_graph_that_builds(prompt):
    graph = graph_of(prompt)
    if graph.nodes or graph.counts:
        assert build_suite([graph], LEXICON).prompts[0].prompt == prompt


PROMPT = "Two black dogs sit on a bench, 4k"
DOGS = {"name": "dogs", "attributes": ["black"], "number": 2}


def test_a_models_parse_is_read():
    reply = {
        "objects": [DOGS, {"name": "bench", "number": 1}],
        "relations": [{"subject": 0, "predicate": "sit on", "object": 1}],
    }
    graph = read_parse(f"```json\n{json.dumps(reply)}\n```", PROMPT, LEXICON).as_graph("item", PROMPT, LEXICON)
    assert (facts_in(graph), graph.unused) == ("black dog; black dog; bench; dog sit on bench; #dog 2", ["4k"])


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("Two dogs.", "not the JSON"),
        ({"objects": [{"name": "cat"}]}, "names 'cat'"),
        ({"objects": [DOGS | {"attributes": ["brown"]}]}, "says 'brown'"),
        ({"objects": [DOGS | {"number": 3}]}, "counts 3"),
        ({"objects": [DOGS], "relations": [{"subject": 0, "predicate": "on", "object": 1}]}, "does not list"),
    ],
)
def test_a_models_invention_is_refused(reply, fault):
    with pytest.raises(ValueError, match=fault):
        read_parse(json.dumps(reply), PROMPT, LEXICON)


@pytest.mark.parametrize("prompt", ["a room with neither a dog nor a cat", "A room with no dogs, nor any cats"])
def test_neither_and_nor_state_absence(prompt):
    graph = graph_of(prompt)
    assert ([node.label for node in graph.nodes], graph.counts) == (["room"], {"dog": 0, "cat": 0})
