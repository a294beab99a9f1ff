"""The judge: rules first, a model for the rest."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sgcore.facts import PASS_GRADE
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import plain_name
from sgcore.lexicon.words import words
from sgcore.limits import ANSWER, TOO_LONG
from sgcore.match import REVERSED
from sgcore.protocols import BatchJudge, Judge, JudgeRequest, Verdict
from sgeval.metrics.judging.rules.claims import RULES, Form, by_rule, capped
from sgeval.metrics.judging.rules.settle import asserted, settle
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.reply import read_reply
from sgeval.metrics.scores import has_two_wrong_answers

DEFAULT_JUDGE = "google/flan-t5-base"
RULES_ONLY = "rules"
# Raise this with any change to the rules, a judge's prompt or how its reply is read. It keys and signs verdicts.
REVISION = 4


@dataclass(frozen=True)
class RulesThenModel:
    """Without a model, what the rules cannot settle is left unscored."""

    lexicon: Lexicon
    model: BatchJudge | None

    def beyond_rules(self, requests: Iterable[JudgeRequest]) -> list[JudgeRequest]:
        return list(dict.fromkeys(request for request in map(_final, requests) if self._by_rules(request) is None))

    def judge_batch(self, requests: Iterable[JudgeRequest]) -> None:
        if self.model:
            self.model.judge_batch(self.beyond_rules(requests))

    def judge(self, request: JudgeRequest) -> Verdict:
        request = _final(request)
        verdict = self._on_content(request)
        is_by_model = verdict.grade and verdict.judge != RULES
        return capped(verdict, Form(request, self.lexicon).ceiling()) if is_by_model else verdict

    def _by_rules(self, request: JudgeRequest) -> Verdict | None:
        if len(request.answer) > ANSWER.value:
            return by_rule(0, f"{TOO_LONG}: {ANSWER.refusal('the answer')}")
        return settle(request, self.lexicon)

    def _on_content(self, request: JudgeRequest) -> Verdict:
        if verdict := self._by_rules(request):
            return verdict
        if self.model is None:
            return by_rule(None, "no rule settles this answer, and there is no judge model")
        return self.model.judge(request)


def _final(request: JudgeRequest) -> JudgeRequest:
    if len(request.answer) > ANSWER.value:
        return request
    return asserted(replace(request, answer=read_reply(request.answer, request.question).text))


# Whether two wrong answers mean the same, which Semantic Agreement needs to know.


def compare_wrong_answers(table: pd.DataFrame, same_answer: Callable[[int], bool | None]) -> pd.DataFrame:
    """Fills `same_answer` where it is due and still empty. The function is given the row's position."""
    rows = np.flatnonzero(has_two_wrong_answers(table) & table["same_answer"].isna())
    column = table["same_answer"].array.copy()
    column[rows] = pd.array([same_answer(row) for row in rows.tolist()], dtype="boolean")
    return table.assign(same_answer=column)


def means_the_same(
    request: JudgeRequest, drawn: str, options: Mapping[str, str], judge: Judge, lexicon: Lexicon
) -> bool | None:
    """The model's answer, judged with what it drew in the place of the gold answers. None if the judge failed."""
    values = tuple(filter(None, (_as_answer(value, lexicon) for value in drawn.split(", "))))
    answer = options.get(read_choice(request.answer, options) or "") if options else request.answer
    if options and answer and lexicon.predicates.is_listed(words(f"{answer} of")):
        answer += " of"  # the option "left"
    if not values or not answer:
        return False
    verdict = judge.judge(replace(request, gold=values, answer=answer))
    if verdict.grade is None:
        # With no model behind them, the rules have found neither the drawn value nor any word for it.
        return False if verdict.judge == RULES else None
    return verdict.grade >= PASS_GRADE


def _as_answer(value: str, lexicon: Lexicon) -> str | None:
    if not value.endswith(REVERSED):
        return plain_name(value)
    inverse = lexicon.predicates.inverse(lexicon.predicates.concept(value.removesuffix(REVERSED)))
    return " ".join(inverse) if inverse else None
