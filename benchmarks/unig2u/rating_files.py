"""RA and AL from the benchmark's own CSV files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from sgcore.csv_files import DELIMITERS, column_name
from sgcore.errors import InputError
from sgcore.ids import plain_id
from sgcore.paths import files_under
from sgcore.salvage import Broken, salvage_rows
from sgcore.text_files import open_text
from sgeval.benchmarks.unig2u.audit import listing
from sgeval.benchmarks.unig2u.drawings import metadata_key
from sgeval.benchmarks.unig2u.ratings import HIGHEST, LOWEST, RATINGS, Ratings
from sgeval.benchmarks.unig2u.tasks import Key, find_task, name_of
from sgeval.metrics.parsers.rating import read_rating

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
    with open_text(path, errors="replace") as file:
        for line in islice(file, _TITLE_LINES):
            names = set(map(column_name, re.split(f"[{DELIMITERS}]", line)))
            if "doc_id" in names and (found := [column for column in _SCORES.values() if column in names]):
                return found
    return []


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str] | Broken]]:
    return salvage_rows(path, ["doc_id", *(_score_columns(path) or _SCORES.values())])


def read_rating_files(files: Sequence[Path], is_in_run: Callable[[Key], bool]) -> Ratings:
    found: dict[tuple[str, Key], set[float]] = defaultdict(set)
    broken, null, strays, given = [], [], [], set()
    for place, row in (entry for path in files for entry in _rows(path)):
        if isinstance(row, Broken) or not (key := _key(row)):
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
