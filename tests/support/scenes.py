"""A small study, made with the fakes."""

from pathlib import Path

import pandas as pd
from PIL import Image

from sgeval import load_run
from tests.support.fakes import paint

TOY = "python:tests.support.toy_model:Toy"


def build_suite(sgeval, size):
    """Every photo differs, so that none is served from another's place in the cache."""

    for number in range(size):
        path = paint(Path(f"photos/{number}.png"), cup=("red", "blue", "green")[number % 3])
        with Image.open(path) as image:
            image.putpixel((0, 0), (number, 0, 0))
            image.save(path)
    sgeval("extract", "photos", "-o", "graphs.jsonl")
    sgeval("build", "graphs.jsonl", "-o", "suite")


def assert_same_run(first, second):
    first, second = load_run(first), load_run(second)
    pd.testing.assert_frame_equal(first.facts, second.facts)
    assert (first.signature, first.summary["metrics"]) == (second.signature, second.summary["metrics"])
