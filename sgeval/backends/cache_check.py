"""Whether a model's questions can share one reading of their image, found by trying it on a made-up one."""

import torch
from PIL import Image

from sgeval.backends.chat import ChatEncoder
from sgeval.backends.sequential_pass import SequentialPass

_IMAGE = Image.radial_gradient("L").convert("RGB")
_QUESTION = "What might the weather be like in this picture?"
# The most probability that rounding may move. Too strict a limit costs only time.
_FLOAT32_SLACK, _HALF_SLACK = 1e-3, 0.05


def image_comes_first(chat: ChatEncoder) -> bool:
    """Whether a prompt is the image's tokens, whatever the question, and then the question's."""
    in_parts = [*chat.image_inputs(_IMAGE)["input_ids"][0].tolist(), *chat.after_image(_QUESTION)]
    return bool(in_parts == chat.inputs([_IMAGE], _QUESTION)["input_ids"][0].tolist())


def cache_fault(passes: SequentialPass, chat: ChatEncoder, dtype: torch.dtype) -> str | None:
    """Some models attend forwards within the prompt, or need their image again at every step."""
    if not image_comes_first(chat):
        return "its prompts cannot be cut after the image"
    inputs = chat.inputs([_IMAGE], _QUESTION)
    # Llama Vision runs on without this mask, with an error small enough to pass for 16-bit rounding.
    if "cross_attention_mask" in inputs:
        return "it needs its image's mask at every step"
    whole = passes.read(inputs).logits
    try:
        in_parts = passes.read_on(passes.read(chat.image_inputs(_IMAGE)), chat.after_image(_QUESTION)).logits
    except torch.OutOfMemoryError:
        raise
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    moved = (whole.float().softmax(-1) - in_parts.float().softmax(-1)).abs().sum().item() / 2
    slack = _FLOAT32_SLACK if dtype == torch.float32 else _HALF_SLACK
    return f"it moves {moved:.1%} of the probability" if moved > slack else None
