"""Reading XTC-Bench's scene graphs, in which one box can stand for a merged group of segments."""

from collections.abc import Iterator
from itertools import islice, product

from sgcore.errors import InputError
from sgcore.formats.reading import BoxFormat, Drafts, Fields, FormatSource, Sized, grown
from sgcore.limits import EDGES
from sgcore.protocols import Box
from sgcore.records import Text
from sgcore.wording import Notes

_COMMENTARY = "visual_reasoning"


class _Member(BoxFormat):
    seg_id: Text
    attributes: Fields = {}


class _Box(BoxFormat):
    index: int | None = None
    id: Text | None = None
    seg_ids: list[Text] = []
    label: Text
    bbox_xyxy: Box | None = None
    score: float | None = None
    attributes: Fields = {}
    member_attributes: list[_Member] = []


class _Predicate(BoxFormat):
    predicate: Text
    predicate_score: float | None = None


class _Relation(BoxFormat):
    subject_index: int | None = None
    object_index: int | None = None
    subject_id: Text | None = None
    object_id: Text | None = None
    predicate: Text | None = None
    predicate_score: float | None = None
    predicates: list[_Predicate] | None = None


class _Scene(Sized):
    image_id: Text | None = None
    file_name: str | None = None
    boxes: list[_Box]
    relations: list[_Relation] = []


def recognises(entry: Fields) -> bool:
    boxes = entry.get("boxes")
    return isinstance(boxes, list) and all(isinstance(box, dict) for box in boxes) and "nodes" not in entry


def read(source: FormatSource) -> Drafts:
    for place, entry in source.entries:
        scene = _Scene.parse(entry, place)
        name = scene.image_id or source.path.stem.removeprefix("scene-graph_")
        if "top_relations" in entry:
            source.notes.add("these XTC-Bench relations are unverified candidates, one for each scored pair", name)
        if unread := entry.keys() & {"edges", "relationships"}:
            raise InputError(f"{place}: unknown field {min(unread)!r}. Rename it to 'relations'.")
        fields = _flatten(scene, name, f"{place}, graph {name!r}", source.notes)
        yield place, {"id": name, "image": source.image(scene.file_name), **scene.size(), **fields}


def _flatten(scene: _Scene, name: str, place: str, notes: Notes) -> Fields:
    nodes: list[Fields] = []
    groups: list[Fields] = []
    members: dict[int, list[str]] = {}
    for position, box in enumerate(scene.boxes):
        index = position if box.index is None else box.index
        if index in members:
            raise InputError(f"{place}: two boxes have index {index}. Give each its own.")
        recorded = {member.seg_id: member.attributes for member in box.member_attributes}
        ids = members[index] = box.seg_ids or list(recorded) or [box.id or str(index)]
        if strays := recorded.keys() - set(ids):
            raise InputError(f"{place}: member {min(strays)!r} of box {index} is not among its seg_ids. Add it there.")
        outline = grown(box.bbox_xyxy, 1) if box.bbox_xyxy else None
        if len(ids) == 1:
            attributes = without_commentary(box.attributes or recorded.get(ids[0], {}))
            nodes.append(
                {"id": ids[0], "label": box.label, "box": outline, "score": box.score, "attributes": attributes}
            )
            continue
        # A group's own `attributes` are a copy of one member's, and true of that member only.
        if without_commentary(box.attributes) and not recorded:
            notes.add("left out a merged group's attributes, as no member_attributes say whose they are", name)
        nodes += [
            {"id": one, "label": box.label, "attributes": without_commentary(recorded.get(one, {}))} for one in ids
        ]
        groups.append({"id": f"g{len(groups) + 1}", "label": box.label, "members": ids, "box": outline})
    flattened = (
        edge
        for number, relation in enumerate(scene.relations)
        for edge in _edges(relation, members, f"{place}, relations[{number}]")
    )
    # One relation between two large groups stands for millions of edges.
    edges = list(islice(flattened, EDGES.value + 1))
    if len(edges) > EDGES.value:
        raise InputError(f"{place}: {EDGES.refusal('the graph, with its groups taken apart,')}.")
    return {"nodes": nodes, "edges": edges, "groups": groups}


def without_commentary(attributes: Fields) -> Fields:
    return {key: values for key, values in attributes.items() if key != _COMMENTARY}


def _edges(relation: _Relation, members: dict[int, list[str]], place: str) -> Iterator[Fields]:
    sources = _end(relation.subject_index, relation.subject_id, members, place)
    targets = _end(relation.object_index, relation.object_id, members, place)
    if relation.predicate is None and relation.predicates is None:
        raise InputError(f"{place}: predicate is missing. Add it.")
    scores = {listed.predicate: listed.predicate_score for listed in relation.predicates or []}
    if relation.predicate:
        scores.setdefault(relation.predicate, relation.predicate_score)
    return (
        {"source": source, "target": target, "relation": predicate, "score": score}
        for predicate, score in scores.items()
        for source, target in product(sources, targets)
        if source != target or len(sources) == 1
    )


def _end(index: int | None, segment: str | None, members: dict[int, list[str]], place: str) -> list[str]:
    if index is None:
        if holder := next((ids for ids in members.values() if segment in ids), None):
            return holder
        raise InputError(f"{place}: names segment {segment!r}, which does not exist. Add it or correct the id.")
    if index not in members:
        raise InputError(f"{place}: names box {index}, which does not exist. Add the box or correct the index.")
    has_ids = members[index] != [str(index)]
    if has_ids and segment is not None and segment not in members[index]:
        raise InputError(f"{place}: names segment {segment!r}, which is not in box {index}. Correct one of the two.")
    return members[index]
