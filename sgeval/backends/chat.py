"""A question about an image, turned into one model's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from PIL.Image import Image

from sgcore.protocols import Choice


def as_plain_text(text: str, tokenizer: Any) -> str:
    """A label or an answer such as "<image>" must not be read as a control token."""
    for token in tokenizer.get_added_vocab():
        if len(token.strip()) > 1:
            text = text.replace(token, f"{token[0]} {token[1:]}")
    return text


@dataclass(frozen=True)
class OptionTokens:
    """The tokens after the image, up to the end of one option; those from `start` on are the option's own."""

    tokens: tuple[int, ...]
    start: int


class ChatEncoder:
    def __init__(self, processor: Any, tiling: bool) -> None:
        self._processor = processor
        self._tokenizer = processor.tokenizer
        self._image_options: dict[str, Any] = {}
        if not tiling and hasattr(processor.image_processor, "do_image_splitting"):
            # Left alone, the processor would enlarge the image to the size of all tiles and then shrink it again.
            self._image_options = {"do_image_splitting": False, "size": processor.image_processor.max_image_size}
        self._as_text = lru_cache(maxsize=4096)(partial(as_plain_text, tokenizer=self._tokenizer))
        self.options = lru_cache(maxsize=4096)(self._options)

    def inputs(self, images: Sequence[Image], question: str, reply: str = "") -> Any:
        """The model's inputs for one question, with the start of a reply if given."""
        text = self._prompt(question, len(images)) + reply
        pictures = {"images": [list(images)], **self._image_options} if images else {}
        return self._processor(text=[text], return_tensors="pt", **pictures)

    def image_inputs(self, image: Image) -> Any:
        """The inputs cut off after the image: the part that all questions share."""
        inputs = self.inputs([image], "?")
        return {name: value for name, value in inputs.items() if name != "attention_mask"} | {
            "input_ids": inputs["input_ids"][:, : -len(self.after_image("?"))]
        }

    def after_image(self, question: str, reply: str = "") -> tuple[int, ...]:
        text = self._prompt(question).partition(self._processor.image_token)[2] + reply
        return tuple(self._tokenizer.encode(text, add_special_tokens=False))

    def reply_start(self, choice: Choice, option: str = "") -> str:
        """Some templates end in a line break and others in "Assistant:", after which a space is due."""
        words = " ".join(filter(None, (self._as_text(choice.lead), self._as_text(option))))
        return words if not words or self._prompt(choice.question)[-1].isspace() else f" {words}"

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def _options(self, choice: Choice) -> list[OptionTokens]:
        start = len(self.after_image(choice.question, self.reply_start(choice)))
        return [
            OptionTokens(self.after_image(choice.question, self.reply_start(choice, option)), start)
            for option in choice.options
        ]

    def _prompt(self, question: str, images: int = 1) -> str:
        content = [*[{"type": "image"}] * images, {"type": "text", "text": self._as_text(question)}]
        return str(
            self._processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        )
