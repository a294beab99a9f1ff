"""Extraction as a job: resumable, written as it goes, and not stopped by one bad image."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL.Image import Image
from pydantic import JsonValue

from sgcore.errors import ImageError, InputError, SgevalError
from sgcore.graph import Graph, Provenance
from sgcore.graph_files import image_reference, read_graphs
from sgcore.ids import digest_file, plain_id
from sgcore.images import find_images, load_image
from sgcore.io.atomic import exclusive
from sgcore.io.journal import Journal, read_journal
from sgcore.io.json_files import read_record, write_records
from sgcore.io.paths import as_path
from sgcore.lexicon import load_lexicon
from sgcore.run import RunFolder, RunRecord, read_signature
from sgcore.wording import count_of, some_of
from sgeval.extractors.guided.plan import Plan, make_plan
from sgeval.extractors.settings import UNNAMED_EXTRACTION
from sgeval.models.extractor import Batch, ImageToExtract, LoadedExtractor, extract_batch
from sgeval.models.load import load_model
from sgeval.models.settings import read_settings
from sgeval.models.workers.pool import WorkerFailure, resumable_map
from sgeval.pipeline.shards import Shard, ShardStatus
from sgeval.support.console import note


@dataclass
class ExtractionReport:
    """`unreadable` are the images' faults and `failed` are ours; each maps an id to a message."""

    extracted: int = 0
    skipped: int = 0
    empty: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def failures(self) -> dict[str, str]:
        return self.unreadable | self.failed

    @property
    def warnings(self) -> list[str]:
        found = f"nothing was found in {count_of(len(self.empty), 'image')}: {some_of(self.empty)}"
        return [found] if self.empty else []


def images_to_extract(sources: Sequence[Path], overlays: Path | None) -> dict[str, Path]:
    found = find_images(sources, skip=overlays)
    if not found:
        raise InputError(f"{some_of(list(map(str, sources)))}: no images here. Pass image files, or folders of them.")
    return found


def plans_for(
    images: Mapping[str, Path], reference: Path | None, lexicons: Sequence[Path], output: Path | None
) -> dict[str, Plan]:
    """An image's reference is the graph with its id, or of that very file, or else the one whose image has its name."""
    if reference is None:
        if lexicons:
            raise InputError("a lexicon has no effect without a reference. Pass --reference, or leave out --lexicon.")
        return {}
    reference = reference / "graphs.jsonl" if (reference / "suite.json").is_file() else reference
    if output and output.resolve() == reference.resolve():
        raise InputError(f"{output}: is the reference. Write the extracted graphs to another file.")
    graphs, lexicon = read_graphs(reference), load_lexicon(lexicons)
    folder, fitting = reference if reference.is_dir() else reference.parent, defaultdict[object, list[Graph]](list)
    for graph in graphs:
        own = graph.image and as_path(graph.image)
        keys = [("file", (folder / own).resolve()), ("stem", plain_id(own.stem))] if own else []
        for key in (*keys, ("id", graph.id), ("padded", plain_id(graph.id))):
            fitting[key].append(graph)
    found = {}
    for name, path in images.items():
        ways = ("id", name), ("file", path.resolve()), ("padded", plain_id(name)), ("stem", plain_id(name))
        found[name] = next((fitting[way] for way in ways if way in fitting), [])
    if unclear := [name for name, fits in found.items() if len(fits) != 1]:
        raise InputError(
            f"{reference}: has no graph, or several, for {count_of(len(unclear), 'image')}: {some_of(unclear)}. "
            "Name each image after its graph's id, or leave it out."
        )
    return {name: make_plan(graph, lexicon) for name, [graph] in found.items()}


class Overlays(NamedTuple):
    """`save` draws a graph on its image, and writes that to the path that it is given."""

    folder: Path
    save: Callable[[Image, Graph, Path], None]


class ExtractionJob:
    """A guided extractor needs `plans`, one for each image."""

    def __init__(
        self,
        images: Mapping[str, Path],
        output: Path,
        extractor: LoadedExtractor,
        overlays: Overlays | None,
        plans: Mapping[str, Plan] | None = None,
    ) -> None:
        if overlays and overlays.folder.resolve() in {path.parent.resolve() for path in images.values()}:
            raise InputError(
                f"{overlays.folder}: holds input images, which overlays could overwrite. Choose another folder."
            )
        self.images, self.extractor, self._output, self._overlays = images, extractor, output, overlays
        self._signature, self._plans = extractor.signature, plans or {}
        self._report = ExtractionReport()
        self._digests: dict[str, str] = {}

    def run(self, force: bool, on_start: Callable[[], None] = lambda: None) -> ExtractionReport:
        """`force` drops graphs of other settings or images. Otherwise they stop the job, before `on_start`."""
        for image_id, path in self.images.items():
            try:
                self._digests[image_id] = digest_file(path)
            except OSError as error:
                self._report.unreadable[image_id] = f"{path}: cannot be read ({error.strerror}). Check the file."
        with exclusive(self._output, note, is_folder=False):
            self._finished = self._keep_finished(force)
            on_start()
            self._journal = Journal(self._output)
            sources = (ImageToExtract(name, self.images[name], self._plans.get(name)) for name in self._digests)
            size = self.extractor.settings.batch_size or 1
            resumable_map("Extracting", self.extractor.workers, extract_batch, sources, self, most=size)
        return self._report

    def has(self, source: ImageToExtract) -> bool:
        return source.name in self._finished

    def keep(self, sources: Sequence[ImageToExtract], batch: Batch | WorkerFailure) -> None:
        if isinstance(batch, WorkerFailure):
            self._report.failed |= {source.name: f"{source.place}: {batch.reason}" for source in sources}
            return
        if batch.signature != self._signature:
            raise SgevalError(
                "the workers differ in their weights or precision. Set --dtype, and give them one model cache."
            )
        for path in map(self.images.__getitem__, batch.unreadable):
            # Unreadable there but not here is a fault of the cluster, and must not count as a bad generated image.
            if _is_readable(path):
                raise SgevalError(f"{path}: a worker cannot read it. Put the images where every node sees them.")
        settings = self.extractor.settings
        self._report.unreadable |= batch.unreadable
        self._report.failed |= batch.failed
        for graph in batch.graphs:
            origin = Provenance(
                image_sha256=self._digests[graph.id],
                extractor=self._signature,
                min_confidence=None if settings.is_guided else settings.min_confidence or None,
                extraction=settings.method,
                reference=self._sought(graph.id),
            )
            self._journal.append(graph.model_copy(update={"image": self._reference(graph.id), "provenance": origin}))
            self._report.extracted += 1
            self._finish(graph)

    def count_waiting(self) -> int:
        stored = {
            (g.id, g.provenance.image_sha256)
            for g in read_journal(self._output, Graph)
            if g.provenance
            and (g.provenance.extractor, g.provenance.reference) == (self._signature, self._sought(g.id))
        }
        return sum(path.is_file() and (name, digest_file(path)) not in stored for name, path in self.images.items())

    def _keep_finished(self, force: bool) -> set[str]:
        verdicts = [(graph.id, self._holds(graph, force), graph.image) for graph in read_journal(self._output, Graph)]
        moved = any(name in self.images and image != self._reference(name) for name, _, image in verdicts)
        if moved or not all(holds for _, holds, _ in verdicts):
            kept = (graph for graph in read_journal(self._output, Graph) if self._holds(graph, force))
            write_records(self._output, map(self._relinked, kept))
        finished = {name for name, holds, _ in verdicts if holds and name in self.images}
        self._report.skipped = len(finished)
        for graph in read_journal(self._output, Graph):
            if graph.id in finished:
                self._finish(graph)
        return finished

    def _holds(self, graph: Graph, force: bool) -> bool:
        """Whether a stored graph stays. One whose image or reference was changed in place is simply out of date."""
        if graph.provenance is None or graph.provenance.extractor != self._signature:
            conflict = "was made by other models or settings"
        elif graph.id not in self.images:
            return True
        elif graph.provenance.image_sha256 == self._digests.get(graph.id):
            return graph.provenance.reference == self._sought(graph.id)
        elif graph.image == self._reference(graph.id):
            return False
        else:
            conflict = f"is of {graph.image}, which differs from {self.images[graph.id]}"
        if force:
            return False
        raise InputError(
            f"{self._output}: graph {graph.id!r} {conflict}. Write elsewhere, or pass --force to replace it."
        )

    def _sought(self, image_id: str) -> str | None:
        return self._plans[image_id].digest if image_id in self._plans else None

    def _reference(self, image_id: str) -> str:
        return image_reference(self.images[image_id], self._output.parent)

    def _relinked(self, graph: Graph) -> Graph:
        return graph.model_copy(update={"image": self._reference(graph.id)}) if graph.id in self.images else graph

    def _finish(self, graph: Graph) -> None:
        if not graph.nodes:
            self._report.empty.append(graph.id)
        if self._overlays:
            self._overlays.save(load_image(self.images[graph.id]), graph, self._overlays.folder / f"{graph.id}.png")


class ExtractStep:
    """`sgeval extract`: one shard of the images in `sources`, guided if there is a `reference`."""

    def __init__(
        self,
        sources: Sequence[Path],
        output: Path,
        config: Path | None,
        flags: Mapping[str, object],
        reference: Path | None = None,
        lexicons: Sequence[Path] = (),
        overlays: Overlays | None = None,
        shard: Shard | None = None,
    ) -> None:
        self._output, self._shard = output, shard
        self._every = images_to_extract(sources, overlays.folder if overlays else None)
        own = shard.pick(self._every) if shard else self._every
        found = {name: path for name, path in self._every.items() if name in own}
        plans = plans_for(found, reference, lexicons, output)
        self.settings = read_settings(config, flags, bool(reference), recorded_in_graphs(output))
        self.job = ExtractionJob(found, output, load_model(self.settings, "extract"), overlays, plans)

    def run(self, force: bool) -> ExtractionReport:
        status = ShardStatus(self._output, "graphs", self._shard, self._every, self.job.extractor.signature, force)
        report = self.job.run(force, status.begin)
        status.finish(report.failures)
        return report


def _is_readable(path: Path) -> bool:
    try:
        load_image(path)
    except ImageError:
        return False
    return True


# The settings with which an existing output is continued, so that a rerun does not change its method.


def recorded_in_run(output: Path | None) -> dict[str, JsonValue]:
    """The extractor is that of `eval`, or else the graph judge's."""
    if output is None:
        return {}
    try:
        parts = read_signature(str(read_record(RunFolder(output).record, RunRecord).settings.get("signature")))
    except InputError:  # the job says what is wrong with its folder
        return {}
    if judge := re.match(r"graph\(\w+,\w+(?:,(\w+))?\)", parts.get("judge", "")):
        return _settings(judge[1])
    return {} if parts.get("extractor", "none") == "none" else _settings(parts.get("extraction"))


def recorded_in_graphs(output: Path | None) -> dict[str, JsonValue]:
    try:
        first = next(iter(read_journal(output, Graph)), None) if output else None
    except InputError:
        return {}
    return _settings(first.provenance.extraction) if first and first.provenance else {}


def _settings(extraction: str | None) -> dict[str, JsonValue]:
    return {"extraction": extraction} if extraction else UNNAMED_EXTRACTION
