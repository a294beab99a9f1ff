import json
from pathlib import Path

import pytest
from PIL import Image

from sgcore.graph import Graph
from sgcore.lexicon import default_lexicon
from sgeval.matching.refined import RefinedMatcher
from tests.support.fakes import PAINTS, paint
from tests.support.graphs import graph, read_lines, write_lines


def match(reference, generated):
    return RefinedMatcher(default_lexicon()).match(reference, generated)


def test_twins_are_matched_by_their_attributes():
    reference = graph({"a": ("car", "red"), "b": ("car", "blue")})
    assert match(reference, graph({"x": ("car", "navy"), "y": ("car", "crimson")})).nodes == {"a": "y", "b": "x"}


def test_twins_are_matched_by_the_direction_of_their_relation():
    reference = graph({"a": "dog", "b": "dog"}, [("a", "in front of", "b")])
    assert match(reference, graph({"x": "dog", "y": "dog"}, [("x", "behind", "y")])).nodes == {"a": "y", "b": "x"}


def test_a_cat_is_not_a_dog():
    result = match(graph({"a": ("cat", "black")}), graph({"x": ("dog", "black")}))
    assert (result.nodes, len(result.missing), len(result.extra)) == ({}, 2, 2)
    assert result.scores["overall"].f1 == 0


def test_three_sheep_against_two_is_one_missing_sheep():
    tally = match(graph(dict.fromkeys("abc", "sheep")), graph(dict.fromkeys("xy", "sheep"))).scores["object"]
    assert (tally.matched, tally.recall, tally.precision, tally.f1) == pytest.approx((2, 2 / 3, 1, 0.8))


@pytest.mark.parametrize(
    ("wanted", "drawn", "score", "cause"),
    [
        ("riding", [("p", "riding", "h")], 1, None),
        ("beside", [("h", "next to", "p")], 1, None),
        ("on", [("p", "sitting on", "h")], 1, None),
        ("sitting on", [("p", "on", "h")], 0.6, None),
        ("riding", [("p", "eating", "h")], 0, "wrong_relation"),
        ("riding", [("h", "riding", "p")], 0, "reversed_relation"),
        ("in front of", [("p", "behind", "h")], 0, "reversed_relation"),
        ("left of", [("p", "beside", "h"), ("p", "right of", "h")], 0, "reversed_relation"),
        ("throwing", [("h", "thrown by", "p")], 1, None),
        ("surrounded by", [("h", "surrounding", "p")], 1, None),
        ("stand next to", [("h", "stand next to", "p")], 0.6, None),
        ("riding", [], 0, "missing_relation"),
    ],
)
def test_relations(wanted, drawn, score, cause):
    nodes = {"p": "person", "h": "horse"}
    result = match(graph(nodes, [("p", wanted, "h")]), graph(nodes, drawn))
    assert [(f.score, f.cause) for f in result.matched + result.missing if f.kind == "relation"] == [(score, cause)]


@pytest.mark.parametrize(
    ("drawn", "cause"), [("blue", "wrong_attribute"), ("unknown", "missing_attribute"), ([], "missing_attribute")]
)
def test_attributes(drawn, cause):
    result = match(graph({"a": ("car", "red")}), graph({"x": ("car", drawn)}))
    assert [fact.cause for fact in result.missing] == [cause]
    assert len(result.extra) == (drawn == "blue")


def test_the_command_shows_what_was_matched_missed_and_invented(sgeval):
    reference = write_lines(Path("r.jsonl"), [graph({"a": ("couch", "red"), "b": "cat"}, graph_id="one")])
    generated = write_lines(Path("g.jsonl"), [graph({"x": ("sofa", "blue"), "y": "[b]dog"}, graph_id="other")])
    shown = sgeval("match", reference, generated, "-o", "m.jsonl", "--embedder", "none").stdout
    for line in ("matched  couch (a) = sofa (x)", "missed   cat (b)", "wrong attribute: blue", "invented [b]dog (y)"):
        assert line in shown
    assert [(row["id"], row["nodes"]) for row in read_lines(Path("m.jsonl"))] == [("one", {"a": "x"})]


def test_a_graph_on_one_side_only_counts_against_the_score(sgeval):
    reference, generated = (
        write_lines(Path(f"{ids}.jsonl"), [graph({"n": "cat"}, graph_id=name) for name in ids])
        for ids in ("ab", "bcde")
    )
    report = json.loads(sgeval("match", reference, generated, "--json").stdout)
    assert (report["scores"]["overall"]["recall"], report["scores"]["overall"]["precision"]) == (0.5, 0.25)
    assert len(report["warnings"]) == 2


def test_graphs_pair_by_id_in_any_order(sgeval):
    scenes = [graph({"n": label}, graph_id=label) for label in ("cat", "dog", "cow", "bus")]
    files = write_lines(Path("r.jsonl"), scenes), write_lines(Path("g.jsonl"), [scenes[n] for n in (2, 0, 3, 1)])
    report = json.loads(sgeval("match", *files, "--json", "-o", "m.jsonl").stdout)
    assert (report["scores"]["overall"]["f1"], report["warnings"]) == (1, [])
    assert report["matches"] == read_lines(Path("m.jsonl"))
    assert [match["id"] for match in report["matches"]] == ["cat", "dog", "cow", "bus"]


def test_a_fault_late_in_a_file_leaves_earlier_results_whole(sgeval):
    good = write_lines(Path("r.jsonl"), [graph({"n": "cat"}, graph_id=n) for n in range(200)])
    Path("g.jsonl").write_text(good.read_text() + "{broken")
    Path("m.jsonl").write_text("earlier")
    result = sgeval("match", good, "g.jsonl", "-o", "m.jsonl", "--json", status=2)
    assert (result.stdout, Path("m.jsonl").read_text()) == ("", "earlier")
    assert "line 201" in result.stderr


def test_attributes_without_keys_meet_any_key():
    loose = Graph(id="a", nodes=[{"id": "a", "label": "car", "attributes": ["crimson", "large", "shiny"]}])
    result = match(loose, graph({"x": ("car", {"primary_color": "red", "size": "small"})}))
    assert {fact.value: (fact.cause, fact.found) for fact in result.matched[1:] + result.missing} == {
        "crimson": (None, ["red"]),
        "large": ("wrong_attribute", ["small"]),
        "shiny": ("missing_attribute", []),
    }


def test_overlays_are_drawn_with_or_without_images(sgeval):
    pictured = graph({"c": "cup"}, graph_id="a").model_copy(update={"image": str(paint(Path("a.png")))})
    bare = graph({"c": "cup", "t": "table"}, [("c", "on", "t")], graph_id="../b")
    scenes = write_lines(Path("r.jsonl"), [pictured, bare])
    sgeval("match", scenes, scenes, "--overlay", "drawn")
    blank, photo = (Image.open(path) for path in sorted(Path("drawn").iterdir()))
    assert [PAINTS["red"] in {color for _, color in page.getcolors(1 << 24)} for page in (blank, photo)] == [
        False,
        True,
    ]


def in_one_place(scene, *node_ids):
    places = [(0, 0, 9, 9) if node.id in node_ids else (n, 1, 20, 20) for n, node in enumerate(scene.nodes)]
    nodes = [node.model_copy(update={"box": box}) for node, box in zip(scene.nodes, places, strict=True)]
    return scene.model_copy(update={"nodes": nodes})


def test_one_object_listed_twice_is_one_with_the_facts_of_both():
    flock = {"a": ("sheep", "white"), "b": "sheep", "g": "grass", "d": "dog", "e": "dog"}
    reference = in_one_place(graph(flock, [("a", "on", "g")]), "d", "e")
    generated = in_one_place(graph(flock, [("b", "on", "g")]), "a", "b", "d", "e")
    assert [fact.statement for fact in match(reference, generated).missing] == ["sheep (b)"]


def test_saying_one_thing_several_ways_does_not_raise_precision():
    nodes = {"p": "person", "h": "horse"}
    drawn = [("p", predicate, "h") for predicate in ("on", "sitting on", "lying on", "eating")]
    assert match(graph(nodes, drawn[:1]), graph(nodes, drawn)).scores["relation"].precision == 0.25


def test_colours_in_one_phrase_are_separate_values():
    assert (
        match(graph({"a": ("cat", "black and white")}), graph({"x": ("cat", ["white", "black"])})).scores["overall"].f1
        == 1
    )
