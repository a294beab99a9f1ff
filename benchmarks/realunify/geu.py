"""GEU: the model edits an image, and then answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from sgcore.facts import COPY_PASSES, Fact, Pairing, Side, are_both_wrong, pairing_of
from sgcore.ids import fact_id
from sgcore.protocols import ImageJudge, JudgeQuery
from sgcore.traces import SideImages, Trace
from sgcore.wording import count_of
from sgeval.benchmarks.realunify import DIRECT, GEU, NAME, STEP
from sgeval.benchmarks.realunify.data import ItemFile, Key, Puzzle
from sgeval.benchmarks.realunify.parsers import lmms_eval_letter, native_letter
from sgeval.benchmarks.realunify.results import FileScores, ItemScore, Results, Sheets, absent_from
from sgeval.benchmarks.verdicts import (
    answered,
    judged_side,
    read_back_query,
    read_out,
    score_choice,
    score_yes_no,
    with_not_shown,
    yes_no_query,
)
from sgeval.metrics.parsers.choice import read_choice

# GEU: an answer is right if it names the key's letter.


def score_choices(file: ItemFile, results: Results) -> FileScores:
    entries = [_score(puzzle, puzzle.response) for puzzle in cast(list[Puzzle], file.items)]
    absent = [_score(cast(Puzzle, item), None) for item in absent_from(file, results.catalog[GEU])]
    return FileScores(file, entries, absent)


def _score(puzzle: Puzzle, response: str | None) -> ItemScore:
    if response is None:
        return ItemScore(puzzle, 0, 0 if puzzle.gold else None, [Side.no_output("no_answer")], "", None, "")
    extracted, letter = native_letter(response), read_choice(response, puzzle.options)
    right = letter is not None and letter == puzzle.gold
    side = answered(response, float(right))
    corrected = int(right) if puzzle.gold else None
    return ItemScore(
        puzzle, int(extracted == puzzle.answer), corrected, [side], extracted, letter, lmms_eval_letter(response)
    )


# What the judge is asked about a GEU edit, by category.

PROXY_TASK = "attentional_focusing"
WHY_PROXY = "an unchanged copy still shows the answer, so g only says whether the highlight is in the right place"


@dataclass(frozen=True)
class EditReading:
    """`options` is None for a yes-or-no question."""

    puzzle: Puzzle
    question: str
    options: dict[str, str] | None

    @property
    def item_score(self) -> Callable[[str], float | None]:
        return score_choice(self.puzzle.gold or "", self.options) if self.options else score_yes_no(True)

    def query(self, image: Path, kind: str, model: str) -> JudgeQuery:
        keys = {"model": model, "kind": kind, "task_type": self.puzzle.task, "item": self.puzzle.index}
        if self.options:
            return read_back_query(self.question, self.options, image, keys)
        # No scene graph holds a highlight.
        return replace(yes_no_query(self.question, image, keys, optional=True), claim=None)


def plan_reading(puzzle: Puzzle, stepwise: Puzzle | None = None) -> EditReading | str:
    """Or else why the edit cannot be read back honestly."""
    if not puzzle.question or not all(puzzle.options.values()):
        return "the item does not give its question and options"
    options = with_not_shown(puzzle.options)
    match puzzle.task:
        case "mental_reconstruction":
            return EditReading(puzzle, puzzle.question, options)
        case "mental_tracking":
            is_shortened = stepwise and 0 < len(stepwise.question) < len(puzzle.question)
            question = (read_out(stepwise.question) if stepwise and is_shortened else None) or read_out(puzzle.question)
            return EditReading(puzzle, question, options) if question else "its read-out cannot be told from its steps"
        case "cognitive_navigation":
            lead = "Follow only the route that is marked on the picture. If none is marked, choose the last option."
            return EditReading(puzzle, f"{lead}\n{puzzle.question}", options)
        case "attentional_focusing":
            question = (
                f'Someone has to answer this: "{puzzle.question}"\n'
                "Has a highlight, such as a box, a ring or a tint, been added over the part that they need?"
            )
            return EditReading(puzzle, question, None)
    return "it is not known what an edit in this category should show"


# GEU's facts: each item's answer. u is the direct response, and g is the judge's reading of the edit alone.

_NO_DIRECT_RUN = Side.not_measured("there is no GEU_direct file, and a stepwise answer is no u")


class GeuFacts:
    def __init__(self, results: Results, sheets: Sheets, judge: ImageJudge, model: str) -> None:
        self._results, self._judge, self._model = results, judge, model
        self.warnings: list[str] = []
        self.failures: dict[str, str] = {}
        listed = (cast(Puzzle, item) for _, item in sorted(results.catalog.get(GEU, {}).items()))
        puzzles = [puzzle for puzzle in listed if puzzle.gold]
        step = sheets.get((STEP, GEU))
        others = {puzzle.key: step.counterpart(puzzle) if step else None for puzzle in puzzles}
        plans = {
            p.key: plan_reading(p, cast(Puzzle, other.item) if (other := others[p.key]) else None) for p in puzzles
        }
        readings = [plan for plan in plans.values() if isinstance(plan, EditReading)]
        drawn = {key: Side.not_measured(plan) for key, plan in plans.items() if isinstance(plan, str)}
        unread = len(drawn)
        drawn |= self._read_edits(readings, sheets.get((STEP, GEU)))
        measured = [reading for reading in readings if drawn[reading.puzzle.key].status != "not_measured"]
        if measured and unread:
            self.warnings.append(f"GEU: {count_of(unread, 'edit')} could not be asked about fairly; g_reason says why")
        copies, direct = self._passed_by_a_copy(measured), sheets.get((DIRECT, GEU))
        self.facts = [
            self._fact(puzzle, drawn[puzzle.key], direct.final[puzzle.key] if direct else None, puzzle.key in copies)
            for puzzle in puzzles
        ]
        self.traces = {
            fact.fact: self._trace(puzzle, sheets.get((STEP, GEU)))
            for fact, puzzle in zip(self.facts, puzzles, strict=True)
        }

    def _trace(self, puzzle: Puzzle, step: FileScores | None) -> Trace:
        entry = step.counterpart(puzzle) if step else None
        edit = self._results.image(entry.item) if entry else None
        keys = {"task_type": puzzle.task, "item": puzzle.index}
        queries = tuple(keys | {"kind": kind} for kind in ("read_back", "copy_control"))
        return Trace(SideImages.of(self._results.input_image(puzzle)), SideImages.of(edit), queries)

    def _read_edits(self, readings: Sequence[EditReading], step: FileScores | None) -> dict[Key, Side]:
        def unmeasured(reason: str | None) -> dict[Key, Side]:
            return dict.fromkeys((reading.puzzle.key for reading in readings), Side.not_measured(reason))

        if step is None:
            return unmeasured("there is no GEU_step file, and so no edit to read")
        sides, edits = {}, []
        for reading in readings:
            key, entry = reading.puzzle.key, step.counterpart(reading.puzzle)
            if entry and (edit := self._results.image(entry.item)):
                edits.append((reading, edit))
            elif entry is None and key in step.present:
                sides[key] = Side.not_measured("GEU_step holds another item under its index")
            else:
                sides[key] = Side.no_output("no_image")
        answers = self._judge.ask([reading.query(edit, "read_back", self._model) for reading, edit in edits])
        # Without the judge, only the failures would be known.
        if not any(answer.asked for answer in answers):
            return unmeasured(answers[0].error if answers else "none of the edits was found (--root DIR)")
        for (reading, edit), answer in zip(edits, answers, strict=True):
            sides[reading.puzzle.key] = judged_side(answer, reading.item_score, "wrong_drawing", edit)
        return sides

    def _passed_by_a_copy(self, readings: Sequence[EditReading]) -> set[Key]:
        found = [(reading, image) for reading in readings if (image := self._results.input_image(reading.puzzle))]
        answers = self._judge.ask([reading.query(image, "copy_control", self._model) for reading, image in found])
        scores = {}
        for (reading, _), answer in zip(found, answers, strict=True):
            if answer.text is not None:
                scores[reading.puzzle.key] = reading.item_score(answer.text)
            elif answer.asked:
                self.failures[f"{reading.puzzle.name} (copy control)"] = answer.error or "the judge gave no reply"
        passed = {key for key, score in scores.items() if score}
        if passed:
            self.warnings.append(
                f"GEU: the unedited input already passes for {count_of(len(passed), 'fact')}, flagged {COPY_PASSES}"
            )
        if unchecked := len(readings) - sum(score is not None for score in scores.values()):
            why = "input images were not found (--data DIR)" if len(found) < len(readings) else "there was no verdict"
            self.warnings.append(f"GEU: no copy control for {count_of(unchecked, 'fact')}: {why}")
        return passed

    def _fact(self, puzzle: Puzzle, g: Side, direct: ItemScore | None, copy_passes: bool) -> Fact:
        u, gold = direct.sides[0] if direct else _NO_DIRECT_RUN, puzzle.gold or ""
        is_proxy = puzzle.task == PROXY_TASK and g.status != "not_measured"
        pairing: Pairing = "proxy" if is_proxy else pairing_of(g, u, "derived")
        same = None
        if direct and pairing == "derived" and are_both_wrong(g, u):
            same = read_choice(g.answer or "", with_not_shown(puzzle.options)) == direct.letter
        answer = f"{gold}. {puzzle.options[gold]}".strip()
        return Fact(
            benchmark=NAME,
            model=self._model,
            task=puzzle.task,
            item=puzzle.index,
            scene=puzzle.name,
            fact=fact_id(NAME, *puzzle.key, puzzle.content),
            kind="choice",
            statement=f"{puzzle.question} {answer}".strip(),
            question=puzzle.question,
            gold=gold,
            pairing=pairing,
            same_answer=same,
            flag=COPY_PASSES if copy_passes else None,
            g=g,
            u=u,
        )
