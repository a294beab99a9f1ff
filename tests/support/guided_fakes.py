"""Stand-ins for guided extraction's models, which know what was painted on each image."""

import re
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.special import log_softmax

from sgcore.images import digest_pixels
from sgcore.protocols import Reply
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.segmentation.things import Detection, Located
from sgeval.models.extractor import as_loaded
from tests.support import fakes

SIZE = (400, 300)


class Thing(NamedTuple):
    """The detector calls it `detected`, and the locator knows it by any of `names`. `says` are its true options."""

    names: str
    box: tuple
    color: str = "brown"
    detected: str | None = None
    says: tuple = ()


class World:
    """A segmenter, a detector, a locator and a VLM in one."""

    def __init__(self):
        self.scenes, self.views, self.rounds, self.located, self.detected = {}, [], 0, [], 0

    def paint(self, *things):
        image = Image.new("RGB", SIZE, (200, 200, 200))
        for thing in things:
            image.paste(fakes.PAINTS[thing.color], thing.box)
        self.scenes[digest_pixels(image)] = things
        return image

    def _things(self, image):
        return self.scenes.get(digest_pixels(image), ())

    def segment(self, images):
        return [[] if image.size == SIZE else fakes.BlockSegmenter().segment([image])[0] for image in images]

    def detect(self, image, threshold):
        self.detected += 1
        return [Detection(thing.detected, thing.box, 0.95) for thing in self._things(image) if thing.detected]

    def locate(self, image, names):
        """Each object has two boxes, as a real locator gives several."""
        self.located.append(names)
        things = self._things(image)
        boxes = [np.add(thing.box, shift) for thing in things for shift in (0, 2)]
        odds = [[0 if name[2:] in t.names.split("/") else -9 for name in names] for t in things for _ in range(2)]
        return Located(np.array([*boxes, (0, 0, 9, 9)], dtype=float), np.array([*odds, [-9] * len(names)], dtype=float))

    def score(self, views):
        self.views += views
        self.rounds += bool(views)
        return [[log_softmax(self._logits(view.image, choice)) for choice in view.choices] for view in views]

    def chat(self, images, prompts, max_tokens):
        return [Reply("Acme.") for _ in prompts]

    def _logits(self, image, choice):
        if asked := re.fullmatch("Is there any (.+) in the picture.", choice.question):
            return [3.0 if any(asked[1] in thing.names.split("/") for thing in self._things(image)) else -3.0, 0]
        shown = {color for _, color in image.getcolors(1 << 16)}
        centre = image.getpixel((image.width // 2, image.height // 2))
        things = [thing for things in self.scenes.values() for thing in things if fakes.PAINTS[thing.color] in shown]
        true = {said for thing in things for said in thing.says}
        true |= {color for color, paint in fakes.PAINTS.items() if paint == centre}
        if choice.options == ("Yes", "No"):
            return [3.0 if any(said in choice.question for said in true) else -3.0, 0]
        return [5.0 * (option.lower() in true) for option in choice.options]

    def ready(self, settings):
        if settings.extraction != "guided":
            return fakes.loaded_extractor(self, settings)
        return as_loaded(GuidedExtractor(self, self, self, settings), settings, {})


class Blocks(World):
    """Sees the images of `fakes.paint`, in any process."""

    def _things(self, image):
        painted = {paint: color for color, paint in fakes.PAINTS.items()}
        return [
            Thing(label, place, painted[pixel], label)
            for label, place in fakes.PLACES.items()
            if image.size == (200, 140) and (pixel := image.getpixel(place[:2])) in painted
        ]
