"""Pairs of graphs with a known alignment: a scene, and a shuffled, renamed and perhaps damaged copy of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random

import networkx as nx

from sgcore.graph import Edge, Graph, Node
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES

SHADES = {"red": "scarlet", "blue": "cobalt", "green": "emerald", "yellow": "lemon", "brown": "tan", "gray": "grey"}


@dataclass(frozen=True)
class Planted:
    reference: Graph
    generated: Graph
    truth: dict[str, str]


def random_scene(random: Random, size: int, labels: int | None = None, graph_id: str = "scene") -> Graph:
    """For ten objects: about six labels, eight attribute values and fifteen relations."""
    pool = random.sample(CLASSES, labels or min(max(size * 3 // 4, 1), len(CLASSES)))
    nodes = [
        Node(
            id=f"n{number}",
            label=random.choice(pool),
            attributes={"primary_color": [random.choice(list(SHADES))]} if random.random() < 0.8 else {},
        )
        for number in range(size)
    ]
    ends = (random.sample(nodes, 2) for _ in range(size * 3 // 2))
    edges = [
        Edge(source=source.id, target=target.id, relation=random.choice(PREDICATES[:8])) for source, target in ends
    ]
    return Graph(id=graph_id, nodes=nodes, edges=edges)


def uniform_scene(links: Iterable[tuple[object, object]], predicate: str) -> Graph:
    """One label, one predicate and no attributes, so that only the shape tells objects apart."""
    edges = [Edge(source=str(source), target=str(target), relation=predicate) for source, target in links]
    ids = dict.fromkeys(end for edge in edges for end in (edge.source, edge.target))
    return Graph(id="scene", nodes=[Node(id=node_id, label="sheep") for node_id in ids], edges=edges)


SHAPES: dict[str, Callable[[int], nx.Graph]] = {
    "queue": nx.path_graph,
    "ring": nx.cycle_graph,
    "couples": lambda size: nx.Graph((n, n + 1) for n in range(0, size - 1, 2)),
    "rings of two sizes": lambda size: nx.disjoint_union_all(nx.cycle_graph(n) for n in (3, 3, 6) * (size // 12)),
    "grid": lambda size: nx.grid_2d_graph(round(size**0.5), round(size**0.5)),
    "tree": lambda size: nx.random_labeled_tree(size, seed=0),
    "regular": lambda size: nx.random_regular_graph(3, size, seed=0),
    "random": lambda size: nx.gnm_random_graph(size, size * 3 // 2, seed=0),
    "two crowds": lambda size: nx.complete_bipartite_graph(min(size // 2, 30), size - min(size // 2, 30)),
}


def plant(reference: Graph, random: Random, noise: float = 0) -> Planted:
    """At a noise of 1: 15% of the nodes and 25% of the edges go, 20% of the values are unknown, half are reworded."""
    kept = [node for node in reference.nodes if random.random() >= 0.15 * noise]
    random.shuffle(kept)
    truth = {node.id: f"p{number}" for number, node in enumerate(kept)}

    def reworded(value: str) -> str:
        if random.random() < 0.2 * noise:
            return "unknown"
        return SHADES.get(value, value) if random.random() < 0.5 * noise else value

    nodes = [
        Node(
            id=truth[node.id],
            label=node.label,
            attributes={k: list(map(reworded, v)) for k, v in node.attributes.items()},
        )
        for node in kept
    ]
    edges = [
        Edge(source=truth[edge.source], target=truth[edge.target], relation=edge.relation)
        for edge in reference.edges
        if edge.source in truth and edge.target in truth and random.random() >= 0.25 * noise
    ]
    random.shuffle(edges)
    return Planted(reference, Graph(id=reference.id, nodes=nodes, edges=edges), truth)


def muddled(graph: Graph, random: Random) -> Graph:
    """Faults that make the planted alignment no longer the best: look-alikes, and relations moved or turned round."""
    nodes = [*graph.nodes, *(n.model_copy(update={"id": f"{n.id}'"}) for n in graph.nodes if random.random() < 0.2)]
    edges = []
    for edge in graph.edges:
        twin = random.choice([node for node in nodes if node.id.rstrip("'") == edge.source])
        changes = [
            {"source": edge.target, "target": edge.source},
            {"target": random.choice(nodes).id},
            {"source": twin.id},
        ]
        edges.append(edge.model_copy(update=random.choices(changes, (1, 1, 6))[0]))
    return Graph(id=graph.id, nodes=nodes, edges=edges)
