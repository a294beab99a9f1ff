"""A local transformers image-text model."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from scipy.special import log_softmax
from transformers import AutoModelForImageTextToText, AutoProcessor

from sgcore.errors import ModelError
from sgcore.protocols import Choice, Floats, Reply, View
from sgeval.backends.chat import ChatEncoder
from sgeval.backends.checkpoints import Checkpoint
from sgeval.backends.devices import Placement
from sgeval.backends.packing import TokenTree

# Packing needs plain causal attention and one position a token. Other architectures get one pass a question.
_PACKABLE = frozenset({"idefics3", "smolvlm"})
# Padded tokens in one batch. A CPU is already busy at a few hundred; more only costs memory.
_BATCH_TOKENS = {False: 512, True: 8192}

# Where to read one option: the slots whose next token is scored, and those tokens.
_Readout = tuple[list[int], tuple[int, ...]]


@dataclass
class _Row:
    tree: TokenTree
    readouts: list[list[_Readout]]
    pixels: dict[str, torch.Tensor]


class LocalVlm:
    """`packed=False` gives each question its own pass, which is the yardstick for the packed one."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement, tiling: bool = False, packed: bool = True) -> None:
        self._checkpoint = checkpoint
        self._placement = placement
        self._tiling = tiling
        self._packed = packed

    @cached_property
    def _model(self) -> Any:
        return self._checkpoint.load_model(AutoModelForImageTextToText, self._placement.device, self._placement.dtype)

    @cached_property
    def _chat(self) -> ChatEncoder:
        return ChatEncoder(self._checkpoint.load_processor(AutoProcessor), self._tiling)

    @property
    def _shares_image(self) -> bool:
        return self._packed and self._model.config.model_type in _PACKABLE

    @torch.inference_mode()
    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        if not views:
            return []
        if self._shares_image:
            totals = [scores for batch in self._batches(views) for scores in self._score_packed(batch)]
        else:
            totals = [[self._score_alone([view.image], choice) for choice in view.choices] for view in views]
        if not all(np.isfinite(total).all() for view in totals for total in view):
            raise ModelError(f"{self._checkpoint.name} gave NaN or infinite scores. Pass --dtype float32.")
        return [[log_softmax(total) for total in view] for view in totals]

    @torch.inference_mode()
    def choose(self, images: Sequence[Image], choice: Choice) -> Floats:
        return self._score_alone(images, choice)

    @torch.inference_mode()
    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        if not self._shares_image or len(images) != 1:
            return [self._generate(self._chat.inputs(images, question), max_tokens) for question in prompts]
        shared = self._chat.image_inputs(images[0])
        cache = self._model.model(**self._placed(shared), use_cache=True).cache
        replies = []
        for question in prompts:
            tokens = torch.cat([shared["input_ids"], torch.tensor([self._chat.after_image(question)])], dim=1)
            inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
            replies.append(self._generate(inputs, max_tokens, cache=copy.deepcopy(cache)))
        return replies

    def _generate(self, inputs: Any, max_tokens: int, **options: Any) -> Reply:
        output = self._model.generate(**self._placed(inputs), max_new_tokens=max_tokens, do_sample=False, **options)
        tokens = output[0, inputs["input_ids"].shape[1] :].tolist()
        ended = tokens[-1] in np.atleast_1d(self._model.generation_config.eos_token_id)
        return Reply(self._chat.decode(tokens), truncated=not ended)

    def _pack(self, view: View) -> _Row:
        pixels = self._chat.image_inputs(view.image)
        head = pixels.pop("input_ids")[0].tolist()
        tree = TokenTree()
        tree.add(head)
        # An option's last token is scored but never fed, so a one-token option adds nothing to the pass.
        readouts = [
            [
                (tree.add([*head, *option.tokens[:-1]])[len(head) + option.start - 1 :], option.tokens[option.start :])
                for option in self._chat.options(choice)
            ]
            for choice in view.choices
        ]
        return _Row(tree, readouts, pixels)

    def _batches(self, views: Sequence[View]) -> Iterator[list[_Row]]:
        budget = _BATCH_TOKENS[self._placement.accelerated]
        batch: list[_Row] = []
        for row in map(self._pack, views):
            rows = [*batch, row]
            alike = all(other.pixels["pixel_values"].shape == row.pixels["pixel_values"].shape for other in batch)
            if batch and (not alike or len(rows) * max(len(other.tree) for other in rows) > budget):
                yield batch
                rows = [row]
            batch = rows
        yield batch

    def _score_packed(self, rows: list[_Row]) -> list[list[Floats]]:
        width = max(len(row.tree) for row in rows)
        visible = torch.from_numpy(np.stack([row.tree.visibility(width) for row in rows]))[:, None]
        inputs = {
            "input_ids": torch.tensor([row.tree.tokens + [0] * (width - len(row.tree)) for row in rows]),
            "position_ids": torch.tensor([row.tree.positions + [0] * (width - len(row.tree)) for row in rows]),
            "attention_mask": torch.where(visible, 0.0, torch.finfo(self._placement.dtype).min),
            **{name: torch.cat([row.pixels[name] for row in rows]) for name in rows[0].pixels},
        }
        hidden = self._model.model(**self._placed(inputs), use_cache=False).last_hidden_state
        return [self._read(row, states) for row, states in zip(rows, hidden, strict=True)]

    def _read(self, row: _Row, states: torch.Tensor) -> list[Floats]:
        """The vocabulary is large, so logits are computed only at the slots that an option needs."""
        needed = sorted({slot for choice in row.readouts for slots, _ in choice for slot in slots})
        line = {slot: index for index, slot in enumerate(needed)}
        log_probs = self._model.lm_head(states[needed]).float().log_softmax(-1).cpu().numpy()
        return [
            np.array([log_probs[[line[slot] for slot in slots], tokens].sum() for slots, tokens in choice], dtype=float)
            for choice in row.readouts
        ]

    def _score_alone(self, images: Sequence[Image], choice: Choice) -> Floats:
        """One pass for the question, then its options from the key-value cache, with no custom mask or position."""
        inputs = self._chat.inputs(images, choice.question, self._chat.reply_start(choice))
        prompt = self._model(**self._placed(inputs), use_cache=True, logits_to_keep=1)
        totals = []
        for option in self._chat.options(choice):
            tokens = torch.tensor([option.tokens[option.start :]], device=self._placement.device)
            logits = prompt.logits[0]
            if tokens.shape[1] > 1:
                rest = self._model(input_ids=tokens[:, :-1], cache=copy.deepcopy(prompt.cache))
                logits = torch.cat([logits, rest.logits[0]])
            totals.append(logits.float().log_softmax(-1).gather(1, tokens.T).sum().item())
        return np.array(totals)

    def _placed(self, inputs: Any) -> dict[str, torch.Tensor]:
        device, dtype = self._placement.device, self._placement.dtype
        return {name: value.to(device, dtype if value.is_floating_point() else None) for name, value in inputs.items()}
