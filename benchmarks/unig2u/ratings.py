"""RA (does the generated image follow its instruction?) and AL (does the answer follow that image?), from 1 to 5."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import fmean

from sgcore.errors import InputError
from sgcore.ids import plain_id
from sgcore.io.csv_files import DELIMITERS, column_name, salvage_rows
from sgcore.io.json_files import MalformedEntry
from sgcore.io.paths import files_under
from sgcore.io.text_files import open_text
from sgcore.protocols import ImageJudge, JudgeQuery
from sgcore.wording import count_of
from sgeval.benchmarks.protocol import NativeScores
from sgeval.benchmarks.unig2u.faults import listing
from sgeval.benchmarks.unig2u.images import GtaImage, metadata_key
from sgeval.benchmarks.unig2u.native import rating_figures
from sgeval.benchmarks.unig2u.results import UniG2UItem
from sgeval.benchmarks.unig2u.tasks import GTA, TASKS, Key, Task, find_task, name_of
from sgeval.metrics.parsers.number import read_rating

# RA (does the drawing follow its instruction?) and AL (does the answer follow the drawing?), from 1 to 5.

RA, AL = RATINGS = ("ra", "al")
LOWEST, HIGHEST = 1, 5


@dataclass
class Ratings:
    scores: dict[str, dict[Key, float]] = field(default_factory=lambda: {rating: {} for rating in RATINGS})
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def figures(self) -> NativeScores:
        figures: NativeScores = {}
        for rating, scores in self.scores.items():
            by_task: dict[Task, list[float]] = defaultdict(list)
            for (task, _), score in scores.items():
                by_task[task].append(score)
            figures |= rating_figures(rating, {task: fmean(values) for task, values in by_task.items()})
        return figures

    def gaps(self) -> list[str]:
        rated = [{task for task, _ in scores} for scores in self.scores.values()]
        lacking = [task.name for task in TASKS if any(tasks and task not in tasks for tasks in rated)]
        return listing(lacking, "task", "without RA or AL, and left out of their regimes' means")


# RA and AL from the benchmark's own CSV files.

# The benchmark's script can be asked for one rating, and then writes only that one's columns.
_SCORES = {rating: f"{rating}_score" for rating in RATINGS}
_COLUMNS = "the columns doc_id, and ra_score or al_score"
_TITLE_LINES = 20


def find_rating_files(source: Path, required: bool) -> list[Path]:
    found = list(filter(_score_columns, files_under(source, "*.csv"))) if source.is_dir() else [source]
    if required and not found:
        raise InputError(f"{source}: has no CSV file with {_COLUMNS}. Check the path.")
    return found


def _score_columns(path: Path) -> list[str]:
    with open_text(path, may_be_cut=True) as file:
        for line in islice(file, _TITLE_LINES):
            names = set(map(column_name, re.split(f"[{DELIMITERS}]", line)))
            if "doc_id" in names and (found := [column for column in _SCORES.values() if column in names]):
                return found
    return []


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str] | MalformedEntry]]:
    return salvage_rows(path, ["doc_id", *(_score_columns(path) or _SCORES.values())])


def read_rating_files(files: Sequence[Path], is_in_run: Callable[[Key], bool]) -> Ratings:
    found: dict[tuple[str, Key], set[float]] = defaultdict(set)
    broken, null, strays, given = [], [], [], set()
    for place, row in (entry for path in files for entry in _rows(path)):
        if isinstance(row, MalformedEntry) or not (key := _key(row)):
            broken.append(place)
        elif not is_in_run(key):
            strays.append(name_of(key))
        else:
            for rating in (rating for rating, column in _SCORES.items() if column in row):
                given.add(rating)
                if (score := _score(row[_SCORES[rating]])) is None:
                    null.append(f"{name_of(key)} ({rating.upper()})")
                else:
                    found[rating, key].add(score)
    ratings = Ratings()
    for (rating, key), scores in found.items():
        if len(scores) == 1:
            [ratings.scores[rating][key]] = scores
    clashing = sorted({name_of(key) for (_, key), scores in found.items() if len(scores) > 1})
    ratings.warnings = [
        *listing(broken, "RA/AL row", "cut, or of no UniG2U item"),
        *listing(strays, "RA/AL row", "left out, being of no item of the gta run"),
        *listing(null, "rating", "null or off the scale, and left out"),
        *listing(clashing, "item", "rated twice and differently, and left out (--ra-al picks one file)"),
        *(
            f"the rating files have no {_SCORES[r]} column, so {r.upper()} is null"
            for r in RATINGS
            if given and r not in given
        ),
    ]
    return ratings


def _score(cell: str) -> float | None:
    try:
        score = float(cell.replace(",", "."))
    except ValueError:
        return read_rating(cell)
    return score if LOWEST <= score <= HIGHEST else None


def _key(row: Mapping[str, str]) -> Key | None:
    """A crashed item has only its path."""
    task, doc = find_task(row.get("task", "").strip()), plain_id(row["doc_id"])
    return (task, int(doc)) if task and doc.isdecimal() else metadata_key(row.get("json_path", ""))


# RA and AL from this run's judge.

_GRADES = tuple(str(grade) for grade in range(LOWEST, HIGHEST + 1))
_LONGEST_ANSWER = 4000
_CRITERIA = {
    RA: "Rate the drawing: mostly on whether it does what was asked, then equally on how well it is made and on how "
    "much it helps with the question.",
    AL: "Rate the answer: mostly on whether it agrees with the drawing, then on whether it addresses the question, "
    "and least on whether its reasoning holds together. Do not rate whether it is correct.",
}


def judge_ratings(
    items: Sequence[UniG2UItem],
    drawings: Mapping[Key, GtaImage],
    sources: Mapping[Key, tuple[Path, ...]],
    judge: ImageJudge,
) -> Ratings:
    """Only where every frame is at hand: a judge would rate the input alone just as readily."""
    drawn = [item for item in items if item.key in drawings and drawings[item.key].is_whole]
    due = [(rating, item) for item in drawn for rating in RATINGS]
    queries = [_query(rating, item, drawings[item.key], sources[item.key]) for rating, item in due]
    ratings, unsourced = Ratings(), set()
    for (rating, item), answer in zip(due, judge.ask(queries), strict=True):
        if (score := read_rating(answer.text or "")) is not None:
            ratings.scores[rating][item.key] = score
            unsourced |= set() if sources[item.key] else {item.key}
        elif answer.unreadable_image:
            ratings.warnings.append(f"{name_of(item.key)} has no {rating.upper()}, as one of its images is unreadable")
        elif answer.asked:
            ratings.failures[f"{name_of(item.key)} ({rating})"] = answer.error or "the judge's reply holds no rating"
    if any(ratings.scores.values()):
        ratings.warnings.append("RA and AL are by this run's judge and prompts, so they are not the paper's figures")
    if unsourced:
        ratings.warnings.append(f"{count_of(len(unsourced), 'item')} rated without the source images (--data has them)")
    return ratings


def _query(rating: str, item: UniG2UItem, drawing: GtaImage, sources: tuple[Path, ...]) -> JudgeQuery:
    frames = tuple(filter(None, drawing.frames))
    given = f"was given the first {count_of(len(sources), 'picture')} and " if sources else ""
    answer = item.samples[GTA].answer[-_LONGEST_ANSWER:]
    subject = f"It was asked to draw: {drawing.instruction}" if rating == RA else f"Its answer: {answer}"
    prompt = (
        f"A model {given}drew the last {count_of(len(frames), 'picture')}, to help it with a question.\n"
        f"The question: {item.question}\n{subject}\n{_CRITERIA[rating]}\n"
        "5 is flawless, 4 has small faults, 3 is right for the most part, 2 is less than half right, 1 is a failure. "
        'Reply with "Score:" and one digit.'
    )
    return JudgeQuery(
        prompt,
        (*sources, *frames),
        {"kind": rating, "task": item.task.name, "item": str(item.doc)},
        lambda reply: read_rating(reply) is not None,
        optional=True,
        form=(("Score:", _GRADES),),
    )
