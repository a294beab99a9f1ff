"""Atomic facts: u from the Direct answer, and g from the generated image."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import Fact, Pairing, Side, are_both_wrong, pairing_of
from sgcore.ids import fact_id
from sgcore.protocols import ImageJudge, JudgeQuery, ResponseSource
from sgcore.traces import SideImages, Trace
from sgeval.benchmarks.unig2u import NAME
from sgeval.benchmarks.unig2u.generation import (
    GenerationScore,
    ReadBackQuestion,
    ReadBackRequest,
    can_redraw,
    plan_read_back,
    read_drawings,
    redraw,
)
from sgeval.benchmarks.unig2u.images import GtaImage, embedded_images
from sgeval.benchmarks.unig2u.ratings import HIGHEST, LOWEST, RATINGS
from sgeval.benchmarks.unig2u.results import UniG2UItem
from sgeval.benchmarks.unig2u.scoring import AnswerScores, PartScore, part_names
from sgeval.benchmarks.unig2u.tasks import DIRECT, Key
from sgeval.benchmarks.verdicts import about_text, is_yes_or_no, judged_side, score_yes_no
from sgeval.metrics.parsers.reply import read_reply

# Solid geometry: each step of the gold construction is a fact, sought in the drawing and in the Direct answer.

_STEP_END = re.compile(r"[;\n\u3002\uff1b]|(?<!\d)\.(?=\s|\Z)|(?<=[A-Za-z_]\d)\.(?=\s|\Z)")
_LONGEST_ANSWER = 20_000


def construction_steps(item: UniG2UItem) -> list[str]:
    steps = (step.strip() for step in _STEP_END.split(item.extra.auxiliary_line_description or ""))
    return list(dict.fromkeys(step for step in steps if any(map(str.isalpha, step))))


def step_read_back(step: str) -> ReadBackQuestion:
    def read(reply: str) -> PartScore | None:
        score = 0.0 if "not show" in reply.lower() else score_yes_no(True)(reply)
        return None if score is None else PartScore(score, "yes" if score else "no")

    return ReadBackQuestion(f"Has this step been carried out in the figure, yes or no? {step}", {}, read)


def steps_in_answers(steps: Sequence[tuple[UniG2UItem, str]], judge: ImageJudge) -> list[Side]:
    answered = {
        at: row.answer
        for at, (item, _) in enumerate(steps)
        if (row := item.samples.get(DIRECT)) and read_reply(row.answer).turn
    }
    answers = judge.ask([_query(*steps[at], read_reply(answer).turn) for at, answer in answered.items()])
    sides = {
        at: about_text(judged_side(reply, score_yes_no(True), "wrong_answer"), said)
        for (at, said), reply in zip(answered.items(), answers, strict=True)
    }
    is_judged = any(answer.asked for answer in answers)
    unasked = Side.not_measured("it takes the Direct answer and a judge")
    return [
        sides.get(at) or (Side.no_output("no_answer") if is_judged and DIRECT in item.samples else unasked)
        for at, (item, _) in enumerate(steps)
    ]


def _query(item: UniG2UItem, step: str, answer: str) -> JudgeQuery:
    prompt = (
        f"A solution to a geometry problem:\n{answer[:_LONGEST_ANSWER]}\n\n"
        f"Does the solution make this construction, in any words? {step}\nReply with one word: yes or no."
    )
    keys = {"kind": "step_in_answer", "task": item.task.name, "item": str(item.doc), "part": step}
    return JudgeQuery(prompt, (), keys, is_yes_or_no, optional=True)


# Atomic facts: u from the Direct answer, and g from the drawing.

_KINDS = {"route": "offset", "times": "time", "moves": "move", "shape": "shape", "scene": "scene"}
_CONSTRUCTION = "construction"


@dataclass
class Draft:
    """`said` is the Direct answer, in the form of `Reading.said`."""

    item: UniG2UItem
    part: str
    kind: str
    gold: str
    u: Side
    said: str | None
    plan: ReadBackQuestion | str
    drawn: GenerationScore | None = None

    @property
    def fact(self) -> str:
        return fact_id(NAME, self.item.task.name, str(self.item.doc), self.kind, self.part)

    def finish(self, model: str, pairing: Pairing | None = None) -> Fact:
        item, drawn = self.item, self.drawn or GenerationScore(Side.not_measured(str(self.plan)))
        both_wrong = not pairing and are_both_wrong(drawn.side, self.u)
        return Fact(
            benchmark=NAME,
            model=model,
            task=item.task.name,
            item=str(item.doc),
            scene=item.task.scene_of(item.doc),
            fact=self.fact,
            kind=self.kind,
            statement=f"{self.part}: {self.gold}" if self.gold else self.part,
            question=item.question,
            gold=self.gold.lower() if self.gold.lower() in ("yes", "no") else self.gold,
            label=self.gold or None if item.task.is_illusion else None,
            pairing=pairing or pairing_of(drawn.side, self.u, "derived"),
            same_answer=drawn.said == self.said if both_wrong else None,
            flag=drawn.flag,
            g=drawn.side,
            u=self.u,
        )


def draft_facts(
    items: Sequence[UniG2UItem], answer_scores: Mapping[Key, AnswerScores], lost: set[Key], judge: ImageJudge
) -> list[Draft]:
    """`answer_scores` and `lost` are of the Direct run."""
    drafts = []
    for item in items:
        kind = _KINDS.get(item.task.form, "answer")
        for at, part in enumerate(part_names(item) if item.samples else ("answer",)):
            reading = answer_scores[item.key].parts[at] if item.key in answer_scores else None
            plan = plan_read_back(item, at) if item.samples else "its row is lost"
            u = _understanding(item, reading, item.key in lost)
            drafts.append(Draft(item, part, kind, item.gold[at], u, reading.said if reading else None, plan))
    steps = [(item, step) for item in items for step in construction_steps(item)]
    return drafts + [
        Draft(item, step, _CONSTRUCTION, "yes", u, "no" if u.score == 0 else "yes", step_read_back(step))
        for (item, step), u in zip(steps, steps_in_answers(steps, judge), strict=True)
    ]


def _understanding(item: UniG2UItem, reading: PartScore | None, is_lost: bool) -> Side:
    if reading is None:
        return Side.no_output("lost_row") if is_lost else Side.not_measured("it takes the item's direct run (--direct)")
    if not (answer := item.samples[DIRECT].answer):
        return Side.no_output("no_answer")
    cause = "wrong_answer" if reading.said or reading.is_logged else "unreadable_answer"
    return Side.scored(reading.score, answer, cause, "logged" if reading.is_logged else "rules")


def measure_drawings(
    drafts: Sequence[Draft],
    drawings: Mapping[Key, GtaImage],
    sources: Mapping[Key, tuple[Path, ...]],
    judge: ImageJudge,
    model: ResponseSource,
) -> list[str]:
    """Fills in each draft's `drawn`, and gives warnings."""
    requested = [(d, ReadBackRequest(d.item, d.part, d.plan)) for d in drafts if isinstance(d.plan, ReadBackQuestion)]
    read, warnings = read_drawings([request for _, request in requested], drawings, sources, judge)
    puzzles = [draft for draft in drafts if draft.gold and can_redraw(draft.item)]
    redrawn = redraw([(draft.fact, draft.item) for draft in puzzles], model)
    for draft, drawn in zip([*(draft for draft, _ in requested), *puzzles], read + redrawn, strict=True):
        draft.drawn = drawn
    return warnings


def proxy_facts(
    items: Sequence[UniG2UItem], answer_scores: Mapping[Key, AnswerScores], ra: Mapping[Key, float], model: str
) -> list[Fact]:
    """RA is of the whole image, so it stands beside the whole item's score and is never copied onto parts."""
    facts = []
    for item in items:
        if item.key in answer_scores and item.key in ra:
            g = Side(status="scored", score=(ra[item.key] - LOWEST) / (HIGHEST - LOWEST), answer=f"RA {ra[item.key]:g}")
            u = Side(status="scored", score=answer_scores[item.key].score)
            facts.append(
                Draft(item, "the whole item", "item", "", u, None, "", GenerationScore(g)).finish(model, "proxy")
            )
    return facts


# The images and the judge's queries behind each fact.

_FOLDER = "pictures"


def trace_facts(
    facts: Sequence[Fact], drafts: Sequence[Draft], drawings: Mapping[Key, GtaImage]
) -> tuple[dict[str, Trace], dict[str, bytes]]:
    """Also the source images that only the logs embed, as files for the run folder."""
    files: dict[str, bytes] = {}
    wholes: dict[tuple[str, str], Trace] = {}
    traces = {}
    for draft in drafts:
        item = draft.item
        name, keys = (item.task.name, str(item.doc)), {"task": item.task.name, "item": str(item.doc)}
        frames = drawings[item.key].frames if item.key in drawings else ()
        if name not in wholes:
            embedded = {} if item.extra.images else {f"{_FOLDER}/{n}": content for n, content in embedded_images(item)}
            files |= embedded
            ratings = tuple(keys | {"kind": rating} for rating in RATINGS)
            wholes[name] = Trace(SideImages.of(*item.extra.images, *embedded), SideImages.of(*frames), ratings)
        step = draft.plan.step if isinstance(draft.plan, ReadBackQuestion) else None
        if step is not None and frames and drawings[item.key].stepwise:
            frames = frames[max(step - 1, 0) : step + 1]  # a move is read from the frames before and after it
        traces[draft.fact] = Trace(wholes[name].reference, SideImages.of(*frames), (keys | {"part": draft.part},))
    return {fact.fact: traces.get(fact.fact) or wholes.get((fact.task, fact.item), Trace()) for fact in facts}, files
