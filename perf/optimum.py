"""The most facts that any alignment preserves, by integer programming. It shares only the grades with the matcher."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from sgcore.facts import PASS_GRADE
from sgcore.graph import Graph
from sgcore.lexicon import default_lexicon
from sgeval.matching.grading import Grader
from sgeval.matching.outcomes import reference_facts
from sgeval.matching.scene import read_scene

_GRADER = Grader(default_lexicon())


def facts_preserved(reference: Graph, generated: Graph, alignment: Mapping[str, str]) -> int:
    rows, columns = ({node.id: n for n, node in enumerate(graph.nodes)} for graph in (reference, generated))
    scenes = [read_scene(graph, default_lexicon()) for graph in (reference, generated)]
    partner = {rows[first]: columns[second] for first, second in alignment.items()}
    return sum(fact.cause is None for fact in reference_facts(*scenes, partner, _GRADER))


def most_facts(reference: Graph, generated: Graph) -> int:
    """A binary variable for each pairing of nodes, and one for each way to keep a relation, at most either end's."""
    wanted, drawn = (read_scene(graph, default_lexicon()) for graph in (reference, generated))
    gains: list[int] = []
    pairing: dict[tuple[int, int], int] = {}
    sums: dict[object, dict[int, int]] = defaultdict(dict)
    for (row, ours), (column, theirs) in product(enumerate(wanted.objects), enumerate(drawn.objects)):
        if _GRADER.label(ours.concept, theirs.concept):
            pairing[row, column] = variable = len(gains)
            gains.append(1 + sum(_GRADER.attribute(a, theirs.attributes) >= PASS_GRADE for a in ours.attributes))
            sums["row", row][variable] = sums["column", column][variable] = 1
    one_to_one = len(sums)
    for (number, relation), ((source, target), links) in product(enumerate(wanted.relations), drawn.links.items()):
        ends = (relation.source, source), (relation.target, target)
        if all(end in pairing for end in ends) and _GRADER.links((relation.link,), links)[0] >= PASS_GRADE:
            for side, end in enumerate(ends):
                sums[number, side, end] |= {len(gains): 1, pairing[end]: -1}
            gains.append(1)
    if not gains:
        return 0
    matrix = sparse.dok_array((len(sums), len(gains)))
    for line, terms in enumerate(sums.values()):
        for variable, factor in terms.items():
            matrix[line, variable] = factor
    limits = LinearConstraint(matrix.tocsr(), ub=np.arange(len(sums)) < one_to_one)
    result = milp(-np.array(gains), constraints=limits, integrality=1, bounds=Bounds(0, 1), options={"mip_rel_gap": 0})
    assert result.success, result.message
    return round(-result.fun)
