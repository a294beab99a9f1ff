"""Rewards with the cpu preset's real weights, and the examples."""

import runpy
import textwrap

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import sgeval
from sgcore.images import side_by_side
from tests.support.forked import ROOT

pytestmark = [pytest.mark.models, pytest.mark.filterwarnings("ignore::UserWarning")]
PROMPT = "A cup and a spoon on a table"
COFFEE = Image.fromarray(data.coffee())


@pytest.fixture(scope="module")
def evaluator():
    return sgeval.Evaluator("cpu", cache=False)


def written():
    page = Image.new("RGB", (512, 512), "white")
    ImageDraw.Draw(page).multiline_text((30, 180), textwrap.fill(PROMPT, 18), "black", ImageFont.load_default(52))
    return page


def test_the_photo_earns_a_high_reward(evaluator):
    assert evaluator.reward(COFFEE, PROMPT)[0] >= 0.8


@pytest.mark.parametrize(
    "image",
    [
        np.random.default_rng(0).integers(256, size=(256, 256, 3), dtype=np.uint8),
        Image.new("RGB", (256, 256), "white"),
        Image.new("RGB", (256, 256)),
        side_by_side([COFFEE, Image.fromarray(data.chelsea()), Image.fromarray(data.astronaut())]),
        written(),
    ],
    ids=["noise", "white", "black", "collage", "text"],
)
def test_shortcuts_earn_a_low_reward(evaluator, image):
    assert evaluator.reward(image, PROMPT, soft=True)[0] < 0.15


@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("failed_facts", "bicycle\n  There is a bicycle. (missing_object)"),
        ("best_of_n", "Best: coffee"),
        ("trainer_callback", "G by step: {0: 0.0, 4: 1.0}"),
    ],
)
def test_the_examples(evaluator, example, printed, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sgeval, "Evaluator", lambda: evaluator, raising=False)  # its weights are loaded
    runpy.run_path(str(ROOT / "examples" / f"{example}.py"))
    assert printed in capsys.readouterr().out
