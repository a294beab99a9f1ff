"""u: the model's answer to each question, as the judge grades it."""

from collections.abc import Mapping

from sgcore.facts import TOP_GRADE, Side
from sgcore.limits import ANSWER, OVERLONG_ANSWER, TOO_LONG
from sgcore.protocols import Judge, JudgeRequest
from sgcore.responses import ModelAnswer
from sgcore.run import JudgeReply
from sgcore.suite import Suite, SuiteFact
from sgcore.vocabulary import plain_name
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.reply import read_reply
from sgeval.metrics.rules.claims import by_rule


def request_for(fact: SuiteFact, labels: Mapping[str, str], answer: str) -> JudgeRequest:
    names = [plain_name(labels[node]) for node in fact.nodes]
    return JudgeRequest(fact.kind, fact.question or "", tuple(fact.gold), answer, *names)


def requests_of(suite: Suite, answers: Mapping[str, ModelAnswer] | None) -> list[JudgeRequest]:
    """All that `judge_answer` will put to the judge."""
    labels = {graph.id: {node.id: node.label for node in graph.nodes} for graph in suite.graphs}
    given = ((fact, (answers or {}).get(fact.fact)) for fact in suite.facts if fact.question and not fact.options)
    return [request_for(f, labels[f.item], a.answer) for f, a in given if a and a.answer and _has_answer(a.answer, f)]


def judge_answer(
    fact: SuiteFact, labels: Mapping[str, str], answer: ModelAnswer | None, judge: Judge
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
    if fact.options:
        letter = read_choice(text, fact.options)
        verdict = by_rule(TOP_GRADE * (fact.options.get(letter or "") in fact.gold), f"chooses {letter or 'no option'}")
    else:
        verdict = judge.judge(request_for(fact, labels, text))
    reply = JudgeReply(fact=fact.fact, answer=text, judge=verdict.judge, grade=verdict.grade, reply=verdict.reply)
    if verdict.grade is None:
        return Side(status="unscored", answer=text, reason=verdict.reply), reply
    cause = OVERLONG_ANSWER if verdict.reply.startswith(TOO_LONG) else "wrong_answer"
    return Side.graded(verdict.grade, text, cause, verdict.judge), reply


def _has_answer(reply: str, fact: SuiteFact) -> bool:
    return len(reply) > ANSWER.value or bool(read_reply(reply, fact.question or "").text)
