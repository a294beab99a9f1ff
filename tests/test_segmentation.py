import numpy as np
from PIL import Image

from extractors.segmentation.composed import ComposedSegmenter
from extractors.segmentation.parts import Detection, MaskGuess
from extractors.segmentation.stuff import StuffNamer
from extractors.segmentation.things import segment_things
from extractors.settings import Settings
from tests.fakes import ScriptedVlm, block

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


def liking(*names):
    """A VLM that likes some names equally, and has no opinion of the blank picture that it is calibrated on."""

    def script(choice):
        calibrating = len(vlm.calls[-1][0].choices) == 2
        return None if calibrating else [12 * (option.lower() in names) for option in choice.options]

    vlm = ScriptedVlm(script)
    return vlm


def test_the_small_thing_lies_on_the_large_and_repeats_are_dropped():
    detections = [
        Detection("dining table", (0, 40, 200, 140), 0.99),
        Detection("cup", (50, 50, 90, 100), 0.95),
        Detection("vase", (51, 50, 90, 100), 0.91),
        Detection("cup", (50, 50, 70, 70), 0.92),
    ]
    table, cup = segment_things(detections, Prompter())
    assert (table.label, cup.label, cup.score) == ("dining table", "cup", 0.95)
    assert (cup.mask == block(50, 50, 90, 100)).all()
    assert (table.mask == block(0, 40, 200, 140) & ~cup.mask).all()


def test_stuff_fills_what_things_leave_and_is_named_by_its_height():
    detector = Detector(Detection("dog", (80, 50, 120, 100), 0.99))
    [segments] = ComposedSegmenter(detector, Prompter(), liking("sky", "sea"), Settings()).segment([IMAGE])
    masks = {segment.label: segment.mask for segment in segments}
    assert set(masks) == {"dog", "sky-other-merged", "sea"}
    assert (np.sum(list(masks.values()), axis=0) == 1).all()
    assert masks["sky-other-merged"][0, 0]


def test_stuff_that_is_a_detected_thing_by_another_name_joins_it():
    detector = Detector(Detection("dining table", (80, 50, 120, 100), 0.99))
    [[table]] = ComposedSegmenter(detector, Prompter(), liking("table"), Settings()).segment([IMAGE])
    assert table.label == "dining table"
    assert table.mask.all()


def test_regions_of_one_class_are_one_segment():
    [[segment]] = StuffNamer(liking("fence"), 0.3).name([IMAGE], [[TOP, BOTTOM]])
    assert segment.label == "fence-merged"
    assert segment.mask.all()


def test_an_unclear_region_or_a_missed_thing_is_left_unlabelled():
    assert StuffNamer(liking(), 0.3).name([IMAGE], [[TOP]]) == [[]]
    assert StuffNamer(liking("animal"), 0.3).name([IMAGE], [[TOP]]) == [[]]
