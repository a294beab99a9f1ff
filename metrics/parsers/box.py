"""The box that a reply gives."""

import re

from sgcore.protocols import Box
from sgeval.metrics.parsers.text import final_text

# Digits inside a word, as in "x1" or "bbox_2d", are no coordinate.
_NUMBER = r"(?<![\w.])-?(?:\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})(?!\.?\d)(?:px)?"
_NAMED = re.compile(
    rf"\b(x_?(?:[12]|min|max)|y_?(?:[12]|min|max)|left|top|right|bottom)[\"']? ?[:=] ?[\"']?({_NUMBER})"
)
_CORNERS = (("x1", "xmin", "left"), ("y1", "ymin", "top"), ("x2", "xmax", "right"), ("y2", "ymax", "bottom"))
_TOKEN = re.compile(r"<(?:loc|bin)_?(\d{1,9})>")
_BETWEEN = r"(?:[\s,;\"']{1,8}|[)\]][\s,-]{0,3}(?:(?:to|and) )?[(\[])"
_RUN = re.compile(rf"{_NUMBER}(?:{_BETWEEN}{_NUMBER})*+")
_ONE = re.compile(_NUMBER)
_ANNOUNCED = re.compile(r"\b(?:final|answer)\b\D{0,40}\Z")
_WINDOW = 48


def read_box(reply: str) -> Box | None:
    """Left, top, right and bottom, on the reply's own scale. Of several boxes, only one called the answer counts."""
    text = _TOKEN.sub(r" \1 ", final_text(reply).casefold())
    runs = [(run.start(), _ONE.findall(run[0])) for run in _RUN.finditer(text)]
    listed = [(start, numbers) for start, numbers in runs if len(numbers) == 4]
    stated = [numbers for start, numbers in listed if _ANNOUNCED.search(text[max(0, start - _WINDOW) : start])]
    candidates = stated[-1:] or [numbers for _, numbers in listed] or [_by_name(text)]
    boxes = {tuple(float(number.removesuffix("px")) for number in numbers) for numbers in candidates}
    if len(boxes) != 1 or len(box := boxes.pop()) != 4:
        return None
    left, top, right, bottom = box
    return (left, top, right, bottom) if left < right and top < bottom else None


def _by_name(text: str) -> list[str]:
    named = [(name.replace("_", ""), number) for name, number in _NAMED.findall(text)]
    corners = [{number for name, number in named if name in names} for names in _CORNERS]
    return [corner.pop() for corner in corners] if all(len(corner) == 1 for corner in corners) else []
