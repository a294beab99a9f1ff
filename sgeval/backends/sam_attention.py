"""SAM's attention, arranged for a CPU."""

from typing import Any

import torch
from torch.nn import functional

_BIAS_ELEMENTS = 1 << 21


def attend_in_slices(attention: Any, hidden_states: torch.Tensor, **_: Any) -> tuple[torch.Tensor, None]:
    """The same sums as the library's, a slice of queries at a time.

    The library builds the position bias for all queries at once, 400 MB a global layer, and then copies it; on a CPU
    that takes longer than the attention itself.
    """
    batch, height, width, channels = hidden_states.shape
    qkv = attention.qkv(hidden_states).view(batch, height * width, 3, attention.num_attention_heads, -1)
    query, key, value = qkv.permute(2, 0, 3, 1, 4).flatten(1, 2).contiguous()
    grid = query.unflatten(1, (height, width))
    by_row = torch.einsum("bhwc,hkc->bhwk", grid, attention.get_rel_pos(height, height, attention.rel_pos_h))
    by_column = torch.einsum("bhwc,wkc->bhwk", grid, attention.get_rel_pos(width, width, attention.rel_pos_w))
    by_row, by_column = by_row.flatten(1, 2).contiguous(), by_column.flatten(1, 2).contiguous()
    tokens = height * width
    queries = min(tokens, _BIAS_ELEMENTS // tokens)
    heads = max(_BIAS_ELEMENTS // (queries * tokens), 1)
    output = torch.empty_like(query)
    for first_head in range(0, len(query), heads):
        these = slice(first_head, first_head + heads)
        for first_query in range(0, tokens, queries):
            part = these, slice(first_query, first_query + queries)
            bias = (by_row[part][..., None] + by_column[part][..., None, :]).flatten(2)
            output[part] = functional.scaled_dot_product_attention(
                query[part][None], key[these][None], value[these][None], attn_mask=bias[None]
            )[0]
    merged = output.view(batch, -1, height, width, output.shape[-1]).permute(0, 2, 3, 1, 4)
    return attention.proj(merged.reshape(batch, height, width, channels)), None
