"""The paired tests and the flipped facts, laid out for people."""

from collections.abc import Mapping
from typing import Any

from sgcore.fact_table import as_rows
from sgcore.wording import as_score, clipped
from sgeval.drill.listing import item_name, short_ids, subject_matter
from sgeval.metrics.significance import PairedTest
from sgeval.ranking.comparison import Comparison
from sgeval.ranking.frames import scenes_named
from sgeval.ranking.verdicts import named_verdict
from sgeval.summary_tables import TITLES, as_mark, as_p
from sgeval.typesetting import Figure, Sheet

FLIP_HEADERS = ("To", "Side", "Facts", "Lost", "Gained", "Items that lost most (net)")
_TESTED = ["Difference", "p", "p (Holm)", "Facts", "Scenes", "Verdict"]
_LONGEST_TEXT = 80


def paired_test_sheets(comparison: Comparison) -> list[Sheet]:
    return [sheet for sheet, _ in tests_by_sheet(comparison)]


def tests_by_sheet(comparison: Comparison) -> list[tuple[Sheet, list[PairedTest]]]:
    """A test for each row. Two runs are shown on every metric, and more on the one that they are ranked by."""
    sheets = []
    for cohort in comparison.cohorts:
        labels = {entrant.name: entrant.label for entrant in cohort.entrants}
        tests = [test for test in comparison.tests if test.first in labels and test.p is not None]
        notes = ["Each test is on the facts that both runs scored. The difference is the first less the second."]
        notes += ["These runs were not all scored alike."] if cohort.objections() else []
        if len(labels) == 2:
            title, headers = f"Paired tests on {cohort.benchmark}", ["Metric", *labels.values()]
            rows = [
                [TITLES[test.metric], as_score(test.first_value), as_score(test.second_value), *_result(test, labels)]
                for test in tests
            ]
        else:
            metric = comparison.boards[cohort.benchmark][0].ranked_by
            title, headers = f"Paired tests of {TITLES[metric]} on {cohort.benchmark}", ["First", "Second"]
            tests = [test for test in tests if test.metric == metric]
            rows = [[labels[test.first], labels[test.second], *_result(test, labels)] for test in tests]
            notes += ["The verdict follows p (Holm), which allows for the number of pairs; the interval follows p."]
        sheets += [(Sheet(title, [*headers, *_TESTED], rows, notes), tests)] if rows else []
    return sheets


def _result(test: PairedTest, labels: Mapping[str, str]) -> list[Figure | str]:
    figures = as_p(test.p), as_p(test.p_holm), str(test.facts), str(test.scenes)
    return [Figure(test.difference), *figures, named_verdict(test, labels)]


def flip_sheets(comparison: Comparison) -> list[Sheet]:
    sheets = []
    for cohort in comparison.cohorts:
        first, labels = cohort.entrants[0], {entrant.name: entrant.label for entrant in cohort.entrants}
        rows: list[list[Figure | str]] = [
            [labels[c.second], c.side, str(c.facts), str(c.lost), str(c.gained), scenes_named(c) or "-"]
            for c in comparison.flips
            if c.first == first.name
        ]
        notes = ["A lost fact was right and is wrong; a gained one was wrong and is right."]
        sheets += [Sheet(f"Flips from {first.name}", FLIP_HEADERS, rows, notes)] if rows else []
    return sheets


def flipped_sheets(comparison: Comparison, limit: int | None) -> list[Sheet]:
    sheets = []
    facts = {entrant.name: entrant.facts["fact"] for cohort in comparison.cohorts for entrant in cohort.entrants}
    for (first, second), flips in comparison.flipped().groupby(["first", "second"], sort=False):
        shown = flips[: limit or None]
        # A start must lead to the fact in either run.
        ids = (short_ids(shown["fact"], facts[name]) for name in (first, second))
        rows = [
            [max(starts, key=len), item_name(row), _about(row), row["side"], _said(row, "first"), _said(row, "second")]
            for *starts, row in zip(*ids, as_rows(shown), strict=True)
        ]
        cut = f"These are the first {len(shown)} of {len(flips)}, losses first. --limit 0 shows them all."
        headers = ["Id", "Item", "Fact", "Side", "Before", "After"]
        notes = [cut] if len(shown) < len(flips) else []
        sheets.append(Sheet(f"Facts that flipped from {first} to {second}", headers, rows, notes, unbroken=("Id",)))
    return sheets


def _about(row: Mapping[str, Any]) -> str:
    return clipped(subject_matter(row), _LONGEST_TEXT)


def _said(row: Mapping[str, Any], run: str) -> str:
    cause = f"({row[f'{run}_cause'].replace('_', ' ')})" if row[f"{run}_cause"] else ""
    return " ".join(filter(None, (as_mark(row[f"{run}_score"]), clipped(row[f"{run}_answer"], _LONGEST_TEXT), cause)))
