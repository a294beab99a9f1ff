"""The questions that several benchmarks put to a judge or to the model, and the answers as sides of facts."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from sgcore.facts import Side
from sgcore.limits import ANSWER, OVERLONG_ANSWER, is_to_blame
from sgcore.protocols import JudgeAnswer, JudgeQuery, ModelQuery
from sgeval.metrics.parsers.choice import read_choice, read_yes_no

NOT_SHOWN = "The picture does not show this"


class Unrecorded(JudgeAnswer):
    """A recording lacks the query. Unlike a failed call, this says nothing of what the benchmark's judge replied."""

    @classmethod
    def of(cls, query: JudgeQuery, judge: str, recording: Path) -> Self:
        return cls(judge, error=f"{recording.name} has no reply to this query", asked=not query.optional)


def yes_no_query(question: str, image: Path, keys: Mapping[str, str | None], optional: bool = False) -> JudgeQuery:
    prompt = f"{question.strip()}\nGo by the picture alone. Reply with one word: yes or no."
    return JudgeQuery(prompt, (image,), keys, is_yes_or_no, optional=optional, claim=question)


def is_yes_or_no(reply: str) -> bool:
    return read_yes_no(reply) is not None


def score_yes_no(gold: bool) -> Callable[[str], float | None]:
    return lambda reply: None if (said := read_yes_no(reply)) is None else float(said == gold)


def with_not_shown(options: Mapping[str, str]) -> dict[str, str]:
    """A judge that had to pick an answer would be right by luck on a drawing that shows none."""
    return {**options, chr(ord(max(options, default="@")) + 1): NOT_SHOWN}


def read_back_query(
    question: str, options: Mapping[str, str], image: Path, keys: Mapping[str, str | None]
) -> JudgeQuery:
    """`options` must already include the one for an image that does not show the answer."""
    listed = "\n".join(f"{letter}. {text}" for letter, text in options.items())
    prompt = f"{question.strip()}\n{listed}\nGo by what the picture shows, and work nothing out. Reply with one letter."
    return JudgeQuery(prompt, (image,), keys, lambda reply: read_choice(reply, options) is not None, 16, optional=True)


def score_choice(gold: str, options: Mapping[str, str]) -> Callable[[str], float | None]:
    return lambda reply: None if (chosen := read_choice(reply, options)) is None else float(chosen == gold)


def judged_side(
    answer: JudgeAnswer, scorer: Callable[[str], float | None], cause: str, drawing: Path | None = None
) -> Side:
    """`scorer` gives None for a reply that holds no verdict. An unreadable `drawing` is the model's fault, not ours."""
    if drawing is not None and answer.unreadable_image == drawing:
        return Side.no_output("unreadable_image")
    if not answer.asked:
        return Side.not_measured(answer.error)
    if answer.text is None:
        return Side(status="unscored", reason=answer.error or "the judge gave no reply", judge=answer.judge)
    score = scorer(answer.text)
    if score is None:
        return Side(
            status="unscored", reason="the judge's reply holds no verdict", answer=answer.text, judge=answer.judge
        )
    return Side.scored(score, answer.text, cause, answer.judge)


def about_text(side: Side, said: str) -> Side:
    """The judge has read a text of the model's. That text is the side's answer, and the judge's reply is not."""
    if side.status != "not_measured" and (len(said) > ANSWER.value or is_to_blame(said, side.reason)):
        return Side.no_output(OVERLONG_ANSWER)
    return side if side.answer is None else side.model_copy(update={"answer": said})


def yes_no_for_model(fact: str, scene: str, question: str, image: Path | None, gold: bool) -> ModelQuery:
    prompt = f"{question}\nReply with one word: yes or no."
    return ModelQuery(fact, scene, prompt, (image,) if image else (), lambda said: float(read_yes_no(said) == gold))


def answered(reply: str, score: float) -> Side:
    if not reply.strip():
        return Side.no_output("no_answer")
    return Side.scored(score, reply, "wrong_answer")


# A puzzle's question without its steps. A judge that saw them would apply them to the drawing a second time.

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_CLAUSE_END = re.compile(r"(?<=[;:])\s+")
_ASKING = r"(?:what|which|how|where|who)\b"
_ASKING_CLAUSE = re.compile(rf"(?:^|(?<=,) |(?<=\bthen) )(?={_ASKING})", re.IGNORECASE)
_PREMISE = re.compile(r"(?:after|if|when|once|following|given|assuming|suppose|upon|based on)\b", re.IGNORECASE)
# A point of view, such as "from the left", is part of what is asked.
_OPENING_STEP = re.compile(
    rf"{_PREMISE.pattern}.{{0,600}}?,\s(?=from |seen |viewed |{_ASKING}|(?:in|on|at|to) (?:what|which)\b)",
    re.IGNORECASE,
)
_CLOSING_STEP = re.compile(r",? (?:after|once|following|given that|assuming)\b", re.IGNORECASE)
_STEP = re.compile(
    r"\b(?:after\w*|before|if|once|then|when|suppos\w+|would|were|was|original\w*|initial\w*|steps?|operations?"
    r"|add(?:s|ed|ing)?|(?:turn|swap|switch|flip|shift|convert|transform|recolou?r|mirror|fold)\w*"
    r"|(?:chang|replac|remov|mov|rotat|exchang|eras|delet|revers)(?:e[sd]?|ing|ions?))\b",
    re.IGNORECASE,
)
_LONGEST = 400
_FEWEST_WORDS = 4


def read_out(question: str) -> str | None:
    """Of a tracking puzzle, whose steps can stand anywhere: the closing "what ...?", if no word of a step is left."""
    asked = _questions_in(_CLAUSE_END.sub("\n", question))
    if len(asked) != 1 or len(asked[0]) > _LONGEST or not (clause := _ASKING_CLAUSE.search(asked[0])):
        return None
    rest = _without_closing_step(asked[0][clause.end() :])
    return None if _STEP.search(rest) or len(rest.split()) < _FEWEST_WORDS else rest


def bare_question(text: str) -> str | None:
    """Of a spatial puzzle, whose question may well speak of "the folded cube": the last one, without its premise."""
    *_, question = ["", *_questions_in(text)]
    if opening := _OPENING_STEP.match(question):
        question = question[opening.end() :]
    return _without_closing_step(question) if question and not _PREMISE.match(question) else None


def _questions_in(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, _SENTENCE_END.split(text)) if sentence.endswith("?")]


def _without_closing_step(question: str) -> str:
    rest = _CLOSING_STEP.split(question, maxsplit=1)[0].rstrip("? ")
    return f"{rest[:1].upper()}{rest[1:]}?"
