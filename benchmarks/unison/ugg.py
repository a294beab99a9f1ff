"""Understanding-Guided Generation: the model boxes a target, and edits it."""

from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import PASS_SCORE, Fact, Side, are_both_wrong
from sgcore.ids import fact_id
from sgcore.masks import box_overlap
from sgcore.protocols import Box, ModelQuery
from sgcore.traces import SideImages
from sgeval.benchmarks.claims.reading import Typed
from sgeval.benchmarks.unison.context import UnisonContext, make_fact
from sgeval.benchmarks.unison.data import TaskData, UnisonItem
from sgeval.benchmarks.unison.edits import NO_SOURCE, EditRatings, is_misread, rate_edits, read_done
from sgeval.benchmarks.unison.native import TaskScores, averaged, box_numbers, mean_of_known, unless_missing
from sgeval.benchmarks.unison.regions import (
    BoxScale,
    careful_edits,
    changed_box,
    mask_overlap,
    native_edits,
    placed,
    reference_box,
    region_in,
    rescaled,
    size_of,
)
from sgeval.benchmarks.unison.results import Dialogue, TaskResults
from sgeval.benchmarks.verdicts import answered, yes_no_for_model
from sgeval.metrics.parsers.number import read_box

TASK = "UGG"


@dataclass
class _Plan:
    """`located` compares `box` with the rectangle `target`. `changed` is what the extra edit touched."""

    number: int
    instruction: str
    source: Path | None
    box: Box | None
    target: Box | None
    located: Side
    mask_iou: float | None
    ratings: EditRatings
    changed: Box | None = None

    def fact(self, role: str) -> str:
        return fact_id(TASK, str(self.number), role, self.instruction)

    def score_edit(self, path: str) -> float:
        self.changed = changed_box(self.source, Path(path)) if self.source else None
        return _overlap(self.changed, self.target)


def score_ugg(context: UnisonContext, results: TaskResults, data: TaskData, scale: BoxScale) -> TaskScores:
    natives = {n: _native(context, n, dialogue, data.items.get(n), scale) for n, dialogue in results.counted().items()}
    plans = [_plan(context, number, dialogue, data, scale) for number, dialogue in results.whole.items()]
    context.queries.ask()
    scores = TaskScores()
    for number, (iou, ratings) in natives.items():
        scores.add(number, averaged(iou, ratings.native()), iou=iou)
    extra = _ask_model(context, plans) if "edit" in context.makes else {}
    for plan in plans:
        scores.careful.append(averaged(plan.mask_iou, mean_of_known(side.score for side in plan.ratings.sides())))
        scores.facts += _facts(context, plan, extra)
        if plan.number in natives:
            _note_faults(context, plan, *natives[plan.number])
    return scores


def _overlap(box: Box | None, other: Box | None) -> float:
    return min(1.0, box_overlap(box, other)) if box and other else 0.0


def _native(
    context: UnisonContext, number: int, calls: Dialogue, row: UnisonItem | None, scale: BoxScale
) -> tuple[float, EditRatings]:
    stated, row = calls.first_stated, row or UnisonItem()
    size = size_of(row.image)
    iou = _overlap(placed(box_numbers(calls.reply(0)), scale, size), reference_box(row.bbox, row.mask, size))
    operation, instruction = unless_missing(stated.operation or row.operation), stated.instruction or row.instruction
    edits = native_edits(operation, instruction, region_in(rescaled(row.bbox, size)))
    return iou, rate_edits(context, TASK, number, edits, context.source(stated, row), calls.image_name(1), ours=False)


def _plan(context: UnisonContext, number: int, dialogue: Dialogue, data: TaskData, scale: BoxScale) -> _Plan:
    item, reply = context.own_item(TASK, number, dialogue, data), dialogue.reply(0)
    source = context.source(dialogue.stated, item)
    size = size_of(item.image or source)
    box, target = placed(read_box(reply), scale, size), reference_box(item.bbox, item.mask, size) if size else None
    if target:
        located = answered(reply, _overlap(box, target))
    else:
        located = Side.not_measured("the data set gives no box") if size else NO_SOURCE
    by_mask = mask_overlap(box, item.mask, size) if box and size else None
    edits = careful_edits(unless_missing(item.operation), item.instruction, region_in(rescaled(item.bbox, size)))
    ratings = rate_edits(context, TASK, number, edits, source, dialogue.image_name(1), ours=True)
    iou = located.score if by_mask is None else by_mask
    return _Plan(number, item.instruction, source if size else None, box, target, located, iou, ratings)


def _outcome_question(plan: _Plan) -> str:
    return f"Here is a request for an edit: {plan.instruction}\nDoes this picture already show the result?"


def _ask_model(context: UnisonContext, plans: list[_Plan]) -> dict[str, Side]:
    """The scored edit was handed a box, so only an edit from the instruction alone shows where the model would act."""
    outcomes, locations = [], []
    for plan in plans:
        scene = f"{TASK}/{plan.number}"
        if plan.source and plan.instruction:
            outcomes.append(yes_no_for_model(plan.fact("outcome"), scene, _outcome_question(plan), plan.source, False))
        if plan.source and plan.instruction and plan.target:
            fact = plan.fact("location")
            locations.append(ModelQuery(fact, scene, plan.instruction, (plan.source,), plan.score_edit, "image"))
    return context.ask_model(outcomes) | context.ask_model(locations)


def _pooled(sides: list[Side]) -> Side:
    known = [side for side in sides if side.score is not None]
    score = mean_of_known(side.score for side in known)
    return min(known, key=lambda side: side.score or 0).model_copy(update={"score": score}) if known else sides[0]


def _facts(context: UnisonContext, plan: _Plan, extra: dict[str, Side]) -> list[Fact]:
    why = "the item lacks an image, instruction or box" if "edit" in context.makes else "the model cannot edit"
    moved, seen = (extra.get(plan.fact(r), Side.not_measured(why)) for r in ("location", "outcome"))
    place = str([round(value) for value in plan.target or ()])
    same = _overlap(plan.box, plan.changed) >= PASS_SCORE if are_both_wrong(moved, plan.located) else None
    where = {"statement": f"The target of: {plan.instruction}", "question": plan.instruction, "gold": place}
    done = {"statement": f"The result of: {plan.instruction}", "question": _outcome_question(plan), "gold": "no"}
    rated, carried_out = _pooled(plan.ratings.sides()), _pooled(plan.ratings.sides(read_done))
    head, location, edit = (context.model, TASK, plan.number), Typed("location"), Typed("edit")
    proxy, placed_edit, outcome = (
        make_fact(*head, edit, "proxy", rated, plan.located, fact=plan.fact("proxy"), **where),
        make_fact(
            *head, location, "derived", moved, plan.located, fact=plan.fact("location"), same_answer=same, **where
        ),
        make_fact(*head, edit, "derived", carried_out, seen, fact=plan.fact("outcome"), **done),
    )
    ratings, target = plan.ratings, {"target": plan.target}
    source, edited = SideImages.of(ratings.source, regions=target), SideImages.of(ratings.edited, regions=target)
    boxed = SideImages.of(ratings.source, regions=target | {"answered box": plan.box})
    return [
        context.trace(proxy, boxed, edited, ratings.verdicts),
        context.trace(placed_edit, boxed, SideImages.of(regions=target | {"changed": plan.changed}), ()),
        context.trace(outcome, source, edited, ratings.verdicts),
    ]


def _note_faults(context: UnisonContext, plan: _Plan, iou: float, ratings: EditRatings) -> None:
    faults = {
        "native misreads the box, or compares it with another item's": abs(iou - (plan.located.score or 0)) > 1e-9,
        "native compares the box with the mask's rectangle; corrected, with its pixels": (
            abs((plan.mask_iou or 0) - (plan.located.score or 0)) > 1e-9
        ),
        "native rates the edit by the wrong rubric or request": bool(ratings.verdicts)
        and ratings.edits != plan.ratings.edits,
        "native misreads the judge's ratings": any(map(is_misread, ratings.sides())),
    }
    for fault in filter(faults.get, faults):
        context.notes.add(fault, f"{TASK} {plan.number}")
