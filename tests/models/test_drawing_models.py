"""Janus, Emu3 and diffusers pipelines as models under test, with tiny random weights."""

from pathlib import Path

import pytest
import torch
from PIL import Image

from sgcore.protocols import ImageRequest
from sgeval.models.under_test import ModelChoice, load_under_test
from tests.support.fakes import paint
from tests.support.graphs import read_lines
from tests.support.scenes import TOY, build_suite
from tests.support.tiny_vlms import save_tiny_diffusion

pytestmark = pytest.mark.usefixtures("segmenter")
SMALL = {"janus": "", "emu3": ",image_area=1024,top_k=16"}


@pytest.mark.slow
@pytest.mark.parametrize("family", SMALL)
def test_one_transformers_model_draws_and_answers(sgeval, segmenter, tiny_vlm, family, monkeypatch):
    build_suite(sgeval, 2)
    run = ("run", "suite", "--model", f"{tiny_vlm(family)}{SMALL[family]}", "--max-tokens", 3)
    state = torch.get_rng_state()
    for folder, seed in (("a", 0), ("b", 0), ("c", 1)):
        sgeval(*run, "-o", folder, "--seed", seed)
    a, b, c = (Path(folder, "images/0.png").read_bytes() for folder in "abc")
    assert (a == b, a == c, torch.equal(state, torch.get_rng_state())) == (True, False, True)
    assert {row["model"] for name in ("answers", "drawings") for row in read_lines(Path(f"a/{name}.jsonl"))} == {family}
    monkeypatch.setattr(segmenter, "segment", lambda images: [[] for _ in images])
    summary = sgeval("eval", "suite", "a", "-o", "run", "--judge", "rules", "--json", status=(0, 3)).stdout
    assert (f'"model": "{family}"' in summary, "not of one model" in summary) == (True, False)


def test_janus_leaves_a_users_own_images_alone(sgeval, tiny_vlm):
    build_suite(sgeval, 1)
    own = paint(Path("outputs/images/0.png")).read_bytes()
    sgeval("run", "suite", "--model", tiny_vlm("janus"), "--max-tokens", 2, "-o", "outputs")
    assert (Path("outputs/images/0.png").read_bytes(), Path("outputs/drawings.jsonl").exists()) == (own, False)


def test_a_model_that_only_answers_is_refused_as_the_one_to_draw(sgeval, tiny_vlm):
    build_suite(sgeval, 1)
    assert "cannot draw" in sgeval("run", "suite", "--draw", tiny_vlm("llava"), "-o", "outputs", status=2).stderr


@pytest.mark.slow
def test_a_diffusers_pipeline_draws_and_edits_for_another_model(sgeval):
    pytest.importorskip("diffusers")
    build_suite(sgeval, 1)
    spec = f"{save_tiny_diffusion(Path('tiny-sd'))},num_inference_steps=2"
    sgeval("run", "suite", "--model", TOY, "--draw", spec, "-o", "outputs")
    [record] = read_lines(Path("outputs/drawings.jsonl"))
    assert (record["model"], record["settings"]["num_inference_steps"], record["drawn_for"]) == ("tiny-sd", 2, "toy")
    model = load_under_test(ModelChoice(draw=spec))
    edits = [model.draw([ImageRequest("a", 1, [Image.new("RGB", (32, 32), c)])])[0] for c in ("red", "red", "blue")]
    first, again, other = (edit.image.tobytes() for edit in edits)
    assert (model.abilities, first == again, first == other) == ({"draw", "edit"}, True, False)
    assert "no option 'steps'" in sgeval("run", "suite", "--draw", "tiny-sd,steps=2", "-o", "x", status=2).stderr
