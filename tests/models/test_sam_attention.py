import pytest
import torch
from transformers import SamVisionConfig, SamVisionModel

from sgeval.models.local import sam


@pytest.mark.parametrize("bias_elements", [1 << 21, 700, 100])
@pytest.mark.parametrize(("layer", "shape"), [(0, (5, 4, 4, 16)), (1, (2, 8, 8, 16))])
def test_slices_equal_the_librarys_attention(monkeypatch, bias_elements, layer, shape):
    monkeypatch.setattr(sam, "_BIAS_ELEMENTS", bias_elements)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "image_size": 128, "window_size": 4}
    attention = SamVisionModel(SamVisionConfig(**sizes, global_attn_indexes=[1])).vision_encoder.layers[layer].attn
    with torch.no_grad():
        for parameter in attention.parameters():
            parameter.normal_(std=0.3)
        states = torch.randn(shape)
        torch.testing.assert_close(sam.attend_in_slices(attention, states)[0], attention(states)[0])
