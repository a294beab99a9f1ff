"""Which part of a graph a suite scores: what is sure, what a photo can show, and what matters most."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from sgcore.english import as_singular
from sgcore.graph import NO_KEY, Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import words
from sgeval.benchmarks.scenegraph.statements import COLOR, Statement
from sgeval.benchmarks.scenegraph.things import Things
from sgeval.extractors.guided.layouts import area
from sgeval.matching.scene import Scene

_UNRELATED, _DULL = 0.05, 0.05
_NUMBER = re.compile(r"[2-9]|1\d|20")
_WEATHER = words("weather_type")


def _with_values(node: Node, holds: Callable[[str, str], bool]) -> Node:
    attributes = {
        key: kept
        for key, values in node.attributes.items()
        if (kept := [value for value in values if holds(key, value)])
    }
    scores = {key: scores for key, scores in node.attribute_scores.items() if key in attributes}
    return node.model_copy(update={"attributes": attributes, "attribute_scores": scores})


def _with_nodes(graph: Graph, nodes: Sequence[Node], edges: Sequence[int]) -> Graph:
    ids = {node.id for node in nodes}
    kept = [edge for edge in map(graph.edges.__getitem__, edges) if {edge.source, edge.target} <= ids]
    groups = [group.model_copy(update={"members": [m for m in group.members if m in ids]}) for group in graph.groups]
    return graph.model_copy(update={"nodes": list(nodes), "edges": kept, "groups": [g for g in groups if g.members]})


def confident_part(graph: Graph, min_confidence: float) -> Graph:
    """A fact that barely passed in a photo fails in half of its copies, so a reference must clear a higher bar.

    A fact with no score, such as one that a person added, stays.
    """

    def holds(score: float | None) -> bool:
        return score is None or score >= min_confidence

    def trimmed(node: Node) -> Node:
        return _with_values(node, lambda key, value: holds(node.attribute_scores.get(key, {}).get(value)))

    nodes = [trimmed(node) for node in graph.nodes if holds(node.score)]
    return _with_nodes(graph, nodes, [number for number, edge in enumerate(graph.edges) if holds(edge.score)])


def visible_part(graph: Graph, is_monochrome: bool, lexicon: Lexicon) -> Graph:
    """Without what an extractor asserts and a photo cannot show. What a person added has no score, and stays."""

    def trimmed(node: Node) -> Node:
        def holds(key: str, value: str) -> bool:
            sort = lexicon.keys.concept(key)
            is_unseen = sort == _WEATHER or (is_monochrome and "color" in sort)
            return not is_unseen or value not in node.attribute_scores.get(key, {})

        return _with_values(node, holds)

    return graph.model_copy(update={"nodes": list(map(trimmed, graph.nodes))})


def with_stated_counts(graph: Graph) -> Graph:
    """FACTUAL gives "three sheep" as one object with the attribute 3, which is a count unless another has its name."""
    labels, counts = Counter(words(node.label) for node in graph.nodes), dict[str, int]()
    for node in (node for node in graph.nodes if labels[words(node.label)] == 1):
        numbers = [int(value) for value in node.attributes.get(NO_KEY, ()) if _NUMBER.fullmatch(value)]
        counts |= {node.id: numbers[0]} if len(numbers) == 1 else {}
    if not counts:
        return graph
    nodes = [
        _with_values(n, lambda key, value: key != NO_KEY or not _NUMBER.fullmatch(value)) if n.id in counts else n
        for n in graph.nodes
    ]
    stated = {as_singular(node.label): counts[node.id] for node in graph.nodes if node.id in counts}
    return graph.model_copy(
        update={"format": Graph.newest_format, "nodes": nodes, "counts": stated | (graph.counts or {})}
    )


def count_claims(graph: Graph) -> int:
    return sum(1 + sum(map(len, node.attributes.values())) for node in graph.nodes) + len(graph.edges)


def most_salient(scene: Scene, statements: Sequence[Statement], most: int, things: Things) -> list[Statement]:
    """Grows from the main object by the facts that say most for the room that they take, in the order given."""
    if len(statements) <= most:
        return list(statements)
    weights, about = _weights(scene, statements, things), defaultdict[int, list[int]](list)
    for number, statement in enumerate(statements):
        for position in set(statement.about) if statement.kind != "object" else ():
            about[position].append(number)
    # The first statements are the objects, in their order. One that is related to nothing kept is worth little.
    kept, put_off = set[int](), set[int]()
    waiting = sorted((-weight * _UNRELATED, position) for position, weight in enumerate(weights))
    while len(kept) < most and waiting:
        worth, number = heappop(waiting)
        statement, names = statements[number], {scene.objects[at].concept for at in kept if at < len(weights)}
        new = [scene.objects[position].concept for position in statement.about if position not in kept]
        # A namesake, or a left or right between things that are there already, makes a prompt harder to follow.
        if number not in put_off and (not names.isdisjoint(new) or (_is_side(statement, things) and not new)):
            put_off.add(number)
            heappush(waiting, (worth * _DULL, number))
        elif len(kept) + len(needed := {number, *statement.about} - kept) <= most:
            kept |= needed
            for other in (other for each in needed for other in about.get(each, ())):
                heappush(waiting, (-_worth(statements[other], weights, things), other))
    return [statements[number] for number in sorted(kept)]


def _weights(scene: Scene, statements: Sequence[Statement], things: Things) -> list[float]:
    """Large things, beings, and those of which much is said. Scenery is large, and says little."""
    areas = [area(item.node.box) if item.node.box else 0 for item in scene.objects]
    weights = [0.3 + (size / (max(areas) or 1)) ** 0.5 for size in areas]
    for position, item in enumerate(scene.objects):
        is_minor = things.is_scenery(item.concept) or things.is_part(item.concept)
        weights[position] *= 0.4 if is_minor else 2 if things.is_being(item.concept) else 1
    for statement in statements:
        if statement.kind == "relation" and not _is_side(statement, things):
            weights[statement.subject] += 0.2
    return weights


def _worth(statement: Statement, weights: Sequence[float], things: Things) -> float:
    weight = sum(weights[position] for position in statement.about) / len(statement.about)
    if statement.kind == "attribute":
        return weight * (1 if statement.key_concept == COLOR else 0.6)
    return weight * (0.1 if _is_side(statement, things) else 1.2)


def _is_side(statement: Statement, things: Things) -> bool:
    return statement.kind == "relation" and all(map(things.is_side, statement.concepts))


def graph_of(graph: Graph, scene: Scene, statements: Sequence[Statement]) -> Graph:
    """The graph of just these facts, so that nothing else is looked for or matched."""
    ids, values = [item.node.id for item in scene.objects], defaultdict[int, dict[str, list[str]]](dict)
    related = set()
    for statement in statements:
        if statement.key:
            values[statement.subject].setdefault(statement.key, []).extend(statement.values)
        elif statement.target is not None:
            pair = frozenset(ids[position] for position in statement.about)
            related |= {(pair, predicate) for predicate in statement.values}
    nodes = [
        _with_values(scene.objects[at].node.model_copy(update={"attributes": values[at]}), lambda *_: True)
        for at in (statement.subject for statement in statements if statement.kind == "object")
    ]
    edges = [n for n, e in enumerate(graph.edges) if (frozenset((e.source, e.target)), e.relation) in related]
    return _with_nodes(graph, nodes, edges)
