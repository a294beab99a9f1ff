"""The scene graph."""

from collections import Counter
from html import escape
from typing import Annotated, Any, ClassVar, Self

from PIL.Image import Image
from pydantic import AfterValidator, NonNegativeInt, PositiveInt, field_validator, model_validator

from sgcore.errors import InputError
from sgcore.limits import EDGES, NODES, PIXELS
from sgcore.masks import Rle
from sgcore.protocols import Box, Kind
from sgcore.records import Record, Score, Text, Words, unless_nan

# The key of attributes that have none, as in Visual Genome.
NO_KEY = "attribute"


def _check_corners(box: Box) -> Box:
    if box[2] < box[0] or box[3] < box[1]:
        raise ValueError(f"{list(box)} ends before it starts. Write left, top, right, bottom, not width and height")
    return box


Corners = Annotated[Box, AfterValidator(_check_corners)]


def lead_of(first: Box, second: Box, axis: int) -> float:
    """How far the first's centre is to the left (0) or higher (1), as a share of the two lengths together."""
    (start, end), (other_start, other_end) = first[axis::2], second[axis::2]
    return (other_start + other_end - start - end) / 2 / (end - start + other_end - other_start or 1)


class Node(Record):
    foreign_names: ClassVar = {"attrs": "attributes", "properties": "attributes", "name": "label", "bbox": "box"}

    id: Text
    label: Text
    box: Corners | None = None
    mask: Rle | None = None
    score: Score | None = None
    attributes: dict[Text, list[Text]] = {}
    attribute_scores: dict[Text, dict[Text, Score]] = {}

    @field_validator("attributes", mode="before")
    @classmethod
    def _list_values(cls, attributes: Any) -> Any:
        if isinstance(attributes, list):
            attributes = {NO_KEY: attributes} if attributes else {}
        if not isinstance(attributes, dict):
            return attributes
        listed: dict[object, list[object]] = {}
        for key, given in attributes.items():
            # Keys lose their stray spaces later, when "color " would replace "color".
            gathered = listed.setdefault(key.strip() if isinstance(key, str) else key, [])
            gathered += given if isinstance(given, list) else [given]
        return {
            key: [str(value).lower() if isinstance(value, bool) else value for value in values if not _blank(value)]
            for key, values in listed.items()
        }


def _blank(value: object) -> bool:
    return unless_nan(value) is None or (isinstance(value, str) and not value.strip())


class Edge(Record):
    foreign_names: ClassVar = {"predicate": "relation", "subject": "source", "object": "target"}

    source: Text
    target: Text
    relation: Text
    score: Score | None = None


class Group(Record):
    """A crowd of one class. Its members stay in the graph as nodes, each with its own attributes and edges."""

    id: Text
    label: Text
    members: list[Text]
    box: Corners | None = None


# What a check is `by` where the VLM's reply, asked for twice, named none of the options.
UNREADABLE = "an unreadable reply"


class Check(Record):
    """How guided extraction settled one label, value or predicate of the reference, the `sought` one.

    `nodes` are this graph's, and none for an object that was not found. `holds` is None where it cannot be told.
    `by` is the detector, the VLM or geometry; `question` is what the VLM was asked about the crop in `box`.
    """

    kind: Kind
    nodes: list[Text] = []
    sought: Text
    key: Text | None = None
    holds: bool | None = None
    confidence: Score | None = None
    by: Text
    box: Corners | None = None
    question: str | None = None
    options: list[str] | None = None
    answer: str | None = None

    @model_validator(mode="after")
    def _check_nodes(self) -> Self:
        if self.kind != "object" and not self.nodes:
            raise ValueError(f"the check of {self.sought!r} names no node. Remove it")
        return self


class Provenance(Record):
    """What an extracted graph was made from. In a reference, its extractor vouches for facts of `min_confidence`.

    `extraction` is as in a run's signature, and `reference` is a digest of what guided extraction looked for.
    """

    image_sha256: str
    extractor: str
    min_confidence: Score | None = None
    extraction: str | None = None
    reference: str | None = None


class Graph(Record):
    """`counts` are exact, and 0 for what must be absent. `unused` are the words of the `prompt` that became no fact.

    `undecided` are the keys and the pairs that blind extraction asked about, and got no readable reply on.
    """

    foreign_names: ClassVar = {
        "relations": "edges",
        "relationships": "edges",
        "links": "edges",
        "objects": "nodes",
        "image_id": "id",
    }

    newest_format: ClassVar = "sgeval-graph/2"

    format: str = "sgeval-graph/1"
    id: Text
    prompt: Words | None = None
    category: Text | None = None
    image: Text | None = None
    width: PositiveInt | None = None
    height: PositiveInt | None = None
    nodes: list[Node]
    edges: list[Edge] = []
    groups: list[Group] = []
    counts: dict[Text, NonNegativeInt] | None = None
    unused: list[str] | None = None
    checks: list[Check] | None = None
    undecided: list[Check] | None = None
    provenance: Provenance | None = None

    @classmethod
    def parse(cls, data: object, place: str) -> Self:
        """Counts come first, since validating a million nodes takes gigabytes."""
        for name, limit in (("nodes", NODES), ("edges", EDGES)):
            if isinstance(data, dict) and isinstance(parts := data.get(name), list) and len(parts) > limit.value:
                raise InputError(f"{place}: {limit.refusal(f'a graph with {len(parts):,} {name}')}.")
        return super().parse(data, place)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if self.width and self.height:
            PIXELS.check(self.width * self.height, f"the size of graph {self.id!r}, {self.width} by {self.height},")
        ids = Counter(node.id for node in self.nodes)
        if repeated := [node_id for node_id, count in ids.items() if count > 1]:
            raise ValueError(f"graph {self.id!r} has two nodes with id {repeated[0]!r}. Give each its own id")
        users = [(f"edges[{index}]", (edge.source, edge.target)) for index, edge in enumerate(self.edges)]
        for user, node_ids in [*users, *((f"group {group.id!r}", group.members) for group in self.groups)]:
            if unknown := [node_id for node_id in node_ids if node_id not in ids]:
                raise ValueError(
                    f"in graph {self.id!r}, {user} names node {unknown[0]!r}, which does not exist. "
                    "Add the node or correct the id"
                )
        for node in self.nodes:
            if node.mask and self.width and self.height and node.mask.size != (self.height, self.width):
                raise ValueError(
                    f"in graph {self.id!r}, the mask of node {node.id!r} has size {list(node.mask.size)}. "
                    f"It must be the image's height and width, {[self.height, self.width]}"
                )
        return self

    def _repr_html_(self) -> str:
        names = {node.id: f"{node.label} ({node.id})" for node in self.nodes}
        rows = []
        for node in self.nodes:
            values = [f"{key}: {', '.join(own)}" for key, own in node.attributes.items() if own]
            edges = [f"{edge.relation} {names[edge.target]}" for edge in self.edges if edge.source == node.id]
            rows.append((names[node.id], "; ".join(values), "; ".join(edges)))
        rows += [(label, f"count: {number}", "") for label, number in (self.counts or {}).items()]
        cells = "".join("<tr>" + "".join(f"<td>{escape(text)}</td>" for text in row) + "</tr>" for row in rows)
        return (
            f"<table><caption>{escape(self.prompt or self.id)}</caption>"
            f"<tr><th>Object</th><th>Attributes</th><th>Relations</th></tr>{cells}</table>"
        )


# The width and height in which a graph's boxes are given.

Size = tuple[float, float]


def extent_of(graph: Graph | None, image: Image | None) -> Size:
    if graph and graph.width and graph.height:
        return graph.width, graph.height
    if image:
        return image.size
    boxes = [*(node.box for node in graph.nodes), *(group.box for group in graph.groups)] if graph else []
    corners = [box[2:] for box in boxes if box]
    return (max(1, *(x for x, _ in corners)), max(1, *(y for _, y in corners))) if corners else (4, 3)
