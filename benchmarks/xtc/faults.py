"""Warnings that count the generation marks which each of XTC-Bench's known faults touches."""

import numpy as np
import pandas as pd

from sgcore.wording import count_of
from sgeval.benchmarks.xtc.alignment import Alignment
from sgeval.benchmarks.xtc.questions import Question


def generation_warnings(
    facts: list[Question], table: pd.DataFrame, as_judged: pd.DataFrame, alignment: Alignment | None
) -> list[str]:
    unmatched = np.flatnonzero(~as_judged["matched"])
    undrawn = table.loc[table["g_cause"] == "no_image", "item"]
    counted = {
        "in images with no predicted graph score g = 0": len(undrawn),
        "whose objects are unmatched have a generation mark above 0; native keeps it": (
            as_judged["g"].iloc[unmatched] > 0
        ).sum(),
        "would pass as matched in XTC-Bench's scripts, where a predicted id can stand for a reference id": sum(
            alignment.seems_to_hold(facts[n]) for n in unmatched if alignment
        ),
        "are multiple choice, for which XTC-Bench marks a drawn predicate against a letter; --rescore does not": sum(
            bool(question.options) for question in facts
        ),
    }
    warnings = [f"{count_of(int(count), 'fact')} {text}" for text, count in counted.items() if count]
    if alignment is None:
        warnings.append("there is no scene_graphs_matched.json, so matched facts are told by their lookup paths")
    return warnings
