"""Images as Python programs hold them: paths, PIL images, arrays and tensors."""

import math
import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from sgcore.errors import ImageError, InputError
from sgcore.images import as_rgb, load_image

# A path, a PIL image, an array or a tensor; a batch of them as one array; or a list.
GivenImages = Any
ValueRange = tuple[float, float]
Channels = Literal["first", "last"]
_CHANNELS = (1, 3, 4)
# A decoder overshoots its range a little. Values further out, by this share of it, are in another range.
_OVERSHOOT = 0.4
# Where no range is stated, only rounding may pass 0 and 1.
_ROUNDING = 0.01


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def each_image(images: GivenImages) -> list[Any]:
    if is_path(images) or isinstance(images, Image.Image) or getattr(images, "ndim", 4) not in (1, 4):
        return [images]
    if isinstance(images, bytes | Mapping | Set) or not isinstance(images, Iterable):
        raise InputError(f"images: is a {type(images).__name__}. Pass a list of paths, PIL images, arrays or tensors.")
    return list(images)


def as_images(
    images: GivenImages, value_range: ValueRange | None = None, channels: Channels | None = None
) -> list[Image.Image]:
    """Arrays are RGB. Unless they are stated, bytes run to 255 and floats from 0 to 1, and the shape tells the axes."""
    if channels not in (None, "first", "last"):
        raise InputError(f"channels is {channels!r}. Pass 'first' or 'last'.")
    value_range = None if value_range is None else _as_range(value_range)
    return [_as_image(given, f"images[{at}]", value_range, channels) for at, given in enumerate(each_image(images))]


def _as_range(given: Any) -> ValueRange:
    try:
        black, white = map(float, given)
        if 0 < white - black < math.inf:
            return black, white
    except (TypeError, ValueError):
        pass
    raise InputError(f"value_range is {given!r}. Pass black and then white, as in (-1, 1).")


def _as_image(given: Any, place: str, value_range: ValueRange | None, channels: Channels | None) -> Image.Image:
    if is_path(given):
        return load_image(Path(given))
    if hasattr(given, "detach"):  # a tensor; numpy has no bfloat16
        given = given.detach().cpu()
        given = (given.float() if given.is_floating_point() else given).numpy()
    if isinstance(given, Image.Image) and all(given.size):
        try:
            return as_rgb(ImageOps.exif_transpose(given))
        except (OSError, ValueError, AssertionError) as error:  # Pillow reads a file only when its pixels are needed
            raise ImageError(f"{place}: cannot be read ({error!r}). Check that its file is whole, and open.") from error
    if not hasattr(given, "__array__") or not (values := np.asarray(given)).size:
        raise InputError(f"{place}: is no image, or an empty one. Pass a path, a PIL image, an array or a tensor.")
    return as_rgb(Image.fromarray(_as_bytes(_channels_last(values, place, channels), place, value_range)))


def _channels_last(values: NDArray[Any], place: str, channels: Channels | None) -> NDArray[Any]:
    if values.ndim == 2:
        return values
    sizes = {"first": values.shape[0], "last": values.shape[-1]} if values.ndim == 3 else {}
    fitting = [end for end, size in sizes.items() if size in _CHANNELS and channels in (None, end)]
    if not fitting:
        raise InputError(f"{place}: has the shape {values.shape}. Pass height and width with 1, 3 or 4 channels.")
    if len(fitting) > 1:
        raise InputError(f"{place}: either end of {values.shape} may be its channels. Pass channels='first' or 'last'.")
    values = np.moveaxis(values, 0, -1) if fitting == ["first"] else values
    if values.shape[-1] == 4 and values.dtype != np.uint8:
        raise InputError(f"{place}: has four channels of {values.dtype}, as a latent does. Decode it, or drop alpha.")
    return values[..., 0] if values.shape[-1] == 1 else values


def _as_bytes(values: NDArray[Any], place: str, value_range: ValueRange | None) -> NDArray[np.uint8]:
    if values.dtype == np.uint8 and not value_range:
        return np.ascontiguousarray(values)
    if values.dtype.kind not in "fiu" or not np.isfinite(values).all():
        raise InputError(f"{place}: holds NaN, infinity or other values that are no pixels. Check what made it.")
    least, most = float(values.min()), float(values.max())
    black, white = value_range or (0, 1)
    slack = _OVERSHOOT * (white - black) if value_range else _ROUNDING
    if least < black - slack or most > white + slack or not (value_range or values.dtype.kind == "f"):
        raise InputError(
            f"{place}: its {values.dtype} values run from {least:.3g} to {most:.3g}, which does not tell black and "
            "white. State them, as in value_range=(-1, 1) or value_range=(0, 255)."
        )
    # They would all be black, and earn 0.
    if values.dtype.kind == "f" and white >= 255 and least < most <= 1 + _OVERSHOOT and black >= 0:
        raise InputError(
            f"{place}: its values run from {least:.3g} to {most:.3g}, not to {white:g}. Correct value_range."
        )
    scaled = (values.astype(np.float32) - black) / (white - black)
    return np.ascontiguousarray(np.rint(scaled.clip(0, 1) * 255), dtype=np.uint8)
