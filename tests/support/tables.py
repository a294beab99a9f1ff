"""Short ways to write fact tables."""

import numpy as np
from scipy.special import ndtri

from sgcore.fact_table import from_columns
from sgeval.metrics.estimates import estimate_metrics

GONE = "gone"


def table(scores, pairing="native", scenes=1, **columns):
    """A score of None is unscored, and GONE is no output. `scenes` is their number, or each fact's."""
    size = len(scores)
    items = [index * scenes // size for index in range(size)] if isinstance(scenes, int) else scenes
    sides = {}
    for position, side in enumerate("gu"):
        given = [pair[position] for pair in scores]
        sides[side] = [0 if score is GONE else score for score in given]
        sides[f"{side}_status"] = ["unscored" if s is None else "no_output" if s is GONE else "scored" for s in given]
    shared = {"benchmark": "b", "model": "m", "task": "t", "kind": "object", "statement": "s", "gold": "x"}
    ids = {"item": list(map(str, items)), "fact": list(map(str, range(size)))}
    return from_columns(shared | ids | sides | {"pairing": pairing} | columns)


def values(facts, *names, balanced=False):
    metrics = estimate_metrics(facts, balanced)
    return [metrics[name].value for name in names] if names else {name: m.value for name, m in metrics.items()}


def simulated(random, scenes, coupling=0.6, rates=((0.8, 0.7), (0.5, 0.6)), size=16):
    """Right or wrong facts of two kinds. Half of each side's variance is the scene's; `coupling` ties the sides."""
    scene = np.repeat(np.arange(scenes), random.integers(size // 2, size * 3 // 2, scenes))
    kind = random.integers(len(rates), size=len(scene))
    shared, *own = (random.normal(size=(3, scenes))[:, scene] + random.normal(size=(3, len(scene)))) / np.sqrt(2)
    latent = np.sqrt(coupling) * shared + np.sqrt(1 - coupling) * np.array(own)
    scores = (ndtri(np.array(rates))[kind] > latent.T).astype(float)
    same = random.random(len(scene)) < 0.4
    return table(scores.tolist(), scenes=scene.tolist(), kind=list(map(str, kind)), same_answer=same)
