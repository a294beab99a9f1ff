"""The judge: rules first, a model for the rest."""

from metrics.rules import Rules
from sgcore.lexicon import Lexicon
from sgcore.protocols import Judge, JudgeRequest, Verdict


class RulesThenModel:
    """Without a model, what the rules cannot settle is left unscored."""

    def __init__(self, lexicon: Lexicon, model: Judge | None) -> None:
        self._rules = Rules(lexicon)
        self._model = model

    def judge(self, request: JudgeRequest) -> Verdict:
        if verdict := self._rules.settle(request):
            return verdict
        if self._model is None:
            return Verdict(None, "rules", "no rule settles this answer, and there is no judge model")
        return self._model.judge(request)
