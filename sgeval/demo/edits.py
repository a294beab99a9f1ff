"""Known faults, planted in a copy of a photo."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from sgcore.errors import SgevalError
from sgcore.graph import Graph
from sgcore.protocols import Mask

_BLUE_HUE = 155  # of Pillow's 255
_COLORFUL = 70
_REMOVAL_MARGIN = 8


@dataclass(frozen=True)
class Edit:
    """Removes an object, or paints it blue."""

    label: str
    removes: bool = False

    def __str__(self) -> str:
        return f"the {self.label} is {'removed' if self.removes else 'recoloured blue'}"

    def apply(self, photo: Image.Image, graph: Graph) -> Image.Image:
        """The object is found by the mask that was just extracted for it."""
        mask = next((node.mask for node in graph.nodes if node.label == self.label), None)
        if mask is None:
            raise SgevalError(
                f"the extractor found no {self.label} in the demo photo {graph.id!r}. Try --dtype float32."
            )
        return (_removed if self.removes else _recoloured)(photo, mask.to_mask())


def _recoloured(photo: Image.Image, mask: Mask) -> Image.Image:
    pixels = np.array(photo.convert("HSV"))
    painted = ndimage.binary_dilation(mask, iterations=2) & (pixels[..., 1] > _COLORFUL)
    pixels[painted, 0] = _BLUE_HUE
    shifted = Image.frombytes("HSV", photo.size, pixels.tobytes()).convert("RGB")
    return Image.composite(shifted, photo, Image.fromarray(painted))


def _removed(photo: Image.Image, mask: Mask) -> Image.Image:
    hole = ndimage.binary_dilation(mask, iterations=_REMOVAL_MARGIN)
    filled = inpaint_biharmonic(np.asarray(photo), hole, channel_axis=-1)  # type: ignore[no-untyped-call,unused-ignore]
    return Image.fromarray(np.rint(filled * 255).astype(np.uint8))
