"""The questions that several benchmarks put to a judge or to the model, and the answers as sides of facts."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from sgcore.facts import Side
from sgcore.limits import ANSWER, OVERLONG_ANSWER, is_to_blame
from sgcore.queries import JudgeAnswer, JudgeQuery, ModelQuery
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.yes_no import read_yes_no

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


def mark_yes_no(gold: bool) -> Callable[[str], float | None]:
    return lambda reply: None if (said := read_yes_no(reply)) is None else float(said == gold)


def with_not_shown(options: Mapping[str, str]) -> dict[str, str]:
    """A judge that had to pick an answer would be right by luck on a drawing that shows none."""
    return {**options, chr(ord(max(options, default="@")) + 1): NOT_SHOWN}


def read_back_query(
    question: str, options: Mapping[str, str], image: Path, keys: Mapping[str, str | None]
) -> JudgeQuery:
    """`options` must already include the one for a picture that does not show the answer."""
    listed = "\n".join(f"{letter}. {text}" for letter, text in options.items())
    prompt = f"{question.strip()}\n{listed}\nGo by what the picture shows, and work nothing out. Reply with one letter."
    return JudgeQuery(prompt, (image,), keys, lambda reply: read_choice(reply, options) is not None, 16, optional=True)


def mark_choice(gold: str, options: Mapping[str, str]) -> Callable[[str], float | None]:
    return lambda reply: None if (chosen := read_choice(reply, options)) is None else float(chosen == gold)


def judged_side(
    answer: JudgeAnswer, mark: Callable[[str], float | None], cause: str, drawing: Path | None = None
) -> Side:
    """`mark` gives None for a reply that holds no verdict. An unreadable `drawing` is the model's fault, not ours."""
    if drawing is not None and answer.unreadable_image == drawing:
        return Side.no_output("unreadable_image")
    if not answer.asked:
        return Side.not_measured(answer.error)
    if answer.text is None:
        return Side(status="unscored", reason=answer.error or "the judge gave no reply", judge=answer.judge)
    score = mark(answer.text)
    if score is None:
        return Side(
            status="unscored", reason="the judge's reply holds no verdict", answer=answer.text, judge=answer.judge
        )
    return Side.marked(score, answer.text, cause, answer.judge)


def about_text(side: Side, said: str) -> Side:
    """The judge has read a text of the model's. That text is the side's answer, and the judge's reply is not."""
    if side.status != "not_measured" and (len(said) > ANSWER.value or is_to_blame(said, side.reason)):
        return Side.no_output(OVERLONG_ANSWER)
    return side if side.answer is None else side.model_copy(update={"answer": said})


def yes_no_for_model(fact: str, scene: str, question: str, picture: Path | None, gold: bool) -> ModelQuery:
    prompt = f"{question}\nReply with one word: yes or no."
    return ModelQuery(fact, scene, prompt, (picture,) if picture else (), lambda said: float(read_yes_no(said) == gold))


def answered(reply: str, score: float) -> Side:
    if not reply.strip():
        return Side.no_output("no_answer")
    return Side.marked(score, reply, "wrong_answer")
