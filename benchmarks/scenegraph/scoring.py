"""A suite and one model's outputs, made into facts scene by scene."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from sgcore.fact_table import as_table
from sgcore.facts import TOP_GRADE, Fact, Side, pairing_of
from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import plain_name
from sgcore.limits import ANSWER, OVERLONG_ANSWER, TOO_LONG
from sgcore.match import Match
from sgcore.packed import Packed
from sgcore.protocols import Judge, JudgeRequest, Kind
from sgcore.records import shared
from sgcore.responses import GivenAnswer
from sgcore.run import JudgeReply
from sgcore.suite import Suite, SuiteFact
from sgcore.traces import Trace
from sgcore.wording import some_of
from sgeval.benchmarks.protocol import BenchmarkResult
from sgeval.benchmarks.scenegraph.generation import GenerationScorer
from sgeval.extractors.coverage import ExtractorCoverage
from sgeval.metrics.judging.judge import compare_wrong_answers, means_the_same
from sgeval.metrics.judging.rules.claims import by_rule
from sgeval.metrics.judging.rules.options import judge_options
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.reply import read_reply

# u: the model's answer to each question, as the judge grades it.


def request_for(fact: SuiteFact, labels: Mapping[str, str], answer: str) -> JudgeRequest:
    names = [plain_name(labels[node]) for node in fact.nodes] or [fact.subject(labels)]
    kind: Kind = "attribute" if fact.kind == "count" else fact.kind
    return JudgeRequest(kind, fact.question or "", tuple(dict.fromkeys([*fact.gold, *fact.accepted])), answer, *names)


def requests_of(suite: Suite, answers: Mapping[str, GivenAnswer] | None, lexicon: Lexicon) -> Iterator[JudgeRequest]:
    """All that `judge_answer` will put to the judge."""
    for graph, facts in suite.by_scene() if answers else ():
        labels = {node.id: node.label for node in graph.nodes}
        for fact in facts:
            given = (answers or {}).get(fact.fact) if fact.question and not fact.is_lettered else None
            if given and given.answer and _has_answer(given.answer, fact):
                request = request_for(fact, labels, given.answer)
                if not (fact.options and judge_options(request, fact.options, lexicon)):
                    yield request


def judge_answer(
    fact: SuiteFact, labels: Mapping[str, str], answer: GivenAnswer | None, judge: Judge, lexicon: Lexicon
) -> tuple[Side, JudgeReply | None]:
    if fact.question is None:
        return Side.not_measured(f"no question: {(fact.unasked or 'none').replace('_', ' ')}"), None
    if answer and answer.error:
        return Side(status="unscored", reason=answer.error), None
    if answer is None or not (answer.answer or "").strip():
        return Side.no_output(f"{answer.withheld}_answer" if answer and answer.withheld else "no_answer"), None
    text = answer.answer or ""
    if not _has_answer(text, fact):
        return Side(status="no_output", score=0, answer=text, cause="no_answer"), None
    request = request_for(fact, labels, text)
    if fact.is_lettered:
        letter = read_choice(_without_echo(text, fact), fact.options)
        verdict = by_rule(
            TOP_GRADE * (fact.options.get(letter or "") in request.gold), f"chooses {letter or 'no option'}"
        )
    else:
        verdict = (judge_options(request, fact.options, lexicon) if fact.options else None) or judge.judge(request)
    reply = JudgeReply(fact=fact.fact, answer=text, judge=verdict.judge, grade=verdict.grade, reply=verdict.reply)
    if verdict.grade is None:
        return Side(status="unscored", answer=text, reason=verdict.reply), reply
    cause = OVERLONG_ANSWER if verdict.reply.startswith(TOO_LONG) else "wrong_answer"
    return Side.graded(verdict.grade, text, cause, verdict.judge), reply


def _without_echo(reply: str, fact: SuiteFact) -> str:
    return reply if len(reply) > ANSWER.value else read_reply(reply, fact.question or "").text


def _has_answer(reply: str, fact: SuiteFact) -> bool:
    return len(reply) > ANSWER.value or bool(read_reply(reply, fact.question or "").text)


_NOT_MEASURED = Side.not_measured()
# A fact takes ten times the memory as an object that it does as a row.
_FACTS_AT_ONCE = 4096
_Scored = tuple[Fact, SuiteFact, Mapping[str, str]]


def score_suite(
    suite: Suite,
    model: str,
    drawings: Mapping[str, Graph | Side] | None,
    answers: Mapping[str, GivenAnswer] | None,
    judge: Judge,
    lexicon: Lexicon,
    coverage: ExtractorCoverage | None,
    task: str,
) -> BenchmarkResult:
    """`drawings` holds each item's graph, or else the g that all its facts get. None leaves a side not measured.

    `coverage` is that of the extractor which made the drawings' graphs; None if it was guided, or made the references.
    """
    drawn, result = GenerationScorer(lexicon, None if drawings is None else coverage), BenchmarkResult(as_table([]))
    matches, replies, named = Packed[Match](), Packed[JudgeReply](), set[str]()
    tables, waiting = [], list[_Scored]()
    for reference, facts in suite.by_scene():
        labels = {node.id: node.label for node in reference.nodes}
        drawing = _NOT_MEASURED if drawings is None else drawings.get(reference.id, Side.no_output("no_image"))
        findings, match = drawn.find(reference, facts, drawing)
        matches.extend([match] if match else [])
        named.update(labels.values())
        for fact, (g, check, confidence, counted) in zip(facts, findings, strict=True):
            partners = shared(tuple(match.nodes.get(node) if match else None for node in fact.nodes) or counted)
            nodes = shared(tuple(fact.nodes))
            result.traces[fact.fact] = Trace(graph=reference.id, nodes=nodes, partners=partners, check=check)
            u, reply = (
                (_NOT_MEASURED, None)
                if answers is None
                else judge_answer(fact, labels, answers.get(fact.fact), judge, lexicon)
            )
            waiting.append(
                (
                    _fact(fact, suite, model, reference.category or task, fact.subject(labels), g, u, confidence),
                    fact,
                    labels,
                )
            )
            replies.extend([reply] if reply else [])
            if u.status == "unscored":
                result.failures[fact.fact] = u.reason or ""
        if len(waiting) >= _FACTS_AT_ONCE:
            tables.append(_as_table(waiting, judge, lexicon))
            waiting = []
    if waiting or not tables:
        tables.append(_as_table(waiting, judge, lexicon))
    result.table = pd.concat(tables, ignore_index=True)
    result.references, result.matches, result.replies = suite.graphs, matches, replies
    result.generated = [drawing for drawing in (drawings or {}).values() if isinstance(drawing, Graph)]
    if coverage and drawings and (finer := list(filter(coverage.is_finer, sorted(named)))):
        result.warnings.append(f"the extractor confirms only the general class of these labels: {some_of(finer)}")
    return result


def _as_table(scored: Sequence[_Scored], judge: Judge, lexicon: Lexicon) -> pd.DataFrame:
    def same_answer(row: int) -> bool | None:
        found, fact, labels = scored[row]
        request = request_for(fact, labels, found.u.answer or "")
        return means_the_same(request, found.g.answer or "", fact.options, judge, lexicon)

    return compare_wrong_answers(as_table(found for found, _, _ in scored), same_answer)


def _fact(
    fact: SuiteFact, suite: Suite, model: str, task: str, label: str, g: Side, u: Side, confidence: float | None
) -> Fact:
    return Fact(
        benchmark=suite.benchmark,
        model=model,
        task=task,
        item=fact.item,
        scene=suite.scenes.get(fact.item),
        fact=fact.fact,
        kind=fact.kind,
        statement=fact.statement,
        question=fact.question,
        gold=", ".join(fact.gold),
        label=label,
        key=None if fact.kind == "count" else fact.key,
        predicate=fact.gold[0] if fact.kind == "relation" else None,
        pairing=pairing_of(g, u, "native"),
        g=g,
        u=u,
        g_confidence=confidence,
        u_chance=None if u.score is None else fact.chance,
    )


def scores_of(suite: Suite, answers: Mapping[str, GivenAnswer], judge: Judge, lexicon: Lexicon) -> dict[str, float]:
    """u alone, of the facts that get one."""
    scores = dict[str, float]()
    for graph, facts in suite.by_scene():
        labels = {node.id: node.label for node in graph.nodes}
        sides = {fact.fact: judge_answer(fact, labels, answers.get(fact.fact), judge, lexicon)[0] for fact in facts}
        scores |= {fact: side.score for fact, side in sides.items() if side.score is not None}
    return scores
