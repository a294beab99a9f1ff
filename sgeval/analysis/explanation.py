"""From a run and a fact to the images, annotations and replies behind it, whatever the benchmark."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from sgcore.errors import InputError
from sgcore.graph import Check, Graph, Node, Size, extent_of
from sgcore.graph_files import image_path, read_graphs
from sgcore.images import load_image, read_segment_ids
from sgcore.io.json_files import read_entries, read_records
from sgcore.lexicon import default_lexicon
from sgcore.masks import bounding_box
from sgcore.match import Match
from sgcore.protocols import Box, Mask
from sgcore.run import JudgeReply, RunFolder, StoredReply
from sgcore.traces import REGION_SCALE, Keys, SideImages, Trace, read_traces
from sgeval.benchmarks.scenegraph.build import facts_of

# An image of a run, and what one fact points at in it. Files are opened only when they are asked for.


class Annotation(NamedTuple):
    """A node of the image's graph, or else a region. Partners on the two sides share their `color` number."""

    node: Node
    color: int
    is_region: bool = False


class Arrow(NamedTuple):
    """Between two of the annotations, by position."""

    source: int
    target: int
    relation: str


class PlacedAnnotation(NamedTuple):
    """`box` is in fractions of the image's width and height. `mask` has the image's shape, at any size."""

    box: Box | None
    mask: Mask | None


@dataclass(frozen=True, eq=False)
class RunImage:
    """All facts on one image share this object."""

    path: Path | None
    graph: Graph | None = None
    segments: Path | None = None

    def load(self) -> Image.Image | str:
        """The image, or else why there is none."""
        if self.path is None:
            return "The run records no image"
        try:
            return load_image(self.path)
        except InputError:
            return f"{self.path.name} " + ("cannot be read" if self.path.is_file() else "was not found")

    def extent(self, image: Image.Image | None) -> Size:
        """The width and height in which the graph's boxes are given."""
        return extent_of(self.graph, image)

    def place(
        self, annotations: Sequence[Annotation], image: Image.Image | None, with_masks: bool = True
    ) -> list[PlacedAnnotation]:
        try:
            segments = read_segment_ids(self.segments) if self.segments and with_masks and annotations else None
        except InputError:
            segments = None
        extent = self.extent(image) if segments is None else segments.shape[::-1]
        # Members of a crowd may have only the crowd's box.
        crowds = {member: group.box for group in (self.graph.groups if self.graph else ()) for member in group.members}
        placed = []
        for node, _, is_region in annotations:
            mask = node.mask.to_mask() if node.mask and with_masks else None
            if mask is None and segments is not None and node.id.isdecimal():
                mask = segments == int(node.id)
            if mask is not None and mask.any():
                placed.append(PlacedAnnotation(_as_fractions(bounding_box(mask), mask.shape[::-1]), mask))
            else:
                box = node.box or crowds.get(node.id)
                placed.append(
                    PlacedAnnotation(box and _as_fractions(box, (REGION_SCALE,) * 2 if is_region else extent), None)
                )
        return placed


class Shown(NamedTuple):
    """An image, as one fact sees it."""

    image: RunImage
    annotations: tuple[Annotation, ...] = ()
    arrows: tuple[Arrow, ...] = ()


def _as_fractions(box: Box, size: Sequence[float]) -> Box:
    left, top, right, bottom = (min(max(edge / size[axis % 2], 0), 1) for axis, edge in enumerate(box))
    return left, top, right, bottom


# The judge's raw replies, found by fact.


class ShownReply(NamedTuple):
    """`about` says what the judge was asked for. With no `reply`, `error` says why."""

    about: str
    judge: str
    prompt: str | None
    reply: str | None
    error: str | None = None


class Replies:
    def __init__(self, path: Path | None) -> None:
        self._by_fact: dict[str, list[ShownReply]] = defaultdict(list)
        self._by_item: dict[str | None, list[StoredReply]] = defaultdict(list)
        for place, entry in read_entries(path) if path and path.is_file() else ():
            if isinstance(entry, dict) and "keys" in entry:
                stored = StoredReply.parse(entry, place)
                self._by_item[stored.keys.get("item")].append(stored)
            else:
                graded = JudgeReply.parse(entry, place)
                about = "the answer" if graded.grade is None else f"the answer, grade {graded.grade}"
                self._by_fact[graded.fact].append(ShownReply(about, graded.judge, None, graded.reply))

    def of(self, fact: str, queries: Sequence[Keys]) -> list[ShownReply]:
        asked = (
            ShownReply(_about(stored.keys), stored.judge, stored.prompt, stored.reply, stored.error)
            for keys in queries
            for stored in self._by_item.get(keys.get("item"), ())
            if all(stored.keys.get(name) == value for name, value in keys.items())
        )
        return list(dict.fromkeys([*self._by_fact.get(fact, ()), *asked]))


def _about(keys: Keys) -> str:
    kind = keys.get("kind") or "yes_no"
    return {"yes_no": "the image", "ra": "RA", "al": "AL"}.get(kind, kind.replace("_", " "))


# What can be recovered for a run that has no `traces.parquet`.


def recover_traces(
    folder: RunFolder, rows: Sequence[Mapping[str, Any]], references: Mapping[str, Graph]
) -> dict[str, Trace]:
    """A fact's id comes from its nodes, so listing the facts anew gives them wherever the id recurs."""
    graphs = [references[item] for item in dict.fromkeys(row["item"] for row in rows) if item in references]
    nodes = {fact.fact: (*fact.nodes,) for graph in graphs for fact in facts_of(graph, default_lexicon())}
    matches = {match.id: match.nodes for match in read_records(folder.matches, Match)} if graphs else {}
    traces = {}
    for row in rows:
        own, partners = nodes.get(row["fact"], ()), matches.get(row["item"], {})
        graph = row["item"] if row["item"] in references else f"{row['task']}/{row['item']}"
        traces[row["fact"]] = Trace(queries=_queries(row), graph=graph, nodes=own, partners=(*map(partners.get, own),))
    return traces


def _queries(row: Mapping[str, Any]) -> tuple[Keys, ...]:
    """Only those that can be told from the fact's own columns."""
    item, task, question = row["item"], row["task"], row["question"]
    part = row["statement"].removesuffix(f": {row['gold']}")
    return (
        {"item": item, "task": task, "question": question, "part": None},
        {"item": item, "task": task, "part": part},
        *({"item": item, "task": of, "task_type": task, "question": question} for of in ("UEG_direct", "UEG_rewrite")),
        {"item": item, "task": None, "task_type": task},
    )


# From a run and a fact to the images, annotations and replies behind it, whatever the benchmark.

Row = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Explanation:
    """Each side has at least one image, which may lack its image.

    `pairs` holds the id of each reference node of the fact, with that of its generated partner.
    `check` is guided extraction's, of the last generated image.
    """

    row: Row
    reference: list[Shown]
    generated: list[Shown]
    pairs: list[tuple[str, str | None]]
    replies: list[ShownReply]
    check: Check | None = None


def explain_facts(path: Path | None, rows: Sequence[Row]) -> list[Explanation]:
    """The explanations of some rows of a run's fact table. A run that was never written has only its rows."""
    folder = RunFolder(path) if path else None
    facts = [row["fact"] for row in rows]
    traces = read_traces(folder.traces, facts) if folder and folder.traces.exists() else None
    if traces is None:
        wanted = {name for row in rows for name in (row["item"], f"{row['task']}/{row['item']}")}
    else:
        wanted = {trace.graph for trace in traces.values()}
    references, drawings = (
        _Gallery(file, wanted)
        for file in ((folder.reference_graphs, folder.generated_graphs) if folder else (None,) * 2)
    )
    if traces is None:
        traces = recover_traces(folder, rows, references.graphs) if folder else {}
    replies, explanations = Replies(folder.judge_replies if folder else None), []
    for row in rows:
        trace = traces.get(row["fact"], Trace())
        stated = row["gold"] if row["kind"] == "relation" else None
        generated = drawings.show(trace.generated, trace.graph, trace.partners, None)
        checks = (graph.checks if (graph := generated[-1].image.graph) else None) or []
        explanations.append(
            Explanation(
                row,
                references.show(trace.reference, trace.graph, trace.nodes, stated),
                generated,
                list(zip(trace.nodes, trace.partners, strict=False)),
                replies.of(row["fact"], trace.queries),
                checks[trace.check] if trace.check is not None and trace.check < len(checks) else None,
            )
        )
    return explanations


@dataclass(frozen=True, eq=False)
class _HeldImage(RunImage):
    image: Image.Image | None = None

    def load(self) -> Image.Image | str:
        return self.image or super().load()


def explain_in_memory(
    row: Row, trace: Trace, reference: Graph, generated: Graph | None, image: Image.Image
) -> Explanation:
    """Of an image that has no file."""
    references, drawings = _Gallery(None, set()), _Gallery(None, set())
    references.graphs, drawings.graphs = {reference.id: reference}, {reference.id: generated} if generated else {}
    stated = row["gold"] if row["kind"] == "relation" else None
    [drawn] = drawings.show(trace.generated, reference.id, trace.partners, None)
    return Explanation(
        row,
        references.show(trace.reference, reference.id, trace.nodes, stated),
        [drawn._replace(image=_HeldImage(None, generated, image=image))],
        list(zip(trace.nodes, trace.partners, strict=False)),
        [],
        generated.checks[trace.check] if generated and generated.checks and trace.check is not None else None,
    )


class _Gallery:
    """One side's images."""

    def __init__(self, file: Path | None, wanted: set[Any]) -> None:
        entries = read_entries(file) if file and file.is_file() else ()
        own = (
            Graph.parse(entry, at) for at, entry in entries if not isinstance(entry, dict) or entry.get("id") in wanted
        )
        self.graphs, self._folder = {graph.id: graph for graph in own}, file.parent if file else Path()
        self._images: dict[tuple[object, ...], list[RunImage]] = {}

    def show(self, view: SideImages, graph: str | None, ids: Sequence[str | None], stated: str | None) -> list[Shown]:
        """`stated` labels the arrow of a reference. A drawing's arrows are whatever was found between the partners."""
        key = (graph, view.images, view.graph_file)
        if key not in self._images:
            self._images[key] = self._open(view, graph)
        *earlier, last = self._images[key]
        nodes = {node.id: node for node in last.graph.nodes if node.id in ids} if last.graph else {}
        annotations = [Annotation(nodes[name], color) for color, name in enumerate(ids) if name in nodes]
        arrows = _arrows(last.graph, annotations, stated) if last.graph and len(annotations) == 2 else ()
        for color, (name, box) in enumerate(view.regions):
            annotations.append(Annotation(Node.model_construct(id=name, label=name, box=box), color, is_region=True))
        return [*map(Shown, earlier), Shown(last, tuple(annotations), arrows)]

    def _open(self, view: SideImages, name: str | None) -> list[RunImage]:
        graph = self.graphs.get(name or "") or _outside_graph(view.graph_file)
        own = image_path(graph, self._folder) if graph and name in self.graphs else None
        paths = [_tidy(Path(image)) for image in view.images or filter(None, [own])]
        return [*map(RunImage, paths[:-1]), RunImage(paths[-1] if paths else None, graph, view.segments)]


def _arrows(graph: Graph, annotations: Sequence[Annotation], stated: str | None) -> tuple[Arrow, ...]:
    if stated is not None:
        return (Arrow(0, 1, stated),)
    ends = [annotation.node.id for annotation in annotations]
    arrows = []
    for source, target in ((0, 1), (1, 0)):
        if found := [e.relation for e in graph.edges if e.source == ends[source] and e.target == ends[target]]:
            arrows.append(Arrow(source, target, ", ".join(dict.fromkeys(found))))
    return tuple(arrows)


def _outside_graph(file: Path | None) -> Graph | None:
    """The benchmark's own file, which may have gone since."""
    try:
        return next(iter(read_graphs(file, "xtc")), None) if file and file.is_file() else None
    except InputError:
        return None


def _tidy(path: Path) -> Path:
    """Without `..`, so that two runs name one image alike."""
    return Path(os.path.realpath(path.parent)) / path.name
