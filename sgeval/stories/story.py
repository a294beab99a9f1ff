"""From a run and a fact to the pictures, marks and replies behind it, whatever the benchmark."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.graph import Check, Graph, Node
from sgcore.graph_files import image_path, read_graphs
from sgcore.json_files import read_entries
from sgcore.run import RunFolder
from sgcore.traces import Trace, View, read_traces
from sgeval.stories.pictures import Arrow, Mark, Picture, Shown
from sgeval.stories.replies import Replies, Reply
from sgeval.stories.untraced import recover_traces

Row = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Story:
    """Each side has at least one picture, which may lack its image.

    `pairs` holds the id of each reference node of the fact, with that of its generated partner.
    `check` is guided extraction's, of the last generated picture.
    """

    row: Row
    reference: list[Shown]
    generated: list[Shown]
    pairs: list[tuple[str, str | None]]
    replies: list[Reply]
    check: Check | None = None


def tell(path: Path | None, rows: Sequence[Row]) -> list[Story]:
    """The stories of some rows of a run's fact table. A run that was never written has only its rows to tell."""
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
    replies, stories = Replies(folder.judge_replies if folder else None), []
    for row in rows:
        trace = traces.get(row["fact"], Trace())
        stated = row["gold"] if row["kind"] == "relation" else None
        generated = drawings.show(trace.generated, trace.graph, trace.partners, None)
        checks = (graph.checks if (graph := generated[-1].picture.graph) else None) or []
        stories.append(
            Story(
                row,
                references.show(trace.reference, trace.graph, trace.nodes, stated),
                generated,
                list(zip(trace.nodes, trace.partners, strict=True)),
                replies.of(row["fact"], trace.queries),
                checks[trace.check] if trace.check is not None and trace.check < len(checks) else None,
            )
        )
    return stories


class _Gallery:
    """One side's pictures."""

    def __init__(self, file: Path | None, wanted: set[Any]) -> None:
        entries = read_entries(file) if file and file.is_file() else ()
        own = (
            Graph.parse(entry, at) for at, entry in entries if not isinstance(entry, dict) or entry.get("id") in wanted
        )
        self.graphs, self._folder = {graph.id: graph for graph in own}, file.parent if file else Path()
        self._pictures: dict[tuple[object, ...], list[Picture]] = {}

    def show(self, view: View, graph: str | None, ids: Sequence[str | None], stated: str | None) -> list[Shown]:
        """`stated` labels the arrow of a reference. A drawing's arrows are whatever was found between the partners."""
        key = (graph, view.images, view.graph_file)
        if key not in self._pictures:
            self._pictures[key] = self._open(view, graph)
        *earlier, last = self._pictures[key]
        nodes = {node.id: node for node in last.graph.nodes if node.id in ids} if last.graph else {}
        marks = [Mark(nodes[name], color) for color, name in enumerate(ids) if name in nodes]
        arrows = _arrows(last.graph, marks, stated) if last.graph and len(marks) == 2 else ()
        for color, (name, box) in enumerate(view.regions):
            marks.append(Mark(Node.model_construct(id=name, label=name, box=box), color, is_region=True))
        return [*map(Shown, earlier), Shown(last, tuple(marks), arrows)]

    def _open(self, view: View, name: str | None) -> list[Picture]:
        graph = self.graphs.get(name or "") or _outside_graph(view.graph_file)
        own = image_path(graph, self._folder) if graph and name in self.graphs else None
        paths = [_tidy(Path(image)) for image in view.images or filter(None, [own])]
        return [*map(Picture, paths[:-1]), Picture(paths[-1] if paths else None, graph, view.segments)]


def _arrows(graph: Graph, marks: Sequence[Mark], stated: str | None) -> tuple[Arrow, ...]:
    if stated is not None:
        return (Arrow(0, 1, stated),)
    ends = [mark.node.id for mark in marks]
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
