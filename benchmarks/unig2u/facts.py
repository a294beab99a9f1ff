"""Atomic facts: u from the Direct answer, and g from the drawing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import Fact, Pairing, Side, are_both_wrong, pairing_of
from sgcore.hashing import fact_id
from sgcore.queries import ImageJudge, ModelUnderTest
from sgeval.benchmarks.unig2u.constructions import construction_steps, step_read_back, steps_in_answers
from sgeval.benchmarks.unig2u.drawings import Drawing
from sgeval.benchmarks.unig2u.generation import Drawn, Request, read_drawings
from sgeval.benchmarks.unig2u.items import Item
from sgeval.benchmarks.unig2u.jigsaw import can_redraw, redraw
from sgeval.benchmarks.unig2u.marking import Marks, Reading, part_names
from sgeval.benchmarks.unig2u.ratings import HIGHEST, LOWEST
from sgeval.benchmarks.unig2u.read_backs import ReadBack, plan_read_back
from sgeval.benchmarks.unig2u.tasks import DIRECT, NAME, Key

_KINDS = {"route": "offset", "times": "time", "moves": "move", "shape": "shape", "scene": "scene"}
_CONSTRUCTION = "construction"


@dataclass
class Draft:
    """`said` is the Direct answer, in the form of `Reading.said`."""

    item: Item
    part: str
    kind: str
    gold: str
    u: Side
    said: str | None
    plan: ReadBack | str
    drawn: Drawn | None = None

    @property
    def fact(self) -> str:
        return fact_id(NAME, self.item.task.name, str(self.item.doc), self.kind, self.part)

    def finish(self, model: str, pairing: Pairing | None = None) -> Fact:
        item, drawn = self.item, self.drawn or Drawn(Side.not_measured(str(self.plan)))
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


def draft_facts(items: Sequence[Item], marks: Mapping[Key, Marks], lost: set[Key], judge: ImageJudge) -> list[Draft]:
    """`marks` and `lost` are of the Direct run."""
    drafts = []
    for item in items:
        kind = _KINDS.get(item.task.form, "answer")
        for at, part in enumerate(part_names(item) if item.samples else ("answer",)):
            reading = marks[item.key].parts[at] if item.key in marks else None
            plan = plan_read_back(item, at) if item.samples else "its row is lost"
            u = _understanding(item, reading, item.key in lost)
            drafts.append(Draft(item, part, kind, item.gold[at], u, reading.said if reading else None, plan))
    steps = [(item, step) for item in items for step in construction_steps(item)]
    return drafts + [
        Draft(item, step, _CONSTRUCTION, "yes", u, "no" if u.score == 0 else "yes", step_read_back(step))
        for (item, step), u in zip(steps, steps_in_answers(steps, judge), strict=True)
    ]


def _understanding(item: Item, reading: Reading | None, is_lost: bool) -> Side:
    if reading is None:
        return Side.no_output("lost_row") if is_lost else Side.not_measured("it takes the item's direct run (--direct)")
    if not (answer := item.samples[DIRECT].answer):
        return Side.no_output("no_answer")
    cause = "wrong_answer" if reading.said or reading.is_logged else "unreadable_answer"
    return Side.marked(reading.score, answer, cause, "logged" if reading.is_logged else "rules")


def measure_drawings(
    drafts: Sequence[Draft],
    drawings: Mapping[Key, Drawing],
    sources: Mapping[Key, tuple[Path, ...]],
    judge: ImageJudge,
    model: ModelUnderTest,
) -> list[str]:
    """Fills in each draft's `drawn`, and gives warnings."""
    requested = [(d, Request(d.item, d.part, d.plan)) for d in drafts if isinstance(d.plan, ReadBack)]
    read, warnings = read_drawings([request for _, request in requested], drawings, sources, judge)
    puzzles = [draft for draft in drafts if draft.gold and can_redraw(draft.item)]
    redrawn = redraw([(draft.fact, draft.item) for draft in puzzles], model)
    for draft, drawn in zip([*(draft for draft, _ in requested), *puzzles], read + redrawn, strict=True):
        draft.drawn = drawn
    return warnings


def proxy_facts(items: Sequence[Item], marks: Mapping[Key, Marks], ra: Mapping[Key, float], model: str) -> list[Fact]:
    """RA is of the whole picture, so it stands beside the whole item's score and is never copied onto parts."""
    facts = []
    for item in items:
        if item.key in marks and item.key in ra:
            g = Side(status="scored", score=(ra[item.key] - LOWEST) / (HIGHEST - LOWEST), answer=f"RA {ra[item.key]:g}")
            u = Side(status="scored", score=marks[item.key].score)
            facts.append(Draft(item, "the whole item", "item", "", u, None, "", Drawn(g)).finish(model, "proxy"))
    return facts
