"""COCO's panoptic annotations: objects, with no attributes or relations."""

from sgcore.errors import InputError
from sgcore.formats.reading import BoxFormat, Drafts, Fields, FormatSource, Sized, add_masks, corners, first_of
from sgcore.protocols import Box
from sgcore.records import Text


class _Segment(BoxFormat):
    id: Text
    category_id: Text
    bbox: Box | None = None
    iscrowd: bool = False


class _Annotation(BoxFormat):
    image_id: Text
    file_name: str | None = None
    segments_info: list[_Segment]


class _Image(Sized):
    id: Text
    file_name: str | None = None


class _Category(BoxFormat):
    id: Text
    name: Text


class _File(BoxFormat):
    images: list[_Image] = []
    annotations: list[_Annotation]
    categories: list[_Category]


def recognises(entry: Fields) -> bool:
    return "segments_info" in first_of(entry.get("annotations"))


def read(source: FormatSource) -> Drafts:
    part = source.path.stem.removeprefix("panoptic_")
    for _, entry in source.entries:
        file = _File.parse(entry, str(source.path))
        images = {image.id: image for image in file.images}
        labels = {category.id: category.name for category in file.categories}
        for number, annotation in enumerate(file.annotations):
            name = annotation.image_id
            place = f"{source.path}, annotations[{number}]"
            nodes = [_node(segment, labels, f"{place}, graph {name!r}") for segment in annotation.segments_info]
            add_masks(nodes, annotation.file_name, (source.path.stem, f"../{source.path.stem}", "."), source, name)
            image = images.get(name) or _Image(id=name)
            path = source.image(image.file_name, f"../{part}", part, f"../images/{part}")
            yield place, {"id": name, "image": path, **image.size(), "nodes": nodes}


def _node(segment: _Segment, labels: dict[str, str], place: str) -> Fields:
    if segment.category_id not in labels:
        raise InputError(f"{place}: segment {segment.id} has category {segment.category_id}. Add it to categories.")
    box = corners(*segment.bbox) if segment.bbox else None
    crowd = {"iscrowd": 1} if segment.iscrowd else {}
    return {"id": segment.id, "label": labels[segment.category_id], "box": box, **crowd}
