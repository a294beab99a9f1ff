"""A suite and one model's outputs, made into facts."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from benchmarks.scenegraph.generation import beyond_reach, look_up
from benchmarks.scenegraph.sides import with_sides
from benchmarks.scenegraph.understanding import judge_answer
from extractors.reach import Reach
from matching.refined import RefinedMatcher
from sgcore.facts import Fact, Side
from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgcore.protocols import Judge
from sgcore.run import JudgeReply
from sgcore.suite import ModelAnswer, Suite, SuiteFact
from sgcore.wording import some_of

BENCHMARK = "scenegraph"

_NOT_MEASURED = Side(status="not_measured")


@dataclass
class Scored:
    facts: list[Fact] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    replies: list[JudgeReply] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def score_suite(
    suite: Suite,
    model: str,
    drawings: Mapping[str, Graph | Side] | None,
    answers: Mapping[str, ModelAnswer] | None,
    judge: Judge,
    lexicon: Lexicon,
) -> Scored:
    """`drawings` holds each item's graph, or else the g that all its facts get. None leaves a side not measured."""
    by_item: dict[str, list[SuiteFact]] = defaultdict(list)
    for fact in suite.facts:
        by_item[fact.item].append(fact)
    reach, matcher, scored = Reach(lexicon), RefinedMatcher(lexicon), Scored()
    for reference in suite.graphs:
        facts, labels = by_item[reference.id], {node.id: node.label for node in reference.nodes}
        drawing = _NOT_MEASURED if drawings is None else drawings.get(reference.id, Side.no_output("no_image"))
        if isinstance(drawing, Graph):
            scored.matches.append(matcher.match(reference, with_sides(drawing, reference, lexicon)))
            sides = look_up(facts, scored.matches[-1], lexicon)
        else:
            sides = [drawing] * len(facts)
        for fact, looked_up in zip(facts, sides, strict=True):
            reason = drawings is not None and beyond_reach(fact, labels, reach)
            g = Side(status="unscored", reason=reason) if reason else looked_up
            u, reply = (
                (_NOT_MEASURED, None) if answers is None else judge_answer(fact, labels, answers.get(fact.fact), judge)
            )
            scored.facts.append(_fact(fact, model, labels[fact.nodes[0]], g, u))
            scored.replies += [reply] if reply else []
    named = sorted({node.label for graph in suite.graphs for node in graph.nodes})
    if drawings and (finer := list(filter(reach.is_finer, named))):
        scored.warnings.append(f"the extractor confirms only the general class of these labels: {some_of(finer)}")
    return scored


def _fact(fact: SuiteFact, model: str, label: str, g: Side, u: Side) -> Fact:
    return Fact(
        benchmark=BENCHMARK,
        model=model,
        task=BENCHMARK,
        item=fact.item,
        fact=fact.fact,
        kind=fact.kind,
        statement=fact.statement,
        question=fact.question,
        gold=", ".join(fact.gold),
        label=label,
        key=fact.key,
        predicate=fact.gold[0] if fact.kind == "relation" else None,
        pairing="none" if "not_measured" in (g.status, u.status) else "native",
        g=g,
        u=u,
    )
