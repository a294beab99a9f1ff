"""Sources of segments and relations that need more than pixels: an image's id, or a whole batch at once."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from PIL.Image import Image

from sgcore.ids import plain_id
from sgcore.protocols import Relation, Segment

Size = tuple[int, int]


class SegmentedImage(NamedTuple):
    """`image` and the masks may be shrunk from `full_size`, which is width, then height."""

    id: str
    full_size: Size
    image: Image
    segments: Sequence[Segment]


@runtime_checkable
class StoredSegments(Protocol):
    def read(self, image_id: str, full_size: Size, size: Size) -> list[Segment]:
        """The segments of an image of `full_size`, with masks of `size`."""


@runtime_checkable
class BatchRelationModel(Protocol):
    def propose_all(self, scenes: Sequence[SegmentedImage]) -> list[list[Relation]]:
        """Each scene's candidates for verification."""


def spellings(image_id: str) -> list[str]:
    """Other tools' files call 000000000139.jpg image 139."""
    return [image_id, plain_id(image_id)]
