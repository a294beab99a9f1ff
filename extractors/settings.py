"""Everything that decides what is extracted. A preset replaces some of these defaults."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
)

from sgcore.limits import NAMES
from sgcore.paths import first_file
from sgcore.records import Record, Score, Text
from sgcore.text_files import read_text


def _as_arguments(command: object) -> object:
    if not isinstance(command, str):
        return command
    return [command] if first_file(Path(command)) == Path(command) else shlex.split(command)


def _as_names(given: object) -> object:
    """A file has one name a line. Anything that does not look like a file is names between commas."""
    if not isinstance(given, str):
        return given
    path = Path(given)
    is_file = "," not in given and (first_file(path) or path.suffix in (".txt", ".csv") or os.sep in given)
    names = re.split(r"[,;\t\r\n]", read_text(path) if is_file else given)
    if listed := [bare for name in names if (bare := name.strip().strip('"').strip())]:
        return listed
    raise ValueError(f"{given!r} holds no name")


def _distinct(names: list[str]) -> list[str]:
    NAMES.check(len(names), f"a vocabulary of {len(names):,} names")
    return sorted({" ".join(name.lower().split()) for name in names})


class Settings(Record):
    model_config = ConfigDict(extra="forbid")

    preset: Literal["auto", "cpu", "gpu", "xtc"] = "cpu"
    # None is guided wherever there is a reference, and the segments and relations are not the user's own.
    extraction: Literal["guided", "blind"] | None = None

    detector: Text = "facebook/detr-resnet-50"
    masker: Text = "facebook/sam-vit-base"
    namer: Text = "google/siglip-base-patch16-224"
    locator: Text = "google/owlvit-base-patch32"
    vlm: Text = "HuggingFaceTB/SmolVLM-500M-Instruct"
    device: Text = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    # Images worked on together. None is 1 on a CPU, where more gain nothing, 8 on an accelerator, 64 with Fair-PSG.
    batch_size: PositiveInt | None = None

    # Each of these three takes the place of the detector, the masker and the namer.
    segmenter: Text | None = None
    detectron2_config: Text | None = None
    panoptic: Text | None = None

    segment_threshold: Score = 0.8
    coco_order: bool = False
    detectron2_weights: Text | None = None
    detectron2_options: dict[str, JsonValue] = {}
    imports: list[Text] = []
    panoptic_masks: Text | None = None

    # Each of these two takes the place of the built-in relation model.
    fair_psg: Text | None = None
    relation_scores: Text | None = None

    fair_psg_python: Annotated[list[Text], BeforeValidator(_as_arguments)] = []
    no_relation_threshold: Score = 0.5
    predicate_threshold: Score = 0.4
    verification: Literal["contrast", "marked"] = "contrast"
    # Fitted for the default VLM. With any other, the presets take the yes alone, at its face value.
    yes_weight: NonNegativeFloat = 0.22
    caption_weight: NonNegativeFloat = 0.17

    longest_side: PositiveInt = 1024
    # In pixels: the shorter side of what the detector sees, and the side of a view for SmolVLM. 0 is the model's own.
    detector_side: NonNegativeInt = 0
    view_side: NonNegativeInt = 0

    # Further object names for blind extraction, which the locator and the VLM look for.
    vocabulary: Annotated[list[Text], BeforeValidator(_as_names), AfterValidator(_distinct)] = []
    object_threshold: Score = 0.5

    thing_threshold: Score = 0.8
    stuff_threshold: Score = 0.4
    min_stuff_area: Score = 0.03
    max_stuff_regions: NonNegativeInt = 16

    candidate_threshold: Score = 0.2
    relation_threshold: Score = 0.5
    pairs_per_segment: NonNegativeInt = 2

    attribute_views: Literal[1, 2] = 2
    attribute_threshold: Score = 0.5
    min_attribute_pixels: NonNegativeInt = 400

    # What `sgeval build` asks of a reference fact. It suits the scores of these models, and no others.
    min_confidence: Score = 0.8

    crowd_size: PositiveInt = 3
    crowd_margin: NonNegativeInt = 10
