"""GPUs on a cluster, and GPUs that fail, without any."""

from pathlib import Path

import pytest
import torch

from sgcore.errors import InputError
from sgcore.protocols import Choice, Reply
from sgeval.models.local.checkpoints import find_checkpoint
from sgeval.models.local.devices import Placement
from sgeval.models.local.vlm import LocalVlm
from sgeval.models.under_test import ModelChoice, load_under_test
from sgeval.models.workers.ray_cluster import actor_needs
from tests.support.fakes import paint, raising
from tests.support.vlm_cases import IMAGES


def test_actors_take_the_free_gpus_and_their_share_of_the_cpus():
    nodes = [{"CPU": 64, "GPU": 8}, {"CPU": 32, "GPU": 2}, {"CPU": 4}]
    assert actor_needs(nodes, {"CPU": 100, "GPU": 6}, None) == ({"num_gpus": 1, "num_cpus": 8}, 6)
    assert actor_needs(nodes, {"CPU": 12, "GPU": 6}, 2) == ({"num_gpus": 1, "num_cpus": 2}, 2)
    assert actor_needs([{"CPU": 8}] * 2, {}, 4)[0]["num_cpus"] == 4
    with pytest.raises(InputError, match="6 free GPUs"):
        actor_needs(nodes, {"GPU": 6}, 7)


def test_a_cuda_fault_stops_the_job_and_is_blamed_on_no_image(sgeval, segmenter, monkeypatch):
    paint(Path("a.png"))
    monkeypatch.setattr(segmenter, "segment", raising(RuntimeError("CUDA error: an illegal memory access")))
    assert "the GPU failed" in sgeval("extract", "a.png", "-o", "graphs.jsonl", status=1).stderr


@pytest.mark.parametrize("family", ["smolvlm", "llava"])
def test_options_that_bfloat16_would_tie_stay_apart(tiny_vlm, family):
    vlm = LocalVlm(find_checkpoint(str(tiny_vlm(family))), Placement(torch.device("cpu"), torch.bfloat16))
    choice = Choice("Is the cup on a table?")
    [yes], [no] = vlm._chat.choice_tokens(choice).options
    with torch.no_grad():
        weights = vlm.model.get_output_embeddings().weight
        weights[yes] = weights[no] = weights[yes] * 8
        weights[yes, 0], weights[no, 0] = 1e-4, 0
    assert 0 < abs(float.__sub__(*map(float, vlm.choose(IMAGES[:1], choice)))) < 0.002


def test_a_large_image_is_shrunk_and_the_size_recorded(tiny_vlm, monkeypatch):
    seen = []
    monkeypatch.setattr(LocalVlm, "chat", lambda _, images, prompts, __: seen.append(images[0].size) or [Reply("")])
    model = load_under_test(ModelChoice(str(tiny_vlm("llava"))))
    model.ask([IMAGES[0].resize((4096, 1024))], ["What?"], 4)
    assert (seen, model.answers.settings["image_side"]) == ([(2048, 512)], 2048)
