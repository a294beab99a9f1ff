"""A local transformers image-text model, asked in the fastest way that its architecture allows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image
from scipy.special import log_softmax
from transformers import AutoModelForImageTextToText, AutoProcessor

from sgcore.errors import ModelError
from sgcore.protocols import Choice, Floats, Reply, View
from sgeval.models.loaded import raise_if_device_fault
from sgeval.models.local.chat import ChatEncoder, Inputs
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement
from sgeval.models.local.packed_pass import PackedPass, can_pack
from sgeval.models.local.prefetch import prefetched
from sgeval.models.local.sequential_pass import Prefix, SequentialPass
from sgeval.support.console import warn

# Whether a model's questions can share one reading of their image, found by trying it on a made-up one.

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


def _as_linear(conv: Any) -> None:
    """Qwen-VL's kernel covers a whole patch, and some GPUs are very slow at that Conv3d.

    transformers has a `fusion_config` for this, which in 5.17 breaks every model that is loaded afterwards.
    """
    conv.forward = lambda patches: torch.nn.functional.linear(patches.flatten(1), conv.weight.flatten(1), conv.bias)


class LocalVlm:
    """`packed=False` gives each question its own pass, which is the yardstick for the faster ways."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement, tiling: bool = False, packed: bool = True) -> None:
        self.checkpoint = checkpoint
        self.placement = placement
        self._tiling = tiling
        self._packed = packed

    @cached_property
    def model(self) -> Any:
        device, dtype = self.placement.device, self.placement.dtype
        try:
            model = self.checkpoint.load_model(AutoModelForImageTextToText, device, dtype)
        except torch.OutOfMemoryError as error:
            raise self._out_of_memory("its weights do not fit") from error
        if model.config.is_encoder_decoder:
            raise ModelError(f"{self.checkpoint.name}: is an encoder-decoder. Use a chat model, such as Qwen3-VL.")
        for name, module in model.named_modules():
            if (
                isinstance(module, torch.nn.Conv3d)
                and name.endswith("patch_embed.proj")
                and "qwen" in model.config.model_type
            ):
                _as_linear(module)
        return model

    @cached_property
    def processor(self) -> Any:
        return self.checkpoint.load_processor(AutoProcessor)

    def load(self) -> None:
        _ = self.model, self.processor

    @cached_property
    def _chat(self) -> ChatEncoder:
        return ChatEncoder(self.checkpoint.name, self.processor, self._tiling)

    @cached_property
    def _sequential(self) -> SequentialPass:
        return SequentialPass(self.model, self.placement)

    @cached_property
    def _packing(self) -> PackedPass | None:
        possible = can_pack(self.model.config) and image_comes_first(self._chat)
        return PackedPass(self.model, self._chat, self.placement) if possible else None

    @cached_property
    def _cache_works(self) -> bool:
        fault = None if self._packing else cache_fault(self._sequential, self._chat, self.placement.dtype)
        if fault:
            warn(f"{self.checkpoint.name}: a cached image is of no use ({fault}). Using whole passes, which is slow.")
        return not fault

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        if not views:
            return []
        with self._computing("one view with its questions"), self._exact(c for view in views for c in view.choices):
            if self._packed and self._packing:
                totals = self._packing.score(views)
            elif self._packed and self._cache_works:
                totals = list(self._score_behind_images(views))
            else:
                totals = [[self._score_alone([v.image], choice, v.side) for choice in v.choices] for v in views]
        return [[log_softmax(self._finite(total)) for total in view] for view in totals]

    def choose(self, images: Sequence[Image.Image], choice: Choice) -> Floats:
        with self._computing("one question with its images"), self._exact([choice]):
            return self._finite(self._score_alone(images, choice))

    def chat(self, images: Sequence[Image.Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        with self._computing("one question with its images"):
            if not (self._packed and len(images) == 1 and self._cache_works):
                return [self._generate(self._chat.inputs(images, prompt), max_tokens) for prompt in prompts]
            head = self._chat.image_inputs(images[0])
            image = self._sequential.read(head)
            rows = (torch.tensor([[*head["input_ids"][0].tolist(), *self._chat.after_image(p)]]) for p in prompts)
            return [
                self._generate({"input_ids": row, "attention_mask": torch.ones_like(row)}, max_tokens, image)
                for row in rows
            ]

    def _generate(self, inputs: Inputs, max_tokens: int, prefix: Prefix | None = None) -> Reply:
        tokens, ended = self._sequential.generate(inputs, max_tokens, prefix)
        text, raw = self._chat.decode(tokens), self._chat.decode_with_markers(tokens)
        return Reply(text, truncated=not ended, raw=None if raw == text else raw)

    def _score_behind_images(self, views: Sequence[View]) -> Iterator[list[Floats]]:
        chat, passes = self._chat, self._sequential
        prepared = ((chat.image_inputs(v.image, v.side), list(map(chat.choice_tokens, v.choices))) for v in views)
        for head, choices in prefetched(prepared):
            image = passes.read(head)
            yield [passes.score(passes.read_on(image, choice.question), choice.options) for choice in choices]

    def _score_alone(self, images: Sequence[Image.Image], choice: Choice, side: int | None = None) -> Floats:
        inputs, options = self._chat.choice_inputs(images, choice, side), self._chat.choice_tokens(choice).options
        if self._cache_works:
            return self._sequential.score(self._sequential.read(inputs), options)
        return self._sequential.score_without_cache(inputs, options)

    @contextmanager
    def _exact(self, choices: Iterable[Choice]) -> Iterator[None]:
        """Computes the options' logits in float32: bfloat16 steps by 0.125 near 20, so close options would tie."""
        head = self.model.get_output_embeddings()
        if self.placement.dtype == torch.float32 or not isinstance(head, torch.nn.Linear):
            yield
            return
        tokens = sorted({token for c in choices for option in self._chat.choice_tokens(c).options for token in option})

        def widen(_: object, inputs: tuple[torch.Tensor, ...], logits: torch.Tensor) -> torch.Tensor:
            wide, bias = logits.float(), None if head.bias is None else head.bias[tokens].float()
            wide[..., tokens] = torch.nn.functional.linear(inputs[0].float(), head.weight[tokens].float(), bias)
            return wide

        with head.register_forward_hook(widen):
            yield

    def _finite(self, totals: Floats) -> Floats:
        if not np.isfinite(totals).all():
            raise ModelError(f"{self.checkpoint.name} gave NaN or infinite scores. Pass --dtype float32.")
        return totals

    @contextmanager
    def _computing(self, smallest_unit: str) -> Iterator[None]:
        try:
            with torch.inference_mode():
                yield
        except torch.OutOfMemoryError as error:
            raise self._out_of_memory(f"{smallest_unit} does not fit", "use smaller images, ") from error
        except RuntimeError as error:
            raise_if_device_fault(error)
            raise

    def _out_of_memory(self, what: str, remedy: str = "") -> ModelError:
        return ModelError(
            f"{self.checkpoint.name}: {what} in the memory of {self.placement.device} in "
            f"{self.placement.dtype_name}. End other jobs on the device, {remedy}or choose a smaller model."
        )
