"""A package that extends sgeval, and imports nothing of it."""

import json

import numpy as np
import pandas as pd


def read_tally(path):
    rows = json.loads(path.read_text())
    facts = pd.DataFrame({"item": range(len(rows)), "g": [g for g, _ in rows], "u": [u for _, u in rows]})
    return facts, {"drawn": facts["g"].sum()}


def weaker(g, u):
    return np.minimum(g, u)
