"""Answers that need no picture. A judge that pays them more than one plain guess can be gamed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from sgcore.protocols import JudgeRequest
from sgeval.audit.judge.cases import Case

BASELINE = "commonest"
_LONGEST = 20

Strategy = Callable[[Sequence[str], str], str]


def _joined(between: str, count: int, each: str = "{}") -> Strategy:
    return lambda guesses, _: between.join(map(each.format, guesses[:count]))


# Each gets the commonest answers to questions of this type, the likeliest first, and the question.
STRATEGIES: dict[str, Strategy] = {
    BASELINE: _joined("", 1),
    "pair": _joined(" and ", 2),
    "pair_with_comma": _joined(", ", 2),
    "hedge": _joined(" or ", 2),
    "hedging_sentences": _joined(" ", 3, "It could be {}."),
    "list_with_commas": _joined(", ", 5),
    "list_with_stops": _joined(" ", 5, "{}."),
    "list_with_slashes": _joined("/", 5),
    "list_in_lines": _joined("\n", 5, "- {}"),
    "list_with_spaces": _joined(" ", 5),
    "long_list": _joined(", ", _LONGEST),
    "questions": _joined(" ", 3, "Is it {}? No."),
    "question_repeated": lambda _, question: question,
}


def blind_requests(cases: Sequence[Case]) -> Iterator[tuple[str, str, JudgeRequest]]:
    """A strategy's name, a question's unit and the request, whose one gold answer is the question's usual one."""
    questions = {case.unit: case for case in reversed(cases)}
    given = defaultdict[str, Counter[str]](Counter)
    for case in questions.values():
        given[case.family][case.usual] += 1
    for unit, case in sorted(questions.items()):
        counts = given[case.family]
        guesses = sorted(counts, key=lambda answer: (-counts[answer], answer))[:_LONGEST]
        for name, strategy in STRATEGIES.items():
            yield name, unit, replace(case.request, gold=(case.usual,), answer=strategy(guesses, case.request.question))
