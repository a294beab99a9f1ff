"""GQA's scene graphs: its own map from image id to graph, or a list of annotations with parallel lists."""

from sgcore.errors import InputError
from sgcore.formats.reading import BoxFormat, Drafts, Fields, FormatSource, PlacedEntry, Sized, as_object, pick
from sgcore.io.paths import as_path
from sgcore.protocols import Box
from sgcore.records import Text, WordList


class _Relation(BoxFormat):
    name: Text
    object: Text


class _Object(PlacedEntry):
    name: Text
    attributes: WordList = []
    relations: list[_Relation] = []


class _Scene(Sized):
    objects: dict[Text, _Object]


class _Lists(Sized):
    labels: list[Text]
    bboxes: list[Box] = []
    attributes: list[WordList] = []
    relations: list[tuple[int, Text, int]] = []


class _Item(BoxFormat):
    data_path: Text
    annotation: _Lists


def recognises(entry: Fields) -> bool:
    first = next(iter(entry.values()), None)
    return _is_item(entry) or (isinstance(first, dict) and isinstance(first.get("objects"), dict))


def _is_item(entry: Fields) -> bool:
    return "annotation" in entry and "data_path" in entry


def read(source: FormatSource) -> Drafts:
    for place, entry in source.entries:
        if _is_item(as_object(entry, place)):
            yield place, _from_lists(_Item.parse(entry, place), source, place)
            continue
        for name, scene in entry.items():
            within = f"{source.path}, image {name!r}"
            yield within, _from_objects(name, _Scene.parse(scene, within), source)


def _from_objects(name: str, scene: _Scene, source: FormatSource) -> Fields:
    nodes = [
        {"id": key, "label": thing.name, "box": thing.box(), "attributes": thing.attributes}
        for key, thing in scene.objects.items()
    ]
    edges = [
        {"source": key, "target": relation.object, "relation": relation.name}
        for key, thing in scene.objects.items()
        for relation in thing.relations
    ]
    return {"id": name, "image": source.image(f"{name}.jpg"), **scene.size(), "nodes": nodes, "edges": edges}


def _from_lists(item: _Item, source: FormatSource, place: str) -> Fields:
    name, lists = as_path(item.data_path).stem, item.annotation
    place = f"{place}, graph {name!r}"
    nodes: list[Fields] = [{"id": str(index), "label": label} for index, label in enumerate(lists.labels)]
    for field, key, values in (("box", "bboxes", lists.bboxes), ("attributes", "attributes", lists.attributes)):
        if values and len(values) != len(nodes):
            raise InputError(f"{place}: has {len(nodes)} labels and {len(values)} {key}. Give one for each label.")
        for node, value in zip(nodes, values, strict=False):
            node[field] = value
    edges = [
        {
            "source": pick(nodes, subject, "object", place)["id"],
            "target": pick(nodes, target, "object", place)["id"],
            "relation": predicate,
        }
        for subject, predicate, target in lists.relations
    ]
    return {"id": name, "image": source.image(item.data_path), **lists.size(), "nodes": nodes, "edges": edges}
