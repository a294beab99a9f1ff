"""The real classes of transformers, tiny and with random weights."""

import json

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file, save_file

from sgcore.errors import InputError, ModelError
from sgcore.graph_files import read_graphs
from sgcore.lexicon.vocabulary import CLASSES
from sgeval.extractors.settings import Settings
from sgeval.models.load import LOADERS, as_vlm
from sgeval.models.local.checkpoints import find_checkpoint
from sgeval.models.local.devices import choose_placement
from sgeval.models.local.panoptic import PanopticModel
from tests.support.fakes import believing, paint

# Not in our order, so that only their names can give the labels.
NAMES = dict(enumerate(reversed(CLASSES)))
SIZE = {"shortest_edge": 64, "longest_edge": 64}
WIDTHS = {"hidden_dim": 32, "mask_feature_size": 32, "encoder_feedforward_dim": 8, "dim_feedforward": 8}
LAYERS = {"encoder_layers": 1, "decoder_layers": 2, "num_attention_heads": 2, "num_queries": 4}
PHOTO = Image.effect_mandelbrot((90, 60), (-2, -1, 1, 1), 20).convert("RGB")


def swin():
    stages = [f"stage{number}" for number in range(1, 5)]
    return hf.SwinConfig(embed_dim=4, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_features=stages)


def eomt(folder):
    layers = {"num_hidden_layers": 2, "num_attention_heads": 2, "num_blocks": 1, "num_queries": 4}
    model = hf.EomtForUniversalSegmentation(hf.EomtConfig(hidden_size=16, image_size=64, id2label=NAMES, **layers))
    return model, hf.EomtImageProcessor(size=SIZE, do_pad=True), model.class_predictor


def mask2former(folder):
    config = hf.Mask2FormerConfig(backbone_config=swin(), feature_size=32, id2label=NAMES, **WIDTHS, **LAYERS)
    model = hf.Mask2FormerForUniversalSegmentation(config)
    return model, hf.Mask2FormerImageProcessor(size=SIZE), model.class_predictor


def oneformer(folder):
    text = {
        "text_encoder_width": 64,
        "text_encoder_num_layers": 1,
        "text_encoder_vocab_size": 8,
        "text_encoder_n_ctx": 2,
    }
    widths = {"hidden_dim": 32, "conv_dim": 32, "mask_dim": 32, "encoder_feedforward_dim": 8, "dim_feedforward": 8}
    model = hf.OneFormerForUniversalSegmentation(
        hf.OneFormerConfig(backbone_config=swin(), id2label=NAMES, is_training=True, **text, **widths, **LAYERS)
    )
    (folder / "classes.json").write_text(json.dumps({n: {"name": name, "isthing": 1} for n, name in NAMES.items()}))
    images = hf.OneFormerImageProcessor(size=SIZE, repo_path=str(folder), class_info_file="classes.json")
    tokenizer = hf.CLIPTokenizer(vocab={"<|startoftext|>": 0, "<|endoftext|>": 1}, merges=[])
    return model, hf.OneFormerProcessor(images, tokenizer), model.model.transformer_module.decoder.class_embed


def save(build, folder):
    torch.manual_seed(1)
    model, processor, classifier = build(folder)
    with torch.no_grad():
        classifier.bias[list(NAMES.values()).index("grass-merged")] = 20
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def opened(folder, **settings):
    return PanopticModel(find_checkpoint(str(folder)), choose_placement("cpu"), Settings(**settings))


def edit_tensors(folder, change):
    tensors = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    change(tensors)
    save_file(tensors, folder / "model.safetensors")


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


@pytest.mark.parametrize("build", [eomt, mask2former, oneformer])
def test_each_architecture_runs_and_names_its_segments(tmp_path, build):
    model = opened(save(build, tmp_path))
    logits = []

    def plant(module, inputs, output):
        """Random masks mean nothing: four bands take their place, of which the first and third are grass."""
        logits.append(output.masks_queries_logits.clone())
        masks, classes = output.masks_queries_logits.fill_(-9), output.class_queries_logits
        for query, band in enumerate(masks[0].chunk(4, dim=-1)):
            band[query] = 9
        classes[0, 1::2, list(NAMES.values()).index("sheep")] = 40

    model._model.register_forward_hook(plant)
    segments, _ = model.segment([PHOTO, PHOTO])
    assert torch.equal(*logits)
    assert [segment.label for segment in segments] == ["grass-merged", "sheep", "sheep"]
    assert all(segment.mask.shape == (60, 90) and segment.score > 0.9 for segment in segments)
    assert [segment.mask[30, 11::22].nonzero()[0].tolist() for segment in segments] == [[0, 2], [1], [3]]
    assert np.sum([segment.mask for segment in segments], axis=0).max() == 1


@pytest.mark.parametrize("build", [mask2former, oneformer])
def test_swin_weights_may_lack_a_norm_that_is_never_used(tmp_path, build):
    def drop_it(tensors):
        [_, _] = [tensors.pop(name) for name in list(tensors) if ".encoder." in name and ".layernorm." in name]

    edit_tensors(save(build, tmp_path), drop_it)
    model = opened(tmp_path, segment_threshold=1)
    model._model.model.pixel_level_module.encoder.swin.layernorm.weight.data.fill_(torch.nan)
    assert model.segment([PHOTO]) == [[]]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda at: edit_tensors(at, lambda t: t.update(other=t.pop("query.weight"))), r"lack 1 .* query\.weight"),
        (lambda at: edit_tensors(at, lambda t: t["query.weight"].fill_(torch.nan)), "NaN"),
        (lambda at: edit_config(at, num_hidden_layers=1), r"layers that config\.json lacks"),
        (lambda at: edit_config(at, num_queries=5), "cannot be loaded"),
        (lambda at: (at / "model.safetensors").write_bytes(b"cut"), r"model\.safetensors: cannot be loaded"),
        (lambda at: (at / "model.safetensors").unlink(), r"model\.safetensors"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(tmp_path, spoil, message):
    spoil(save(eomt, tmp_path))
    with pytest.raises(ModelError, match=message):
        opened(tmp_path).segment([PHOTO])


def test_nameless_classes_are_numbered_only_on_request(tmp_path):
    edit_config(save(eomt, tmp_path), id2label={number: f"LABEL_{number}" for number in NAMES})
    with pytest.raises(InputError, match="coco_order"):
        opened(tmp_path).segment([PHOTO])
    assert opened(tmp_path, coco_order=True)._names == dict(enumerate(CLASSES))


def test_one_photo_and_no_annotations_and_a_warning_if_nothing_is_found(sgeval, tmp_path, monkeypatch):
    """Rules out that only a data set's own images can be used; or that the wrong weights load, and give low scores in
    silence.
    """
    monkeypatch.setitem(LOADERS, "vlm", lambda name, *_, **__: as_vlm(believing({}), name, "1"))
    (tmp_path / "model").mkdir()
    save(eomt, tmp_path / "model")
    paint(tmp_path / "photos" / "a.jpg")
    (tmp_path / "strict.toml").write_text("segment_threshold = 1")
    result = sgeval(
        "extract", "photos", "-o", "g.jsonl", "--preset", "gpu", "--segmenter", "model", "--config", "strict.toml"
    )
    assert "model, Qwen/Qwen3-VL-8B-Instruct" in " ".join(result.stderr.split())
    assert "nothing was found in 1 image" in result.stderr
    assert read_graphs(tmp_path / "g.jsonl")[0].nodes == []
