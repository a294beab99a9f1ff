"""An alignment, written up as a match."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sgcore.match import Match, Tally
from sgcore.protocols import KINDS
from sgeval.matching.grading import Grader
from sgeval.matching.outcomes import invented_facts, reference_facts
from sgeval.matching.scene import Scene


def report_match(
    graph_id: str, reference: Scene, generated: Scene, partner: Mapping[int, int], grader: Grader, **fields: Any
) -> Match:
    facts = list(reference_facts(reference, generated, partner, grader))
    extra = list(invented_facts(reference, generated, partner, grader))
    matched, missing = [fact for fact in facts if not fact.cause], [fact for fact in facts if fact.cause]
    wanted, kept, invented = (Counter(fact.kind for fact in side) for side in (facts, matched, extra))
    sizes = len(generated.objects), sum(len(item.attributes) for item in generated.objects), len(generated.relations)
    scores: dict[str, Tally] = {
        kind: Tally.of(wanted[kind], size, kept[kind], size - invented[kind])
        for kind, size in zip(KINDS, sizes, strict=True)
    }
    return Match(
        id=graph_id,
        nodes={reference.objects[row].node.id: generated.objects[partner[row]].node.id for row in sorted(partner)},
        matched=matched,
        missing=missing,
        extra=extra,
        scores=scores | {"overall": Tally.pooled(scores.values())},
        **fields,
    )
