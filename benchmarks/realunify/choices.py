"""GEU: an answer is right if it names the key's letter."""

from typing import cast

from sgcore.facts import Side
from sgeval.benchmarks.realunify import GEU
from sgeval.benchmarks.realunify.files import ItemFile
from sgeval.benchmarks.realunify.items import Puzzle
from sgeval.benchmarks.realunify.parsers import lmms_eval_letter, native_letter
from sgeval.benchmarks.realunify.results import Results
from sgeval.benchmarks.realunify.sheets import Mark, Sheet, absent_from
from sgeval.benchmarks.verdicts import answered
from sgeval.metrics.parsers.choice import read_choice


def mark_choices(file: ItemFile, results: Results) -> Sheet:
    entries = [_mark(puzzle, puzzle.response) for puzzle in cast(list[Puzzle], file.items)]
    absent = [_mark(cast(Puzzle, item), None) for item in absent_from(file, results.catalog[GEU])]
    return Sheet(file, entries, absent)


def _mark(puzzle: Puzzle, response: str | None) -> Mark:
    if response is None:
        return Mark(puzzle, 0, 0 if puzzle.gold else None, [Side.no_output("no_answer")], "", None, "")
    extracted, letter = native_letter(response), read_choice(response, puzzle.options)
    right = letter is not None and letter == puzzle.gold
    side = answered(response, float(right))
    corrected = int(right) if puzzle.gold else None
    return Mark(
        puzzle, int(extracted == puzzle.answer), corrected, [side], extracted, letter, lmms_eval_letter(response)
    )
