"""Mutual Enhancement: one dialogue makes the annotated edits, and another says what is still to be edited."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from sgcore.facts import Fact, Side
from sgcore.ids import fact_id
from sgcore.traces import SideImages
from sgeval.benchmarks.claims.reading import Typed
from sgeval.benchmarks.unison.context import NO_JUDGE_SIDE, PlannedQuery, UnisonContext, make_fact
from sgeval.benchmarks.unison.data import TaskData, UnisonItem
from sgeval.benchmarks.unison.edits import EditRatings, is_misread, mismatch_query, rate_edits, read_match
from sgeval.benchmarks.unison.native import TaskScores, averaged, image_name, mean, mean_of_known, mismatch_rating
from sgeval.benchmarks.unison.regions import (
    Edit,
    careful_edits,
    is_list,
    native_edits,
    rescale_boxes,
    size_of,
    sub_operations,
)
from sgeval.benchmarks.unison.results import Dialogue, TaskResults
from sgeval.benchmarks.verdicts import about_text, answered
from sgeval.metrics.parsers.text import final_text

# The mismatches that a model claims in an ME dialogue.

MOST_RATED = 30

# Merging is quadratic. Claims beyond these limits, far more than a dialogue holds, merge only if they are equal.
_MOST_COMPARED = 200
_MOST_CHARACTERS_COMPARED = 40_000
_SHORTEST = 3

_LEADING_NO = re.compile(r"\Ano(?!\w)[\s.,:;]*+", re.IGNORECASE)
_MARKER = re.compile(r"(?<!\w)(\d{1,2})\s*+[.)](?!\d)")
_BEFORE_AN_ENTRY = re.compile(r"(?:\A|[:,.;\]\n])[ (]{0,3}\Z")
_OPENS_WITH_YES = re.compile(r"\W{0,4}yes\b", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:but|however|except|although|though|apart from)\b|(?<!\w)1 ?[.)](?!\d)", re.IGNORECASE)
_NOTHING_FOUND = re.compile(
    r"(?:no[.,:;]? )?(?:(?:there (?:are|is)|i (?:see|find|found)) )?no (?:\w+ )?(?:mismatch|difference|discrepanc)\w*"
    r"(?: (?:(?:were|was|are|is) )?(?:found|detected|remain\w*|left))?[.!]?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[a-z]{3,}")
_IGNORED = frozenset(
    _WORD.findall(
        """all also and any appear appeared appears are been being between both but caption depict depicted depicts
        describe described describes did difference differences discrepancies discrepancy does done each few for from
        had has have her here him his however image images instead its less many mention mentioned mentions mismatch
        mismatches more much not now one only our photo picture present say says scene seen she show showing shown
        shows some state stated states still such text than that the their them then there these they this those very
        visible was wear wearing wears were whereas which while with without worn you your"""
    )
)


def native_claims(reply: str) -> list[str]:
    text = _LEADING_NO.sub("", reply.strip())
    return [] if text.lower() == "yes" else _pieces(text, list(_MARKER.finditer(text)))


def is_all_clear(reply: str) -> bool:
    text = final_text(reply)
    return bool(_NOTHING_FOUND.fullmatch(text) or (_OPENS_WITH_YES.match(text) and not _RESERVATION.search(text)))


def careful_claims(reply: str) -> list[str]:
    """A number is a marker only where an entry can start, or if it is the next of its list."""
    if is_all_clear(reply):
        return []
    text, markers = _LEADING_NO.sub("", final_text(reply)), list[re.Match[str]]()
    for marker in _MARKER.finditer(text):
        before = text[max(0, marker.start() - 5) : marker.start()]
        is_next = int(marker[1]) == (int(markers[-1][1]) + 1 if markers else 1)
        if _BEFORE_AN_ENTRY.search(before) or (is_next and (markers or not before.endswith("("))):
            markers.append(marker)
    return _pieces(text, markers)


def _pieces(text: str, markers: list[re.Match[str]]) -> list[str]:
    if markers:
        cuts = pairwise([*(marker.start() for marker in markers), len(text)])
        pieces = (_MARKER.sub("", text[start:end].strip().strip(",;").strip(), 1).strip() for start, end in cuts)
        return [piece for piece in pieces if len(piece) >= _SHORTEST]
    clauses = [clause for clause in map(str.strip, text.split(";")) if len(clause) >= _SHORTEST]
    return clauses if len(clauses) > 1 else [text] if len(text) >= _SHORTEST else []


def merge(claims: Iterable[str]) -> list[str]:
    """Without those that say again what an earlier one said."""
    distinct: dict[str, str] = {}
    for claim in claims:
        distinct.setdefault(claim.lower(), claim)
    kept, earlier, characters = [], list[tuple[SequenceMatcher[str], frozenset[str]]](), 0
    for number, (lowered, claim) in enumerate(distinct.items()):
        characters += len(claim)
        if number < _MOST_COMPARED and characters <= _MOST_CHARACTERS_COMPARED:
            words = frozenset(_WORD.findall(lowered)) - _IGNORED
            if any(_repeats(lowered, words, *other) for other in earlier):
                continue
            earlier.append((SequenceMatcher(None, "", lowered), words))
        kept.append(claim)
    return kept


def _repeats(claim: str, words: frozenset[str], matcher: SequenceMatcher[str], others: frozenset[str]) -> bool:
    if words and len(words & others) / len(words | others) >= 0.6:
        return True
    matcher.set_seq1(claim)
    return all(ratio() > 0.85 for ratio in (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio))


# How well a model's claimed mismatches name the annotated edits.

_LEAST_MATCH = 0.5


def _gated(value: float | None) -> float | None:
    return value if value is None or value >= _LEAST_MATCH else 0.0


def _f1(precision: float | None, recall: float | None) -> float | None:
    if precision is None or recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _best(sides: Sequence[Side]) -> Side:
    """Where none matches, a rating that is lacking could have been the match."""
    best = max(sides, key=lambda side: side.score or 0)
    return best if best.score else next((side for side in sides if side.score is None), best)


@dataclass
class ClaimRatings:
    """A row of verdicts for each claim that is rated, with one for each edit."""

    claims: list[str]
    rows: list[list[PlannedQuery]]

    @property
    def is_answered(self) -> bool:
        return all(verdict.is_answered for row in self.rows for verdict in row)

    def native(self) -> tuple[float | None, dict[str, float | None]]:
        """F1, and the further keys of the item's details."""
        values = [[_gated(verdict.native(mismatch_rating)) or 0.0 for verdict in row] for row in self.rows]
        of_claims, of_edits = list(map(max, values)), list(map(max, zip(*values, strict=True)))
        precision, recall = mean(of_claims) or 0.0, mean(of_edits) or 0.0
        judged: dict[str, float | None] = {
            "understanding_precision": round(precision, 4),
            "understanding_recall": round(recall, 4),
            "n_extra_mismatch": of_claims.count(0),
            "n_missed_op": of_edits.count(0),
        }
        counts = {"n_pred_mismatch": len(values), "n_gt_op": len(of_edits)}
        counts["n_dropped_mismatch"] = len(self.claims) - len(values) if values else 0
        if not self.is_answered:
            return None, {**dict.fromkeys(judged), **counts}
        return _f1(precision, recall), {**judged, **counts}

    def sides(self) -> list[list[Side]]:
        """Each answer is all of the model's claims: which one fits an edit is already the judge's opinion."""
        said = "\n".join(self.claims)
        return [
            [about_text(verdict.side(lambda reply: _gated(read_match(reply)), "wrong_answer"), said) for verdict in row]
            for row in self.rows
        ]


def best_of_each_edit(sides: list[list[Side]]) -> list[Side]:
    return list(map(_best, zip(*sides, strict=True)))


def careful_f1(sides: list[list[Side]]) -> float | None:
    precision = mean_of_known(_best(row).score for row in sides)
    return _f1(precision, mean_of_known(side.score for side in best_of_each_edit(sides)))


def rate_claims(
    context: UnisonContext, number: int, claims: list[str], edits: Sequence[Edit], ours: bool
) -> ClaimRatings:
    keys = context.keys("ME", number, None)
    rated = claims[:MOST_RATED] if edits else []
    return ClaimRatings(claims, [[context.queries.add(mismatch_query(e, c, keys, ours)) for e in edits] for c in rated])


TASK = "ME"


@dataclass
class _Plan:
    """`targets` are the edits as the claims are rated against them."""

    number: int
    replies: list[str]
    targets: list[Edit]
    ratings: EditRatings
    matches: ClaimRatings


def score_me(context: UnisonContext, results: TaskResults, data: TaskData) -> TaskScores:
    natives = {n: _plan_native(context, n, dialogue, data.items.get(n)) for n, dialogue in results.counted().items()}
    plans = [_plan(context, number, dialogue, data) for number, dialogue in results.whole.items()]
    context.queries.ask()
    scores, lacking = TaskScores(), Counter[str]()
    for plan in natives.values():
        und, further = plan.matches.native()
        scores.add(plan.number, averaged(und, plan.ratings.native()), **further)
        lacking.update(
            no_valid_final_edit=int(not plan.ratings.verdicts), no_parsed_mismatch=int(not plan.matches.rows)
        )
    scores.reasons.update(+lacking)
    for plan in plans:
        if context.has_judge and not plan.matches.is_answered:
            _fall_back(context, plan)
    context.queries.ask()
    for plan in plans:
        und, us = _understanding(context, plan)
        gs = plan.ratings.sides()
        scores.careful.append(averaged(und, mean_of_known(g.score for g in gs)))
        scores.facts += [_fact(context, plan, place, g, u) for place, (g, u) in enumerate(zip(gs, us, strict=True), 1)]
        if plan.number in natives and plan.matches.claims != natives[plan.number].matches.claims:
            context.notes.add("native takes 'Yes.' or a scrap of text for a claimed mismatch", f"{TASK} {plan.number}")
    return scores


def _final_edit(dialogue: Dialogue) -> str | None:
    return image_name(replies[-1]) if (replies := dialogue.odd_rounds(0)) else None


def _plan_native(context: UnisonContext, number: int, dialogue: Dialogue, row: UnisonItem | None) -> _Plan:
    stated, replies = dialogue.first_stated, dialogue.odd_rounds(1)
    operation = rescale_boxes(row.operation or "nan", size_of(row.image)) if row else stated.operation
    edits = native_edits(operation, stated.instruction or (row or stated).instruction)
    ratings = rate_edits(context, TASK, number, edits, context.source(stated, row), _final_edit(dialogue), ours=False)
    listed = [edit._replace(verb="") for edit in sub_operations(operation)]
    targets = listed or ([Edit("compose", operation)] if operation else [])
    claims = merge(claim for reply in replies for claim in native_claims(reply))
    return _Plan(number, replies, targets, ratings, rate_claims(context, number, claims, targets, ours=False))


def _plan(context: UnisonContext, number: int, dialogue: Dialogue, data: TaskData) -> _Plan:
    item, replies = context.own_item(TASK, number, dialogue, data), dialogue.odd_rounds(1)
    source = context.source(dialogue.stated, item)
    operation = rescale_boxes(item.operation, size_of(item.image or source))
    edits = careful_edits(operation, item.instruction)
    ratings = rate_edits(context, TASK, number, edits, source, _final_edit(dialogue), ours=True)
    targets = edits if is_list(operation) else [Edit("compose", operation or item.instruction)]
    claims = merge(claim for reply in replies for claim in careful_claims(reply))
    return _Plan(number, replies, targets, ratings, rate_claims(context, number, claims, targets, ours=True))


def _fall_back(context: UnisonContext, plan: _Plan) -> None:
    """Recorded replies rate only the claims as Unison cut them."""
    claims = merge(claim for reply in plan.replies if not is_all_clear(reply) for claim in native_claims(reply))
    if claims != plan.matches.claims:
        plan.matches = rate_claims(context, plan.number, claims, plan.targets, ours=True)
        context.notes.add(
            "the replies rate only native's cut of the claims, so that cut is kept", f"{TASK} {plan.number}"
        )


def _understanding(context: UnisonContext, plan: _Plan) -> tuple[float | None, list[Side]]:
    if not (sides := plan.matches.sides()):
        side = answered("\n".join(plan.replies), 0.0) if context.has_judge else NO_JUDGE_SIDE
        return side.score, [side] * len(plan.targets)
    best = best_of_each_edit(sides)
    # A fact that another claim matches keeps its score, but a rerun may still raise it.
    for place, (kept, column) in enumerate(zip(best, zip(*sides, strict=True), strict=True), 1):
        if kept.score and kept.score < 1 and (lost := [side for side in column if side.status == "unscored"]):
            context.failures[f"{TASK} {plan.number} (a claim on edit {place})"] = str(lost[0].reason)
    return careful_f1(sides), best


def _fact(context: UnisonContext, plan: _Plan, place: int, g: Side, u: Side) -> Fact:
    edit = plan.ratings.edits[place - 1]
    if is_misread(g):
        context.notes.add("native misreads the judge's ratings", f"{TASK} {plan.number}")
    statement = f"{edit.verb.capitalize()}: {edit.text}" if edit.verb else edit.text
    about = {"statement": statement, "question": "What differs from the caption?", "gold": statement}
    fact = fact_id(TASK, str(plan.number), str(place), statement)
    made = make_fact(context.model, TASK, plan.number, Typed("edit"), "native", g, u, fact=fact, **about)
    views = (
        SideImages.of(image, regions={"target": edit.region}) for image in (plan.ratings.source, plan.ratings.edited)
    )
    verdicts = [row[place - 1] for row in (plan.ratings.verdicts, *plan.matches.rows) if row]
    return context.trace(made, next(views), next(views), verdicts)
