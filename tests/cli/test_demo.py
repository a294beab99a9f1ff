"""The demo with fake models. With the real ones it is in tests/slow/test_real_models.py."""

from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sgcore.graph_files import read_graphs
from sgcore.images import load_image
from sgcore.protocols import Segment
from sgcore.run import RunFolder
from sgeval.demo.stand_ins import STAND_INS
from sgeval.models.load import LOADERS, as_vlm
from tests.support import fakes

PHOTOS = Path(str(files("sgeval.demo") / "photos"))


def test_every_photo_has_a_reference_a_stand_in_and_a_credit():
    graphs, credits = read_graphs(PHOTOS / "graphs.jsonl"), (PHOTOS / "CREDITS.md").read_text(encoding="utf-8")
    assert {graph.id for graph in graphs} == {path.stem for path in PHOTOS.glob("*.jpg")} == set(STAND_INS)
    for graph in graphs:
        assert load_image(PHOTOS / graph.image).size == (graph.width, graph.height)
        assert f"`{graph.image}`" in credits


@pytest.mark.parametrize(
    ("scene", "edited", "kept"),
    [
        ("coffee", (130, 220), [(290, 160), (365, 300), (540, 200)]),  # the coffee, the spoon, the table
        ("astronaut", (100, 330), [(225, 110), (40, 160)]),  # the face, the flag
        ("rocket", (321, 280), [(200, 170)]),  # a mast
        ("flower", (250, 150), [(80, 150)]),  # a leaf
    ],
)
def test_an_edit_changes_its_object_alone(scene, edited, kept):
    photo = load_image(PHOTOS / f"{scene}.jpg")
    change = np.abs(np.asarray(STAND_INS[scene].make(photo), int) - np.asarray(photo)).max(axis=-1).T
    assert change[edited] > 50
    assert not any(change[place] for place in kept)


@pytest.mark.slow
def test_the_demo_labels_its_stand_ins_writes_the_report_and_resumes(sgeval, monkeypatch):
    seen = []

    def segment(images):
        seen.extend(images)
        return [[Segment("cup", fakes.block(170, 20, 400, 290, image.size), 0.9)] for image in images]

    segmenter, answerer = (
        SimpleNamespace(segment=segment),
        as_vlm(fakes.ScriptedVlm(None, ["I don't know."]), "fake", "1"),
    )
    monkeypatch.setitem(LOADERS, "extract", lambda settings: fakes.loaded_extractor(segmenter, settings))
    monkeypatch.setitem(LOADERS, "vlm", lambda *_, **__: answerer)
    monkeypatch.setattr("sgeval.demo.steps.DEFAULT_JUDGE", "rules")
    monkeypatch.setattr("sgeval.render.report.writing.draw_plots", lambda *_: [])  # the browser tests draw them
    for _ in range(2):
        printed = sgeval("demo", "-o", "demo").stdout
        assert len(seen) == 1 + len(STAND_INS)
    assert "No model drew them" in printed
    assert "demo/report.html" in printed.splitlines()[-1]
    facts = RunFolder(Path("demo/run")).read_facts()
    assert set(facts.loc[facts["item"] == "rocket", "task"]) == {"stand-in: rocket removed"}
    page = Path("demo/report.html").read_text(encoding="utf-8")
    assert "There is a spoon." in page
    assert "stand-in: rocket removed" in page
