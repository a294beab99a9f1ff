"""Warnings that count the items which each of the benchmark's known faults touches."""

from typing import cast

from sgeval.benchmarks.realunify import DIRECT, STEP
from sgeval.benchmarks.realunify.items import Puzzle, Request
from sgeval.benchmarks.realunify.parsers import native_verdict
from sgeval.benchmarks.realunify.polling import NO_IMAGE, STORED, UNTOLD
from sgeval.benchmarks.realunify.results import Results
from sgeval.benchmarks.realunify.sheets import Sheet
from sgeval.metrics.parsers.yes_no import read_yes_no

_VERDICTS = {"yes": True, "no": False}


def warn_of_polling(sheet: Sheet) -> None:
    marks, warn = list(sheet.present.values()), sheet.warn
    checks = [(mark, cast(Request, mark.item).checks) for mark in marks]
    unscored = [mark for mark in marks if any(side.status == "unscored" for side in mark.sides)]
    warn((m for m in marks if NO_IMAGE in m.sides), "with no picture, scored 0; if the pictures exist, pass --root")
    warn((m for m, own in checks if not own), "with no question: native passes any picture, corrected leaves it out")
    warn(
        (m for m, own in checks if not all(check.is_matchable for check in own)),
        "with a key other than a lower-case yes or no, which native can never match",
    )
    warn(
        (m for m in marks if any(_is_misread(side.answer) for side in m.sides if side.answer)),
        'with a judge\'s reply that native misreads, as it takes "cannot tell" for no',
    )
    warn(
        (m for m in unscored if m.native is None),
        "lost to a judge failure: the native figures that include them are null until a rerun mends it",
    )
    warn((m for m in unscored if m.corrected is None), "left out of corrected, for want of a verdict")
    if sheet.file.protocol == DIRECT:
        warn(
            (m for m in marks if UNTOLD in m.sides),
            "whose stored 0 does not say which question failed, which biases G and CCTA; pass --judge MODEL",
        )
    if rejudged := [mark for mark in marks if mark.rejudged is not None]:
        changed = sum(mark.rejudged != mark.native for mark in rejudged)
        sheet.warnings.append(
            f"{sheet.file.label}: native keeps the stored scores; facts and corrected are from this run's judge, which "
            f"under the benchmark's rule would change {changed} of the {len(rejudged)} that it judged"
        )
    warn(
        (m for m in marks if UNTOLD in m.sides or any(side.judge == STORED for side in m.sides)),
        "taken as stored, on the word of the judge that scored the file; judging again takes --judge and the pictures",
    )


def warn_of_choices(sheet: Sheet, results: Results) -> None:
    marks, warn = list(sheet.present.values()), sheet.warn
    puzzles = [(mark, cast(Puzzle, mark.item)) for mark in marks]
    warn(
        (m for m in marks if m.item.response is None),
        "with a null, empty or non-text response, scored 0; the benchmark's scorer gives up at one that is not text",
    )
    warn((m for m, p in puzzles if p.gold is None), "whose key is no option's letter, left out of corrected and facts")
    warn(
        (m for m in marks if m.corrected not in (None, m.native)),
        "scored otherwise under corrected: native takes the first capital A to D, even inside a word",
    )
    if sheet.file.protocol == STEP:
        warn(
            (m for m in marks if not results.picture(m.item)),
            "whose edit is missing, and whose answer counts all the same; if the edits exist, pass --root",
        )


def _is_misread(reply: str) -> bool:
    return _VERDICTS.get(native_verdict(reply)) != read_yes_no(reply)
