"""One fact's pictures side by side, with only its own masks and arrows."""

import textwrap

from PIL import Image, ImageDraw, ImageOps

from sgcore.graph import Edge, Graph, Node
from sgcore.masks import Rle
from sgeval.drawing.picture import draw_graph
from sgeval.drawing.style import FONT, INK, LINE, MARK_COLORS, PAPER, WHITE, one_line, title
from sgeval.stories.pictures import Shown
from sgeval.stories.story import Story
from sgeval.stories.telling import check_lines, verdict

_SIDE = 560
_CROP_SIDE = 320
_GAP = 12
_IN_A_ROW = 4
_CHARACTER_WIDTH = 8
_MOST_LINES = 4


def draw_shown(shown: Shown, side: int = _SIDE) -> Image.Image:
    """A missing image becomes a blank sheet that says so."""
    loaded = shown.picture.load()
    image = None if isinstance(loaded, str) else loaded
    width, height = image.size if image else (max(round(edge), 1) for edge in shown.picture.extent(None))
    nodes, colors, titles = [], {}, {}
    for number, (mark, (box, mask)) in enumerate(
        zip(shown.marks, shown.picture.place(shown.marks, image), strict=True)
    ):
        corners = box and (box[0] * width, box[1] * height, box[2] * width, box[3] * height)
        name = str(number)
        nodes.append(Node(id=name, label=name, box=corners, mask=None if mask is None else Rle.from_mask(mask)))
        colors[name] = MARK_COLORS[mark.color % len(MARK_COLORS)]
        titles[name] = mark.node.label if mark.is_region else title(mark.node)
    edges = [
        Edge(source=str(arrow.source), target=str(arrow.target), relation=arrow.relation) for arrow in shown.arrows
    ]
    # Not validated: a mask need not have the image's size.
    graph = Graph.model_construct(id="", width=width, height=height, nodes=nodes, edges=edges)
    picture = draw_graph(image, graph, colors, side, titles)
    if isinstance(loaded, str):
        ImageDraw.Draw(picture).text((8, picture.height - LINE - 6), one_line(loaded), INK, FONT)
    return picture


def draw_story(story: Story) -> Image.Image:
    captioned = [
        (name if len(side) == 1 else f"{name} {number}", draw_shown(shown))
        for name, side in (("Reference", story.reference), ("Generated", story.generated))
        for number, shown in enumerate(side, 1)
    ]
    if crop := _crop(story):
        captioned.append(("What the VLM was shown", crop))
    rows = [captioned[start : start + _IN_A_ROW] for start in range(0, len(captioned), _IN_A_ROW)]
    width = max(_SIDE, *(sum(max(picture.width, _CROP_SIDE) + _GAP for _, picture in row) + _GAP for row in rows))
    heights = [LINE + 4 + max(picture.height for _, picture in row) + _GAP for row in rows]
    lines = _lines(story, (width - 2 * _GAP) // _CHARACTER_WIDTH)
    page = Image.new("RGB", (width, sum(heights) + LINE * len(lines) + 2 * _GAP), PAPER)
    draw, top = ImageDraw.Draw(page), _GAP
    for row, height in zip(rows, heights, strict=True):
        left = _GAP
        for caption, picture in row:
            draw.text((left, top), caption, WHITE, FONT)
            page.paste(picture, (left, top + LINE + 4))
            left += max(picture.width, _CROP_SIDE) + _GAP
        top += height
    for number, line in enumerate(lines):
        draw.text((_GAP, top + number * LINE), line, INK if number else WHITE, FONT)
    return page


def _crop(story: Story) -> Image.Image | None:
    box = story.check and story.check.box
    if not box or isinstance(image := story.generated[-1].picture.load(), str):
        return None
    crop = image.crop(box)
    return ImageOps.contain(crop, (_CROP_SIDE, _CROP_SIDE)) if min(crop.size) else None


def _lines(story: Story, columns: int) -> list[str]:
    row = story.row
    texts = [row["statement"], row["question"] and f"Question: {row['question']}", f"Gold: {row['gold']}"]
    texts += [
        f"{name}: {row[f'{side}_answer'] or '-'} ({verdict(row, side)})"
        for side, name in (("g", "Drawn"), ("u", "Answered"))
    ]
    texts += [f"{name}: {text}" for name, text in check_lines(story)]
    return [line for text in texts if text for line in textwrap.wrap(one_line(text), columns, max_lines=_MOST_LINES)]
