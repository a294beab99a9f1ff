"""Guided extraction on the real classes of transformers, tiny and with random weights, and on a served VLM."""

from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
import torch
import transformers as hf

from sgcore.errors import ModelError
from sgcore.graph_files import read_graphs
from sgcore.lexicon import default_lexicon
from sgcore.protocols import View
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import make_plan
from sgeval.extractors.settings import Settings
from sgeval.models.load import load_model
from sgeval.models.local.checkpoints import find_checkpoint
from sgeval.models.local.detectors import OwlLocator
from sgeval.models.local.devices import choose_placement
from tests.extractors.test_guided import BOTTOM, TOP, reference
from tests.models.test_panoptic_models import PHOTO, eomt, save
from tests.support.graphs import write_lines
from tests.support.guided_fakes import Thing, World
from tests.support.mock_server import completion, prompt_of, serving
from tests.support.vlm_cases import COLOR, IMAGES, gap, opened

NAMES = ["a cup", "a very long name " * 9, "a <|endoftext|>"]


def save_locator(family, folder):
    torch.manual_seed(0)
    tokens = [*ascii_lowercase, *(f"{letter}</w>" for letter in ascii_lowercase), "<|startoftext|>", "<|endoftext|>"]
    layers = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = layers | {"vocab_size": len(tokens), "bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    vision = layers | {"image_size": 64, "patch_size": 16}
    config = getattr(hf, f"{family}Config")(text_config=text, vision_config=vision, projection_dim=16)
    model = getattr(hf, f"{family}ForObjectDetection")(config)
    with torch.no_grad():  # or every box is a point, or the whole image
        for weights in model.box_head.parameters():
            weights.mul_(0.05)
    model.save_pretrained(folder)
    images = getattr(hf, f"{family}ImageProcessor")(size={"height": 64, "width": 64})
    tokenizer = hf.CLIPTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[], pad_token="a")
    getattr(hf, f"{family}Processor")(images, tokenizer).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("family", ["OwlViT", "Owlv2"])
def test_the_locator_gives_the_librarys_boxes_and_scores(tmp_path, family):
    folder = save_locator(family, tmp_path)
    boxes, log_odds = OwlLocator(find_checkpoint(str(folder)), choose_placement("cpu")).locate(PHOTO, NAMES)
    processor = hf.AutoProcessor.from_pretrained(folder)
    inputs = processor(text=[NAMES[:1]], images=PHOTO, return_tensors="pt", max_length=16)
    with torch.no_grad():
        output = hf.AutoModelForZeroShotObjectDetection.from_pretrained(folder)(**inputs)
    [theirs] = processor.post_process_grounded_object_detection(output, -1, [PHOTO.size[::-1]])
    assert log_odds.shape == (16, 3)
    assert np.allclose(log_odds[:, 0], output.logits[0, :, 0], atol=1e-3)
    assert np.allclose(boxes, theirs["boxes"].numpy().clip(0, PHOTO.size * 2), atol=1e-2)
    assert len(np.unique(boxes.round(), axis=0)) > 8


def test_another_kind_of_model_is_refused_as_the_locator(tmp_path):
    save(eomt, tmp_path)
    with pytest.raises(ModelError):
        OwlLocator(find_checkpoint(str(tmp_path)), choose_placement("cpu")).locate(PHOTO, NAMES)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_gpu_presets_classes_give_the_same_graphs_in_batches(sgeval, tiny_vlm, tmp_path, monkeypatch, device):
    monkeypatch.setenv("SGEVAL_CACHE", "off")
    for name in ("segmenter", "photos"):
        Path(name).mkdir()
    save(eomt, tmp_path / "segmenter")
    wanted = reference(["grass", "vat"], {1: ["red", "wooden"]}, [(1, "on", 0)])
    for name, image in zip("ab", (PHOTO, PHOTO.rotate(90, expand=True)), strict=True):
        image.save(f"photos/{name}.png")
    write_lines(Path("wanted.jsonl"), [wanted.model_copy(update={"id": name}) for name in "ab"])
    models = [
        "--segmenter",
        "segmenter",
        "--locator",
        save_locator("Owlv2", tmp_path / "owl"),
        "--vlm",
        tiny_vlm("qwen3_vl"),
    ]
    for size in (1, 2):
        Path("settings.toml").write_text(f"batch_size = {size}\nobject_threshold = 1e-9\n")
        flags = ["--preset", "gpu", "--device", device, "--dtype", "float32", "--config", "settings.toml", *models]
        sgeval("extract", "photos", "--reference", "wanted.jsonl", "-o", f"{size}.jsonl", *flags)
    alone, batched = (read_graphs(Path(f"{size}.jsonl")) for size in (1, 2))
    assert {check.kind for check in alone[0].checks} == {"object", "attribute", "relation"}
    for one, other in zip(alone, batched, strict=True):
        assert [(c.sought, c.holds, c.answer) for c in one.checks] == [
            (c.sought, c.holds, c.answer) for c in other.checks
        ]


def test_small_and_full_views_share_a_call(tiny_vlm):
    views = [View(IMAGES[0], [COLOR], side) for side in (16, 16, None)]
    packed, plain = (opened(tiny_vlm("smolvlm"), packed=packed).score(views) for packed in (True, False))
    assert gap(packed, plain) < 1e-3 < gap(packed[:1], packed[2:])


def test_a_served_vlm_finds_objects_and_reads_them():
    def respond(body):
        prompt = prompt_of(body)
        lines = (line[0] for line in prompt.splitlines() if line[3:] == "blue")
        word = next(lines, "No" if "shark" in prompt else "Yes")
        return completion(word, top={word: -0.01})

    world = World()
    image = world.paint(Thing("teapot/shark", TOP), Thing("tray", BOTTOM))
    plan = make_plan(reference(["teapot", "shark"], {0: ["red"]}), default_lexicon())
    with serving(respond) as server:
        vlm = load_model(server.model, "vlm", scores=True).model
        [graph] = GuidedExtractor(world, world, vlm, Settings(yes_weight=1)).extract({"a": image}, {"a": plan})
    assert [(node.label, node.attributes) for node in graph.nodes] == [("teapot", {"attribute": ["blue"]})]
