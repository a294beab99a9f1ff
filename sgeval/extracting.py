"""What a worker does with a batch of images: the cache first, and no bad image stops the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL.Image import Image

from sgcore.errors import ImageError, SgevalError
from sgcore.graph import Graph
from sgcore.images import digest_pixels, load_image
from sgeval import presets
from sgeval.cache import ReplyCache
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import Plan
from sgeval.extractors.settings import Settings
from sgeval.presets import ReadyExtractor
from sgeval.scaling.ray_cluster import current_cluster
from sgeval.scaling.workers import InProcess, Workers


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


class Source(NamedTuple):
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
        return Extractors.of(presets.prepare_extractor(settings))
    workers = cluster.workers(partial(presets.prepare_extractor, settings))
    return Extractors(workers, *workers.ask(_describe))


def _describe(ready: ReadyExtractor) -> tuple[str, Settings, dict[str, dict[str, str]], str | None]:
    return ready.fingerprint, ready.settings, ready.models, ready.extraction


def graph_cache(ready: ReadyExtractor) -> ReplyCache:
    """Its keys are the digest of an image's pixels, and its plan's digest or its id if those matter, or else None."""
    return ReplyCache(ready.fingerprint, ready.models)


def extract_batch(ready: ReadyExtractor, sources: Mapping[str, Source]) -> Batch:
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
    ready: ReadyExtractor, images: dict[str, Image], sources: Mapping[str, Source], failed: dict[str, str]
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
