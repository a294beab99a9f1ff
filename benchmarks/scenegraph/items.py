"""Telling which item a name means."""

from collections.abc import Callable, Collection


def item_finder(items: Collection[str]) -> Callable[[str], str | None]:
    """The item, or its sample, that a name means. COCO pads its file names with zeros; XTC-Bench does not."""
    unpadded = {item.lstrip("0"): item for item in items if item.isdecimal()}
    if len(unpadded) < sum(item.isdecimal() for item in items):
        unpadded = {}

    def scene(name: str) -> str | None:
        return name if name in items else unpadded.get(name.lstrip("0")) if name.isdecimal() else None

    def find(name: str) -> str | None:
        stem, _, number = name.rpartition("~")
        return scene(name) or (f"{item}~{number}" if number.isdecimal() and (item := scene(stem)) else None)

    return find
