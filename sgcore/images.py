"""The one image loader, and finding images on disk."""

import hashlib
import io
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from sgcore.errors import ImageError, InputError
from sgcore.io.atomic import atomic_write
from sgcore.io.paths import files_under
from sgcore.limits import PIXELS, OverLimitError

# The last five may have no decoder here. Counting them as images gets them listed as unreadable, not passed over.
IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".ppm", ".pgm"),
) | {".avif", ".jp2", ".heic", ".heif", ".jxl"}


def load_image(path: Path) -> Image.Image:
    """8-bit RGB as a viewer shows it: turned upright, with transparency laid on white."""
    return decode_image(path, str(path))


def open_image(source: Path | BinaryIO) -> Image.Image:
    """With only its header read. Pillow's own limit is raised to ours, so that it refuses nothing that we allow."""
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PIXELS.value)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(source)
    except Image.DecompressionBombError:
        raise OverLimitError(PIXELS.refusal("its size")) from None
    if image.width * image.height > PIXELS.value:
        image.close()
        raise OverLimitError(PIXELS.refusal(f"its size, {image.width} by {image.height},"))
    return image


def decode_image(source: Path | BinaryIO, name: str) -> Image.Image:
    try:
        with open_image(source) as stored:
            image = as_rgb(ImageOps.exif_transpose(stored))
    except MemoryError:
        raise  # the image is not at fault, and a drawing that is would score 0
    except Exception as error:  # Pillow's decoders raise many unrelated types
        reason = "not a known image format" if isinstance(error, UnidentifiedImageError) else error
        raise ImageError(f"{name}: cannot be read as an image ({reason}). Replace or remove the file.") from error
    image.info.clear()
    return image


def as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _as_eight_bit_grey(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _as_eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a deep image white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float64))
    # Only 16-bit modes state their range; for 32-bit ones, take the first usual range that holds the pixels.
    usual = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535)
    white = next((limit for limit in usual if values.max() <= limit), values.max())
    grey = np.rint(values.clip(0) * (255 / white)).astype(np.uint8)
    if (transparent := image.info.get("transparency")) is not None:
        grey[values == transparent] = 255
    return Image.fromarray(grey)


def save_png(image: Image.Image, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(as_png(image))


def as_png(image: Image.Image, compression: int = 6) -> bytes:
    file = io.BytesIO()
    image.save(file, format="PNG", compress_level=compression)
    return file.getvalue()


def side_by_side(images: Sequence[Image.Image]) -> Image.Image:
    """At the height of the first."""
    height = images[0].height
    return Image.fromarray(
        np.hstack([np.asarray(i.resize((max(round(i.width * height / i.height), 1), height))) for i in images])
    )


def digest_pixels(image: Image.Image) -> str:
    return hashlib.sha256(f"{image.mode}{image.size}".encode() + image.tobytes()).hexdigest()


def find_images(sources: Iterable[Path], skip: Path | None = None) -> dict[str, Path]:
    """Images by id, which is the file's stem. Folders are searched in depth, but for stray files and `skip`."""
    found: dict[str, Path] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder. Check the path.")
        for path in images_under(source, skip) if source.is_dir() else [source]:
            earlier = found.setdefault(path.stem.strip() or path.name, path)
            if earlier.resolve() != path.resolve():
                raise InputError(f"{earlier} and {path} would both have the id {path.stem!r}. Rename one of them.")
    return found


def images_under(folder: Path, skip: Path | None = None) -> Iterable[Path]:
    return (path for path in files_under(folder, skip=skip) if path.suffix.strip().lower() in IMAGE_SUFFIXES)


def is_blank(image: Image.Image) -> bool:
    """All black, as diffusers' safety checker leaves an image."""
    return not np.asarray(image).max() > 1


def is_blank_file(path: Path) -> bool:
    try:
        return is_blank(load_image(path))
    except ImageError:
        return False


# Panoptic PNGs, in which a pixel's segment id is R + 256 G + 65536 B.


def read_segment_ids(path: Path, remedy: str = "Replace or remove it.") -> NDArray[np.int32]:
    try:
        with open_image(path) as png:
            return np.asarray(png.convert("RGB"), dtype=np.int32) @ np.array([1, 256, 65536], dtype=np.int32)
    except (OSError, OverLimitError) as error:
        raise InputError(f"{path}: cannot be read as a panoptic PNG ({error}). {remedy}") from None
