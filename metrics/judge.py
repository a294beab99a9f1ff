"""The judge: rules first, a model for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sgcore.lexicon import Lexicon
from sgcore.limits import ANSWER, TOO_LONG
from sgcore.protocols import BatchJudge, JudgeRequest, Verdict
from sgeval.metrics.parsers.reply import read_reply
from sgeval.metrics.rules import asserted, settle
from sgeval.metrics.rules.claims import RULES, by_rule, capped
from sgeval.metrics.rules.hedges import Form


@dataclass(frozen=True)
class RulesThenModel:
    """Without a model, what the rules cannot settle is left unscored."""

    lexicon: Lexicon
    model: BatchJudge | None

    def beyond_rules(self, requests: Sequence[JudgeRequest]) -> list[JudgeRequest]:
        return [request for request in dict.fromkeys(map(_final, requests)) if self._by_rules(request) is None]

    def foresee(self, requests: Sequence[JudgeRequest]) -> None:
        if self.model:
            self.model.foresee(self.beyond_rules(requests))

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
