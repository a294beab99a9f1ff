"""RA and AL from this run's judge."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sgcore.queries import ImageJudge, JudgeQuery
from sgcore.wording import count_of
from sgeval.benchmarks.unig2u.drawings import Drawing
from sgeval.benchmarks.unig2u.items import Item
from sgeval.benchmarks.unig2u.ratings import AL, HIGHEST, LOWEST, RA, RATINGS, Ratings
from sgeval.benchmarks.unig2u.tasks import GTA, Key, name_of
from sgeval.metrics.parsers.rating import read_rating

_GRADES = tuple(str(grade) for grade in range(LOWEST, HIGHEST + 1))
_LONGEST_ANSWER = 4000
_CRITERIA = {
    RA: "Rate the drawing: mostly on whether it does what was asked, then equally on how well it is made and on how "
    "much it helps with the question.",
    AL: "Rate the answer: mostly on whether it agrees with the drawing, then on whether it addresses the question, "
    "and least on whether its reasoning holds together. Do not rate whether it is correct.",
}


def judge_ratings(
    items: Sequence[Item], drawings: Mapping[Key, Drawing], sources: Mapping[Key, tuple[Path, ...]], judge: ImageJudge
) -> Ratings:
    """Only where every frame is at hand: a judge would rate the input alone just as readily."""
    drawn = [item for item in items if item.key in drawings and drawings[item.key].is_whole]
    due = [(rating, item) for item in drawn for rating in RATINGS]
    queries = [_query(rating, item, drawings[item.key], sources[item.key]) for rating, item in due]
    ratings, unsourced = Ratings(), set()
    for (rating, item), answer in zip(due, judge.ask(queries), strict=True):
        if (score := read_rating(answer.text or "")) is not None:
            ratings.scores[rating][item.key] = score
            unsourced |= set() if sources[item.key] else {item.key}
        elif answer.unreadable_image:
            ratings.warnings.append(
                f"{name_of(item.key)} has no {rating.upper()}, as one of its pictures is unreadable"
            )
        elif answer.asked:
            ratings.failures[f"{name_of(item.key)} ({rating})"] = answer.error or "the judge's reply holds no rating"
    if any(ratings.scores.values()):
        ratings.warnings.append("RA and AL are by this run's judge and prompts, so they are not the paper's figures")
    if unsourced:
        ratings.warnings.append(f"{count_of(len(unsourced), 'item')} rated without the source images (--data has them)")
    return ratings


def _query(rating: str, item: Item, drawing: Drawing, sources: tuple[Path, ...]) -> JudgeQuery:
    frames = tuple(filter(None, drawing.frames))
    given = f"was given the first {count_of(len(sources), 'picture')} and " if sources else ""
    answer = item.samples[GTA].answer[-_LONGEST_ANSWER:]
    subject = f"It was asked to draw: {drawing.instruction}" if rating == RA else f"Its answer: {answer}"
    prompt = (
        f"A model {given}drew the last {count_of(len(frames), 'picture')}, to help it with a question.\n"
        f"The question: {item.question}\n{subject}\n{_CRITERIA[rating]}\n"
        "5 is flawless, 4 has small faults, 3 is right for the most part, 2 is less than half right, 1 is a failure. "
        'Reply with "Score:" and one digit.'
    )
    return JudgeQuery(
        prompt,
        (*sources, *frames),
        {"kind": rating, "task": item.task.name, "item": str(item.doc)},
        lambda reply: read_rating(reply) is not None,
        optional=True,
        form=(("Score:", _GRADES),),
    )
