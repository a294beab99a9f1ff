"""Every way of asking a local VLM gives what transformers gives in one whole pass. The weights are random."""

import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from sgcore.errors import InputError, ModelError
from sgcore.protocols import Choice, View
from sgeval.models.local.packed_pass import PackedPass
from tests.support.tiny_vlms import FAMILIES, PACKABLE, WINDOW, save_tiny_vlm
from tests.support.vlm_cases import COLOR, IMAGES, VIEWS, YES_OR_NO, gap, image_passes, opened, watch

PROMPTS = ["What color is it?", "Is the cup on a table?"]


class Yardstick:
    """The library's own use of a model, with none of our code."""

    def __init__(self, folder):
        self.processor = AutoProcessor.from_pretrained(folder)
        self.model = AutoModelForImageTextToText.from_pretrained(folder)

    def inputs(self, images, question):
        content = [*({"type": "image", "image": image} for image in images), {"type": "text", "text": question}]
        options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
        return self.processor.apply_chat_template([{"role": "user", "content": content}], **options)

    def reply(self, images, question):
        inputs = self.inputs(images, question)
        tokens = self.model.generate(**inputs, max_new_tokens=6)[0, inputs.input_ids.shape[1] :]
        return self.processor.decode(tokens, skip_special_tokens=True).strip()

    def log_prob(self, images, question, lead, option):
        template = self.processor.chat_template
        space = " " if "assistant:'" in template else ""
        self.processor.chat_template = template + "{{ '" + space + f"{lead} {option}".strip() + "' }}"
        inputs = self.inputs(images, question)
        self.processor.chat_template = template
        tokens = inputs.input_ids[0]
        count = next(n for n in range(1, 20) if self.processor.decode(tokens[-n:]).strip() == option)
        count += self.processor.tokenizer.convert_ids_to_tokens(int(tokens[-count - 1])) in {"Ġ", "▁"} and bool(lead)
        log_probs = self.model(**inputs).logits[0, -count - 1 : -1].log_softmax(-1)
        return log_probs.gather(1, tokens[-count:, None]).sum().item()


def with_template(folder, copy, edit):
    template = shutil.copytree(folder, copy) / "chat_template.jinja"
    template.write_text(edit(template.read_text()))
    return copy


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_sharing_an_image_changes_no_score(tiny_vlm, family):
    fast, plain = opened(tiny_vlm(family)), opened(tiny_vlm(family), packed=False)
    fast.score(VIEWS[2:])
    passes = image_passes(fast)
    assert gap(fast.score(VIEWS), plain.score(VIEWS)) < 1e-3
    assert passes == ([3] if family in PACKABLE else [1, 1, 1])
    assert gap(*(fast.score([View(image, [COLOR])]) for image in IMAGES[:2])) > 0.01, "the image must matter"


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_any_number_of_images_gives_the_librarys_own_numbers(tiny_vlm, family):
    vlm, yardstick = opened(tiny_vlm(family), tiling=True), Yardstick(tiny_vlm(family))
    # No image comes last, when Qwen-VL still remembers the positions of the one before.
    for images in (IMAGES[:2], IMAGES[:1], []):
        assert [reply.text for reply in vlm.chat(images, PROMPTS, 6)] == [yardstick.reply(images, p) for p in PROMPTS]
    for images in (IMAGES[:2], IMAGES[:1], []):
        for choice in (COLOR, YES_OR_NO):
            expected = [yardstick.log_prob(images, choice.question, choice.lead, option) for option in choice.options]
            assert vlm.choose(images, choice) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", [family for family in PACKABLE if family.startswith("qwen")])
@pytest.mark.parametrize("fault", ["one axis", "rows for columns", "text one step late"])
def test_wrong_positions_would_be_noticed(tiny_vlm, monkeypatch, family, fault):
    right = PackedPass._positions

    def wrong(self, head, tree):
        positions, depths = right(self, head, tree), torch.tensor(tree.positions)
        return {
            "one axis": depths.expand(3, -1),
            "rows for columns": positions[[0, 2, 1]],
            "text one step late": positions + (depths >= head["input_ids"].shape[1]),
        }[fault]

    vlm = opened(tiny_vlm(family))
    scores = vlm.score(VIEWS)
    monkeypatch.setattr(PackedPass, "_positions", wrong)
    assert gap(vlm.score(VIEWS), scores) > 0.01


@pytest.mark.parametrize("family", ["qwen3_vl", "llava"])
def test_a_view_may_have_no_questions(tiny_vlm, family):
    assert opened(tiny_vlm(family)).score([View(IMAGES[0], [])]) == [[]]


def test_losing_deepstack_would_be_noticed(tiny_vlm):
    vlm = opened(tiny_vlm("qwen3_vl"))
    scores = vlm.score(VIEWS)
    watch(vlm.model.model.language_model, lambda inputs: inputs.update(deepstack_visual_embeds=None))
    assert gap(vlm.score(VIEWS), scores) > 0.01


def test_a_packable_architecture_with_a_sliding_window_is_not_packed(tmp_path, monkeypatch):
    folder = save_tiny_vlm("qwen2_vl", tmp_path, use_sliding_window=True, sliding_window=WINDOW, max_window_layers=1)
    plain = opened(folder, packed=False).score(VIEWS)
    assert gap(opened(folder).score(VIEWS), plain) < 1e-3
    monkeypatch.setattr("sgeval.models.local.vlm.can_pack", lambda config: True)
    assert gap(opened(folder).score(VIEWS), plain) > 0.01


def test_a_model_whose_cache_gives_other_numbers_gets_whole_passes(tiny_vlm, capsys):
    vlm = opened(tiny_vlm("llava"))
    watch(vlm.model, lambda inputs: inputs.update(dict.fromkeys(inputs.keys() & {"cache", "past_key_values"})))
    assert gap(vlm.score(VIEWS), opened(tiny_vlm("llava")).score(VIEWS)) < 1e-3
    assert capsys.readouterr().err.count("Using whole passes") == 1


def test_cross_attention_gets_whole_passes_which_give_the_librarys_numbers(tiny_vlm, capsys):
    vlm, yardstick = opened(tiny_vlm("mllama")), Yardstick(tiny_vlm("mllama"))
    expected = [yardstick.log_prob(IMAGES[:1], COLOR.question, COLOR.lead, option) for option in COLOR.options]
    assert vlm.choose(IMAGES[:1], COLOR) == pytest.approx(expected, abs=1e-3)
    assert "mask at every step" in capsys.readouterr().err


def test_a_template_with_the_question_before_the_image_gets_whole_passes(tiny_vlm, tmp_path, capsys):
    for family in ("llava", "qwen3_vl"):
        folder = with_template(
            tiny_vlm(family), tmp_path / family, lambda text: text.replace("in m.content", "in m.content | reverse")
        )
        assert gap(opened(folder).score(VIEWS), opened(folder, packed=False).score(VIEWS)) < 1e-3
        assert "cannot be cut after the image" in capsys.readouterr().err


def test_a_reply_that_ends_is_told_from_one_that_is_cut_off(tiny_vlm):
    vlm = opened(tiny_vlm("qwen3_vl"))
    assert vlm.chat(IMAGES[:1], PROMPTS[:1], 2)[0].truncated
    vlm.model.generation_config.eos_token_id = list(range(vlm.model.lm_head.out_features))
    assert not vlm.chat(IMAGES[:1], PROMPTS[:1], 2)[0].truncated


def test_thinking_is_switched_off_or_refused(tiny_vlm, tmp_path):
    folder = tiny_vlm("qwen3_vl")
    optional = with_template(folder, tmp_path / "a", lambda text: text + "{{ '<think>' if enable_thinking != false }}")
    assert gap(opened(optional).score(VIEWS), opened(folder).score(VIEWS)) == 0
    with pytest.raises(ModelError, match="always reasons"):
        opened(with_template(folder, tmp_path / "b", lambda text: text + "<think>\n")).score(VIEWS)


def test_a_model_without_a_chat_template_is_refused(tiny_vlm, tmp_path):
    (shutil.copytree(tiny_vlm("llava"), tmp_path / "base") / "chat_template.jinja").unlink()
    with pytest.raises(ModelError, match="base: has no chat template"):
        opened(tmp_path / "base").chat([], PROMPTS, 2)


def test_meaningless_scores_are_errors(tiny_vlm):
    vlm = opened(tiny_vlm("idefics3"))
    with pytest.raises(InputError, match="empty option"):
        vlm.choose([], Choice("Which?", ("red", "")))
    vlm.model.lm_head.weight.data.fill_(np.nan)
    for ask in (lambda: vlm.score(VIEWS), lambda: vlm.choose([], COLOR)):
        with pytest.raises(ModelError, match="NaN"):
            ask()
