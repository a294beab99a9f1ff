import numpy as np
import pytest
from PIL import Image

from sgeval.extractors.segmentation.composed import ComposedSegmenter
from sgeval.extractors.segmentation.stuff import name_stuff, number_regions
from sgeval.extractors.segmentation.things import Detection, MaskGuess, segment_things
from sgeval.extractors.settings import Settings
from tests.support.fakes import block

IMAGE = Image.new("RGB", (200, 140))
TOP, BOTTOM = block(0, 0, 200, 70), block(0, 70, 200, 140)


class Prompter:
    """Fills a box, besides a surer guess at a part of it; a point selects its half of the image."""

    def in_box(self, box):
        left, top = box[:2]
        return [MaskGuess(block(left, top, left + 5, top + 5), 0.99), MaskGuess(block(*box), 0.9)]

    def at_point(self, x, y):
        return [MaskGuess(TOP if y < 70 else BOTTOM, 0.95)]

    def encode(self, images):
        return [self for _ in images]


class Detector:
    def __init__(self, *detections):
        self.detections = list(detections)

    def detect(self, image, threshold):
        return self.detections


class Liking:
    """A namer that likes some names equally, everywhere."""

    def __init__(self, *names):
        self.names = names

    def fit_patches(self, images, texts):
        fits = [0.2 * text.endswith(self.names) for text in texts]
        return np.broadcast_to(fits, (len(images), 14, 14, len(texts)))


def test_the_small_thing_lies_on_the_large_and_repeats_and_doubtful_specks_are_dropped():
    detections = [
        Detection("dining table", (0, 40, 200, 140), 0.99),
        Detection("cup", (50, 50, 90, 100), 0.95),
        Detection("vase", (51, 50, 90, 100), 0.91),
        Detection("cup", (50, 50, 70, 70), 0.92),
        Detection("spoon", (150, 50, 160, 70), 0.9),
    ]
    table, cup = segment_things(detections, Prompter(), 0.8)
    assert (table.label, cup.label, cup.score) == ("dining table", "cup", 0.95)
    assert (cup.mask == block(50, 50, 90, 100)).all()
    assert (table.mask == block(0, 40, 200, 140) & ~cup.mask).all()


def test_stuff_fills_what_things_leave_and_is_named_by_its_height():
    detector = Detector(Detection("dog", (80, 50, 120, 100), 0.99))
    [segments] = ComposedSegmenter(detector, Prompter(), Liking("the sky", "of grass"), Settings()).segment([IMAGE])
    masks = {segment.label: segment.mask for segment in segments}
    assert set(masks) == {"dog", "sky-other-merged", "grass-merged"}
    assert (np.sum(list(masks.values()), axis=0) == 1).all()
    assert masks["sky-other-merged"][0, 0]


def test_stuff_that_is_a_detected_thing_by_another_name_joins_it():
    detector = Detector(Detection("dining table", (80, 50, 120, 100), 0.99))
    [[table]] = ComposedSegmenter(detector, Prompter(), Liking("a table"), Settings()).segment([IMAGE])
    assert table.label == "dining table"
    assert table.mask.all()


HALVES = TOP + 2 * BOTTOM


def test_regions_of_one_class_are_one_segment():
    [segment] = name_stuff(IMAGE, HALVES, Liking("a fence"), 0.3, 0.03)
    assert segment.label == "fence-merged"
    assert segment.mask.all()


def test_an_unclear_region_is_left_unlabelled():
    assert name_stuff(IMAGE, HALVES, Liking("a tent", "a towel", "a net", "a roof", "a lamp"), 0.3, 0.03) == []


@pytest.mark.parametrize("regions", [0 * HALVES, 1 * block(0, 0, 20, 20)])
def test_a_picture_with_little_or_no_room_has_no_stuff(regions):
    assert name_stuff(IMAGE, regions, Liking("grass"), 0.3, 0.03) == []


def test_colour_cuts_what_the_masker_is_unsure_of():
    class Unsure:
        def at_point(self, x, y):
            return [MaskGuess(TOP, 0.1)]

    image = Image.fromarray(np.where(TOP[..., None], (90, 160, 250), (30, 120, 30)).astype(np.uint8))
    numbers = number_regions(image, ~block(0, 0, 10, 10), Unsure(), 16)
    assert numbers[0, 0] == 0
    assert 0 < numbers[20, 20] == numbers[50, 180] != numbers[120, 20]


@pytest.mark.parametrize(
    ("top", "label"), [((220, 225, 235), "sky-other-merged"), ((200, 120, 90), "building-other-merged")]
)
def test_a_bright_plain_top_is_sky_unless_its_colour_is_warm(top, label):
    image = Image.fromarray(np.where(TOP[..., None], top, (60, 60, 60)).astype(np.uint8))
    found = name_stuff(image, HALVES, Liking("the sky", "a building"), 0.3, 0.03)
    assert [segment.label for segment in found if segment.mask[0, 0]] == [label]
