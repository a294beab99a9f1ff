"""Tiny image-text models of the real classes, with random weights and a tokenizer trained on the spot."""

from pathlib import Path

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

PACKABLE = ("idefics3", "smolvlm", "qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe")
FAMILIES = (*PACKABLE, "llava", "gemma3")
WINDOW = 8  # shorter than any prompt

_CORPUS = ["user assistant Is the cup on a table? What color is it? It is dark red brown Yes No", "Yes", "No", "\n\n"]
_HEAD = 16
# At the usual 0.02 attention is nearly even, and a wrong mask or position would hardly show.
_SPREAD = 0.2


def save_tiny_vlm(family: str, folder: Path, width: int = 32, layers: int = 2, **text_settings) -> Path:
    """Writes a model of one of `FAMILIES`, or "mllama", "janus" or "emu3", with seeded weights, and its processor."""
    text = {
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": width // _HEAD,
        "num_key_value_heads": width // _HEAD // 2,
        "initializer_range": _SPREAD * (32 / width) ** 0.5,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "pad_token_id": 0,
    } | text_settings
    build = {"idefics3": _idefics3, "smolvlm": _idefics3, "llava": _llava, "gemma3": _gemma3, "mllama": _mllama}
    build |= {"janus": _janus, "emu3": _emu3}
    processor, settings = build.get(family, _qwen)(family, text)
    settings["text_config"]["vocab_size"] = len(processor.tokenizer)
    config = hf.AutoConfig.for_model(family, **settings)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = hf.AutoModelForImageTextToText.from_config(config)
        if family == "gemma3":  # starts as zeros, which would hide the image
            torch.nn.init.normal_(model.model.multi_modal_projector.mm_input_projection_weight, std=_SPREAD)
        if family == "mllama":  # likewise
            torch.nn.init.ones_(model.model.language_model.layers[1].cross_attn_attn_gate)
    if family == "janus":
        model.generation_config.generation_kwargs = {"boi_token_id": processor.tokenizer.boi_token_id}
        model.generation_config._from_model_config = False  # or the line above would not be saved
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def _tokenizer(controls: dict[str, str], sentencepiece: bool = False):
    """The SentencePiece kind, as in LLaVA and Gemma, puts <s> and a space before whatever it encodes."""
    core = Tokenizer(models.BPE())
    if sentencepiece:
        core.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        core.decoder = decoders.Metaspace(prepend_scheme="first")
        core.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
        alphabet = list(map(chr, range(33, 127)))
    else:
        core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    special = ["<pad>", "<s>", "</s>", *controls.values()]
    trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    core.train_from_iterator(_CORPUS, trainer)
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="<pad>", bos_token="<s>", eos_token="</s>", extra_special_tokens=controls
    )


def _template(start: str, image: str, reply: str) -> str:
    part = "{{ '" + image + "' if part.type == 'image' else part.text }}"
    content = "{% if m.content is string %}{{ m.content }}{% else %}{% for part in m.content %}" + part
    turns = "{% for m in messages %}{{ m.role + '\\n' }}" + content + "{% endfor %}{% endif %}</s>{% endfor %}"
    return start + turns + "{{ '" + reply + "' if add_generation_prompt }}"


def _vision(**settings):
    return {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2} | settings


def _idefics3(family, text):
    controls = {"image_token": "<image>", "fake_image_token": "<fake_token_around_image>", "whole": "<global-img>"}
    tokenizer = _tokenizer(controls)
    images = hf.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    template = _template("<s>", "<image>", "assistant:")
    return hf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=template), {
        "text_config": text | {"model_type": "llama"},
        "vision_config": _vision(image_size=32, patch_size=8),
        "image_token_id": tokenizer.image_token_id,
        "pad_token_id": 0,
    }


def _qwen(family, text):
    names = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start", "vision_end": "vision_end"}
    tokenizer = _tokenizer({f"{role}_token": f"<|{name}|>" for role, name in names.items()})
    width = text["hidden_size"]
    third = {"out_hidden_size": width, "deepstack_visual_indexes": [0, 1], "num_position_embeddings": 16}
    processor, vision = {
        "qwen2_vl": (hf.Qwen2VLProcessor, {"embed_dim": 32, "hidden_size": width}),
        "qwen2_5_vl": (hf.Qwen2_5_VLProcessor, {"out_hidden_size": width, "window_size": 32}),
    }.get(family, (hf.Qwen3VLProcessor, third))
    text = text | {"rope_parameters": {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2]}}
    if family.startswith("qwen3"):
        text["head_dim"] = _HEAD
    if family.endswith("moe"):
        text |= {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": width}
    images = hf.Qwen2VLImageProcessor(patch_size=8, size={"shortest_edge": 16**2, "longest_edge": 128**2})
    videos = hf.Qwen3VLVideoProcessor() if family.startswith("qwen3") else hf.Qwen2VLVideoProcessor()
    template = _template("<s>", "<|vision_start|><|image_pad|><|vision_end|>", "<s>assistant\\n")
    vision = {"depth": 2, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "patch_size": 8} | vision
    return processor(images, tokenizer, videos, chat_template=template), {
        "text_config": text,
        "vision_config": vision | {"initializer_range": _SPREAD},
        **{f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in names},
    }


def _llava(family, text):
    """Its template ends in a space, which merges with the first word of the reply."""
    tokenizer = _tokenizer({"image_token": "<image>"}, sentencepiece=True)
    images = hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32})
    template = _template("", "<image>\\n", " assistant: ")
    return hf.LlavaProcessor(images, tokenizer, 8, "default", template, num_additional_image_tokens=1), {
        "text_config": text | {"model_type": "llama"},
        "vision_config": _vision(model_type="clip_vision_model", image_size=32, patch_size=8),
        "image_token_index": tokenizer.image_token_id,
    }


def _gemma3(family, text):
    """Attends both ways within an image, and through a sliding window in every other layer."""
    tokenizer = _tokenizer({f"{role}_token": f"<{role}>" for role in ("image", "boi", "eoi")}, sentencepiece=True)
    images = hf.Gemma3ImageProcessor(size={"height": 32, "width": 32})
    kinds = [("sliding_attention", "full_attention")[layer % 2] for layer in range(text["num_hidden_layers"])]
    attention = {"head_dim": _HEAD, "query_pre_attn_scalar": _HEAD, "sliding_window": WINDOW, "layer_types": kinds}
    return hf.Gemma3Processor(images, tokenizer, _template("<s>", "<boi>", "assistant\\n"), image_seq_length=4), {
        "text_config": text | attention,
        "vision_config": _vision(image_size=32, patch_size=8),
        "mm_tokens_per_image": 4,
        "initializer_range": text["initializer_range"],
        "tie_word_embeddings": False,
        **{f"{role}_token_index": getattr(tokenizer, f"{role}_token_id") for role in ("image", "boi", "eoi")},
    }


def _mllama(family, text):
    """Sees its image through cross-attention, not as tokens."""
    tokenizer = _tokenizer({"image_token": "<|image|>"})
    images = hf.MllamaImageProcessor(size={"height": 32, "width": 32})
    vision = {"num_global_layers": 1, "vision_output_dim": 64, "intermediate_layers_indices": [0]}
    return hf.MllamaProcessor(images, tokenizer, _template("<s>", "<|image|>", "assistant\\n")), {
        "text_config": text | {"cross_attention_layers": [1]},
        "vision_config": _vision(image_size=32, patch_size=8, **vision),
        "image_token_index": tokenizer.image_token_id,
    }


def _janus(family, text):
    tokenizer = _tokenizer({f"{role}_token": f"<{role}>" for role in ("image", "boi", "eoi")})
    images, width = hf.JanusImageProcessor(size={"height": 32, "width": 32}), text["hidden_size"]
    vision = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}
    codes = {"num_embeddings": 32, "base_channels": 32, "latent_channels": 32, "channel_multiplier": [1, 1]}
    processor = hf.JanusProcessor(images, tokenizer, _template("<s>", "<image>", "assistant:"), num_image_tokens=16)
    return processor, {
        "text_config": text | {"model_type": "llama"},
        "vision_config": vision | {"num_image_tokens": 16, "projection_dim": width},
        "vq_config": codes | {"num_res_blocks": 1, "projection_dim": width, "image_token_embed_dim": width},
        "image_token_id": tokenizer.image_token_id,
    }


def _emu3(family, text):
    roles = {f"{role}_token": f"<{role}>" for role in ("image", "boi", "eoi", "image_wrapper", "eof")}
    tokenizer = _tokenizer(roles)
    added = ["<|extra_200|>", *(f"<|visual token {number:06}|>" for number in range(16))]
    tokenizer.add_tokens(added)
    images = hf.Emu3ImageProcessor(min_pixels=32**2, max_pixels=32**2)
    codes = {"codebook_size": 16, "base_channels": 32, "hidden_size": 32, "channel_multiplier": [1, 1, 1, 1]}
    return hf.Emu3Processor(images, tokenizer, _template("", "<image>", "assistant:")), {
        "text_config": text,
        "vq_config": codes | {"num_res_blocks": 1, "attn_resolutions": []},
        "vocabulary_map": {token: tokenizer.convert_tokens_to_ids(token) for token in ("<image>", *added)},
    }


def save_tiny_diffusion(folder: Path) -> Path:
    import diffusers

    blocks = {"block_out_channels": (8, 8), "norm_num_groups": 4}
    down, up = ("DownBlock2D", "CrossAttnDownBlock2D"), ("CrossAttnUpBlock2D", "UpBlock2D")
    letters = [letter + end for letter in "abcdefghijklmnopqrstuvwxyz." for end in ("", "</w>")]
    vocabulary = {token: number for number, token in enumerate(["<|startoftext|>", "<|endoftext|>", *letters])}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        diffusers.StableDiffusionPipeline(
            vae=diffusers.AutoencoderKL(
                down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **blocks
            ),
            text_encoder=hf.CLIPTextModel(
                hf.CLIPTextConfig(vocab_size=64, bos_token_id=0, eos_token_id=1, **_vision())
            ),
            tokenizer=hf.CLIPTokenizer(vocabulary, [], model_max_length=77),
            unet=diffusers.UNet2DConditionModel(
                16, down_block_types=down, up_block_types=up, cross_attention_dim=32, attention_head_dim=2, **blocks
            ),
            scheduler=diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
            safety_checker=None,
            feature_extractor=None,
            requires_safety_checker=False,
        ).save_pretrained(folder)
    return folder
