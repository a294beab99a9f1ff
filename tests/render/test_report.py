"""The report's file. What it does in a browser is in test_report_page.py."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sgeval as library
from sgeval.analysis.explanation import RunImage, Shown
from sgeval.render.report.pictures import Assets, Pictures, outline
from sgeval.render.report.pool import Pool
from tests.support import runs, tables
from tests.support.fakes import block


def page(name="report.html"):
    return Path(name).read_text(encoding="utf-8")


def test_images_are_embedded_once_or_kept_beside_or_left_out(sgeval, segmenter):
    runs.evaluate(sgeval)
    runs.evaluate(sgeval, "again")
    sgeval("report", "run", "again", "--no-plots")
    assert page().count("data:image/jpeg") == 4  # the two runs drew the same, and the references are a.png and b.png
    sgeval("report", "run", "--no-plots", "-o", "site/page.html", "--assets", "site/my #1")
    named = set(re.findall(r'"my%20%231/(\w+\.jpeg)"', page("site/page.html")))
    assert named == {path.name for path in Path("site/my #1").iterdir()} != set()
    assert "data:image/" not in page("site/page.html")
    sgeval("report", "run", "--no-plots", "--no-images")
    assert "jpeg" not in page()
    Path("run-outputs/images/a.png").write_text("no image")
    assert "1 missing or unreadable image" in sgeval("report", "run", "--no-plots").stderr
    assert "a.png cannot be read" in page()


def test_runs_that_share_no_fact_get_a_report_without_a_leaderboard(sgeval):
    for name in "ab":
        facts = tables.table([(1, 0), (1, 1)], scenes=2, fact=[f"{name}1", f"{name}2"], model=name)
        library.score("table", facts, output=name)
    assert "share no fact" in sgeval("report", "a", "b", "--no-plots").stderr
    assert "share no fact" in page()
    assert ".html" in sgeval("report", "a", "-o", "a/facts.parquet", status=2).stderr
    assert "no run.json" in sgeval("report", ".", status=2).stderr


def test_an_outline_follows_the_mask_and_its_hole():
    path, (x, y) = outline(block(20, 14, 120, 84) & ~block(40, 28, 60, 42))
    rings = [
        np.cumsum(np.reshape(list(map(int, re.findall(r"-?\d+", ring))), (-1, 2)), 0) for ring in path.split("z")[:-1]
    ]
    bounds = sorted([*ring.min(0), *ring.max(0)] for ring in rings)
    assert np.array(bounds) == pytest.approx(np.array([[100, 100, 600, 600], [200, 200, 300, 300]]), abs=4)
    assert 300 < x < 600
    assert 100 < y < 600


def test_a_photo_is_turned_upright(tmp_path):
    """Rules out that a photo is seen on its side."""
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (60, 20)).save(tmp_path / "turned.jpg", exif=exif)
    Pictures(Pool(), Assets(tmp_path / "page.html", tmp_path / "assets")).prepare(
        [Shown(RunImage(tmp_path / "turned.jpg"))]
    )
    [stored] = (tmp_path / "assets").iterdir()
    assert Image.open(stored).size == (20, 60)
