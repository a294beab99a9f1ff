import pytest
import torch

from sgcore.errors import InputError
from sgeval.models.local.devices import choose_placement


@pytest.mark.parametrize(
    ("cuda", "mps", "cpu_flags", "expected"),
    [
        ((9, 0), False, {}, ("cuda", "bfloat16")),
        ((7, 5), False, {}, ("cuda", "float16")),
        (None, True, {}, ("mps", "float16")),
        (None, False, {"avx512_bf16": True}, ("cpu", "bfloat16")),
        (None, False, {"avx2": True, "avx512_bf16": False}, ("cpu", "float32")),
    ],
)
def test_the_dtype_is_what_the_device_is_fast_at(monkeypatch, cuda, mps, cpu_flags, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda is not None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu_flags, raising=False)
    placement = choose_placement()
    assert (placement.device.type, placement.dtype_name) == expected


def test_an_absent_device_is_refused_not_replaced():
    with pytest.raises(InputError, match="'cuda:99' is not present"):
        choose_placement("cuda:99")
