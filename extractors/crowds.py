"""Crowds of one class."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from sgcore.graph import Group, Node
from sgeval.extractors.settings import Settings


def find_crowds(nodes: Sequence[Node], settings: Settings) -> list[Group]:
    """Same-class boxes that overlap once grown by the margin, in chains of at least `crowd_size`."""
    if not nodes:
        return []
    boxes = np.array([node.box for node in nodes])
    labels = np.array([node.label for node in nodes])
    reaches = (boxes[:, None, :2] < boxes[None, :, 2:] + 2 * settings.crowd_margin).all(axis=-1)
    count, component = connected_components(reaches & reaches.T & (labels[:, None] == labels), directed=False)
    crowds = [np.flatnonzero(component == index).tolist() for index in range(count)]
    return [
        Group(
            id=f"g{number}",
            label=nodes[members[0]].label,
            members=[nodes[member].id for member in members],
            box=(*boxes[members, :2].min(axis=0), *boxes[members, 2:].max(axis=0)),
        )
        for number, members in enumerate((crowd for crowd in crowds if len(crowd) >= settings.crowd_size), 1)
    ]
