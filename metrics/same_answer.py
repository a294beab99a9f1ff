"""Whether two wrong answers mean the same, which Semantic Agreement needs to know."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sgcore.facts import PASS_GRADE
from sgcore.lexicon import Lexicon
from sgcore.match import REVERSED
from sgcore.protocols import Judge, JudgeRequest
from sgcore.vocabulary import plain_name
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.rules.claims import RULES
from sgeval.metrics.scores import has_two_wrong_answers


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
