"""Local models that draw: Janus and Emu3 through transformers, and any pipeline of diffusers."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from PIL import Image
from transformers import AutoConfig, DynamicCache

from sgcore.errors import InputError, SgevalError
from sgcore.images import as_rgb
from sgcore.protocols import ImageOutput, ImageRequest
from sgeval.models.loaded import raise_if_device_fault
from sgeval.models.local.chat import as_plain_text
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement
from sgeval.models.local.sequential_pass import cache_keyword
from sgeval.models.local.vlm import LocalVlm
from sgeval.models.workers.host import told


class _LocalGenerator(ABC):
    draws, edits, takes_seeds, one_image, batch_size = True, False, True, True, 1

    def __init__(self, placement: Placement, options: Mapping[str, Any]) -> None:
        self._placement, self._options = placement, dict(options)

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def _image(self, request: ImageRequest) -> Image.Image: ...

    def draw(self, requests: Sequence[ImageRequest]) -> list[ImageOutput]:
        self.load()
        return list(map(self._output, requests))

    def _output(self, request: ImageRequest) -> ImageOutput:
        device = self._placement.device
        try:
            with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.inference_mode():
                torch.manual_seed(request.seed or 0)
                return ImageOutput(as_rgb(self._image(request)))
        except SgevalError:
            raise
        except Exception as error:
            raise_if_device_fault(error)
            return ImageOutput(error=told(error))


class _TokenGenerator(_LocalGenerator):
    """Shares the weights of the model that answers."""

    def __init__(self, vlm: LocalVlm, placement: Placement, options: Mapping[str, Any]) -> None:
        super().__init__(placement, options)
        self._vlm = vlm

    def load(self) -> None:
        self._vlm.load()

    def _as_image(self, pixels: torch.Tensor) -> Image.Image:
        """Channels last. The processors' own ways to a PIL image differ between versions, and some fail."""
        images = self._vlm.processor.image_processor
        values = pixels.float().cpu() * torch.tensor(images.image_std) + torch.tensor(images.image_mean)
        return Image.fromarray((values.clamp(0, 1) * 255).round().to(torch.uint8).numpy())


class _Janus(_TokenGenerator):
    def _image(self, request: ImageRequest) -> Image.Image:
        model, processor = self._vlm.model, self._vlm.processor
        content = [{"type": "text", "text": as_plain_text(request.prompt, processor.tokenizer)}]
        text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        is_opened = bool(processor.tokenizer.bos_token) and text.startswith(processor.tokenizer.bos_token)
        inputs = processor(text=text, generation_mode="image", return_tensors="pt", add_special_tokens=not is_opened)
        options = {"do_sample": True, "guidance_scale": 5} | self._options
        options[cache_keyword(model)] = DynamicCache()  # transformers 5.17 fails to make its own
        tokens = model.generate(**self._placement.put(inputs), generation_mode="image", use_cache=True, **options)
        return self._as_image(model.decode_image_tokens(tokens)[0])


class _Emu3(_TokenGenerator):
    def _image(self, request: ImageRequest) -> Image.Image:
        model, processor, options = self._vlm.model, self._vlm.processor, dict(self._options)
        shape = {name: options.pop(name) for name in ("image_area", "ratio") if name in options}
        tokenizer = processor.tokenizer
        wanted, unwanted = (
            self._placement.put(
                processor(
                    text=[as_plain_text(text, tokenizer)],
                    return_for_image_generation=True,
                    return_tensors="pt",
                    **shape,
                )
            )
            for text in (request.prompt, str(options.pop("negative_prompt", "")))
        )
        height, width = map(int, wanted.pop("image_sizes")[0])
        start, vocabulary = wanted["input_ids"].shape[1], model.model.vocabulary_mapping
        ends = tokenizer.convert_tokens_to_ids([tokenizer.eof_token, tokenizer.eoi_token, tokenizer.eos_token])
        # What each new token may be: rows of visual tokens, each with its end, and then the image's.
        allowed = [*[*[vocabulary.image_tokens] * width, [vocabulary.eol_token_id]] * height, *([end] for end in ends)]
        tokens = model.generate(
            **wanted,
            max_new_tokens=len(allowed),
            prefix_allowed_tokens_fn=lambda _, so_far: allowed[len(so_far) - start],
            negative_prompt_ids=unwanted["input_ids"],
            **{"do_sample": True, "top_k": 2048, "guidance_scale": 3} | options,
        )
        pixels = model.decode_image_tokens(image_tokens=tokens[:, start:], height=height, width=width)
        return self._as_image(pixels[0].permute(1, 2, 0))


def token_generator(
    checkpoint: Checkpoint, vlm: LocalVlm, placement: Placement, options: Mapping[str, Any]
) -> _LocalGenerator | None:
    """None for an architecture that only answers."""
    family = {"janus": _Janus, "emu3": _Emu3}.get(checkpoint.load_processor(AutoConfig).model_type)
    return family(vlm, placement, options) if family else None


class DiffusersGenerator(_LocalGenerator):
    """A pipeline that takes no image edits through its image-to-image counterpart."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement, options: Mapping[str, Any]) -> None:
        super().__init__(placement, options)
        try:
            import diffusers
        except ImportError:
            raise InputError(
                f"{checkpoint.name}: needs diffusers. Install sgeval with its extra: pip install '.[diffusers]'."
            ) from None
        from diffusers.pipelines.auto_pipeline import AUTO_IMAGE2IMAGE_PIPELINES_MAPPING as EDITING
        from diffusers.pipelines.auto_pipeline import AUTO_TEXT2IMAGE_PIPELINES_MAPPING as DRAWING

        self._checkpoint, self._loader = checkpoint, diffusers.DiffusionPipeline
        kind = getattr(diffusers, checkpoint.read_index()["_class_name"], None)
        if kind is None:
            raise InputError(f"{checkpoint.name}: its pipeline is not one of this diffusers. Upgrade that.")
        family = next((name for name, known in DRAWING.items() if known is kind), None)
        takes_image = "image" in _parameters(kind)
        self._editing = None if takes_image else EDITING.get(family)
        self.draws, self.edits = bool(family) or not takes_image, takes_image or self._editing is not None
        known = _parameters(kind).keys() | (_parameters(self._editing).keys() if self._editing else ())
        if unknown := sorted(options.keys() - known):
            raise InputError(f"{checkpoint.name}: its pipeline has no option {unknown[0]!r}. Check the spelling.")

    def load(self) -> None:
        _ = self._pipeline

    @cached_property
    def _pipeline(self) -> Any:
        pipeline = self._checkpoint.load_processor(self._loader, torch_dtype=self._placement.dtype)
        pipeline.set_progress_bar_config(disable=True)
        return pipeline.to(self._placement.device)

    @cached_property
    def _editor(self) -> Any:
        if self._editing is None:
            return self._pipeline
        editor = self._editing.from_pipe(self._pipeline, torch_dtype=self._placement.dtype)
        editor.set_progress_bar_config(disable=True)
        return editor

    def _image(self, request: ImageRequest) -> Image.Image:
        pipeline = self._editor if request.images else self._pipeline
        options = {name: value for name, value in self._options.items() if name in _parameters(type(pipeline))}
        options |= {"image": request.images[0]} if request.images else {}
        # On the CPU, so that a seed gives one image on any device.
        generator = torch.Generator().manual_seed(request.seed or 0)
        image: Image.Image = pipeline(prompt=request.prompt, generator=generator, **options).images[0]
        return image


def _parameters(pipeline: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(pipeline.__call__).parameters
