"""A loaded extractor: its signature, and what a worker does with a batch of images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL.Image import Image
from pydantic import JsonValue

from sgcore.errors import ImageError, SgevalError
from sgcore.graph import Graph
from sgcore.ids import digest_json
from sgcore.images import digest_pixels, load_image
from sgcore.io.text_files import packaged_table
from sgeval.extractors.guided import pipeline as guided_pipeline
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import Plan
from sgeval.extractors.pipeline import REVISION, Extractor
from sgeval.extractors.settings import (
    BLIND_ONLY,
    FITTED_BARS,
    Settings,
)
from sgeval.models.cache import ReplyCache
from sgeval.models.loaded import LoadedModel, raise_if_device_fault

# These say where a model is or how it is run. The fingerprint has its revision instead.
_PLACES = {
    *("preset", "device", "batch_size", "vlm", "detector", "masker", "namer", "segmenter", "panoptic"),
    *("panoptic_masks", "detectron2_config", "detectron2_weights", "fair_psg", "fair_psg_python", "relation_scores"),
    *("locator", "extraction"),
}
# At their defaults these are not in a fingerprint, so that stored graphs which predate them are resumed.
_IF_SET = ("detector_side", "view_side", "attribute_views", "vocabulary", "object_threshold", *FITTED_BARS)


LoadedExtractor = LoadedModel[Extractor | GuidedExtractor, Settings]


def as_loaded(
    extractor: Extractor | GuidedExtractor,
    settings: Settings,
    models: dict[str, dict[str, str]],
    vlm_settings: Mapping[str, JsonValue] | None = None,
) -> LoadedExtractor:
    """`settings` has every automatic choice resolved. `vlm_settings` change the VLM's replies, besides its revision."""
    is_guided = isinstance(extractor, GuidedExtractor)
    settings = settings.model_copy(update={"extraction": "guided" if is_guided else "blind"})
    # Only the masker and a local VLM follow `dtype`, and the VLM's settings say so themselves.
    unused = set() if "masker" in models else {"dtype"}
    unused |= {name for name in _IF_SET if getattr(settings, name) == Settings.model_fields[name].default}
    signed = settings.model_dump(exclude=_PLACES | unused | set(BLIND_ONLY if is_guided else ()))
    revisions = {role: model["revision"] for role, model in models.items()}
    tables = [packaged_table("sgeval.extractors", name) for name in ("attributes", "relations", "stuff")]
    tables += [packaged_table("sgcore", name) for name in ("lexicon", "vocabulary")]
    if is_guided or settings.vocabulary:
        guided = {"guided": is_guided, "revision": guided_pipeline.REVISION}
        tables.append(guided | packaged_table("sgeval.extractors", "guided"))
    signature = digest_json([REVISION, signed, revisions, vlm_settings or {}, tables])[:12]
    return LoadedModel(extractor, settings.preset, signature, settings, models)


def blind_extractor(loaded: LoadedExtractor) -> Extractor:
    assert isinstance(loaded.model, Extractor)
    return loaded.model


class ImageToExtract(NamedTuple):
    """An image or its file, and what guided extraction looks for in it."""

    name: str
    source: Path | Image
    plan: Plan | None = None

    @property
    def place(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else self.name


@dataclass
class Batch:
    """`unreadable` are the images' faults and `failed` are ours; each maps an id to a message."""

    signature: str
    graphs: list[Graph] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)


def graph_cache(loaded: LoadedExtractor) -> ReplyCache:
    """Its keys are the digest of an image's pixels, and its plan's digest or its id if those matter, or else None."""
    return ReplyCache(loaded.signature, loaded.models)


def extract_batch(loaded: LoadedExtractor, wanted: Sequence[ImageToExtract]) -> Batch:
    """The cache comes first, and no bad image stops the rest."""
    sources = {source.name: source for source in wanted}
    batch, images = Batch(loaded.signature), dict[str, Image]()
    cache, keys = graph_cache(loaded), {}
    for name, source, plan in wanted:
        try:
            image = load_image(source) if isinstance(source, Path) else source
        except ImageError as error:
            batch.unreadable[name] = str(error)
            continue
        keys[name] = digest_pixels(image), plan.digest if plan else name if loaded.settings.depends_on_ids else None
        if known := cache.get(keys[name]):
            batch.graphs.append(Graph.model_validate(known | {"id": name}))
        else:
            images[name] = image
    for graph in _extract(loaded, images, sources, batch.failed):
        cache.put(keys[graph.id], graph.model_dump(mode="json", exclude_none=True))
        batch.graphs.append(graph)
    return batch


def _extract(
    loaded: LoadedExtractor, images: dict[str, Image], sources: Mapping[str, ImageToExtract], failed: dict[str, str]
) -> list[Graph]:
    try:
        if isinstance(loaded.model, GuidedExtractor):
            return loaded.model.extract(images, {name: plan for name, _, plan in sources.values() if plan})
        return loaded.model.extract(images) if images else []
    except SgevalError:
        raise
    except Exception as error:
        raise_if_device_fault(error)
        if len(images) > 1:
            return [graph for entry in images.items() for graph in _extract(loaded, dict([entry]), sources, failed)]
        [name] = images
        failed[name] = f"{sources[name].place}: extraction failed ({type(error).__name__}: {error})"
        return []
