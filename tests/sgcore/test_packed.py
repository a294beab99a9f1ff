import pytest

from sgcore.ids import digest_each, digest_json
from sgcore.packed import Packed
from sgcore.suite import Prompt


@pytest.mark.parametrize("size", [0, 1, 32, 33, 100])
def test_it_reads_as_the_list_does(size):
    prompts = [Prompt(item=str(number), prompt="A cup.", note=number) for number in range(size)]
    packed = Packed(prompts[:20])
    packed.extend(prompts[20:])
    assert (len(packed), list(packed), packed[3:70:2]) == (size, prompts, prompts[3:70:2])
    assert [packed[position] for position in range(size - 1, -size - 1, -1)] == prompts[::-1] * 2
    with pytest.raises(IndexError):
        packed[size]


@pytest.mark.parametrize("values", [[], [{}], [{"b": 1, "a": "é"}, None, [2.5]]])
def test_a_digest_needs_no_list(values):
    assert digest_each(iter(values)) == digest_json(values)
