import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sgeval.models.local.packed_pass import TokenTree


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=1, max_size=8))
def test_each_token_sees_its_own_sequence_and_shared_prefixes_are_stored_once(sequences):
    tree = TokenTree()
    slots = [tree.add(sequence) for sequence in sequences]
    visible = tree.visibility(len(tree) + 2)
    for sequence, path in zip(sequences, slots, strict=True):
        for position, slot in enumerate(path):
            assert [tree.tokens[seen] for seen in np.flatnonzero(visible[slot])] == sequence[: position + 1]
            assert tree.positions[slot] == position
    assert len(tree) == len({tuple(sequence[: end + 1]) for sequence in sequences for end in range(len(sequence))})
    assert visible[-2:].sum() == 2
