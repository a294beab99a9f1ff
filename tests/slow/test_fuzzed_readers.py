"""Whatever a file holds, its reader gives a result or our own error."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from sgcore.errors import InputError, SgevalError
from sgcore.images import load_image
from sgcore.masks import Rle
from tests.support.readers import READERS

pytestmark = pytest.mark.usefixtures("no_hang")
_FEWER = settings(max_examples=settings.default.max_examples // 5)

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[\w.-]+')
_ODD = [None, True, "", " ", "²", "\ud83d", "\0", "'", "/", "C:\\", "x" * 300, "9" * 5000, -1, 0, 0.5, 10**30, 1e308]
_ODD += [float("nan"), float("inf"), [], {}, [None], [[]], [{}], {"": None}]
_VALUES = st.sampled_from(_ODD) | st.text(max_size=4)


def _members(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _members(value[key])


@st.composite
def damaged(draw, text):
    """Most changes keep the syntax whole, so that they reach the code behind the parser."""
    how = draw(st.sampled_from(["value", "value", "value", "token", "bytes"]))
    if how == "bytes":
        content = text.encode()
        start = draw(st.integers(0, len(content)))
        return (
            content[:start] + draw(st.binary(max_size=4)) + content[start + draw(st.sampled_from([0, 1, 9, 10**6])) :]
        )
    if how == "value" and (entries := _as_entries(text)):
        holder, key = draw(st.sampled_from(list(_members(entries))))
        holder[key] = draw(_VALUES)
        if draw(st.integers(0, 7)) == 7:
            del holder[key]
        return "\n".join(map(json.dumps, entries)).encode()
    start, end = draw(st.sampled_from([token.span() for token in _TOKEN.finditer(text)]))
    spelt = draw(st.sampled_from([str, json.dumps]))(draw(_VALUES))
    return (text[:start] + spelt + text[end:]).encode(errors="surrogatepass")


def _as_entries(text):
    for parts in ([text], text.splitlines()):
        with suppress(ValueError):
            return list(map(json.loads, parts))
    return None


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file(tmp_path, name):
    file = READERS[name].lay_out(tmp_path / "case")

    @_FEWER
    @given(damaged(file.read_text("utf-8")))
    def check(content):
        file.write_bytes(content)
        with suppress(InputError):
            READERS[name].read(tmp_path / "case")

    check()


@pytest.mark.parametrize("suffix", ["png", "jpg", "gif", "tiff", "webp"])
def test_a_damaged_image(tmp_path, suffix):
    file = tmp_path / f"in.{suffix}"
    Image.linear_gradient("L").resize((8, 8)).save(file)
    whole = file.read_bytes()

    @_FEWER
    @given(st.integers(0, len(whole)), st.binary(max_size=2), st.booleans())
    def check(start, other, is_cut):
        file.write_bytes(whole[:start] + other + (b"" if is_cut else whole[start + len(other) :]))
        with suppress(SgevalError):
            assert load_image(file).mode == "RGB"

    check()


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)), st.integers(0, 9), st.text("01?@OPo ", max_size=2)
)
def test_a_mask_is_refused_unless_its_runs_fill_it(mask, start, other):
    whole = Rle.from_mask(mask)
    assert np.array_equal(whole.to_mask(), mask)
    with pytest.raises(InputError, match="Encode it again"):
        Rle.parse({"size": [mask.shape[0] + 1, mask.shape[1]], "counts": whole.counts}, "here")
    with suppress(InputError):
        changed = Rle.parse({"size": mask.shape, "counts": whole.counts[:start] + other + whole.counts[start:]}, "here")
        drawn = changed.to_mask()
        assert changed.overlap(whole) == pytest.approx((drawn & mask).sum() / max((drawn | mask).sum(), 1))
