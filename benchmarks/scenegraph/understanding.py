"""u: the model's answer to each question, as the judge grades it."""

from collections.abc import Mapping

from sgcore.facts import Side
from sgcore.protocols import Judge, JudgeRequest
from sgcore.run import JudgeReply
from sgcore.suite import ModelAnswer, SuiteFact
from sgcore.vocabulary import plain_name


def judge_answer(
    fact: SuiteFact, labels: Mapping[str, str], answer: ModelAnswer | None, judge: Judge
) -> tuple[Side, JudgeReply | None]:
    if fact.question is None:
        return Side(status="not_measured", reason=f"no question: {(fact.unasked or 'none').replace('_', ' ')}"), None
    if answer and answer.error:
        return Side(status="unscored", reason=answer.error), None
    if answer is None or not (answer.answer or "").strip():
        return Side.no_output("no_answer"), None
    text = answer.answer or ""
    names = [plain_name(labels[node]) for node in fact.nodes]
    verdict = judge.judge(JudgeRequest(fact.kind, fact.question, tuple(fact.gold), text, *names))
    reply = JudgeReply(fact=fact.fact, answer=text, judge=verdict.judge, grade=verdict.grade, reply=verdict.reply)
    if verdict.grade is None:
        return Side(status="unscored", answer=text, reason=verdict.reply), reply
    return Side.graded(verdict.grade, text, "wrong_answer"), reply
