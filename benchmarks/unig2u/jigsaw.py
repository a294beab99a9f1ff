"""The jigsaw's g: the model is asked to draw the one right completion, which its pixels then identify."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image, Resampling

from sgcore.errors import ImageError, InputError
from sgcore.images import load_image
from sgcore.protocols import Floats
from sgcore.queries import ModelQuery, ModelUnderTest
from sgeval.benchmarks.unig2u.generation import Drawn
from sgeval.benchmarks.unig2u.items import Item

_PROMPT = (
    "The first picture lacks its bottom right quarter. One of the two patches that follow belongs there. "
    "Draw the first picture once, completed with that patch."
)
_INPUTS = 3
_THUMBNAIL = (16, 16)
# The mean difference, of 255 levels, up to which a redrawn patch is still that patch.
_FARTHEST = 40


def can_redraw(item: Item) -> bool:
    return item.task.form == "patch" and len(item.extra.images) == _INPUTS


def redraw(facts: Sequence[tuple[str, Item]], model: ModelUnderTest) -> list[Drawn]:
    """Each item comes with its fact's id."""
    seen: dict[str, str] = {}

    def query(fact: str, item: Item) -> ModelQuery:
        def mark(path: str) -> float:
            seen[fact] = _patch_drawn(Path(path), item.extra.images)
            return float(seen[fact] == item.gold[0])

        return ModelQuery(fact, f"{item.task.name}/{item.doc}", _PROMPT, tuple(item.extra.images), mark, "image")

    sides = model.ask([query(*fact) for fact in facts]) if facts else []
    return [Drawn(side, seen.get(fact)) for (fact, _), side in zip(facts, sides, strict=True)]


def _patch_drawn(drawing: Path, inputs: Sequence[Path]) -> str:
    corner = _pixels(_corner(load_image(drawing)))
    try:
        puzzle, first, second = map(load_image, inputs)
    except ImageError as error:  # not the model's fault, so not to be scored as one
        raise InputError(str(error)) from None
    # The gap comes first, so that a copy of the puzzle is no patch.
    options = {"neither": _corner(puzzle), "0": first, "1": second}
    distances = {name: float(np.abs(corner - _pixels(image)).mean()) for name, image in options.items()}
    nearest = min(distances, key=distances.__getitem__)
    return nearest if distances[nearest] <= _FARTHEST else "neither"


def _corner(image: Image) -> Image:
    return image.crop((image.width // 2, image.height // 2, image.width, image.height))


def _pixels(image: Image) -> Floats:
    return np.asarray(image.resize(_THUMBNAIL, Resampling.BOX), dtype=float)
