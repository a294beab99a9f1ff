"""All the questions about a view in one row of tokens, and the rows of many views in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sgcore.protocols import Floats, View
from sgeval.models.local.chat import ChatEncoder, Inputs, Tokens, is_per_token
from sgeval.models.local.devices import Placement
from sgeval.models.local.prefetch import prefetched

# Many continuations of one prompt, laid out as a single sequence.
#
# The sequences form a prefix tree. A token attends to its ancestors only and takes its depth as its position, so it
# sees exactly what it would see alone, while whatever the sequences share is computed once.


class TokenTree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self._parents: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, sequence: Sequence[int]) -> list[int]:
        """Insert a sequence, and return the slot of each of its tokens."""
        slots = []
        parent = -1
        for position, token in enumerate(sequence):
            slot = self._children.setdefault((parent, token), len(self.tokens))
            if slot == len(self.tokens):
                self.tokens.append(token)
                self.positions.append(position)
                self._parents.append(parent)
            slots.append(slot)
            parent = slot
        return slots

    def visibility(self, width: int) -> NDArray[np.bool_]:
        """Row i marks what slot i attends to. Padding up to `width` sees itself alone."""
        visible = np.eye(width, dtype=bool)
        for slot, parent in enumerate(self._parents):
            if parent >= 0:
                visible[slot] |= visible[parent]
        return visible


# Listed are the architectures that are tested: causal attention throughout, and logits straight from `lm_head`.
_ONE_AXIS = frozenset({"idefics3", "smolvlm"})
_THREE_AXES = frozenset({"qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe"})
# Padded tokens in one batch. A CPU is already busy at a few hundred; more only costs memory.
_BATCH_TOKENS = {False: 512, True: 8192}

# Where to read one option: the slots whose next token is scored, and those tokens.
_Readout = tuple[list[int], Tokens]


@dataclass
class _Row:
    tree: TokenTree
    positions: torch.Tensor
    readouts: list[list[_Readout]]
    pixels: Inputs


def can_pack(config: Any) -> bool:
    """Our mask replaces the model's own, so a sliding window would be lost; and flash attention takes no mask."""
    text = config.get_text_config()
    return (
        config.model_type in _ONE_AXIS | _THREE_AXES
        and not getattr(text, "sliding_window", None)
        and text._attn_implementation in {"sdpa", "eager"}
    )


class PackedPass:
    def __init__(self, model: Any, chat: ChatEncoder, placement: Placement) -> None:
        self._model, self._chat, self._placement = model, chat, placement
        self._budget = _BATCH_TOKENS[placement.accelerated]

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        batches = prefetched(self._batches(map(self._pack, views)))
        return [scores for batch in batches for scores in self._score_within_memory(batch)]

    def _pack(self, view: View) -> _Row:
        inputs = self._chat.image_inputs(view.image, view.side)
        head = inputs["input_ids"][0].tolist()
        tree = TokenTree()
        tree.add(head)
        # An option's last token is scored but never fed, so a one-token option adds nothing to the pass.
        readouts = [
            [(tree.add([*head, *choice.question, *option[:-1]])[-len(option) :], option) for option in choice.options]
            for choice in map(self._chat.choice_tokens, view.choices)
        ]
        pixels = {name: value for name, value in inputs.items() if not is_per_token(name)}
        return _Row(tree, self._positions(inputs, tree), readouts, pixels)

    def _positions(self, head: Inputs, tree: TokenTree) -> torch.Tensor:
        depths = torch.tensor(tree.positions)
        if self._model.config.model_type in _ONE_AXIS:
            return depths
        # An image's tokens have a time, a row and a column, and the text after it goes on from the largest of them.
        grid, shift = self._model.model.get_rope_index(
            head["input_ids"], mm_token_type_ids=head["mm_token_type_ids"], image_grid_thw=head["image_grid_thw"]
        )
        return torch.cat([grid[:, 0], (depths[grid.shape[-1] :] + shift.item()).expand(3, -1)], dim=1)

    def _batches(self, rows: Iterable[_Row]) -> Iterator[list[_Row]]:
        batch: list[_Row] = []
        for row in rows:
            alike = not batch or batch[0].pixels["pixel_values"].shape[1:] == row.pixels["pixel_values"].shape[1:]
            if batch and (not alike or _padded_size([*batch, row]) > self._budget):
                yield batch
                batch = []
            batch.append(row)
        yield batch

    def _score_within_memory(self, rows: list[_Row]) -> list[list[Floats]]:
        """The budget stays lowered, and holds for batches that were made before it fell."""
        if len(rows) == 1 or _padded_size(rows) <= self._budget:
            try:
                return self._score(rows)
            except torch.OutOfMemoryError:
                if len(rows) == 1:
                    raise
                self._budget = _padded_size(rows) // 2
            # Only out here has the traceback let go of the failed pass's tensors.
            torch.cuda.empty_cache()
        return [scores for batch in self._batches(rows) for scores in self._score_within_memory(batch)]

    def _score(self, rows: list[_Row]) -> list[list[Floats]]:
        width = max(len(row.tree) for row in rows)
        visible = torch.from_numpy(np.stack([row.tree.visibility(width) for row in rows]))[:, None]
        positions = [torch.nn.functional.pad(row.positions, (0, width - len(row.tree))) for row in rows]
        inputs = {
            "input_ids": torch.tensor([row.tree.tokens + [0] * (width - len(row.tree)) for row in rows]),
            "position_ids": torch.stack(positions, dim=-2),
            "attention_mask": torch.where(visible.to(self._placement.device), 0.0, torch.finfo(self._model.dtype).min),
            **{name: torch.cat([row.pixels[name] for row in rows]) for name in rows[0].pixels},
        }
        hidden = self._model.model(**self._placement.put(inputs), use_cache=False).last_hidden_state
        return [self._read(row, states) for row, states in zip(rows, hidden, strict=True)]

    def _read(self, row: _Row, states: torch.Tensor) -> list[Floats]:
        """The vocabulary is large, so logits are computed only at the slots that an option needs."""
        needed = sorted({slot for choice in row.readouts for slots, _ in choice for slot in slots})
        line = {slot: index for index, slot in enumerate(needed)}
        tokens = sorted({token for choice in row.readouts for _, option in choice for token in option})
        column = {token: index for index, token in enumerate(tokens)}
        log_probs = self._model.lm_head(states[needed]).float().log_softmax(-1)[:, tokens].cpu().numpy()

        def total(slots: list[int], option: Tokens) -> float:
            return float(log_probs[[line[slot] for slot in slots], [column[token] for token in option]].sum())

        return [np.array([total(*readout) for readout in choice]) for choice in row.readouts]


def _padded_size(rows: Sequence[_Row]) -> int:
    return len(rows) * max(len(row.tree) for row in rows)
