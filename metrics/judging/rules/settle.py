"""Judging by rule. A rule settles only what is certain, and passes the rest on."""

from dataclasses import replace

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import words
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.metrics.judging.rules.attributes import judge_attribute
from sgeval.metrics.judging.rules.claims import Form, by_rule, capped, without_questions
from sgeval.metrics.judging.rules.objects import judge_object
from sgeval.metrics.judging.rules.relations import judge_relation
from sgeval.metrics.parsers.free_text import read_answer

_RULES = {"object": judge_object, "attribute": judge_attribute, "relation": judge_relation}


def asserted(request: JudgeRequest) -> JudgeRequest:
    return request if _is_gold(request) else replace(request, answer=without_questions(request.answer).strip())


def settle(request: JudgeRequest, lexicon: Lexicon) -> Verdict | None:
    if _is_gold(request):
        return by_rule(TOP_GRADE, "the same words as the gold answer")
    if not any(map(str.isalnum, request.answer)):
        return by_rule(0, "the answer states nothing")
    if not all(map(words, request.gold)):
        return None  # the rules go by words, and a blank gold answer has none
    if words(request.answer) in (("yes",), ("no",)) and _wants_a_word(request):
        return by_rule(0, "says only yes or no")
    answer, form = read_answer(request.answer, request.question), Form(request, lexicon)
    verdict, most = _RULES[request.kind](request, answer, lexicon), form.ceiling()
    if answer.shrugs and (verdict is None or verdict.grade):
        if not form.names_gold:
            return by_rule(0, "the answer declines to say")
        verdict = None  # a shrug with a good guess attached is left to the model
    if verdict is None and most and (most.grade or 0) < PASS_GRADE:
        return most if form.names_gold else by_rule(0, "offers several answers, and not the gold one")
    return verdict and capped(verdict, most)


def _is_gold(request: JudgeRequest) -> bool:
    return words(request.answer) in map(words, request.gold)


def _wants_a_word(request: JudgeRequest) -> bool:
    is_open = words(request.question)[:1] in (("what",), ("which",), ("where",), ("who",))
    return is_open and not any(words(gold)[0] in ("yes", "no", "not", "none", "nothing", "0") for gold in request.gold)
