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

from sgcore.errors import InputError
from sgcore.io.paths import first_file
from sgcore.io.text_files import read_text
from sgcore.limits import NAMES
from sgcore.records import Record, Score, Text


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
    # In log-odds: the yes below which a relation falls, and how much more the VLM may like it reversed.
    # At 0, the default VLM would lose a third of true relations.
    least_yes: float = -1.0
    reversal_tolerance: NonNegativeFloat = 1.0
    # Whether attributes that a small VLM invents readily must reach the `sure` of their table.
    attribute_bars: bool = True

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

    @property
    def is_guided(self) -> bool:
        return self.extraction == "guided"

    @property
    def method(self) -> str | None:
        """As outputs name it. Blind extraction with `UNNAMED_EXTRACTION` goes unnamed, as it is in stored outputs."""
        is_unnamed = all(getattr(self, name) == value for name, value in UNNAMED_EXTRACTION.items())
        return None if is_unnamed else self.extraction

    @property
    def depends_on_ids(self) -> bool:
        """Whether equal pixels under two ids can give two graphs."""
        return bool(self.panoptic or self.relation_scores)


# The presets, and which settings go together.

# The bars that were fitted for the usual VLM, with what they are for any other.
FITTED_BARS: dict[str, JsonValue] = {"least_yes": 0, "reversal_tolerance": 0, "attribute_bars": False}
_USUAL_VLM, _USUAL_DETECTOR = Settings().vlm, Settings().detector
_KMAX_TEST = "MODEL.KMAX_DEEPLAB.TEST"

# A preset's segmenter is kept apart from the rest, since its settings must go when another is named.
_SEGMENTERS: dict[str, dict[str, JsonValue]] = {
    "cpu": {},
    "gpu": {"segmenter": "tue-mps/coco_panoptic_eomt_large_640", "coco_order": True},
    "xtc": {
        "imports": ["kmax_deeplab"],
        "detectron2_options": {
            f"{_KMAX_TEST}.CLASS_THRESHOLD_THING": 0.7,
            f"{_KMAX_TEST}.CLASS_THRESHOLD_STUFF": 0.5,
            f"{_KMAX_TEST}.PIXEL_CONFIDENCE_THRESHOLD": 0.4,
            f"{_KMAX_TEST}.OVERLAP_THRESHOLD": 0.8,
        },
    },
}
_REST: dict[str, dict[str, JsonValue]] = {
    "cpu": {"attribute_views": 1},
    "gpu": {"vlm": "Qwen/Qwen3-VL-8B-Instruct", "locator": "google/owlv2-base-patch16-ensemble", "attribute_views": 1},
    "xtc": {"longest_side": 1281, "verification": "marked"},
}
# Measured for the usual detector and VLM, and so set for no others.
_DETECTOR_SIDE, _VIEW_SIDE = 480, 256
# What an output was made with, if it does not name its extraction.
UNNAMED_EXTRACTION: dict[str, JsonValue] = {
    "extraction": "blind",
    "detector_side": 0,
    "view_side": 0,
    "attribute_views": 2,
}

# The settings of each way to find segments and relations. A way is named after the setting that picks it.
_SEGMENTING = {
    "detector": (
        *("detector", "masker", "namer", "detector_side"),
        *("thing_threshold", "stuff_threshold", "min_stuff_area", "max_stuff_regions"),
    ),
    "segmenter": ("segment_threshold", "coco_order"),
    "detectron2_config": ("detectron2_weights", "detectron2_options", "imports"),
    "panoptic": ("panoptic_masks",),
}
_RELATING = {
    "geometry": ("candidate_threshold", "pairs_per_segment"),
    "fair_psg": ("fair_psg_python", "no_relation_threshold", "predicate_threshold"),
    "relation_scores": ("no_relation_threshold", "predicate_threshold"),
}
_OTHER_PARTS = (*list(_SEGMENTING)[1:], *list(_RELATING)[1:])
_OWN_PARTS = ("detectron2_config", "panoptic", "fair_psg", "relation_scores")
BLIND_ONLY = (
    *("masker", "namer", "stuff_threshold", "min_stuff_area", "max_stuff_regions", *_RELATING["geometry"]),
    *("verification", "caption_weight", "relation_threshold", "vocabulary", "attribute_views"),
    *("attribute_threshold", "min_attribute_pixels", "min_confidence", "crowd_size", "crowd_margin"),
    *FITTED_BARS,
)


def with_extraction(settings: Settings, guided: bool | None) -> Settings:
    """`guided` is None where a command can go either way, and so leaves it to the settings."""
    own = ["the xtc preset"] * (settings.preset == "xtc") + [name for name in _OWN_PARTS if getattr(settings, name)]
    if guided is None:
        guided = settings.extraction == "guided" if settings.extraction else not own
    if guided and own:
        raise InputError(f"guided extraction finds its own objects and relations, and cannot use {own[0]}. Drop one.")
    return settings.model_copy(update={"extraction": "guided" if guided else "blind"})


def with_preset(settings: Settings, preset: str) -> Settings:
    """The preset fills in whatever was not given."""
    given = settings.model_dump(exclude_unset=True)
    replaced = given.keys() & {"detector", "masker", "namer", "segmenter", "panoptic"} or (
        preset != "xtc" and settings.detectron2_config
    )
    segmenter = {} if replaced else _SEGMENTERS[preset]
    chosen = segmenter | _REST[preset] | given
    uncalibrated = (
        {} if chosen.get("vlm", _USUAL_VLM) == _USUAL_VLM else {"yes_weight": 1, "caption_weight": 0, **FITTED_BARS}
    )
    if uncalibrated or any(map(chosen.get, _OTHER_PARTS)):
        uncalibrated["min_confidence"] = 0
    sides = {}
    if preset != "xtc" and chosen.get("vlm", _USUAL_VLM) == _USUAL_VLM:
        sides["view_side"] = _VIEW_SIDE
    others = any(map(chosen.get, list(_SEGMENTING)[1:]))
    if preset != "xtc" and chosen.get("detector", _USUAL_DETECTOR) == _USUAL_DETECTOR and not others:
        sides["detector_side"] = _DETECTOR_SIDE
    return Settings.parse(uncalibrated | sides | chosen | {"preset": preset}, "the options")


def check_parts(settings: Settings) -> None:
    """Refuses a part that is half named, and a setting that would be silently without effect."""
    if settings.preset == "xtc":
        if settings.imports and not settings.detectron2_config:
            raise InputError("the xtc preset needs kMaX-DeepLab. Pass --detectron2-config and --detectron2-weights.")
        if not (settings.fair_psg or settings.relation_scores):
            raise InputError(
                "the xtc preset needs Fair-PSG. Pass --fair-psg and --fair-psg-python, or --relation-scores."
            )
    _check_one_way(settings, _SEGMENTING, "segments")
    _check_one_way(settings, _RELATING, "relations")
    if settings.detectron2_config and not settings.detectron2_weights:
        # A configuration's own MODEL.WEIGHTS is usually the backbone that training started from.
        raise InputError(f"{settings.detectron2_config}: its weights are not named. Pass --detectron2-weights.")
    if settings.fair_psg and not settings.fair_psg_python:
        raise InputError(f"{settings.fair_psg}: Fair-PSG runs in an environment of its own. Pass --fair-psg-python.")


def _check_one_way(settings: Settings, ways: dict[str, tuple[str, ...]], product: str) -> None:
    built_in, *others = ways
    named = [way for way in others if getattr(settings, way)]
    if len(named) > 1:
        raise InputError(f"{named[0]} and {named[1]} each say where the {product} come from. Keep one of them.")
    used = named[0] if named else built_in
    for way, names in ways.items():
        for name in names:
            if name not in ways[used] and getattr(settings, name) != Settings.model_fields[name].default:
                remedy = "choose the cpu preset" if way == built_in else f"set {way}"
                raise InputError(
                    f"{name} has no effect in the {settings.preset} preset with {product} from {used}. "
                    f"Leave it out, or {remedy}."
                )
