"""Writing XTC-Bench's scene graphs. A group becomes one box where that loses no relation."""

from collections import Counter, defaultdict

from sgcore.formats.losses import note_losses
from sgcore.formats.reading import Fields, grown
from sgcore.graph import Graph, Group, Node
from sgcore.lexicon.vocabulary import CLASSES
from sgcore.wording import Notes

_CATEGORIES = {label: index for index, label in enumerate(CLASSES)}


def write(graph: Graph, notes: Notes) -> Fields:
    note_losses(graph, "xtc", ("masks", "attribute scores", "checks", "provenance"), notes)
    nodes = {node.id: node for node in graph.nodes}
    merged = _mergeable(graph, nodes)
    if len(merged) < len(graph.groups):
        notes.add("wrote a group's members apart, as merging them would change their relations or labels", graph.id)
    group_of = {member: group for group in merged for member in group.members}
    if any(nodes[member].box or nodes[member].score is not None for member in group_of):
        notes.add("xtc cannot hold the boxes and scores of a merged group's members", graph.id)
    # A group's first member speaks for it: the others have the same relations.
    boxes: dict[str, Fields] = {}
    for node in graph.nodes:
        group = group_of.get(node.id)
        if group is None or group.members[0] == node.id:
            boxes[node.id] = _box(len(boxes), node, group, nodes)
    relations = [
        _side("subject", boxes[edge.source])
        | _side("object", boxes[edge.target])
        | _present(predicate=edge.relation, predicate_score=edge.score)
        for edge in graph.edges
        if edge.source in boxes and edge.target in boxes
    ]
    head = _present(image_id=_as_number(graph.id), file_name=graph.image, width=graph.width, height=graph.height)
    return {**head, "boxes": list(boxes.values()), "relations": relations}


def _mergeable(graph: Graph, nodes: dict[str, Node]) -> list[Group]:
    """The groups whose flattening gives back exactly the edges that their members have."""
    ties: defaultdict[str, Counter[tuple[str, bool, str, float | None]]] = defaultdict(Counter)
    for edge in graph.edges:
        ties[edge.source][edge.target, True, edge.relation, edge.score] += 1
        ties[edge.target][edge.source, False, edge.relation, edge.score] += 1
    memberships = Counter(member for group in graph.groups for member in group.members)
    return [
        group
        for group in graph.groups
        if len(group.members) > 1
        and all(memberships[member] == 1 and nodes[member].label == group.label for member in group.members)
        and all(ties[member] == ties[group.members[0]] for member in group.members)
        and not any(other in group.members for other, *_ in ties[group.members[0]])
    ]


def _box(index: int, node: Node, group: Group | None, nodes: dict[str, Node]) -> Fields:
    outline = group.box if group else node.box
    fields = _present(
        index=index,
        id=_as_number(node.id),
        seg_ids=[_as_number(member) for member in (group.members if group else [node.id])],
        label=node.label,
        category_id=_CATEGORIES.get(node.label),
        bbox_xyxy=[int(side) if side == int(side) else side for side in grown(outline, -1)] if outline else None,
    )
    if group is None:
        return fields | _present(score=node.score, attributes=node.attributes)
    listed = [{"seg_id": _as_number(member), "attributes": nodes[member].attributes} for member in group.members]
    return fields | {"member_attributes": listed}


def _side(role: str, box: Fields) -> Fields:
    return {f"{role}_{field}": box[field] for field in ("index", "id", "seg_ids", "label")}


def _present(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def _as_number(text: str) -> int | str:
    """Only where it reads back the same: "007" stays text."""
    return int(text) if text.isdecimal() and len(text) < 16 and str(int(text)) == text else text
