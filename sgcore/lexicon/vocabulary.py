"""The 133 classes, the 56 predicates, and the attribute keys of each supercategory."""

from sgcore.io.text_files import packaged_table

_TABLE = packaged_table("sgcore", "vocabulary")

THINGS: tuple[str, ...] = tuple(_TABLE["things"])
STUFF: tuple[str, ...] = tuple(_TABLE["stuff"])
CLASSES = THINGS + STUFF
PREDICATES: tuple[str, ...] = tuple(_TABLE["predicates"])
SUPERCATEGORIES: dict[str, tuple[str, ...]] = {
    name: tuple(entry["labels"]) for name, entry in _TABLE["supercategories"].items()
}
_KEYS: dict[str, tuple[str, ...]] = {
    label: tuple(entry["keys"]) for entry in _TABLE["supercategories"].values() for label in entry["labels"]
}


def attribute_keys(label: str) -> tuple[str, ...]:
    return _KEYS.get(label, ())


def plain_name(label: str) -> str:
    """The label as a person would say it: "sky" for `sky-other-merged`."""
    return str(_TABLE["plain_names"].get(label, label))
