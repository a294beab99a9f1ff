"""Everything that decides what is extracted. The defaults are the `cpu` preset."""

from typing import Literal

from pydantic import ConfigDict, NonNegativeInt, PositiveInt

from sgcore.records import Record, Score, Text


class Settings(Record):
    model_config = ConfigDict(extra="forbid")

    detector: Text = "facebook/detr-resnet-50"
    masker: Text = "facebook/sam-vit-base"
    vlm: Text = "HuggingFaceTB/SmolVLM-500M-Instruct"
    device: Text = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    # Images worked on together. None is 1 on a CPU, where more gain nothing, and 8 on an accelerator.
    batch_size: PositiveInt | None = None

    longest_side: PositiveInt = 1024
    thing_threshold: Score = 0.9
    stuff_threshold: Score = 0.25
    min_stuff_area: Score = 0.03
    max_stuff_regions: NonNegativeInt = 8

    candidate_threshold: Score = 0.2
    relation_threshold: Score = 0.5
    pairs_per_segment: NonNegativeInt = 2

    attribute_threshold: Score = 0.5
    min_attribute_pixels: NonNegativeInt = 400

    crowd_size: PositiveInt = 3
    crowd_margin: NonNegativeInt = 10
