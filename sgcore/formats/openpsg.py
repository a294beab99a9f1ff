"""OpenPSG's annotation file, of which XTC-Bench's anno.json is one."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from sgcore.errors import InputError
from sgcore.formats.losses import note_losses
from sgcore.formats.reading import (
    BoxFormat,
    Drafts,
    Fields,
    FormatSource,
    Sized,
    add_masks,
    corners,
    first_of,
    grown,
    pick,
)
from sgcore.graph import Graph
from sgcore.io.json_files import read_entries
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES, STUFF, THINGS
from sgcore.protocols import Box
from sgcore.records import Text
from sgcore.wording import Notes

_LARGEST_ID = 2**24 - 1


class _Segment(BoxFormat):
    id: Text
    category_id: int
    iscrowd: bool = False
    score: float | None = None


class _Annotation(BoxFormat):
    bbox: Box | None = None
    bbox_mode: Literal[0, 1] = 0  # detectron2's XYXY_ABS and XYWH_ABS
    category_id: int | None = None


class _Image(Sized):
    image_id: Text
    file_name: str | None = None
    pan_seg_file_name: str | None = None
    segments_info: list[_Segment]
    annotations: list[_Annotation] = []
    relations: list[tuple[int, int, int]] = []


class _File(BoxFormat):
    data: list[Any]
    thing_classes: list[Text]
    stuff_classes: list[Text]
    predicate_classes: list[Text] = []


class _Split(BoxFormat):
    test_image_ids: list[Text] = []


def test_image_ids(path: Path) -> set[str]:
    return {name for _, entry in read_entries(path) for name in _Split.parse(entry, str(path)).test_image_ids}


def recognises(entry: Fields) -> bool:
    return "data" in entry and ("thing_classes" in entry or "segments_info" in first_of(entry["data"]))


def read(source: FormatSource) -> Drafts:
    for _, entry in source.entries:
        file = _File.parse(entry, str(source.path))
        classes = file.thing_classes + file.stuff_classes
        # XTC-Bench, whose files alone list `skipped`, gives the last pixel of a box; OpenPSG gives the one past it.
        growth = int("skipped" in entry)
        for number, item in enumerate(file.data):
            place = f"{source.path}, data[{number}]"
            image = _Image.parse(item, place)
            within = f"{place}, graph {image.image_id!r}"
            nodes = _nodes(image, classes, growth, within)
            add_masks(nodes, image.pan_seg_file_name, (".", "coco", "../coco"), source, image.image_id)
            edges = [
                {
                    "source": pick(nodes, subject, "segment", within)["id"],
                    "target": pick(nodes, target, "segment", within)["id"],
                    "relation": pick(file.predicate_classes, predicate, "predicate", within),
                }
                for subject, target, predicate in image.relations
            ]
            path = source.image(image.file_name, "coco", "../coco")
            yield place, {"id": image.image_id, "image": path, **image.size(), "nodes": nodes, "edges": edges}


def _nodes(image: _Image, classes: list[str], growth: int, place: str) -> list[Fields]:
    annotations = image.annotations or [_Annotation()] * len(image.segments_info)
    if len(annotations) != len(image.segments_info) or any(
        annotation.category_id not in (None, segment.category_id)
        for segment, annotation in zip(image.segments_info, annotations, strict=True)
    ):
        raise InputError(f"{place}: segments_info and annotations differ. List the same objects in the same order.")
    return [
        {
            "id": segment.id,
            "label": pick(classes, segment.category_id, "class", place),
            "box": shape.bbox and (corners(*shape.bbox) if shape.bbox_mode else grown(shape.bbox, growth)),
            "score": segment.score,
            **({"iscrowd": 1} if segment.iscrowd else {}),
        }
        for segment, shape in zip(image.segments_info, annotations, strict=True)
    ]


def write(graphs: Iterable[Graph], notes: Notes) -> Iterator[str]:
    """The file in pieces. Other words follow PSG's own, whose indices trained models rely on."""
    classes = {label: index for index, label in enumerate(CLASSES)}
    predicates = {predicate: index for index, predicate in enumerate(PREDICATES)}
    yield '{"data": [\n'
    for number, graph in enumerate(graphs):
        yield (",\n" if number else "") + json.dumps(_image(graph, classes, predicates, notes))
    if added := len(classes) - len(CLASSES):
        notes.add(f"labels that are not PSG classes were added to the end of stuff_classes: {added}")
    tables = {
        "thing_classes": THINGS,
        "stuff_classes": [*STUFF, *list(classes)[len(CLASSES) :]],
        "predicate_classes": list(predicates),
        "test_image_ids": [],
    }
    yield "\n], " + json.dumps(tables).removeprefix("{") + "\n"


def _image(graph: Graph, classes: dict[str, int], predicates: dict[str, int], notes: Notes) -> Fields:
    lost = ("masks", "attributes", "attribute scores", "relation scores", "groups", "checks", "provenance")
    note_losses(graph, "openpsg", lost, notes, kept=("iscrowd",))
    if not all(node.box for node in graph.nodes):
        notes.add("some nodes have no box, which OpenPSG's own tools need", graph.id)
    keeps_ids = all(_is_segment_id(node.id) for node in graph.nodes)
    if not keeps_ids:
        notes.add("openpsg needs numbers as node ids, so the nodes were numbered from 1", graph.id)
    segments, annotations = [], []
    for number, node in enumerate(graph.nodes, 1):
        category = classes.setdefault(node.label, len(classes))
        shared = {"category_id": category} | ({} if node.score is None else {"score": node.score})
        kind = {"iscrowd": int(bool((node.model_extra or {}).get("iscrowd"))), "isthing": int(category < len(THINGS))}
        segments.append({"id": int(node.id) if keeps_ids else number, **shared, **kind})
        annotations.append({"bbox": node.box, "bbox_mode": 0, **shared})
    position = {node.id: index for index, node in enumerate(graph.nodes)}
    return {
        "image_id": graph.id,
        "file_name": graph.image,
        "width": graph.width,
        "height": graph.height,
        "segments_info": segments,
        "annotations": annotations,
        "relations": [
            [position[edge.source], position[edge.target], predicates.setdefault(edge.relation, len(predicates))]
            for edge in graph.edges
        ],
    }


def _is_segment_id(text: str) -> bool:
    return text.isdecimal() and len(text) < 9 and str(int(text)) == text and 0 < int(text) <= _LARGEST_ID
