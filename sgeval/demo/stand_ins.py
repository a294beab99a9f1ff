"""What stands in for a model's drawing of each photo: a copy of it, with one known edit or none."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PIL.Image import Image
from PIL.ImageOps import mirror

from sgeval.demo.edits import ellipse, erase, recolor


class StandIn(NamedTuple):
    edit: str
    make: Callable[[Image], Image]


# fmt: off
_SAUCER = [
    (75, 215), (78, 182), (87, 152), (103, 124), (124, 102), (149, 84), (180, 69), (415, 104), (441, 129), (463, 160),
    (476, 193), (480, 225), (477, 260), (464, 296), (442, 328), (411, 355), (371, 376), (326, 388), (280, 391),
    (235, 387), (190, 374), (150, 353), (117, 324), (94, 290), (80, 255),
]
_INSIDE_OF_CUP = ellipse(172, 16, 409, 205)
_SPOON = [ellipse(325, 235, 406, 326), [(397, 70), (424, 70), (409, 130), (406, 130)]]
_SUIT = [
    (113, 205), (150, 195), (310, 215), (345, 250), (372, 340), (372, 512), (40, 512), (24, 470), (18, 440), (22, 400),
    (24, 340), (33, 312), (40, 292), (52, 264), (70, 240), (98, 220),
]
# fmt: on
_FLOWERS = [(150, 70), (465, 70), (490, 427), (150, 427)]

STAND_INS = {
    "coffee": StandIn(
        "cup and saucer recoloured blue",
        partial(recolor, old=10, new=220, spread=40, inside=_SAUCER, outside=[_INSIDE_OF_CUP, *_SPOON]),
    ),
    "astronaut": StandIn("suit recoloured blue", partial(recolor, old=12, new=215, spread=22, inside=_SUIT)),
    "rocket": StandIn("rocket removed", partial(erase, left=280, top=115, right=402, bottom=407)),
    "pagoda": StandIn("mirrored", mirror),
    "flower": StandIn("flowers recoloured purple", partial(recolor, old=25, new=275, spread=45, inside=_FLOWERS)),
    "cat": StandIn("unedited", Image.copy),
}
