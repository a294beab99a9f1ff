import json

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from sgeval.extractors.questions import Verifier
from sgeval.metrics.stats.discrimination import Contrast, estimate_preference
from sgeval.models.load import LOADERS, as_vlm
from tests.support.fakes import ScriptedVlm, believing, paint


def values(result):
    return {key: estimate["value"] for key, estimate in json.loads(result.stdout)["metrics"].items()}


def test_auroc_is_the_mann_whitney_statistic_with_ties():
    random = np.random.default_rng(1)
    true, false = random.integers(1, 7, 60), random.integers(0, 6, 60)
    found = estimate_preference([Contrast(str(n // 3), true[n], false[n]) for n in range(60)])["auroc"]
    assert found.value == pytest.approx(mannwhitneyu(true, false).statistic / 3600)
    assert found.low < found.value < found.high


def test_a_likelier_caption_outweighs_an_equal_yes_and_length_is_no_handicap():
    def odds(choice):
        return {"Man riding horse": -9, "Man eating horse": -20, "Man sitting on horse": -11}.get(choice.options[0], 2)

    riding, eating, sitting = (
        Verifier(0.25, 0.17).belief(f"man {verb} horse", odds) for verb in ("riding", "eating", "sitting on")
    )
    assert sitting > riding > eating
    assert len(Verifier(1, 0).choices("man riding horse")) == 1


@pytest.fixture
def statements(tmp_path, monkeypatch):
    for name, color in (("1", "red"), ("2", "blue")):
        paint(tmp_path / f"vg/images/{name}.png", cup=color)
    rows = [
        ["VG_100K/1.jpg", {"POS": ["cup ON table"], "NEG": ["cup under table"]}],
        ["VG_100K_2\\2.jpg", {"POS": ["cup near vase"], "NEG": ["cup in vase"]}],
    ]
    captions = {"True1": "cup on table", "True2": "a", "False1": "cup in vase", "False2": "b"}
    for name, entries in (("Relation/vg/spatial", rows), ("bla/order", [{"image_id": 2, "caption_group": [captions]}])):
        (tmp_path / f"vg/{name}").parent.mkdir(parents=True)
        (tmp_path / f"vg/{name}.json").write_text(json.dumps(entries))
    vlm = believing({"cup on table": 3, "cup in vase": 1})
    monkeypatch.setitem(LOADERS, "vlm", lambda name, *_, **__: as_vlm(vlm, name, "1"))
    return vlm


def test_both_formats_are_read_and_reported_apart(sgeval, statements):
    found = values(sgeval("audit", "verifier", "vg", "--json", "--preset", "cpu"))
    assert (found["relation/pair_accuracy"], found["relation/auroc"], found["relation/false_yes"]) == (0.5, 0.625, 0.5)
    assert (found["bla/pair_accuracy"], found["pair_accuracy"]) == (0.625, pytest.approx(3.5 / 6))


def test_blind_shows_no_photo_and_is_not_served_from_the_sighted_cache(sgeval, statements):
    sgeval("audit", "verifier", "vg/Relation/vg/spatial.json")
    sgeval("audit", "verifier", "vg/Relation/vg/spatial.json", "--blind")
    assert [len(views[0].image.getcolors()) for views in statements.calls] == [3, 3, 1, 1]


def test_another_vlm_is_asked_for_its_yes_alone(sgeval, statements, monkeypatch):
    other = ScriptedVlm(lambda choice: None)
    monkeypatch.setitem(LOADERS, "vlm", lambda name, *_, **__: as_vlm(other, name, "1"))
    assert values(sgeval("audit", "verifier", "vg", "--vlm", "other/model", "--json"))["auroc"] == 0.5
    assert {choice.options for views in other.calls for choice in views[0].choices} == {("Yes", "No")}


def test_a_file_of_another_kind_is_refused(sgeval, statements, tmp_path):
    (tmp_path / "vg/notes.json").write_text('{"a": 1}')
    assert "notes.json, line 1: is neither" in sgeval("audit", "verifier", "vg", status=2).stderr


def test_stability_sets_photos_against_their_copies_and_each_other(sgeval, segmenter, tmp_path):
    paint(tmp_path / "photos/a.png", cup="red", table=None)
    paint(tmp_path / "photos/b.png", cup=None, table=None, vase="blue")
    found = values(sgeval("audit", "stability", "photos", "--scale", 1, "--quality", 100, "--json"))
    assert found["floor"] == 0
    assert found["object/ceiling"] == 1
    assert segmenter.seen == 4
    sgeval("extract", "photos", "-o", "graphs.jsonl")
    assert segmenter.seen == 4


def test_one_photo_has_no_floor(sgeval, segmenter, tmp_path):
    result = sgeval("audit", "stability", paint(tmp_path / "a.png"), "--scale", 1, "--json")
    assert values(result)["floor"] is None
    assert "two photos" in result.stderr


def test_a_photo_with_nothing_in_it_does_not_lower_the_floor(sgeval, segmenter, tmp_path):
    paint(tmp_path / "photos/a.png", cup="red", table=None)
    paint(tmp_path / "photos/b.png", cup="blue", table=None)
    paint(tmp_path / "photos/empty.png", cup=None, table=None)
    result = sgeval("audit", "stability", "photos", "--scale", 1, "--quality", 100, "--json")
    assert values(result)["object/floor"] == 1
    assert "only 2 images" in result.stderr
