"""Two graphs in, one match out."""

from collections.abc import Iterator, Sequence

from matching.assignment import assign
from matching.outcomes import Outcomes
from matching.problem import pose_problem
from matching.scene import read_scene
from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.match import Match, Tally
from sgcore.protocols import KINDS

METHOD = "hungarian"


def match_graphs(reference: Graph, generated: Graph, lexicon: Lexicon) -> Match:
    wanted, drawn = read_scene(reference, lexicon), read_scene(generated, lexicon)
    assignment = assign(pose_problem(wanted, drawn, lexicon))
    partner = {row: column for row, column in enumerate(assignment.tolist()) if column >= 0}
    facts = list(Outcomes(wanted, drawn, partner, lexicon))
    claims = list(Outcomes(drawn, wanted, {column: row for row, column in partner.items()}, lexicon))
    scores: dict[str, Tally] = {}
    for kind in KINDS:
        held = [[fact.cause is None for fact in side if fact.kind == kind] for side in (facts, claims)]
        scores[kind] = Tally.of(len(held[0]), len(held[1]), sum(held[0]), sum(held[1]))
    return Match(
        id=reference.id,
        nodes={wanted.objects[row].node.id: drawn.objects[column].node.id for row, column in partner.items()},
        matched=[fact for fact in facts if fact.cause is None],
        missing=[fact for fact in facts if fact.cause],
        extra=[fact.model_copy(update={"cause": None}) for fact in claims if fact.cause],
        scores=scores | {"overall": Tally.pooled(scores.values())},
    )


def pair_by_id(references: Sequence[Graph], generated: Sequence[Graph]) -> Iterator[tuple[Graph | None, Graph | None]]:
    """Two single graphs are a pair whatever their ids. A graph on one side only is paired with None."""
    if len(references) == len(generated) == 1:
        yield references[0], generated[0]
        return
    waiting = {graph.id: graph for graph in generated}
    for reference in references:
        yield reference, waiting.pop(reference.id, None)
    for graph in waiting.values():
        yield None, graph
