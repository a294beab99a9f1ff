"""Visual Genome, whose files each tell a part of an image's graph."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field, field_validator

from sgcore.errors import InputError
from sgcore.formats.reading import BoxFormat, Drafts, Fields, FormatSource, PlacedEntry, Sized, first_of
from sgcore.io.json_files import read_entries
from sgcore.io.paths import locate
from sgcore.records import Text, WordList
from sgcore.wording import Notes

# In the order in which they are joined: the first to describe an object gives its name and box.
PARTS = ("scene_graphs.json", "objects.json", "attributes.json", "relationships.json", "region_graphs.json")
SIZE_FILE = "image_data.json"

_LISTS = ("objects", "relationships", "attributes", "regions")


class _Object(PlacedEntry):
    object_id: Text = Field(validation_alias=AliasChoices("object_id", "id"))
    name: str = ""
    names: WordList = []
    attributes: WordList = []
    merged_object_ids: list[Text] = []

    def label(self) -> str:
        return next((name.strip() for name in (self.name, *self.names) if name.strip()), "")


class _Relationship(BoxFormat):
    relationship_id: Text | None = None
    predicate: Text
    subject: _Object | None = None
    object: _Object | None = None
    subject_id: Text | None = None
    object_id: Text | None = None


class _Region(BoxFormat):
    objects: list[_Object] = []
    relationships: list[_Relationship] = []


class _Image(Sized):
    image_id: Text = Field(validation_alias=AliasChoices("image_id", "id"))


class _Part(_Image, _Region):
    attributes: list[_Object] = []
    regions: list[_Region] = []

    @field_validator("attributes", mode="before")
    @classmethod
    def _unwrap(cls, records: Any) -> Any:
        """Visual Genome's Python driver nests each record when it adds them to scene_graphs.json."""
        if not isinstance(records, list):
            return records
        return [record.get("attribute", record) if isinstance(record, dict) else record for record in records]


def recognises(entry: Fields) -> bool:
    lists = [entry[name] for name in _LISTS if isinstance(entry.get(name), list)]
    if not lists or "nodes" in entry or "boxes" in entry:
        return False
    marks = ("object_id", "relationship_id", "region_id")
    marked = any(mark in first_of(items) for items in lists for mark in marks)
    return marked or ("image_id" in entry and not any(lists))


def read(source: FormatSource) -> Drafts:
    """The entries may come from several files; those of different files with one image id are joined."""
    images: dict[str, list[tuple[str, _Part]]] = {}
    for place, entry in source.entries:
        part = _Part.parse(entry, place)
        if not any(name in entry for name in _LISTS):
            raise InputError(f"{place}: has no objects, relationships, attributes or regions. Check the file.")
        if part.regions and not any(region.model_fields_set for region in part.regions):
            raise InputError(f"{place}: these regions have phrases but no graphs. Use region_graphs.json.")
        parts = images.setdefault(part.image_id, [])
        if parts and _file_of(parts[-1][0]) == _file_of(place):
            raise InputError(
                f"{place}: graph id {part.image_id!r} was already used at {parts[-1][0]}. Give each its own id."
            )
        parts.append((place, part))
    sizes = _sizes(locate(source.path.parent, SIZE_FILE))
    for name, parts in images.items():
        image = source.image(f"{name}.jpg", "VG_100K", "VG_100K_2", "images/VG_100K", "images2/VG_100K_2")
        fields = {"id": name, "image": image, **sizes.get(name, parts[0][1]).size()}
        yield " with ".join(place for place, _ in parts), fields | _join(name, parts, source.notes)


def _file_of(place: str) -> str:
    return place.rpartition(", ")[0]


def _sizes(path: Path) -> dict[str, _Image]:
    images = [_Image.parse(entry, place) for place, entry in read_entries(path)] if path.is_file() else []
    return {image.image_id: image for image in images}


def _join(name: str, parts: list[tuple[str, _Part]], notes: Notes) -> Fields:
    for place, part in parts:
        if repeated := [key for key, count in Counter(thing.object_id for thing in part.objects).items() if count > 1]:
            raise InputError(f"{place}: graph {name!r} has two nodes with id {repeated[0]!r}. Give each its own id.")
    listed = {thing.object_id: thing for _, part in parts for thing in part.objects}
    # Later releases merged duplicate objects, and the other files still use the old ids.
    merged: dict[str | None, str] = {
        old: key for key, thing in listed.items() for old in thing.merged_object_ids if old not in listed
    }
    nodes: dict[str, Fields] = {}
    for thing in (thing for _, part in parts for thing in _mentions(part)):
        key = merged.get(thing.object_id, thing.object_id)
        node = nodes.setdefault(key, {"id": key, "label": thing.label(), "box": thing.box(), "attributes": []})
        node["label"] = node["label"] or thing.label()
        if thing.label() and thing.label().lower() != node["label"].lower():
            notes.add("Visual Genome gives some objects several names, of which the first was kept", name)
        node["attributes"] = list(dict.fromkeys([*node["attributes"], *map(str.strip, thing.attributes)]))
    edges: dict[object, Fields] = {}
    for link in (link for _, part in parts for region in (part, *part.regions) for link in region.relationships):
        subject = link.subject.object_id if link.subject else link.subject_id
        target = link.object.object_id if link.object else link.object_id
        edge = {
            "source": merged.get(subject, subject),
            "target": merged.get(target, target),
            "relation": link.predicate.lower(),
        }
        edges.setdefault((link.relationship_id, *edge.values()), edge)
    return {"nodes": list(nodes.values()), "edges": list(edges.values())}


def _mentions(part: _Part) -> Iterator[_Object]:
    yield from (*part.objects, *part.attributes)
    for region in part.regions:
        yield from region.objects
    for region in (part, *part.regions):
        yield from (thing for link in region.relationships for thing in (link.subject, link.object) if thing)
