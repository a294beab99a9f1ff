"""The audits of the parser, and of G against ratings."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from sgeval.models.load import LOADERS, as_vlm
from tests.support.fakes import paint
from tests.support.guided_fakes import Blocks


def figures(result):
    return {name: found["value"] for name, found in json.loads(result.stdout)["metrics"].items()}


def test_the_parser_is_scored_by_tuples(sgeval):
    rows = [
        '1,a red cup under a desk,"( cup , is , red ) , ( desk , above , cup )"',
        '2,a red cup,"( cup , is , blue )"',
    ]
    Path("test.csv").write_text("\n".join(["region_id,caption,scene_graph", *rows]))
    found = figures(sgeval("audit", "parser", ".", "--json"))
    assert [found[name] for name in ("f1", "f1_without_objects", "exact")] == [0.75, 0.5, 0.5]
    assert found["f1_every_word"] == 0.5


def test_the_grammar_on_factual_beats_its_control(sgeval, shared_data):
    found = figures(sgeval("audit", "parser", shared_data / "factual-graphs", "--limit", 150, "--json"))
    assert found["f1"] > 0.7 > found["f1_every_word"]


def test_g_is_set_beside_two_simpler_scores(sgeval, monkeypatch):
    world, lines = Blocks(), ["image,prompt,rating"]
    monkeypatch.setitem(LOADERS, "extract", world.ready)
    # It likes red, whatever the prompt says.
    siglip = SimpleNamespace(similarity=lambda image, text: image.getpixel((50, 50))[0])
    monkeypatch.setitem(LOADERS, "compare", lambda *_, **__: as_vlm(siglip, "siglip", "1"))
    for wanted in ("red", "blue"):
        for cup in ("red", "blue"):
            lines.append(f"{paint(Path(f'{wanted}-{cup}.png'), cup=cup)},A {wanted} cup,{5 if cup == wanted else 2}")
    Path("ratings.csv").write_text("\n".join([*lines, "red-red.png,8k,1"]))
    result = sgeval("audit", "ratings", ".", "--json")
    assert [figures(result)[name] for name in ("g", "similarity", "g_over_similarity")] == pytest.approx([1, 0, 1])
    assert "1 prompt with no fact" in result.stderr
