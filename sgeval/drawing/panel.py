"""A list of facts beside a picture."""

import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw

from sgeval.drawing.style import FONT, INK, LINE, PAPER, Color

_WIDTH = 460
_CHARACTERS = 54
_TALLEST = 900
_MOST_LINES = 400

# A heading has a colour; the lines under it have none.
Entry = tuple[str, Color | None]


def with_panel(picture: Image.Image, entries: Sequence[Entry]) -> Image.Image:
    lines = [(line, color) for text, color in entries for line in textwrap.wrap(text, _CHARACTERS)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [(f"... and {len(lines) - _MOST_LINES} more lines", None)]
    height = max(picture.height, min(len(lines) * LINE + 16, _TALLEST))
    rows = max((height - 16) // LINE, 1)
    page = Image.new("RGB", (picture.width + _WIDTH * -(-len(lines) // rows), height), PAPER)
    page.paste(picture)
    draw = ImageDraw.Draw(page)
    for index, (line, color) in enumerate(lines):
        column, row = divmod(index, rows)
        draw.text((picture.width + column * _WIDTH + (10 if color else 28), 8 + row * LINE), line, color or INK, FONT)
    return page
