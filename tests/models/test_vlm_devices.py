"""Memory, overlap and fused attention. Only the tests marked `gpu` need one."""

import threading

import pytest
import torch

from sgcore.errors import ModelError
from sgeval.models.local.chat import ChatEncoder
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.prefetch import prefetched
from tests.support.tiny_vlms import FAMILIES
from tests.support.vlm_cases import COLOR, IMAGES, VIEWS, gap, image_passes, opened, watch


def limit_rows(vlm, most):
    def refuse(inputs):
        if len(inputs["input_ids"]) > most:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    watch(vlm.model.model, refuse)


def test_the_batch_shrinks_after_running_out_of_memory_and_stays_small(tiny_vlm):
    vlm, views = opened(tiny_vlm("qwen3_vl")), VIEWS * 4
    expected = vlm.score(views)
    passes = image_passes(vlm)
    limit_rows(vlm, 2)
    assert gap(vlm.score(views), expected) < 1e-3
    assert (passes[0] > 2, sum(rows for rows in passes if rows <= 2)) == (True, len(views))
    passes.clear()
    vlm.score(views)
    assert max(passes) <= 2


@pytest.mark.parametrize("family", ["qwen3_vl", "llava"])
def test_one_view_that_does_not_fit_is_a_clear_error(tiny_vlm, family):
    vlm = opened(tiny_vlm(family))
    limit_rows(vlm, 0)
    for ask in (lambda: vlm.score(VIEWS), lambda: vlm.choose(IMAGES, COLOR), lambda: vlm.chat(IMAGES[:1], ["?"], 2)):
        with pytest.raises(ModelError, match=rf"{family}: one .* does not fit in the memory of cpu.*smaller images"):
            ask()


def test_weights_that_do_not_fit_are_a_clear_error(tiny_vlm, monkeypatch):
    def load_model(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(Checkpoint, "load_model", load_model)
    with pytest.raises(ModelError, match="its weights do not fit"):
        opened(tiny_vlm("llava")).score(VIEWS)


@pytest.mark.parametrize(("family", "wanted"), [("qwen3_vl", 3), ("llava", 2)])
def test_the_next_image_is_prepared_during_a_pass(tiny_vlm, monkeypatch, family, wanted):
    """`wanted` is the first view that is prepared after the first batch is complete, at one view a batch."""
    monkeypatch.setattr("sgeval.models.local.packed_pass._BATCH_TOKENS", {False: 1})
    vlm = opened(tiny_vlm(family))
    vlm.score(VIEWS[:1])
    computing, prepared = threading.Event(), threading.Event()
    prepare = ChatEncoder.image_inputs

    # Each side waits for the other, so neither gets through unless both run at once.
    def prepare_during_a_pass(self, image, side):
        if image is IMAGES[wanted - 1]:
            assert computing.wait(30)
            prepared.set()
        return prepare(self, image, side)

    def compute(_):
        computing.set()
        assert prepared.wait(30)

    monkeypatch.setattr(ChatEncoder, "image_inputs", prepare_during_a_pass)
    watch(vlm.model.model, compute)
    assert len(vlm.score(VIEWS)) == len(VIEWS)


def test_prefetching_keeps_the_order_and_raises_in_turn():
    steps = prefetched(6 // number if number != 3 else None for number in (6, 3, 2, 0))
    assert [next(steps) for _ in range(3)] == [1, None, 3]
    with pytest.raises(ZeroDivisionError):
        next(steps)


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("family", FAMILIES)
def test_bfloat16_stays_near_float32(tiny_vlm, capsys, family, device):
    vlm = opened(tiny_vlm(family), device, "bfloat16")
    # Log-probabilities near -30, and an expert chosen by a hair, leave this much to rounding.
    assert gap(vlm.score(VIEWS), opened(tiny_vlm(family)).score(VIEWS)) < 1
    assert vlm.model.config.get_text_config()._attn_implementation == "sdpa"
    assert "whole passes" not in capsys.readouterr().err


@pytest.mark.gpu
@pytest.mark.parametrize("family", FAMILIES)
def test_on_cuda_sharing_an_image_changes_nothing(tiny_vlm, family):
    fast, plain = (opened(tiny_vlm(family), "cuda", packed=packed) for packed in (True, False))
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        assert gap(fast.score(VIEWS), plain.score(VIEWS)) < 1e-3
        assert fast.chat(IMAGES[:1], ["What is it?"], 4) == plain.chat(IMAGES[:1], ["What is it?"], 4)


@pytest.mark.gpu
def test_on_cuda_the_packed_mask_runs_on_a_fused_kernel_in_one_batch(tiny_vlm):
    from torch.nn.attention import SDPBackend, sdpa_kernel

    vlm = opened(tiny_vlm("qwen3_vl"), "cuda", "auto")
    passes = image_passes(vlm)
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION]):
        vlm.score(VIEWS * 8)
    assert passes == [24]
