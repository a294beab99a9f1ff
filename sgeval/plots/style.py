"""Sizes, colours and text. Settings hold only while we draw, so the user's own stay as they were."""

import textwrap
import unicodedata
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# In inches: one column of a two-column paper, and both.
COLUMN, PAGE = 3.4, 7.0
POINTS = 72
LARGE, NORMAL, SMALL = 8.0, 7.0, 6.0

# Okabe and Ito's palette. Every series has a shape of its own too.
BLUE, ORANGE, GREEN, RED, SKY, PINK = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7"
SERIES_COLOURS, SERIES_SHAPES = (BLUE, ORANGE, GREEN, PINK), "os^D"
INK, MUTED, FAINT, SHADE = "#1a1a1a", "#595959", "#bdbdbd", "#efefef"

_SETTINGS: dict[Any, Any] = {
    "font.size": NORMAL,
    "axes.labelsize": LARGE,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "lines.linewidth": 0.8,
    "patch.linewidth": 0.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "sgeval",
}
_LONGEST = 72


def styled() -> AbstractContextManager[None]:
    return mpl.rc_context(_SETTINGS)


def tidy(ax: Axes, xlabel: str = "", ylabel: str = "") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set(linewidth=0.6, color=MUTED)
    ax.tick_params(labelsize=NORMAL, length=2.5, width=0.6, pad=2, color=MUTED)
    ax.grid(visible=False)
    ax.set_axisbelow(True)
    ax.set_xlabel(xlabel, fontsize=LARGE, labelpad=3)
    ax.set_ylabel(ylabel, fontsize=LARGE, labelpad=3)


def plain(text: str) -> str:
    """One line, without the control characters that no font draws and that SVG cannot hold."""
    unfit = ("Cc", "Cf", "Cs", "Cn")
    return " ".join("".join(" " if unicodedata.category(letter) in unfit else letter for letter in text).split())


def shortened(texts: Sequence[str], longest: int = _LONGEST) -> list[str]:
    """Long ones lose their middle, unless two would then read alike."""
    whole, half = list(map(plain, texts)), longest // 2
    cut = [text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}" for text in whole]
    return [short if cut.count(short) == 1 else text for short, text in zip(cut, whole, strict=True)]


@lru_cache(maxsize=4096)
def width_of(text: str, size: float = NORMAL) -> float:
    """In points, with a little to spare, as hinting widens small type."""
    font = FontProperties(size=size)
    lines = text.split("\n")
    return 1.04 * max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)


def wrapped(text: str, room: float, size: float = NORMAL) -> str:
    """Broken into lines of at most `room` points."""
    if not text or (width := width_of(text, size)) <= room:
        return text
    letters = max(int(len(text) * room / width), 1)
    while width_of(lines := textwrap.fill(text, letters), size) > room and letters > 1:
        letters = int(letters * 0.95)
    return lines


def line_count(texts: Sequence[str]) -> int:
    return max(text.count("\n") + 1 for text in texts)


def room_of(ax: Axes) -> float:
    """The width, in points, that an axis has for itself and its labels."""
    cell = ax.get_subplotspec()
    share = len(cell.colspan) / cell.get_gridspec().ncols if cell else ax.get_position().width
    return share * ax.figure.bbox.width / ax.figure.dpi * POINTS
