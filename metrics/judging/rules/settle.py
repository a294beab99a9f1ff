"""Judging by rule. A rule settles only what is certain, and passes the rest on."""

import re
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
# A question without its mark, or an answer that is taken back.
_IS_NO_CLAIM = re.compile(r"(?i)\A(?:is|are) (?:it|they|he|she)\b[^.?!]*\Z|\w[.!,] no[.!]?\Z")
_LABELLED = re.compile(r"""(?i)[\s*{"']{0,6}(?:final |short )?answer[*"']{0,2} ?:[\s*"']{0,6}([^\n]+?)[\s*"'}]{0,6}""")


def asserted(request: JudgeRequest) -> JudgeRequest:
    if labelled := _LABELLED.fullmatch(request.answer):
        request = replace(request, answer=labelled[1])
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
    if _IS_NO_CLAIM.search(request.answer) and _wants_a_word(request):
        return None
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
