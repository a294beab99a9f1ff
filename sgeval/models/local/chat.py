"""A question about images, turned into one model's tokens."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any

import torch
from PIL.Image import Image

from sgcore.errors import InputError, ModelError
from sgcore.protocols import Choice
from sgeval.metrics.parsers.reply import is_marker

# Shortening and lengthening a processor's output, several of whose tensors have one entry a token.

Inputs = dict[str, Any]
Tokens = tuple[int, ...]


def is_per_token(name: str) -> bool:
    return name in {"input_ids", "attention_mask", "cross_attention_mask"} or name.endswith("token_type_ids")


def without_last(inputs: Inputs, count: int) -> Inputs:
    length = inputs["input_ids"].shape[1] - count
    return {name: value[:, :length] if is_per_token(name) else value for name, value in inputs.items()}


def followed_by(inputs: Inputs, tokens: Tokens) -> Inputs:
    """The inputs must end in text, whose marks the new tokens take over."""
    longer = {
        name: torch.cat([value, *[value[:, -1:]] * len(tokens)], dim=1) if is_per_token(name) else value
        for name, value in inputs.items()
    }
    return longer | {"input_ids": torch.tensor([[*inputs["input_ids"][0].tolist(), *tokens]])}


def as_plain_text(text: str, tokenizer: Any) -> str:
    """A label or an answer such as "<image>" must not be read as a control token."""
    for token in tokenizer.get_added_vocab():
        if len(token.strip()) > 1:
            text = text.replace(token, f"{token[0]} {token[1:]}")
    return text


@dataclass(frozen=True)
class ChoiceTokens:
    """`question` runs from after the image to where the options begin.

    A prompt's last `merged` tokens, such as a final space, fuse with an option's first word, and count as the option's.
    """

    question: Tokens
    options: tuple[Tokens, ...]
    merged: int


class ChatEncoder:
    def __init__(self, name: str, processor: Any, tiling: bool) -> None:
        if not getattr(processor, "chat_template", None) or not hasattr(processor, "image_processor"):
            raise ModelError(
                f"{name}: has no chat template for images, so no question can be put to it. "
                "Use an instruction-tuned image-text model, or add a chat_template.jinja to its folder."
            )
        self._name, self._processor, self._tokenizer = name, processor, processor.tokenizer
        self._image_token = self._tokenizer.get_added_vocab().get(str(getattr(processor, "image_token", "")))
        self._template_options = {"enable_thinking": False} if "enable_thinking" in str(processor.chat_template) else {}
        self._image_options: dict[str, Any] = {}
        if not tiling and hasattr(processor.image_processor, "do_image_splitting"):
            self._image_options["do_image_splitting"] = False
            # Left alone, the processor would enlarge the image to the size of all tiles and then shrink it again.
            if tile := getattr(processor.image_processor, "max_image_size", None):
                self._image_options["size"] = tile
        self._as_text = lru_cache(maxsize=4096)(partial(as_plain_text, tokenizer=self._tokenizer))
        self.choice_tokens = lru_cache(maxsize=4096)(self._choice_tokens)

    def inputs(self, images: Sequence[Image], question: str, reply: str = "", side: int | None = None) -> Inputs:
        """The model's inputs for one question, with the start of a reply if given."""
        text = self._prompt(question, len(images)) + reply
        processor, sizes = self._at_side(side)
        options = {"images": [list(images)], **self._image_options, **sizes} if images else {}
        if self._tokenizer.bos_token and text.startswith(self._tokenizer.bos_token):
            options["add_special_tokens"] = False  # Gemma's tokenizer would put a second one in front
        return dict(processor(text=[text], return_tensors="pt", **options))

    def _at_side(self, side: int | None) -> tuple[Any, dict[str, Any]]:
        """SmolVLM enlarges every image to its tile, but can read a smaller one, in fewer tokens."""
        tile = self._image_options.get("size", {}).get("longest_edge")
        if not side or not tile or side >= tile or not hasattr(self._processor, "image_seq_len"):
            return self._processor, {}
        step = tile // math.isqrt(self._processor.image_seq_len)
        across, processor = math.ceil(side / step), copy.copy(self._processor)
        processor.image_seq_len = across**2
        return processor, {name: {"longest_edge": across * step} for name in ("size", "max_image_size")}

    def choice_inputs(self, images: Sequence[Image], choice: Choice, side: int | None = None) -> Inputs:
        """The inputs up to where the options begin."""
        reply = self._reply_start(choice)
        inputs = self.inputs(images, choice.question, reply, side)
        if inputs["input_ids"][0, -1] != self.after_image(choice.question, reply)[-1]:
            raise self._unusable("its processor adds tokens after the prompt, so options cannot be scored")
        return without_last(inputs, self.choice_tokens(choice).merged)

    def image_inputs(self, image: Image, side: int | None = None) -> Inputs:
        """The inputs cut off after the image: the part that all questions share."""
        inputs, rest = self.inputs([image], "?", side=side), self.after_image("?")
        return {name: value for name, value in without_last(inputs, len(rest)).items() if name != "attention_mask"}

    def after_image(self, question: str, reply: str = "") -> Tokens:
        """Cut from the whole prompt's tokens, since some tokenizers put a space before whatever they are given."""
        tokens = self._tokenizer.encode(self._prompt(question) + reply, add_special_tokens=False)
        return tuple(tokens[tokens.index(self._image_token) + 1 :] if self._image_token in tokens else tokens)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def decode_with_markers(self, tokens: Sequence[int]) -> str:
        """Some models have special tokens for the markers of thoughts and answers."""
        added = self._tokenizer.added_tokens_decoder
        kept = [t for t in tokens if t not in added or not added[t].special or is_marker(added[t].content)]
        return str(self._tokenizer.decode(kept)).strip()

    def _choice_tokens(self, choice: Choice) -> ChoiceTokens:
        if self._prompt(choice.question).rstrip().endswith("<think>"):
            raise self._unusable("it always reasons before it answers, so options cannot be scored")
        prompt, *replies = (
            self.after_image(choice.question, self._reply_start(choice, option)) for option in ("", *choice.options)
        )
        if prompt in replies:
            raise InputError(f"{choice.question!r} has an empty option, which would always win. Give it a text.")
        start = len(list(takewhile(lambda tokens: len(set(tokens)) == 1, zip(prompt, *replies, strict=False))))
        return ChoiceTokens(prompt[:start], tuple(reply[start:] for reply in replies), len(prompt) - start)

    def _reply_start(self, choice: Choice, option: str = "") -> str:
        """Some templates end in a line break and others in "Assistant:", after which a space is due."""
        words = " ".join(filter(None, (self._as_text(choice.lead), self._as_text(option))))
        return words if not words or self._prompt(choice.question)[-1].isspace() else f" {words}"

    def _prompt(self, question: str, images: int = 1) -> str:
        content = [*[{"type": "image"}] * images, {"type": "text", "text": self._as_text(question)}]
        turns = [{"role": "user", "content": content}]
        return str(self._processor.apply_chat_template(turns, add_generation_prompt=True, **self._template_options))

    def _unusable(self, reason: str) -> ModelError:
        return ModelError(f"{self._name}: {reason}. Use another model, such as an Instruct variant.")
