import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sgcore.graph_files import read_graphs
from sgeval import Evaluator, SgevalError, load_run
from tests.support.fakes import PLACES, block, paint, painted
from tests.support.forked import ROOT
from tests.support.toy_model import Toy

HERE = f"python:{__name__}"


class Segmenter:
    def segment(self, image):
        found = [(label, block(*place), 0.9) for label, place in PLACES.items() if image.getpixel(place[:2])[0] < 255]
        return [*found, ("gizmo", block(0, 0, 200, 140), 0.5)]


class Flipped:
    def segment(self, image):
        return [("cup", np.ones(image.size, bool), 1)]


class Worded:
    """Sees the colour in the middle of what it is shown."""

    def _color(self, image):
        red, _, blue = image.getpixel((image.width // 2, image.height // 2))
        return "red" if red > blue else "blue"

    def answer(self, images, question):
        return self._color(images[0]) if "one letter" in question or "exactly one of" in question else "Yes."


class Scored(Worded):
    def score(self, images, question, options):
        return [0.9 if option.lower() in ("yes", self._color(images[0])) else 0.01 for option in options]


class Parser:
    def parse(self, prompt):
        color, label = prompt.split("/")
        return {"nodes": [{"id": 1, "label": label, "attributes": {"color": color}}]}


class Judge:
    def grade(self, question, gold, answer):
        return 4


class Truthy:
    def grade(self, question, gold, answer):
        return True


class Rambling(Toy):
    def answer(self, images, question):
        return "It has the hue of a ripe tomato, and it stands where the light falls."


@pytest.fixture
def no_locator(monkeypatch):
    from tests.support.guided_fakes import Blocks

    monkeypatch.setattr("sgeval.models.local.parts.load_locator", lambda *_: (Blocks(), {}))


@pytest.mark.parametrize("verifier", ["Worded", "Scored"])
@pytest.mark.usefixtures("no_locator")
def test_every_role_is_a_python_object(sgeval, verifier):
    Path("prompts.txt").write_text("red/cup\nblue/cup\nno slash\n")
    assert "ValueError" in sgeval("build", "prompts.txt", "--parser", f"{HERE}:Parser", "-o", "suite", status=3).stderr
    sgeval("run", "suite", "--model", f"{HERE}:Rambling", "-o", "outputs")
    parts = "--segmenter", f"{HERE}:Segmenter", "--vlm", f"{HERE}:{verifier}"
    assert "gizmo" in sgeval("eval", "suite", "outputs", *parts, "--judge", f"{HERE}:Judge", "-o", "run").stderr
    run = load_run("run")
    drawn = [Toy().answer([Image.open(f"outputs/images/{item}.png")], "") for item in "01"]
    assert run.facts.query("kind == 'attribute'")["g"].tolist() == [drawn[0] == "red", drawn[1] == "blue"]
    assert set(run.facts.query("kind == 'attribute'")["u"]) == {0.8}
    assert all(f"{HERE}:{name}@" in run.signature for name in ("Parser", "Judge"))
    sgeval("extract", paint(Path("blue.png"), "blue"), *parts, "-o", "blind.jsonl")
    assert sorted(node.label for node in read_graphs(Path("blind.jsonl"))[0].nodes) == ["cup", "dining table"]


@pytest.mark.usefixtures("no_locator")
def test_a_part_that_breaks_its_contract_is_named_and_settings_are_signed(monkeypatch):
    parts = {"segmenter": f"{HERE}:Segmenter", "vlm": f"{HERE}:Scored"}
    with pytest.raises(SgevalError, match="boolean mask"):
        Evaluator(**parts | {"segmenter": f"{HERE}:Flipped"}).reward(painted(), "A cup")
    with pytest.raises(SgevalError, match="has no segment"):
        Evaluator(**parts | {"segmenter": f"{HERE}:Judge"})
    with pytest.raises(SgevalError, match="int from 0 to 5"):
        Evaluator(**parts, judge=f"{HERE}:Truthy").evaluate(Rambling(), ["A red cup"])
    before = Evaluator(**parts).signature
    monkeypatch.setattr(Scored, "settings", {"weights": 2}, raising=False)
    assert Evaluator(**parts).signature != before


@pytest.mark.slow
def test_an_installed_package_adds_a_benchmark_and_a_metric(sgeval):
    shutil.copytree(ROOT / "tests/support/plugin_package", "package")
    install = "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--target", "site", "./package"
    subprocess.run([sys.executable, *install], check=True)

    def extended(*words, status=0):
        environment = os.environ | {"PYTHONPATH": "site"}
        done = subprocess.run([sys.executable, "-m", "sgeval", *words], env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr * bool(status)

    Path("a.json").write_text(json.dumps([[1, 0.5], [0, 1]] * 10))
    Path("b.json").write_text(json.dumps([[1, 1], [1, 0.5]] * 10))
    summary = json.loads(extended("score", "tally", "a.json", "-o", "a", "--json"))
    assert (summary["metrics"]["weaker"]["value"], summary["metrics"]["ccta"]["value"]) == (0.25, 0.25)
    assert (summary["benchmark"], summary["native"], "my-plugins@1.2" in summary["signature"]) == (
        "tally",
        {"drawn": 10},
        True,
    )
    assert "weaker" in extended("score", "tally", "b.json", "-o", "b")
    assert "0.750" in extended("compare", "a", "b", "--metric", "weaker")
    assert "my-plugins@1.2: broken failed" in extended("score", "broken", "a.json", status=1)
    # Runs open whether the package came before them, after them, or has gone.
    shutil.copytree(ROOT / "tests/stored", "stored")
    extended("plot", "breakdown", "stored/run", "--metric", "weaker", "-o", "plot.svg")
    extended("report", "a", "b", "stored/run", "-o", "report.html")
    assert all("weaker" in Path(name).read_text() for name in ("plot.svg", "report.html"))
    sgeval("report", "a", "b", "--no-plots")
