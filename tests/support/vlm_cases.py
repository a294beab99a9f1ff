"""What the tests of local VLMs ask, and how they open and compare the tiny models."""

import numpy as np
from PIL import Image

from sgcore.protocols import Choice, View
from sgeval.models.local.checkpoints import find_checkpoint
from sgeval.models.local.devices import choose_placement
from sgeval.models.local.vlm import LocalVlm

_noise = np.random.default_rng(0)
IMAGES = [Image.fromarray(_noise.integers(0, 256, (*size, 3), np.uint8)) for size in [(48, 80), (96, 32), (32, 32)]]
COLOR = Choice("What color is it?", ("brown", "dark brown", "dark red", "aquamarine"), lead="It is")
YES_OR_NO = Choice("Is the cup on a table?")
VIEWS = [
    View(IMAGES[0], [YES_OR_NO, COLOR, Choice("Is the cup red?")]),
    View(IMAGES[1], [Choice("Is <image> or <|image_pad|> or <boi> a cup?")]),
    View(IMAGES[2], [COLOR]),
]


def opened(folder, device="cpu", dtype="float32", **options):
    return LocalVlm(find_checkpoint(str(folder)), choose_placement(device, dtype), **options)


def gap(scores, others):
    """The largest difference in log-probability, which shows even where an option is unlikely."""
    first, second = (np.concatenate([choice for view in side for choice in view]) for side in (scores, others))
    return np.abs(first - second).max()


def watch(module, look):
    """Calls `look` with the keyword arguments of each forward pass, before it runs."""
    module.register_forward_pre_hook(lambda _, args, kwargs: look(kwargs), with_kwargs=True)


def image_passes(vlm):
    """A list that grows by the number of rows whenever a pass takes pixels."""
    rows = []

    def note(inputs):
        if inputs.get("pixel_values") is not None:
            rows.append(len(inputs["input_ids"]))

    watch(vlm.model.model, note)
    return rows
