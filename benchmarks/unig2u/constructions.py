"""Solid geometry: each step of the gold construction is a fact, sought in the drawing and in the Direct answer."""

import re
from collections.abc import Sequence

from sgcore.facts import Side
from sgcore.queries import ImageJudge, JudgeQuery
from sgeval.benchmarks.unig2u.items import Item
from sgeval.benchmarks.unig2u.marking import Reading
from sgeval.benchmarks.unig2u.read_backs import ReadBack
from sgeval.benchmarks.unig2u.tasks import DIRECT
from sgeval.benchmarks.verdicts import about_text, is_yes_or_no, judged_side, mark_yes_no
from sgeval.metrics.parsers.reply import read_reply

_STEP_END = re.compile(r"[;\n\u3002\uff1b]|(?<!\d)\.(?=\s|\Z)|(?<=[A-Za-z_]\d)\.(?=\s|\Z)")
_LONGEST_ANSWER = 20_000


def construction_steps(item: Item) -> list[str]:
    steps = (step.strip() for step in _STEP_END.split(item.extra.auxiliary_line_description or ""))
    return list(dict.fromkeys(step for step in steps if any(map(str.isalpha, step))))


def step_read_back(step: str) -> ReadBack:
    def read(reply: str) -> Reading | None:
        score = 0.0 if "not show" in reply.lower() else mark_yes_no(True)(reply)
        return None if score is None else Reading(score, "yes" if score else "no")

    return ReadBack(f"Has this step been carried out in the figure, yes or no? {step}", {}, read)


def steps_in_answers(steps: Sequence[tuple[Item, str]], judge: ImageJudge) -> list[Side]:
    answered = {
        at: row.answer
        for at, (item, _) in enumerate(steps)
        if (row := item.samples.get(DIRECT)) and read_reply(row.answer).turn
    }
    answers = judge.ask([_query(*steps[at], read_reply(answer).turn) for at, answer in answered.items()])
    sides = {
        at: about_text(judged_side(reply, mark_yes_no(True), "wrong_answer"), said)
        for (at, said), reply in zip(answered.items(), answers, strict=True)
    }
    is_judged = any(answer.asked for answer in answers)
    unasked = Side.not_measured("it takes the Direct answer and a judge")
    return [
        sides.get(at) or (Side.no_output("no_answer") if is_judged and DIRECT in item.samples else unasked)
        for at, (item, _) in enumerate(steps)
    ]


def _query(item: Item, step: str, answer: str) -> JudgeQuery:
    prompt = (
        f"A solution to a geometry problem:\n{answer[:_LONGEST_ANSWER]}\n\n"
        f"Does the solution make this construction, in any words? {step}\nReply with one word: yes or no."
    )
    keys = {"kind": "step_in_answer", "task": item.task.name, "item": str(item.doc), "part": step}
    return JudgeQuery(prompt, (), keys, is_yes_or_no, optional=True)
