"""The words that a scene's page marks, and the prompts that it finds."""

from pathlib import Path

import pytest

from sgcore.graph import Graph
from sgeval.analysis.explanation import Explanation
from sgeval.render.report.marking import Wording
from sgeval.render.report.scenes import suite_prompts
from sgeval.render.report.words import in_scenes
from tests.support import runs

GRAPH = Graph.model_validate(
    {
        "id": "0",
        "nodes": [
            {"id": "red cup", "label": "cup", "attributes": ["red"]},
            {"id": "blue cup", "label": "cup", "attributes": ["blue"]},
            {"id": "couch", "label": "couch", "attributes": ["red"]},
        ],
        "edges": [{"source": "blue cup", "target": "couch", "relation": "left of"}],
    }
)
PROMPT = "Two cups: a red cup and a blue cup. The blue cup is to the left of a red sofa. No dogs."


@pytest.mark.parametrize(
    ("kind", "gold", "about", "marked"),
    [
        ("object", "cup", ["red cup"], "a red [cup] and"),
        ("object", "cup", ["blue cup"], "a blue [cup]."),
        ("object", "couch", ["couch"], "a red [sofa]."),
        ("attribute", "red", ["red cup"], "a [red] cup"),
        ("attribute", "red", ["couch"], "a [red] sofa"),
        ("attribute", "soft", ["couch"], "a red sofa"),
        ("relation", "left of", ["blue cup", "couch"], "the [left of] a"),
        ("relation", "right of", ["couch", "blue cup"], "the [left of] a"),
        ("count", "2", "cup", "[Two] [cups]:"),
        ("count", "0", "dog", "[No] [dogs]."),
    ],
)
def test_a_fact_marks_its_own_words_and_no_others(kind, gold, about, marked):
    label, nodes = (about, []) if kind == "count" else (None, about)
    fact = Explanation({"kind": kind, "gold": gold, "label": label}, [], [], [(node, None) for node in nodes], [])
    wording = Wording(PROMPT, GRAPH)
    pieces = wording.pieces((span, 0) for span in wording.spans_of(fact))
    shown = "".join(f"[{text}]" if owners else text for text, owners in pieces)
    assert shown == PROMPT.replace(marked.replace("[", "").replace("]", ""), marked)


def test_the_prompts_of_a_suite_that_has_changed_are_not_shown(sgeval, segmenter):
    runs.evaluate(sgeval)
    photos, prompts = [Path("suite/images/a.png")], Path("suite/prompts.jsonl")
    assert "red cup" in suite_prompts(Path("run"), photos)["a"]
    prompts.write_text(prompts.read_text().replace("red", "crimson"))
    assert suite_prompts(Path("run"), photos) == {}


def test_items_become_scenes_but_names_stay():
    text = "Items: an item's key (2 items), in items.csv, data/item and 'item'"
    assert in_scenes(text) == "Scenes: a scene's key (2 scenes), in items.csv, data/item and 'item'"
