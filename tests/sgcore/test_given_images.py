import io

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from sgcore.errors import InputError
from sgcore.given_images import as_images
from sgcore.images import as_png

PIXELS = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)
TENSOR = torch.from_numpy(PIXELS).permute(2, 0, 1)


@pytest.mark.parametrize(
    ("given", "options"),
    [
        (PIXELS, {}),
        (Image.fromarray(PIXELS).convert("RGBA"), {}),
        (PIXELS / 255, {}),
        (TENSOR, {}),
        ((TENSOR / 255).requires_grad_(), {}),
        ((TENSOR / 255).half()[None], {}),
        (TENSOR / 127.5 - 1, {"value_range": (-1, 1)}),
        (TENSOR / 255 + 1e-6, {}),
        (PIXELS.astype(float), {"value_range": np.array([0, 255])}),
        (pd.Series([PIXELS]), {}),
        (iter([PIXELS.astype(int)]), {"value_range": (0, 255)}),
    ],
)
def test_every_form_gives_the_same_pixels(given, options):
    [image] = as_images(given, **options)
    assert np.array_equal(image, PIXELS)


def test_grey_bfloat16_and_stated_channels():
    grey, halved = as_images([PIXELS[..., 0], (TENSOR / 255).bfloat16()])
    assert np.array_equal(np.asarray(grey)[..., 2], PIXELS[..., 0])
    assert np.abs(np.asarray(halved, int) - PIXELS).max() <= 1
    assert [as_images(PIXELS[:3], channels=end)[0].size for end in ("first", "last")] == [(3, 9), (9, 3)]


@pytest.mark.parametrize(
    ("given", "options", "said"),
    [
        (TENSOR / 127.5 - 1, {}, "value_range"),
        (PIXELS.astype(float), {}, "value_range"),
        (PIXELS.astype(int), {}, "value_range"),
        (PIXELS.astype(float), {"value_range": (-1, 1)}, "value_range"),
        (PIXELS[:3], {}, "channels='first'"),
        (PIXELS, {"channels": "first"}, "shape"),
        (torch.rand(4, 8, 8), {}, "latent"),
        (torch.rand(16, 8, 8), {}, "shape"),
        (TENSOR * np.nan, {}, "NaN"),
        ([PIXELS, None], {}, r"images\[1\]: is no image"),
        (PIXELS / 255, {"value_range": (0, 255)}, "not to 255"),
        (PIXELS, {"value_range": 255}, "black and then white"),
        (PIXELS, {"value_range": (0, np.inf)}, "black and then white"),
        ({"images": PIXELS}, {}, "is a dict"),
        (Image.open(io.BytesIO(as_png(Image.fromarray(PIXELS))[:90])), {}, "cannot be read"),
        (b"PNG", {}, "bytes"),
    ],
)
def test_what_is_ambiguous_or_no_image_is_refused(given, options, said):
    with pytest.raises(InputError, match=said):
        as_images(given, **options)
