"""From a preset, a TOML file and flags to a loaded extractor."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL.Image import Image
from pydantic import JsonValue

from sgcore.errors import ImageError, InputError, SgevalError
from sgcore.graph import Graph
from sgcore.ids import digest_json
from sgcore.images import digest_pixels, load_image
from sgcore.io.text_files import packaged_table, read_toml
from sgeval.extractors.guided import pipeline as guided_pipeline
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import Plan
from sgeval.extractors.pipeline import REVISION, Extractor
from sgeval.extractors.settings import (
    BLIND_ONLY,
    UNNAMED_EXTRACTION,
    Settings,
    check_parts,
    with_extraction,
    with_preset,
)
from sgeval.models.cache import ReplyCache
from sgeval.models.workers.pool import InProcess, Workers
from sgeval.models.workers.ray_cluster import current_cluster
from sgeval.support.console import warn
from sgeval.support.final_answers import CONFIG_TABLE

if TYPE_CHECKING:
    from sgeval.models.local.devices import Placement


# From a preset, a TOML file and flags to a ready extractor.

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
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.served.endpoint import is_served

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
    from sgeval.models.local.parts import load_detector, load_locator, load_relation_model, load_segmenter
    from sgeval.models.served.endpoint import is_served
    from sgeval.models.vlm import open_vlm

    settings, placement = place(settings)
    check_parts(settings)
    if settings.preset == "xtc" and not is_served(settings.vlm):
        raise InputError("the xtc preset needs a served Qwen3-VL. Pass --vlm MODEL@http://HOST:PORT/v1.")
    relation_model, relating = load_relation_model(settings)
    vlm = open_vlm(settings.vlm, settings.device, settings.dtype, packed=tuned, scores=True)
    extractor: Extractor | GuidedExtractor
    if settings.extraction == "guided":
        (detector, finding), (locator, locating) = load_detector(settings, placement), load_locator(settings, placement)
        extractor = GuidedExtractor(detector, locator, vlm.vlm, settings)
    else:
        segmenter, finding = load_segmenter(settings, placement, tuned)
        further, locating = load_locator(settings, placement) if settings.vocabulary else (None, {})
        extractor = Extractor(segmenter, relation_model, vlm.vlm, settings, further)
    return ReadyExtractor(extractor, settings, finding | locating | relating | {"vlm": vlm.record}, vlm.settings)


# What a worker does with a batch of images: the cache first, and no bad image stops the rest.


@dataclass(frozen=True)
class Extractors:
    """One extractor, or a copy of it on each worker. `settings` has every automatic choice resolved, by a worker."""

    workers: Workers[ReadyExtractor]
    fingerprint: str
    settings: Settings
    models: dict[str, dict[str, str]]
    extraction: str | None

    @property
    def is_guided(self) -> bool:
        return self.extraction == "guided"

    @classmethod
    def of(cls, ready: ReadyExtractor) -> "Extractors":
        return cls(InProcess(ready), *_describe(ready))


class ImageToExtract(NamedTuple):
    """An image, and what guided extraction looks for in it."""

    path: Path
    plan: Plan | None = None


@dataclass
class Batch:
    """`unreadable` are the images' faults and `failed` are ours; each maps an id to a message."""

    fingerprint: str
    graphs: list[Graph] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)


def open_extractors(settings: Settings) -> Extractors:
    if (cluster := current_cluster()) is None:
        return Extractors.of(prepare_extractor(settings))
    workers = cluster.workers(partial(prepare_extractor, settings))
    return Extractors(workers, *workers.ask(_describe))


def _describe(ready: ReadyExtractor) -> tuple[str, Settings, dict[str, dict[str, str]], str | None]:
    return ready.fingerprint, ready.settings, ready.models, ready.extraction


def graph_cache(ready: ReadyExtractor) -> ReplyCache:
    """Its keys are the digest of an image's pixels, and its plan's digest or its id if those matter, or else None."""
    return ReplyCache(ready.fingerprint, ready.models)


def extract_batch(ready: ReadyExtractor, sources: Mapping[str, ImageToExtract]) -> Batch:
    batch, images = Batch(ready.fingerprint), dict[str, Image]()
    cache, keys = graph_cache(ready), {}
    for name, (path, plan) in sources.items():
        try:
            image = load_image(path)
        except ImageError as error:
            batch.unreadable[name] = str(error)
            continue
        keys[name] = digest_pixels(image), plan.digest if plan else name if ready.depends_on_ids else None
        if known := cache.get(keys[name]):
            batch.graphs.append(Graph.model_validate(known | {"id": name}))
        else:
            images[name] = image
    for graph in _extract(ready, images, sources, batch.failed):
        cache.put(keys[graph.id], graph.model_dump(mode="json", exclude_none=True))
        batch.graphs.append(graph)
    return batch


def _extract(
    ready: ReadyExtractor, images: dict[str, Image], sources: Mapping[str, ImageToExtract], failed: dict[str, str]
) -> list[Graph]:
    try:
        if isinstance(ready.extractor, GuidedExtractor):
            return ready.extractor.extract(images, {name: plan for name, (_, plan) in sources.items() if plan})
        return ready.extractor.extract(images) if images else []
    except SgevalError:
        raise
    except Exception as error:
        if len(images) > 1:
            return [graph for entry in images.items() for graph in _extract(ready, dict([entry]), sources, failed)]
        [name] = images
        failed[name] = f"{sources[name].path}: extraction failed ({type(error).__name__}: {error})"
        return []
