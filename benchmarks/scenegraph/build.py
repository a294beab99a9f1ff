"""From reference graphs to a suite."""

from collections.abc import Sequence

from sgcore.graph import Graph
from sgcore.hashing import fact_id
from sgcore.lexicon import Lexicon
from sgcore.suite import Prompt, Suite, SuiteFact
from sgeval.benchmarks.scenegraph import english
from sgeval.benchmarks.scenegraph.prompts import Narrator
from sgeval.benchmarks.scenegraph.questions import Questioner
from sgeval.benchmarks.scenegraph.statements import list_statements
from sgeval.matching.scene import read_scene


def build_suite(graphs: Sequence[Graph], lexicon: Lexicon) -> Suite:
    """Every graph must have a node."""
    prompts, facts = [], []
    for graph in graphs:
        scene = read_scene(graph, lexicon)
        statements = list_statements(scene, lexicon)
        narrator, questioner = Narrator(scene), Questioner(scene, statements, lexicon)
        prompts.append(Prompt(item=graph.id, prompt=narrator.prompt(statements)))
        for statement in statements:
            objects = [scene.objects[position] for position in statement.about]
            nodes = [item.node.id for item in objects]
            gold = [english.noun(objects[0])] if statement.kind == "object" else list(statement.values)
            content = [
                graph.id,
                statement.kind,
                *nodes,
                *(item.node.label for item in objects),
                statement.key or "",
                *gold,
            ]
            question, unasked = questioner.ask(statement)
            facts.append(
                SuiteFact(
                    item=graph.id,
                    fact=fact_id(*content),
                    kind=statement.kind,
                    statement=narrator.sentence(statement),
                    nodes=nodes,
                    key=statement.key,
                    gold=gold,
                    question=question,
                    unasked=unasked,
                )
            )
    return Suite(list(graphs), prompts, facts)
