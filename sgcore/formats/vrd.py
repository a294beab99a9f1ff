"""The Visual Relationship Detection data set, whose words are indices into two files beside the annotations."""

from pathlib import Path

from sgcore.errors import InputError
from sgcore.formats.reading import BoxFormat, Drafts, Fields, FormatSource, Sized, as_object, first_of, pick
from sgcore.io.json_files import read_entries
from sgcore.io.paths import as_path, listed, locate
from sgcore.protocols import Box

WORD_FILES = ("objects.json", "predicates.json")
SIZE_FILES = "*image_metadata.json"


class _Object(BoxFormat):
    category: int
    bbox: Box  # top, bottom, left, right


class _Relation(BoxFormat):
    predicate: int
    subject: _Object
    object: _Object


class _Scene(BoxFormat):
    relations: list[_Relation]


def recognises(entry: Fields) -> bool:
    if not entry or not all(isinstance(value, list) for value in entry.values()):
        return False
    first = first_of(next((value for value in entry.values() if value), None))
    if not first:
        return all(name.lower().endswith((".jpg", ".png")) for name in entry)
    return isinstance(first.get("subject"), dict) and "category" in first["subject"]


def read(source: FormatSource) -> Drafts:
    labels, predicates = (_words(source.path, name) for name in WORD_FILES)
    sizes = {
        name: Sized.parse(size, f"{file}, image {name!r}")
        for file in listed(source.path.parent, SIZE_FILES)
        for place, entry in read_entries(file)
        for name, size in as_object(entry, place).items()
    }
    for whole, entry in source.entries:
        for name, relations in as_object(entry, whole).items():
            place = f"{source.path}, image {name!r}"
            fields = _graph(_Scene.parse({"relations": relations}, place), labels, predicates, place)
            image = source.image(name, "sg_test_images", "sg_train_images")
            yield place, {"id": as_path(name).stem, "image": image, **sizes.get(name, Sized()).size(), **fields}


def _graph(scene: _Scene, labels: list[str], predicates: list[str], place: str) -> Fields:
    # VRD has no object ids: an equal class and box mean the same object.
    nodes: dict[tuple[int, Box], Fields] = {}

    def node_id(thing: _Object) -> str:
        top, bottom, left, right = thing.bbox
        label = pick(labels, thing.category, "class", place)
        node = {"id": f"n{len(nodes) + 1}", "label": label, "box": (left, top, right, bottom)}
        return str(nodes.setdefault((thing.category, thing.bbox), node)["id"])

    edges = [
        {
            "source": node_id(relation.subject),
            "target": node_id(relation.object),
            "relation": pick(predicates, relation.predicate, "predicate", place),
        }
        for relation in scene.relations
    ]
    return {"nodes": list(nodes.values()), "edges": edges}


def _words(annotations: Path, name: str) -> list[str]:
    path = locate(annotations.parent, name)
    if not path.is_file():
        raise InputError(f"{annotations}: VRD's words are indices into {name}, which is absent. Put it in this folder.")
    words = [word for _, word in read_entries(path)]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"{path}: is not a list of names. Use the file that came with {annotations.name}.")
    return words
