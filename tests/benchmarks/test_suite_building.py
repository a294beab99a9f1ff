"""`sgeval build`: the suite's folder, and which of a graph's facts it holds."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcore.graph_files import read_graphs
from sgcore.images import load_image
from sgcore.lexicon import default_lexicon
from sgcore.suite import read_suite
from sgeval.benchmarks.scenegraph.build import BuildOptions, build_suite, facts_of
from tests.support.fakes import paint
from tests.support.forked import ROOT
from tests.support.graphs import graph, graphs, write_lines

LEXICON = default_lexicon()
TABLE = {"c": ("cup", "red"), "t": "table-merged"}, [("c", "on", "t")]


def test_fact_ids_come_from_content_not_position():
    nodes, edges = TABLE
    ids = {fact.statement: fact.fact for fact in facts_of(graph(nodes, edges), LEXICON)}
    grown = facts_of(graph({"d": "dog", **dict(reversed(nodes.items()))}, edges), LEXICON)
    assert ids.items() < {fact.statement: fact.fact for fact in grown}.items()


@pytest.mark.parametrize("form", ["open", "choice"])
def test_a_fact_has_the_id_that_it_had_in_a_stored_suite(form):
    stored = read_suite(ROOT / "tests/stored/suite")
    built = build_suite(stored.graphs, LEXICON, BuildOptions(form))
    assert [fact.fact for fact in built.facts] == [fact.fact for fact in stored.facts]
    assert [fact.question for fact in built.facts] != [fact.question for fact in stored.facts]


@given(graphs(), st.integers(1, 12))
def test_max_facts_keeps_whole_facts_and_a_graph_of_just_those(scene, most):
    every = {fact.fact for fact in facts_of(scene, LEXICON)}
    suite = build_suite([scene], LEXICON, BuildOptions(max_facts=most))
    kept = {fact.fact for fact in suite.facts}
    assert (kept <= every, len(kept), suite.left_out) == (True, min(most, len(every)), len(every) - len(kept))
    assert {fact.fact for fact in facts_of(suite.graphs[0], LEXICON)} == kept


def test_max_facts_prefers_what_the_main_object_does_to_left_and_right(sgeval):
    nodes = {"t": "tree", "p": "pole", "m": "man", "h": ("horse", "brown"), "f": "fence"}
    edges = [("t", "to the left of", "p"), ("p", "to the left of", "m"), ("m", "riding", "h")]
    source = write_lines(Path("g.jsonl"), [graph(nodes, edges)])
    assert "not scored: 5 facts" in sgeval("build", source, "-o", "suite", "--max-facts", 4).stdout
    assert read_suite(Path("suite")).prompts[0].prompt == "A man is riding a brown horse."


def test_a_prompt_too_long_for_clip_names_the_flag(sgeval):
    crowd = graph({str(n): f"gadget{'x' * n}" for n in range(50)})
    source = write_lines(Path("g.jsonl"), [crowd])
    assert "--max-facts" in sgeval("build", source, "-o", "long").stderr
    assert sgeval("build", source, "-o", "short", "--max-facts", 12).stderr == ""


def test_what_a_photo_cannot_show_is_left_out_of_extracted_graphs_alone(sgeval):
    load_image(paint(Path("colour.png"))).convert("L").save("grey.png")
    attributes = {"primary_color": ["white"], "weather_type": ["sunny"]}
    scores = {key: dict.fromkeys(values, 0.9) for key, values in attributes.items()}
    nodes = [{"id": "s", "label": "sky", "attributes": attributes, "attribute_scores": scores}]
    made = {"provenance": {"image_sha256": "0", "extractor": "0"}}
    scenes = [{"id": name, "image": f"{name}.png", "nodes": nodes, **made} for name in ("colour", "grey")]
    source = write_lines(Path("g.jsonl"), [*scenes, {"id": "human", "image": "grey.png", "nodes": nodes}])
    assert "left out 3 extracted facts that a photo cannot show" in sgeval("build", source, "-o", "suite").stderr
    assert [list(scene.nodes[0].attributes) for scene in read_suite(Path("suite")).graphs] == [
        ["primary_color"],
        [],
        ["primary_color", "weather_type"],
    ]


@pytest.mark.parametrize(("flags", "scorable"), [((), 3), (("--preset", "xtc"), 1), (("--extraction", "blind"), 1)])
def test_it_says_what_the_extractor_will_score(sgeval, flags, scorable):
    source = write_lines(Path("g.jsonl"), [graph({"c": "cup", "g": "gizmo"}, [("c", "on", "g")])])
    assert json.loads(sgeval("build", source, "-o", "suite", "--json", *flags).stdout)["scorable"] == scorable


def test_a_bundle_is_never_reworded(sgeval):
    bundle = ROOT / "tests/cases/xtc"
    assert "never reworded" in sgeval("build", bundle, "-o", "suite", "--questions", "choice", status=2).stderr


def test_about_half_of_gqas_facts_have_a_question(shared_data):
    record = build_suite(read_graphs(shared_data / "gqa-photos/scene-graph-annotations.json"), LEXICON).record
    assert record.questions > 0.48 * record.facts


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
