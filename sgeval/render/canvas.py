"""Masks or boxes, labels and arrows, on an image or on a blank sheet."""

import cmath
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont
from skimage.segmentation import find_boundaries

from sgcore.graph import Graph, Node, extent_of
from sgcore.lexicon.vocabulary import plain_name
from sgcore.masks import box_overlap, resize_mask
from sgcore.protocols import Box
from sgeval.extractors.views import deepest_point

# Type and colours.

Color = tuple[int, int, int]

FONT = ImageFont.load_default(15)
LINE = 19
PAPER: Color = (24, 24, 24)
INK: Color = (215, 215, 215)
WHITE: Color = (255, 255, 255)
# For the few annotations of one fact: bright, and distinct to colour-blind eyes (after Okabe and Ito).
ANNOTATION_COLORS: tuple[Color, ...] = ((240, 228, 66), (86, 180, 233), (230, 159, 0))


def nth_color(number: int) -> Color:
    """Steps of the golden angle keep neighbours far apart in hue."""
    red, green, blue, *_ = ImageColor.getrgb(f"hsv({number * 137.5 % 360:.0f},60%,100%)")
    return red, green, blue


def one_line(text: str) -> str:
    return " ".join(text.split())


def title(node: Node) -> str:
    return one_line(f"{plain_name(node.label)} {node.id}")


# A list of facts beside an image.

_WIDTH = 460
_CHARACTERS = 54
_TALLEST = 900
_MOST_LINES = 400

# A heading has a colour; the lines under it have none.
Entry = tuple[str, Color | None]


def with_legend(image: Image.Image, entries: Sequence[Entry]) -> Image.Image:
    lines = [(line, color) for text, color in entries for line in textwrap.wrap(text, _CHARACTERS)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [(f"... and {len(lines) - _MOST_LINES} more lines", None)]
    height = max(image.height, min(len(lines) * LINE + 16, _TALLEST))
    rows = max((height - 16) // LINE, 1)
    page = Image.new("RGB", (image.width + _WIDTH * -(-len(lines) // rows), height), PAPER)
    page.paste(image)
    draw = ImageDraw.Draw(page)
    for index, (line, color) in enumerate(lines):
        column, row = divmod(index, rows)
        draw.text((image.width + column * _WIDTH + (10 if color else 28), 8 + row * LINE), line, color or INK, FONT)
    return page


# Masks or boxes, labels and arrows, on the image or on a blank sheet.

_TINT = 0.3
_SHEET = (58, 58, 62)
# More arrows than this hide the image, and the legend lists them anyway.
_MOST_ARROWS = 60

Point = tuple[float, float]


@dataclass
class _Labeller:
    """Writes each label at the nearest free place, so that labels in a crowd stay readable."""

    draw: ImageDraw.ImageDraw
    size: tuple[int, int]
    taken: list[Box]

    def write(self, text: str, at: Point, fill: Color | str, ink: str) -> None:
        width = self.draw.textlength(text, FONT) + 6
        left = max(min(at[0] - width / 2, self.size[0] - width), 0)
        steps = sorted(range(-5, 6), key=abs)
        tops = [max(min(at[1] + (step - 0.5) * LINE, self.size[1] - LINE), 0) for step in steps]
        boxes = [(left, top, left + width, top + LINE - 1) for top in tops]
        box = next((box for box in boxes if not any(box_overlap(box, other) for other in self.taken)), boxes[0])
        self.taken.append(box)
        self.draw.rectangle(box, fill)
        self.draw.text((box[0] + 3, box[1] + 1), text, ink, FONT)


def draw_graph(
    image: Image.Image | None,
    graph: Graph,
    colors: Mapping[str, Color],
    side: int,
    titles: Mapping[str, str] | None = None,
) -> Image.Image:
    """`side` is the image's longer side. `titles` replace the nodes' own."""
    extent = extent_of(graph, image)
    scale = side / max(extent)
    size = max(round(extent[0] * scale), 1), max(round(extent[1] * scale), 1)
    canvas, anchors = _tinted(image.resize(size) if image else Image.new("RGB", size, _SHEET), graph, colors)
    draw = ImageDraw.Draw(canvas)
    outlines = [(group.box, (255, 255, 255), 1) for group in graph.groups if group.box]
    for node in graph.nodes:
        if node.box and node.id not in anchors:
            outlines.append((node.box, colors[node.id], 2))
            anchors[node.id] = (node.box[0] + node.box[2]) * scale / 2, (node.box[1] + node.box[3]) * scale / 2
    for box, color, width in outlines:
        draw.rectangle([edge * scale for edge in box], outline=color, width=width)
    crowds = [(group.members, [edge * scale for edge in group.box]) for group in graph.groups if group.box]
    for members, area in [*crowds, ([node.id for node in graph.nodes], [0.0, 0.0, *size])]:
        anchors |= _on_a_ring([member for member in members if member not in anchors], area)
    edges = graph.edges if len(graph.edges) <= _MOST_ARROWS else []
    for edge in edges:
        _arrow(draw, anchors[edge.source], anchors[edge.target], colors[edge.source])
    labeller = _Labeller(draw, size, [])
    for node in graph.nodes:
        labeller.write(titles[node.id] if titles else title(node), anchors[node.id], colors[node.id], "black")
    for edge in edges:
        (x0, y0), (x1, y1) = anchors[edge.source], anchors[edge.target]
        labeller.write(one_line(edge.relation), ((x0 + x1) / 2, (y0 + y1) / 2), "black", "white")
    return canvas


def _tinted(sheet: Image.Image, graph: Graph, colors: Mapping[str, Color]) -> tuple[Image.Image, dict[str, Point]]:
    """The masks painted in, and a point well inside each."""
    pixels = np.array(sheet, dtype=float)
    anchors: dict[str, Point] = {}
    for node in graph.nodes:
        if node.mask and (mask := resize_mask(node.mask.to_mask(), sheet.size)).any():
            pixels[mask] += _TINT * (np.array(colors[node.id]) - pixels[mask])
            pixels[find_boundaries(mask)] = colors[node.id]
            anchors[node.id] = deepest_point(mask)[0]
    return Image.fromarray(pixels.astype(np.uint8)), anchors


def _on_a_ring(node_ids: list[str], area: Sequence[float]) -> dict[str, Point]:
    """For nodes with neither mask nor box: within their group's box, or else the image."""
    left, top, right, bottom = area
    turns = (cmath.rect(0.38, cmath.tau * number / len(node_ids) + cmath.pi) for number in range(len(node_ids)))
    return {
        n: (left + (right - left) * (0.5 + t.real), top + (bottom - top) * (0.5 + t.imag))
        for n, t in zip(node_ids, turns, strict=True)
    }


def _arrow(draw: ImageDraw.ImageDraw, start: Point, end: Point, color: Color) -> None:
    tail, head = complex(*start), complex(*end)
    if abs(head - tail) < LINE:
        return
    direction = (head - tail) / abs(head - tail)
    # Short of the label that will cover the end, which is wider than it is tall.
    tip = head - direction * min(20 + 40 * direction.real**2, abs(head - tail) / 4)
    for ink, width in (("black", 4), (color, 2)):
        draw.line([start, (tip.real, tip.imag)], ink, width)
    corners = [tip + direction * 4, tip - direction * (11 + 6j), tip - direction * (11 - 6j)]
    draw.polygon([(corner.real, corner.imag) for corner in corners], color, "black")
