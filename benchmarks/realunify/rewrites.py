"""UEG's u without an extra query: what the stepwise run's rewritten request says of each check."""

from collections.abc import Sequence
from typing import cast

from sgcore.facts import Side
from sgcore.queries import ImageJudge, JudgeQuery
from sgcore.words import words
from sgeval.benchmarks.realunify.items import Check, Request, Statement
from sgeval.benchmarks.realunify.sheets import Sheet
from sgeval.benchmarks.verdicts import about_text, answered, judged_side, mark_choice
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.reply import read_reply

FROM_REWRITE = "rewrite"
REWRITE_TASK = "UEG_rewrite"
_UNSETTLED = "C"
_READINGS = {"A": "Yes", "B": "No", _UNSETTLED: "The description leaves it open, or is still a puzzle"}
_REPEATS = Side(status="scored", score=0, cause="unresolved_prompt", judge="rules")


def read_rewrites(statements: Sequence[Statement], step: Sheet, judge: ImageJudge, model: str) -> list[Side]:
    sides, queries, rewrites = dict[str, Side](), dict[Statement, JudgeQuery](), dict[str, str]()
    for statement in statements:
        fact, request, check, _ = statement
        entry = step.counterpart(request)
        if entry is None and (step.file.nulls or request.key in step.present):
            sides[fact] = Side.not_measured("UEG_step has lost this item, or holds another under its index")
        elif entry is None or entry.item.response is None:
            sides[fact] = Side.no_output("no_answer")
        elif not (rewrite := read_reply(entry.item.response).text):
            sides[fact] = answered(entry.item.response, 0)
        elif _repeats(rewrite, request.prompt, cast(Request, entry.item).new_prompt):
            sides[fact] = _REPEATS
        else:
            rewrites[fact] = entry.item.response
            queries[statement] = _rewrite_query(rewrite, request, check, model)
    answers = judge.ask(list(queries.values()))
    # Without the judge, only the failures would be known.
    if not any(answer.asked for answer in answers):
        return []
    for statement, answer in zip(queries, answers, strict=True):
        unsettled = read_choice(answer.text or "", _READINGS) == _UNSETTLED
        mark = mark_choice("A" if statement.check.gold else "B", _READINGS)
        side = judged_side(answer, mark, "unresolved_prompt" if unsettled else "wrong_rewrite")
        sides[statement.fact] = about_text(side, rewrites[statement.fact])
    return [sides[statement.fact] for statement in statements]


def _repeats(rewrite: str, *prompts: str | None) -> bool:
    return any(words(rewrite) == words(prompt) for prompt in prompts if prompt)


def _rewrite_query(rewrite: str, request: Request, check: Check, model: str) -> JudgeQuery:
    listed = "\n".join(f"{letter}. {text}" for letter, text in _READINGS.items())
    prompt = (
        f"Here is a description of a picture:\n{rewrite.strip()}\n\n"
        f"In the picture described: {check.question}\n{listed}\n"
        "Go by what the description states outright. Solve no riddle, sum or program. Reply with one letter."
    )
    # With a `task` of its own, its recorded reply cannot pass for a verdict on a picture.
    keys = {"model": model, "task": REWRITE_TASK, "kind": FROM_REWRITE, "task_type": request.task}
    return JudgeQuery(
        prompt,
        (),
        keys | {"item": request.index, "question": check.question},
        lambda reply: read_choice(reply, _READINGS) is not None,
        max_tokens=16,
        optional=True,
    )
