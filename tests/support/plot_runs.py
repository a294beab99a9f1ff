"""Invented runs to plot."""

import numpy as np
import pandas as pd

import sgeval

VALUES = {
    "object": ["cup", "dog", "dining table", "car"],
    "attribute": ["red", "blue", "green", "white", "black"],
    "relation": ["on", "beside", "holding"],
}


def invented(model, g=0.7, u=0.6, seed=0, scenes=30, output=None):
    """Graded facts of three kinds, with answers and causes."""
    random, rows = np.random.default_rng(seed), []
    for number in range(scenes * 9):
        kind = list(VALUES)[number % 3]
        gold, ease = VALUES[kind][number // 3 % len(VALUES[kind])], random.random()
        row = {"item": str(number // 9), "fact": str(number), "kind": kind, "gold": gold}
        for side, rate in (("g", g), ("u", u)):
            right = (ease if random.random() < 0.6 else random.random()) < rate + 0.08 * (1 - number % 3)
            wrong = random.choice([value for value in VALUES[kind] if value != gold])
            gone = side == "g" and not right and random.random() < 0.4
            cause = "missing_object" if gone else f"wrong_{kind if side == 'g' else 'answer'}"
            row |= {
                side: 0 if gone else random.choice([1, 1, 1, 0.8, 0.6] if right else [0, 0, 0, 0.2, 0.4]),
                f"{side}_answer": None if gone else gold if right else wrong,
                f"{side}_status": "no_output" if gone else "scored",
                f"{side}_cause": None if right else cause,
            }
        rows.append(row)
    return sgeval.score("table", pd.DataFrame(rows), model=model, output=output)
