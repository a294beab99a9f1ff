"""A local language model, which sees no images."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from sgcore.protocols import Reply
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement


def sees_images(checkpoint: Checkpoint) -> bool:
    return checkpoint.load_processor(AutoConfig).model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES


class LanguageModel:
    def __init__(self, checkpoint: Checkpoint, placement: Placement) -> None:
        self._checkpoint = checkpoint
        self._placement = placement

    @cached_property
    def _tokenizer(self) -> Any:
        return self._checkpoint.load_processor(AutoTokenizer)

    @cached_property
    def _model(self) -> Any:
        two_parts = self._checkpoint.load_processor(AutoConfig).is_encoder_decoder
        loader = AutoModelForSeq2SeqLM if two_parts else AutoModelForCausalLM
        return self._checkpoint.load_model(loader, self._placement.device, self._placement.dtype)

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        return [self._reply(prompt, max_tokens) for prompt in prompts]

    @torch.inference_mode()
    def _reply(self, prompt: str, max_tokens: int) -> Reply:
        tokenizer, model = self._tokenizer, self._model
        if tokenizer.chat_template:
            turn = [{"role": "user", "content": prompt}]
            inputs = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")
        else:
            inputs = tokenizer(prompt, return_tensors="pt")
        [tokens] = model.generate(**inputs.to(model.device), max_new_tokens=max_tokens, do_sample=False)
        new = tokens[1 if model.config.is_encoder_decoder else inputs["input_ids"].shape[1] :]
        return Reply(tokenizer.decode(new, skip_special_tokens=True).strip(), truncated=len(new) >= max_tokens)
