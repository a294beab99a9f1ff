"""From a preset, a TOML file and flags to a ready extractor."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.hashing import digest_json
from sgcore.tables import packaged_table, read_toml
from sgeval.console import warn
from sgeval.extractors.guided import pipeline as guided_pipeline
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.pipeline import REVISION, Extractor
from sgeval.extractors.presets import BLIND_ONLY, UNNAMED_EXTRACTION, check_parts, with_extraction, with_preset
from sgeval.extractors.settings import Settings
from sgeval.final_answers import CONFIG_TABLE

if TYPE_CHECKING:
    from sgeval.backends.devices import Placement

_ACCELERATED_BATCH = 8
_FAIR_PSG_BATCH = 64
# These say where a model is or how it is run. The fingerprint has its revision instead.
_PLACES = {
    *("preset", "device", "batch_size", "vlm", "detector", "masker", "namer", "segmenter", "panoptic"),
    *("panoptic_masks", "detectron2_config", "detectron2_weights", "fair_psg", "fair_psg_python", "relation_scores"),
    *("locator", "extraction"),
}
# At their defaults these are not in a fingerprint, so that stored graphs which predate them are resumed.
_IF_SET = ("detector_side", "view_side", "attribute_views", "vocabulary", "object_threshold")


@dataclass(frozen=True)
class ReadyExtractor:
    """`settings` has every automatic choice resolved. Weights load on first use.

    `vlm_settings` is what changes the VLM's replies, besides its revision.
    """

    extractor: Extractor | GuidedExtractor
    settings: Settings
    models: dict[str, dict[str, str]]
    vlm_settings: dict[str, JsonValue] = field(default_factory=dict)

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes the graphs, beyond rounding."""
        # Only the masker and a local VLM follow `dtype`, and the VLM's settings say so themselves.
        unused = set() if "masker" in self.models else {"dtype"}
        unused |= {name for name in _IF_SET if getattr(self.settings, name) == Settings.model_fields[name].default}
        is_guided = isinstance(self.extractor, GuidedExtractor)
        settings = self.settings.model_dump(exclude=_PLACES | unused | set(BLIND_ONLY if is_guided else ()))
        revisions = {role: model["revision"] for role, model in self.models.items()}
        tables = [packaged_table("sgeval.extractors", name) for name in ("attributes", "relations", "stuff")]
        tables += [packaged_table("sgcore", name) for name in ("lexicon", "vocabulary")]
        if is_guided or self.settings.vocabulary:
            tables.append(
                {"guided": is_guided, "revision": guided_pipeline.REVISION}
                | packaged_table("sgeval.extractors", "guided")
            )
        return digest_json([REVISION, settings, revisions, self.vlm_settings, tables])[:12]

    @property
    def extraction(self) -> str | None:
        """As outputs name it. Blind extraction with `UNNAMED_EXTRACTION` goes unnamed, as it is in stored outputs."""
        if isinstance(self.extractor, GuidedExtractor):
            return "guided"
        settings = self.settings.model_dump() | {"extraction": "blind"}
        return None if all(settings[name] == value for name, value in UNNAMED_EXTRACTION.items()) else "blind"

    @property
    def blind(self) -> Extractor:
        assert isinstance(self.extractor, Extractor)
        return self.extractor

    @property
    def depends_on_ids(self) -> bool:
        """Whether equal pixels under two ids can give two graphs."""
        return bool(self.settings.panoptic or self.settings.relation_scores)


def read_settings(
    config: Path | None,
    flags: Mapping[str, object],
    guided: bool | None = False,
    recorded: Mapping[str, JsonValue] | None = None,
) -> Settings:
    """Flags override the file, then what the output has `recorded`, then the preset.

    What was recorded for another method than the one asked for is dropped.
    `guided` is as in `with_extraction`. The models of `auto` are left to `prepare_extractor`.
    """
    chosen: dict[str, JsonValue] = {}
    if config:
        chosen = {name: value for name, value in read_toml(config).items() if name != CONFIG_TABLE}
        if unknown := sorted(chosen.keys() - Settings.model_fields.keys()):
            raise InputError(
                f"{config}: unknown setting {unknown[0]!r}. Use one of: {', '.join(Settings.model_fields)}."
            )
        Settings.parse(chosen, str(config))
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in flags.items()
        if value not in (None, ())  # flags that were not passed
    }
    named = {**chosen, **given}
    asked = Settings.parse({"preset": "auto", **named}, "the options")
    if guided is not None and asked.extraction not in (None, "guided" if guided else "blind"):
        warn(f"extraction = {asked.extraction!r} is not used here: only a reference guides extraction.")
    settings, recorded = with_extraction(asked, guided), recorded or {}
    is_open = guided is None and asked.extraction is None and settings.extraction == "guided"
    if is_open or recorded.get("extraction") == settings.extraction:
        settings = with_extraction(Settings.parse({"preset": "auto", **recorded, **named}, "the options"), guided)
    if settings.extraction == "guided" and (idle := [name for name in BLIND_ONLY if name in named]):
        warn(f"guided extraction does not use {', '.join(idle)}.")
    return settings if settings.preset == "auto" else with_preset(settings, settings.preset)


def place(settings: Settings) -> tuple[Settings, "Placement"]:
    """Resolves the preset, the device, the precision and the batch size on this machine."""
    from sgeval.backends.devices import choose_placement
    from sgeval.served.endpoint import is_served

    placement = choose_placement(settings.device, settings.dtype)
    by_device = "gpu" if placement.device.type == "cuda" else "cpu"
    settings = with_preset(settings, by_device if settings.preset == "auto" else settings.preset)
    if settings.caption_weight and settings.extraction != "guided" and is_served(settings.vlm):
        raise InputError("a served model cannot score a caption. Leave out caption_weight.")
    usual_batch = _FAIR_PSG_BATCH if settings.fair_psg else _ACCELERATED_BATCH if placement.accelerated else 1
    settings = settings.model_copy(
        update={
            "device": str(placement.device),
            "dtype": placement.dtype_name,
            "batch_size": settings.batch_size or usual_batch,
        }
    )
    return settings, placement


def prepare_extractor(settings: Settings, tuned: bool = True) -> ReadyExtractor:
    """`tuned=False` is the yardstick of `perf/`: the libraries' own attention, and one pass a question."""
    from sgeval.backends.parts import open_detector, open_locator, open_relation_model, open_segmenter
    from sgeval.models import open_vlm
    from sgeval.served.endpoint import is_served

    settings, placement = place(settings)
    check_parts(settings)
    if settings.preset == "xtc" and not is_served(settings.vlm):
        raise InputError("the xtc preset needs a served Qwen3-VL. Pass --vlm MODEL@http://HOST:PORT/v1.")
    relation_model, relating = open_relation_model(settings)
    vlm = open_vlm(settings.vlm, settings.device, settings.dtype, packed=tuned, scores=True)
    extractor: Extractor | GuidedExtractor
    if settings.extraction == "guided":
        (detector, finding), (locator, locating) = open_detector(settings, placement), open_locator(settings, placement)
        extractor = GuidedExtractor(detector, locator, vlm.vlm, settings)
    else:
        segmenter, finding = open_segmenter(settings, placement, tuned)
        further, locating = open_locator(settings, placement) if settings.vocabulary else (None, {})
        extractor = Extractor(segmenter, relation_model, vlm.vlm, settings, further)
    return ReadyExtractor(extractor, settings, finding | locating | relating | {"vlm": vlm.record}, vlm.settings)
