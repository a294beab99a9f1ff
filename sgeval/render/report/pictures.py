"""The page's images, and the outlines of their annotations."""

import base64
import hashlib
import io
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image
from skimage.measure import approximate_polygon, find_contours

from sgcore.graph_files import image_reference
from sgcore.io.atomic import atomic_write
from sgcore.lexicon.vocabulary import plain_name
from sgcore.masks import bounding_box, resize_mask
from sgcore.protocols import Mask
from sgeval.analysis.explanation import Annotation, PlacedAnnotation, RunImage, Shown
from sgeval.extractors.views import deepest_point
from sgeval.render.report.pool import Pool
from sgeval.support.console import progress

# Where the page's images go: into the page, or into a folder beside it.


@dataclass(frozen=True)
class Assets:
    page: Path
    folder: Path | None

    def store(self, content: bytes, form: str) -> str:
        """The image's address. A file is named by its content, so that reports can share a folder."""
        if self.folder is None:
            return f"data:image/{form};base64,{base64.b64encode(content).decode()}"
        path = self.folder / f"{hashlib.sha256(content).hexdigest()[:20]}.{form}"
        if not path.is_file():
            with atomic_write(path) as file:
                file.write(content)
        return quote(image_reference(path, self.page.parent), errors="surrogateescape")


# A mask as an SVG path, which is small and stays sharp at any size.

# Places on an image are whole numbers up to this, across and down.
GRID = 1000
_OUTLINE_SIDE = 400
_TOLERANCE = 0.7
# Outlines of fewer steps are specks and pinholes, which only clutter the image.
_SPECK = 16


def outline(mask: Mask) -> tuple[str, tuple[int, int]]:
    """The path, with its holes, and a point well inside the mask. The path is empty for a mask too small to trace."""
    if (shrink := _OUTLINE_SIDE / max(mask.shape)) < 1:
        mask = resize_mask(mask, (max(round(mask.shape[1] * shrink), 1), max(round(mask.shape[0] * shrink), 1)))
    if not mask.any():
        return "", (0, 0)
    left, top, right, bottom = bounding_box(mask)
    crop, corner, scale = mask[top:bottom, left:right], np.array((left, top)), GRID / np.array(mask.shape[::-1])
    parts = []
    contours = find_contours(np.pad(crop, 1), 0.5)
    shortest = min(_SPECK, max(map(len, contours)))
    for contour in (contour for contour in contours if len(contour) >= shortest):
        # Less the padding, and plus half a pixel, as contours count from the pixels' centres.
        points = np.rint((approximate_polygon(contour, _TOLERANCE)[:-1, ::-1] - 0.5 + corner) * scale).astype(int)
        if len(points) > 2:
            parts.append(f"M{points[0, 0]} {points[0, 1]}l{' '.join(map(str, np.diff(points, axis=0).ravel()))}z")
    x, y = np.rint((np.array(deepest_point(crop)[0]) + 0.5 + corner) * scale)
    return "".join(parts).replace(" -", "-"), (int(x), int(y))


# The images and annotations of many facts, in the page's form. Each image is opened once.

_LONGEST_SIDE = 768
_QUALITY = 80
_MOST_THREADS = 8
_FEW_IMAGES = 200
_LEFT_OUT = "This report was written without images"

AnnotationKey = tuple[object, ...]


class Pictures:
    """With no `assets`, no image is opened, and annotations are boxes on a blank sheet."""

    def __init__(self, pool: Pool, assets: Assets | None) -> None:
        self._pool, self._assets = pool, assets
        self._images: dict[RunImage, int] = {}
        self._shapes: dict[tuple[RunImage, AnnotationKey], int] = {}
        self.missing: set[str] = set()

    def prepare(self, views: Iterable[Shown]) -> None:
        annotations: dict[RunImage, dict[AnnotationKey, Annotation]] = defaultdict(dict)
        for shown in views:
            annotations[shown.image].update((_key(annotation), annotation) for annotation in shown.annotations)
        is_quick = self._assets is None or sum(image.path is not None for image in annotations) < _FEW_IMAGES
        threads = 1 if self._assets is None else min(os.cpu_count() or 1, _MOST_THREADS)
        with progress("Images", len(annotations), is_quick) as advance, ThreadPoolExecutor(threads) as workers:
            rendered = workers.map(self._render, annotations, ([*own.values()] for own in annotations.values()))
            for (image, own), (entry, shapes) in zip(annotations.items(), rendered, strict=True):
                self._images[image] = self._pool.add(entry)
                self._shapes.update(zip(((image, key) for key in own), self._pool.add_all(shapes), strict=True))
                advance()

    def side(self, views: Iterable[Shown]) -> int:
        """For each image: its number, its shapes' numbers with their colours, and its arrows."""
        return self._pool.add(
            tuple(
                (self._images[image], tuple((self._shapes[image, _key(m)], m.color) for m in annotations), arrows)
                for image, annotations, arrows in views
            )
        )

    def _render(self, source: RunImage, annotations: list[Annotation]) -> tuple[Hashable, list[Hashable]]:
        """The image is its address or null, its width and height, and its file's name or why it is not shown."""
        loaded = source.load() if self._assets or not source.path else _LEFT_OUT
        image = None if isinstance(loaded, str) else loaded
        placed = source.place(annotations, image, with_masks=self._assets is not None)
        shapes = list(map(_shape, annotations, placed))
        if image and self._assets and source.path:
            address = self._assets.store(_as_jpeg(image), "jpeg")
            return (address, *image.size, source.path.name), shapes
        if self._assets and source.path:
            self.missing.add(str(source.path))
        return (None, *source.extent(None), loaded), shapes


def _key(annotation: Annotation) -> AnnotationKey:
    return (annotation.node.id, annotation.node.box) if annotation.is_region else (annotation.node.id,)


def _shape(annotation: Annotation, placed: PlacedAnnotation) -> Hashable:
    """Its title, its path, a point inside, and a box's corner. A node with neither mask nor box has only the title."""
    title = plain_name(annotation.node.label)
    if placed.mask is not None and (traced := outline(placed.mask))[0]:
        return title, traced[0], *traced[1]
    if placed.box is None:
        return (title,)
    left, top, right, bottom = (round(edge * GRID) for edge in placed.box)
    return title, f"M{left} {top}H{right}V{bottom}H{left}z", (left + right) // 2, (top + bottom) // 2, left, top


def _as_jpeg(image: Image.Image) -> bytes:
    small, file = image.copy(), io.BytesIO()
    small.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    small.save(file, "JPEG", quality=_QUALITY)
    return file.getvalue()
