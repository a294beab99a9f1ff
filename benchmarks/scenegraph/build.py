"""From reference graphs to a suite."""

from collections.abc import Sequence

from sgcore.graph import Graph, Node
from sgcore.ids import fact_id
from sgcore.lexicon import Lexicon
from sgcore.suite import Prompt, Suite, SuiteFact
from sgeval.benchmarks.scenegraph.prompts import PromptBuilder, list_statements, noun
from sgeval.benchmarks.scenegraph.questions import QuestionBuilder
from sgeval.matching.scene import read_scene


def build_suite(graphs: Sequence[Graph], lexicon: Lexicon) -> Suite:
    """Every graph must have a node."""
    prompts, facts = [], []
    for graph in graphs:
        scene = read_scene(graph, lexicon)
        statements = list_statements(scene, lexicon)
        prompt_builder, question_builder = PromptBuilder(scene), QuestionBuilder(scene, statements, lexicon)
        prompts.append(Prompt(item=graph.id, prompt=prompt_builder.prompt(statements)))
        for statement in statements:
            objects = [scene.objects[position] for position in statement.about]
            nodes = [item.node.id for item in objects]
            gold = [noun(objects[0])] if statement.kind == "object" else list(statement.values)
            content = [
                graph.id,
                statement.kind,
                *nodes,
                *(item.node.label for item in objects),
                statement.key or "",
                *gold,
            ]
            question, unasked = question_builder.ask(statement)
            facts.append(
                SuiteFact(
                    item=graph.id,
                    fact=fact_id(*content),
                    kind=statement.kind,
                    statement=prompt_builder.sentence(statement),
                    nodes=nodes,
                    key=statement.key,
                    gold=gold,
                    question=question,
                    unasked=unasked,
                )
            )
    return Suite(list(graphs), prompts, facts)


# The part of an extracted graph that is sure enough to be a reference.
#
# A fact that barely passed in a photo fails in half of its copies. So a reference must clear a higher bar.


def confident_part(graph: Graph, min_confidence: float) -> Graph:
    """A fact with no score, such as one that a person added, stays."""

    def holds(score: float | None) -> bool:
        return score is None or score >= min_confidence

    def trimmed(node: Node) -> Node:
        scores = node.attribute_scores
        attributes = {
            key: kept
            for key, values in node.attributes.items()
            if (kept := [value for value in values if holds(scores.get(key, {}).get(value))])
        }
        scores = {key: scores[key] for key in scores if key in attributes}
        return node.model_copy(update={"attributes": attributes, "attribute_scores": scores})

    nodes = {node.id: trimmed(node) for node in graph.nodes if holds(node.score)}
    edges = [edge for edge in graph.edges if holds(edge.score) and {edge.source, edge.target} <= nodes.keys()]
    groups = [group.model_copy(update={"members": [m for m in group.members if m in nodes]}) for group in graph.groups]
    return graph.model_copy(
        update={"nodes": list(nodes.values()), "edges": edges, "groups": [group for group in groups if group.members]}
    )


def count_claims(graph: Graph) -> int:
    return sum(1 + sum(map(len, node.attributes.values())) for node in graph.nodes) + len(graph.edges)
