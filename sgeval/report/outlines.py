"""A mask as an SVG path, which is small and stays sharp at any size."""

import numpy as np
from skimage.measure import approximate_polygon, find_contours

from sgcore.masks import bounding_box, resize_mask
from sgcore.protocols import Mask
from sgeval.extractors.views import deepest_point

# Places on a picture are whole numbers up to this, across and down.
GRID = 1000
_LONGEST_SIDE = 400
_TOLERANCE = 0.7
# Outlines of fewer steps are specks and pinholes, which only clutter the picture.
_SPECK = 16


def outline(mask: Mask) -> tuple[str, tuple[int, int]]:
    """The path, with its holes, and a point well inside the mask. The path is empty for a mask too small to trace."""
    if (shrink := _LONGEST_SIDE / max(mask.shape)) < 1:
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
