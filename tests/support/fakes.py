"""Stand-ins for the models. They work from pixels, so an edited image gives another graph."""

import numpy as np
from PIL import Image
from scipy.special import log_softmax

from sgcore.protocols import Reply, Segment
from sgeval.extractors.pipeline import Extractor
from sgeval.extractors.questions import Verifier
from sgeval.extractors.relations.proposals import GeometricRelations
from sgeval.models.extractor import as_loaded
from sgeval.models.load import LOADERS, as_vlm

PAINTS = {"red": (220, 20, 20), "blue": (20, 60, 220), "brown": (100, 65, 30), "green": (20, 160, 20)}
PLACES = {"cup": (40, 30, 80, 80), "dining table": (0, 80, 200, 140), "vase": (150, 20, 190, 80)}


def block(left, top, right, bottom, size=(200, 140)):
    mask = np.zeros(size[::-1], dtype=bool)
    mask[top:bottom, left:right] = True
    return mask


def painted(cup="red", table="brown", vase=None):
    image = Image.new("RGB", (200, 140), "white")
    for place, color in zip(PLACES.values(), (cup, table, vase), strict=True):
        if color:
            image.paste(PAINTS[color], place)
    return image


def paint(path, cup="red", table="brown", vase=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    painted(cup, table, vase).save(path)
    return path


class BlockSegmenter:
    def __init__(self):
        self.seen = 0

    def segment(self, images):
        self.seen += len(images)
        return [
            [
                Segment(label, block(*place), 0.9)
                for label, place in PLACES.items()
                if image.getpixel(place[:2])[0] < 255
            ]
            for image in images
        ]


class ScriptedVlm:
    """`script(choice)` gives a choice's logits; None means no opinion."""

    def __init__(self, script, replies=("",)):
        self.script = script
        self.replies = list(replies)
        self.calls = []

    def score(self, views):
        self.calls.append(views)
        return [[self._score(choice) for choice in view.choices] for view in views]

    def _score(self, choice):
        return log_softmax(np.array(self.script(choice) or [0] * len(choice.options), dtype=float))

    def chat(self, images, questions, max_tokens):
        self.replies = self.replies[1:] + self.replies[:1]
        return [Reply(self.replies[-1]) for _ in questions]


def believing(odds, otherwise=-2):
    """A VLM that says yes to the verifier's statements with the given log-odds."""
    odds = {Verifier.question(statement).question: value for statement, value in odds.items()}
    return ScriptedVlm(lambda choice: [odds.get(choice.question, otherwise), 0] if "Yes" in choice.options else None)


def loaded_extractor(segmenter, settings):
    vlm = believing({"cup on dining table": 3, "vase on dining table": 3})
    return as_loaded(Extractor(segmenter, GeometricRelations(settings), vlm, settings), settings, {})


def as_judge(monkeypatch, fake):
    """Makes a fake the model behind any --judge of sgeval score."""
    monkeypatch.setitem(LOADERS, "vlm", lambda name, **_: as_vlm(fake, name, "1"))
    return fake


def raising(error):
    def fail(*_, **__):
        raise error

    return fail
