"""A graph drawn on its image: masks and labels on the picture, and every fact listed beside it."""

import textwrap
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont
from skimage.segmentation import find_boundaries

from extractors.views import deepest_point
from sgcore.graph import Graph, Node
from sgcore.masks import box_overlap, resize_mask
from sgcore.vocabulary import plain_name

_SIDE = 900
_PANEL_WIDTH = 460
_PANEL_COLUMNS = 54
_LINE = 19
_TINT = 0.3
_FONT = ImageFont.load_default(15)

Point = tuple[float, float]
Color = tuple[int, int, int] | tuple[int, int, int, int]


@dataclass
class _Labeller:
    """Writes each label at the nearest free place, so that labels in a crowd stay readable."""

    draw: ImageDraw.ImageDraw
    size: tuple[int, int]
    taken: list[tuple[float, float, float, float]]

    def write(self, text: str, at: Point, fill: Color | str, ink: str) -> Point:
        width = self.draw.textlength(text, _FONT) + 6
        left = max(min(at[0] - width / 2, self.size[0] - width), 0)
        tops = [
            max(min(at[1] + (step - 0.5) * _LINE, self.size[1] - _LINE), 0) for step in sorted(range(-5, 6), key=abs)
        ]
        boxes = [(left, top, left + width, top + _LINE - 1) for top in tops]
        box = next((box for box in boxes if not any(box_overlap(box, other) for other in self.taken)), boxes[0])
        self.taken.append(box)
        self.draw.rectangle(box, fill)
        self.draw.text((box[0] + 3, box[1] + 1), text, ink, _FONT)
        return left + width / 2, box[1] + _LINE / 2


def draw_overlay(image: Image.Image, graph: Graph) -> Image.Image:
    scale = _SIDE / max(image.size)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    # Steps of the golden angle keep neighbouring ids far apart in hue.
    colors = {node.id: ImageColor.getrgb(f"hsv({n * 137.5 % 360:.0f},60%,100%)") for n, node in enumerate(graph.nodes)}
    pixels = np.array(image.resize(size), dtype=float)
    anchors: dict[str, Point] = {}
    for node in graph.nodes:
        mask = resize_mask(node.mask.to_mask(), size) if node.mask else None
        if mask is not None and mask.any():
            pixels[mask] += _TINT * (np.array(colors[node.id]) - pixels[mask])
            pixels[find_boundaries(mask)] = colors[node.id]
            anchors[node.id] = deepest_point(mask)[0]
        elif node.box:
            anchors[node.id] = (node.box[0] + node.box[2]) * scale / 2, (node.box[1] + node.box[3]) * scale / 2
    picture = Image.fromarray(pixels.astype(np.uint8))
    _annotate(picture, graph, anchors, colors, scale)
    return _with_panel(picture, graph, colors)


def _annotate(
    picture: Image.Image, graph: Graph, anchors: dict[str, Point], colors: dict[str, Color], scale: float
) -> None:
    draw = ImageDraw.Draw(picture)
    labeller = _Labeller(draw, picture.size, [])
    for group in graph.groups:
        if group.box:
            draw.rectangle([side * scale for side in group.box], outline="white", width=1)
    edges = [edge for edge in graph.edges if edge.source in anchors and edge.target in anchors]
    for edge in edges:
        _arrow(draw, anchors[edge.source], anchors[edge.target], colors[edge.source])
    for node in graph.nodes:
        if node.id in anchors:
            labeller.write(_title(node), anchors[node.id], colors[node.id], "black")
    for edge in edges:
        (x0, y0), (x1, y1) = anchors[edge.source], anchors[edge.target]
        labeller.write(_one_line(edge.relation), ((x0 + x1) / 2, (y0 + y1) / 2), "black", "white")


def _arrow(draw: ImageDraw.ImageDraw, start: Point, end: Point, color: Color) -> None:
    tail, head = complex(*start), complex(*end)
    if abs(head - tail) < _LINE:
        return
    direction = (head - tail) / abs(head - tail)
    tip = head - direction * min(28, abs(head - tail) / 4)  # short of the label that will cover the end
    for ink, width in (("black", 4), (color, 2)):
        draw.line([start, (tip.real, tip.imag)], ink, width)
    corners = [tip + direction * 4, tip - direction * (11 + 6j), tip - direction * (11 - 6j)]
    draw.polygon([(corner.real, corner.imag) for corner in corners], color, "black")


def _with_panel(picture: Image.Image, graph: Graph, colors: dict[str, Color]) -> Image.Image:
    titles = {node.id: _title(node) for node in graph.nodes}
    entries: list[tuple[str, Color | None]] = []
    for node in graph.nodes:
        entries.append((titles[node.id] + _confidence(node.score), colors[node.id]))
        facts = [
            f"{key}: {value}{_confidence(node.attribute_scores.get(key, {}).get(value))}"
            for key, values in node.attributes.items()
            for value in values
        ]
        facts += [f"{e.relation} {titles[e.target]}{_confidence(e.score)}" for e in graph.edges if e.source == node.id]
        entries += [(fact, None) for fact in facts]
    entries += [
        (f"crowd of {plain_name(group.label)}: {', '.join(group.members)}", (255, 255, 255)) for group in graph.groups
    ]
    lines = [(line, color) for text, color in entries for line in textwrap.wrap(text, _PANEL_COLUMNS)]
    lines = lines or [("Nothing was found.", None)]
    height = max(picture.height, min(len(lines) * _LINE + 16, _SIDE))
    rows = (height - 16) // _LINE
    page = Image.new("RGB", (picture.width + _PANEL_WIDTH * -(-len(lines) // rows), height), (24, 24, 24))
    page.paste(picture)
    draw = ImageDraw.Draw(page)
    for index, (line, color) in enumerate(lines):
        column, row = divmod(index, rows)
        left = picture.width + column * _PANEL_WIDTH + (10 if color else 28)
        draw.text((left, 8 + row * _LINE), line, color or (215, 215, 215), _FONT)
    return page


def _title(node: Node) -> str:
    return _one_line(f"{plain_name(node.label)} {node.id}")


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _confidence(score: float | None) -> str:
    return "" if score is None else f"  ({score:.2f})"
