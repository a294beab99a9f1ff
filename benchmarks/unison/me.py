"""Mutual Enhancement: one dialogue makes the annotated edits, and another says what is still to be edited."""

from collections import Counter
from dataclasses import dataclass

from sgcore.facts import Fact, Side
from sgcore.hashing import fact_id
from sgcore.traces import View
from sgeval.benchmarks.claims.kinds import Typed
from sgeval.benchmarks.unison.dataset import Item, TaskData
from sgeval.benchmarks.unison.edits import Ratings, is_misread, rate_edits
from sgeval.benchmarks.unison.figures import TaskScores, averaged, mean_of_known
from sgeval.benchmarks.unison.matches import Matches, best_of_each_edit, careful_f1, rate_claims
from sgeval.benchmarks.unison.mismatches import careful_claims, is_all_clear, merge, native_claims
from sgeval.benchmarks.unison.native_parsers import picture_name
from sgeval.benchmarks.unison.operations import (
    Edit,
    careful_edits,
    is_list,
    native_edits,
    rescale_boxes,
    sub_operations,
)
from sgeval.benchmarks.unison.regions import size_of
from sgeval.benchmarks.unison.results import Dialogue, TaskResults
from sgeval.benchmarks.unison.sitting import NO_JUDGE_SIDE, Sitting, make_fact
from sgeval.benchmarks.verdicts import answered

TASK = "ME"


@dataclass
class _Plan:
    """`targets` are the edits as the claims are rated against them."""

    number: int
    replies: list[str]
    targets: list[Edit]
    ratings: Ratings
    matches: Matches


def score_me(sitting: Sitting, results: TaskResults, data: TaskData) -> TaskScores:
    natives = {n: _plan_native(sitting, n, dialogue, data.items.get(n)) for n, dialogue in results.counted().items()}
    plans = [_plan(sitting, number, dialogue, data) for number, dialogue in results.whole.items()]
    scores, lacking = TaskScores(), Counter[str]()
    for plan in natives.values():
        und, further = plan.matches.native()
        scores.add(plan.number, averaged(und, plan.ratings.native()), **further)
        lacking.update(
            no_valid_final_edit=int(not plan.ratings.verdicts), no_parsed_mismatch=int(not plan.matches.rows)
        )
    scores.reasons.update(+lacking)
    for plan in plans:
        if sitting.has_judge and not plan.matches.is_heard:
            _fall_back(sitting, plan)
    for plan in plans:
        und, us = _understanding(sitting, plan)
        gs = plan.ratings.sides()
        scores.careful.append(averaged(und, mean_of_known(g.score for g in gs)))
        scores.facts += [_fact(sitting, plan, place, g, u) for place, (g, u) in enumerate(zip(gs, us, strict=True), 1)]
        if plan.number in natives and plan.matches.claims != natives[plan.number].matches.claims:
            sitting.notes.add(TASK, plan.number, "native takes 'Yes.' or a scrap of text for a claimed mismatch")
    return scores


def _final_edit(dialogue: Dialogue) -> str | None:
    return picture_name(replies[-1]) if (replies := dialogue.odd_rounds(0)) else None


def _plan_native(sitting: Sitting, number: int, dialogue: Dialogue, row: Item | None) -> _Plan:
    stated, replies = dialogue.first_stated, dialogue.odd_rounds(1)
    operation = rescale_boxes(row.operation or "nan", size_of(row.picture)) if row else stated.operation
    edits = native_edits(operation, stated.instruction or (row or stated).instruction)
    ratings = rate_edits(sitting, TASK, number, edits, sitting.source(stated, row), _final_edit(dialogue), ours=False)
    listed = [edit._replace(verb="") for edit in sub_operations(operation)]
    targets = listed or ([Edit("compose", operation)] if operation else [])
    claims = merge(claim for reply in replies for claim in native_claims(reply))
    return _Plan(number, replies, targets, ratings, rate_claims(sitting, number, claims, targets, ours=False))


def _plan(sitting: Sitting, number: int, dialogue: Dialogue, data: TaskData) -> _Plan:
    item, replies = sitting.own_item(TASK, number, dialogue, data), dialogue.odd_rounds(1)
    source = sitting.source(dialogue.stated, item)
    operation = rescale_boxes(item.operation, size_of(item.picture or source))
    edits = careful_edits(operation, item.instruction)
    ratings = rate_edits(sitting, TASK, number, edits, source, _final_edit(dialogue), ours=True)
    targets = edits if is_list(operation) else [Edit("compose", operation or item.instruction)]
    claims = merge(claim for reply in replies for claim in careful_claims(reply))
    return _Plan(number, replies, targets, ratings, rate_claims(sitting, number, claims, targets, ours=True))


def _fall_back(sitting: Sitting, plan: _Plan) -> None:
    """Recorded replies rate only the claims as Unison cut them."""
    claims = merge(claim for reply in plan.replies if not is_all_clear(reply) for claim in native_claims(reply))
    if claims != plan.matches.claims:
        plan.matches = rate_claims(sitting, plan.number, claims, plan.targets, ours=True)
        sitting.notes.add(TASK, plan.number, "the replies rate only native's cut of the claims, so that cut is kept")


def _understanding(sitting: Sitting, plan: _Plan) -> tuple[float | None, list[Side]]:
    if not (sides := plan.matches.sides()):
        side = answered("\n".join(plan.replies), 0.0) if sitting.has_judge else NO_JUDGE_SIDE
        return side.score, [side] * len(plan.targets)
    best = best_of_each_edit(sides)
    # A fact that another claim matches keeps its score, but a rerun may still raise it.
    for place, (kept, column) in enumerate(zip(best, zip(*sides, strict=True), strict=True), 1):
        if kept.score and kept.score < 1 and (lost := [side for side in column if side.status == "unscored"]):
            sitting.failures[f"{TASK} {plan.number} (a claim on edit {place})"] = str(lost[0].reason)
    return careful_f1(sides), best


def _fact(sitting: Sitting, plan: _Plan, place: int, g: Side, u: Side) -> Fact:
    edit = plan.ratings.edits[place - 1]
    if is_misread(g):
        sitting.notes.add(TASK, plan.number, "native misreads the judge's marks")
    statement = f"{edit.verb.capitalize()}: {edit.text}" if edit.verb else edit.text
    about = {"statement": statement, "question": "What differs from the caption?", "gold": statement}
    fact = fact_id(TASK, str(plan.number), str(place), statement)
    made = make_fact(sitting.model, TASK, plan.number, Typed("edit"), "native", g, u, fact=fact, **about)
    views = (View.of(image, regions={"target": edit.region}) for image in (plan.ratings.source, plan.ratings.edited))
    verdicts = [row[place - 1] for row in (plan.ratings.verdicts, *plan.matches.rows) if row]
    return sitting.trace(made, next(views), next(views), verdicts)
