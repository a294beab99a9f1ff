"""The overlay of one graph, of a matched pair, and of one fact."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from skimage.segmentation import find_boundaries

from sgcore.errors import InputError
from sgcore.graph import Edge, Graph, Node
from sgcore.images import save_png
from sgcore.lexicon.vocabulary import plain_name
from sgcore.masks import Rle, resize_mask
from sgcore.match import Match
from sgcore.wording import as_file_name
from sgeval.analysis.explanation import Explanation, Shown
from sgeval.analysis.summary import answer_of
from sgeval.extractors.views import deepest_point
from sgeval.pipeline.extract import Overlays
from sgeval.pipeline.match import OnPair
from sgeval.render.canvas import (
    ANNOTATION_COLORS,
    FONT,
    INK,
    LINE,
    PAPER,
    WHITE,
    Color,
    Entry,
    draw_graph,
    nth_color,
    one_line,
    title,
    with_legend,
)
from sgeval.render.explanation import check_lines, verdict
from sgeval.render.matches import described

# The overlay of one graph, and of a matched pair.

_SINGLE_SIDE = 900
_PAIR_SIDE = 640
_UNMATCHED: Color = (190, 190, 190)
_HEADINGS: dict[str, Color] = {"missed": (255, 130, 110), "invented": (255, 210, 90), "matched": (120, 200, 255)}


def graph_overlays(folder: Path | None) -> Overlays | None:
    return Overlays(folder, lambda image, graph, path: save_png(draw_overlay(image, graph), path)) if folder else None


def pair_overlays(folder: Path) -> OnPair:
    def save(images: Sequence[Image.Image | None], graphs: Sequence[Graph], match: Match) -> None:
        # The ending keeps an overlay from replacing a source image of the same id.
        save_png(draw_pair(images, graphs, match), folder / f"{as_file_name(match.id)}.match.png")

    return save


def save_explanation(explanation: Explanation, path: Path) -> None:
    sources = (shown.image.path for shown in (*explanation.reference, *explanation.generated))
    if path.resolve() in {source.resolve() for source in sources if source}:
        raise InputError(f"{path}: is one of the fact's own images. Choose another file.")
    save_png(draw_explanation(explanation), path)


def draw_overlay(image: Image.Image, graph: Graph) -> Image.Image:
    colors = {node.id: nth_color(number) for number, node in enumerate(graph.nodes)}
    titles = {node.id: title(node) for node in graph.nodes}
    entries: list[Entry] = []
    for node in graph.nodes:
        facts = [
            f"{key}: {value}{_confidence(node.attribute_scores.get(key, {}).get(value))}"
            for key, values in node.attributes.items()
            for value in values
        ]
        facts += [f"{e.relation} {titles[e.target]}{_confidence(e.score)}" for e in graph.edges if e.source == node.id]
        entries += [(titles[node.id] + _confidence(node.score), colors[node.id]), *((fact, None) for fact in facts)]
    entries += [(f"crowd of {plain_name(group.label)}: {', '.join(group.members)}", WHITE) for group in graph.groups]
    return with_legend(draw_graph(image, graph, colors, _SINGLE_SIDE), entries or [("Nothing was found.", None)])


def draw_pair(images: Sequence[Image.Image | None], graphs: Sequence[Graph], match: Match) -> Image.Image:
    """The reference and the generated graph side by side. Partners share a colour, and the unmatched are grey."""
    canvases = []
    for image, graph, partners in zip(images, graphs, (match.nodes, match.nodes.values()), strict=True):
        colors = dict.fromkeys((node.id for node in graph.nodes), _UNMATCHED)
        colors |= {node_id: nth_color(number) for number, node_id in enumerate(partners)}
        canvases.append(draw_graph(image, graph, colors, _PAIR_SIDE))
    top, second = LINE + 8, canvases[0].width + 12
    page = Image.new("RGB", (second + canvases[1].width, top + max(canvas.height for canvas in canvases)), PAPER)
    for left, canvas, caption in zip((0, second), canvases, ("Reference", "Generated"), strict=True):
        page.paste(canvas, (left, top))
        ImageDraw.Draw(page).text((left + 4, 4), caption, WHITE, FONT)
    entries: list[Entry] = []
    facts = described(match)
    for outcome, color in _HEADINGS.items():
        entries += [(f"{len(facts[outcome])} {outcome}", color), *((line, None) for line in facts[outcome])]
    return with_legend(page, entries)


def _confidence(score: float | None) -> str:
    return "" if score is None else f"  ({score:.2f})"


# One fact's images side by side, with only its own masks and arrows.

_SIDE = 560
_CROP_SIDE = 320
_GAP = 12
_IN_A_ROW = 4
_CHARACTER_WIDTH = 8
_MOST_LINES = 4


def draw_shown(shown: Shown, side: int = _SIDE, is_tinted: bool = True) -> Image.Image:
    """A missing image becomes a blank sheet that says so. Untinted, masks are only outlined."""
    loaded = shown.image.load()
    image = None if isinstance(loaded, str) else loaded
    width, height = image.size if image else (max(round(edge), 1) for edge in shown.image.extent(None))
    nodes, colors, titles = [], {}, {}
    for number, (annotation, (box, mask)) in enumerate(
        zip(shown.annotations, shown.image.place(shown.annotations, image), strict=True)
    ):
        corners = box and (box[0] * width, box[1] * height, box[2] * width, box[3] * height)
        name = str(number)
        nodes.append(Node(id=name, label=name, box=corners, mask=None if mask is None else Rle.from_mask(mask)))
        colors[name] = ANNOTATION_COLORS[annotation.color % len(ANNOTATION_COLORS)]
        titles[name] = annotation.node.label if annotation.is_region else title(annotation.node)
    edges = [
        Edge(source=str(arrow.source), target=str(arrow.target), relation=arrow.relation) for arrow in shown.arrows
    ]
    # Not validated: a mask need not have the image's size.
    graph = Graph.model_construct(id="", width=width, height=height, nodes=nodes, edges=edges)
    if image and not is_tinted:
        image, graph = _outlined(image, graph, colors, side)
    canvas = draw_graph(image, graph, colors, side, titles)
    if isinstance(loaded, str):
        ImageDraw.Draw(canvas).text((8, canvas.height - LINE - 6), one_line(loaded), INK, FONT)
    return canvas


def _outlined(image: Image.Image, graph: Graph, colors: Mapping[str, Color], side: int) -> tuple[Image.Image, Graph]:
    """The image with its masks' outlines, and the graph with only a point for each mask's title."""
    small, nodes = ImageOps.contain(image, (side, side)), []
    pixels, scale = np.array(small), image.width / small.width
    for node in graph.nodes:
        if node.mask and (mask := resize_mask(node.mask.to_mask(), small.size)).any():
            pixels[find_boundaries(mask)] = colors[node.id]
            x, y = (place * scale for place in deepest_point(mask)[0])
            node = node.model_copy(update={"mask": None, "box": (x, y, x, y)})
        nodes.append(node)
    return Image.fromarray(pixels), graph.model_copy(update={"nodes": nodes})


def draw_explanation(explanation: Explanation) -> Image.Image:
    captioned = [
        (name if len(side) == 1 else f"{name} {number}", draw_shown(shown))
        for name, side in (("Reference", explanation.reference), ("Generated", explanation.generated))
        for number, shown in enumerate(side, 1)
    ]
    if crop := _crop(explanation):
        captioned.append(("What the VLM was shown", crop))
    rows = [captioned[start : start + _IN_A_ROW] for start in range(0, len(captioned), _IN_A_ROW)]
    width = max(_SIDE, *(sum(max(image.width, _CROP_SIDE) + _GAP for _, image in row) + _GAP for row in rows))
    heights = [LINE + 4 + max(image.height for _, image in row) + _GAP for row in rows]
    lines = _lines(explanation, (width - 2 * _GAP) // _CHARACTER_WIDTH)
    page = Image.new("RGB", (width, sum(heights) + LINE * len(lines) + 2 * _GAP), PAPER)
    draw, top = ImageDraw.Draw(page), _GAP
    for row, height in zip(rows, heights, strict=True):
        left = _GAP
        for caption, image in row:
            draw.text((left, top), caption, WHITE, FONT)
            page.paste(image, (left, top + LINE + 4))
            left += max(image.width, _CROP_SIDE) + _GAP
        top += height
    for number, line in enumerate(lines):
        draw.text((_GAP, top + number * LINE), line, INK if number else WHITE, FONT)
    return page


def _crop(explanation: Explanation) -> Image.Image | None:
    box = explanation.check and explanation.check.box
    if not box or isinstance(image := explanation.generated[-1].image.load(), str):
        return None
    crop = image.crop(box)
    return ImageOps.contain(crop, (_CROP_SIDE, _CROP_SIDE)) if min(crop.size) else None


def _lines(explanation: Explanation, columns: int) -> list[str]:
    row = explanation.row
    texts = [row["statement"], row["question"] and f"Question: {row['question']}", f"Gold: {row['gold']}"]
    texts += [
        f"{name}: {answer_of(row, side) or '-'} ({verdict(row, side)})"
        for side, name in (("g", "Drawn"), ("u", "Answered"))
    ]
    texts += [f"{name}: {text}" for name, text in check_lines(explanation)]
    return [line for text in texts if text for line in textwrap.wrap(one_line(text), columns, max_lines=_MOST_LINES)]
