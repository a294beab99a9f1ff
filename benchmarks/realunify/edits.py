"""What the judge is asked about a GEU edit, by category."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sgcore.queries import JudgeQuery
from sgeval.benchmarks.read_outs import read_out
from sgeval.benchmarks.realunify.items import Puzzle
from sgeval.benchmarks.verdicts import mark_choice, mark_yes_no, read_back_query, with_not_shown, yes_no_query

PROXY_TASK = "attentional_focusing"
WHY_PROXY = "an unchanged copy still shows the answer, so g only says whether the highlight is in the right place"


@dataclass(frozen=True)
class Reading:
    """`options` is None for a yes-or-no question."""

    puzzle: Puzzle
    question: str
    options: dict[str, str] | None

    @property
    def mark(self) -> Callable[[str], float | None]:
        return mark_choice(self.puzzle.gold or "", self.options) if self.options else mark_yes_no(True)

    def query(self, image: Path, kind: str, model: str) -> JudgeQuery:
        keys = {"model": model, "kind": kind, "task_type": self.puzzle.task, "item": self.puzzle.index}
        if self.options:
            return read_back_query(self.question, self.options, image, keys)
        # No scene graph holds a highlight.
        return replace(yes_no_query(self.question, image, keys, optional=True), claim=None)


def plan_reading(puzzle: Puzzle) -> Reading | str:
    """Or else why the edit cannot be read back honestly."""
    if not puzzle.question or not all(puzzle.options.values()):
        return "the item does not give its question and options"
    options = with_not_shown(puzzle.options)
    match puzzle.task:
        case "mental_reconstruction":
            return Reading(puzzle, puzzle.question, options)
        case "mental_tracking":
            question = read_out(puzzle.question)
            return Reading(puzzle, question, options) if question else "its read-out cannot be told from its steps"
        case "cognitive_navigation":
            lead = "Follow only the route that is marked on the picture. If none is marked, choose the last option."
            return Reading(puzzle, f"{lead}\n{puzzle.question}", options)
        case "attentional_focusing":
            question = (
                f'Someone has to answer this: "{puzzle.question}"\n'
                "Has a highlight, such as a box, a ring or a tint, been added over the part that they need?"
            )
            return Reading(puzzle, question, None)
    return "it is not known what an edit in this category should show"
