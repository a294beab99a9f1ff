"""Simulated runs whose true scores are known, as a biased judge scores them."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from sgeval.metrics.scores import pair_scores
from sgeval.metrics.stats.correction import correct_metrics
from tests.support.tables import simulated


class Judge(NamedTuple):
    """`clustering` is the scene's share of the errors' latent variance: at 1, whole scenes are misjudged."""

    misses: float
    false_passes: float
    clustering: float


def scores_of(g, u, scene):
    return {"g": g, "u": u, "scene": scene} | pair_scores(g, u)


class Population:
    """Runs are drawn from its scenes, so its own means are the truth."""

    def __init__(self, random, scenes, **model):
        facts = simulated(random, scenes, **model)
        self._random, self._true = random, facts[["g", "u"]].to_numpy()
        self._scenes = np.split(np.arange(len(facts)), np.cumsum(np.bincount(facts["scene"].astype(int)))[:-1])
        self.truth = {name: np.mean(scores) for name, scores in scores_of(*self._true.T, 0).items()}

    def run(self, scenes, judge):
        """The true g and u of each fact, and the judge's scores."""
        chosen = [self._scenes[number] for number in self._random.integers(len(self._scenes), size=scenes)]
        true, scene = self._true[np.concatenate(chosen)], np.repeat(np.arange(scenes), list(map(len, chosen)))
        latent = np.sqrt(judge.clustering) * self._random.normal(size=(scenes, 2))[scene]
        latent += np.sqrt(1 - judge.clustering) * self._random.normal(size=true.shape)
        errs = latent < np.where(true == 1, ndtri(judge.misses), ndtri(judge.false_passes))
        return true, scores_of(*np.where(errs, 1 - true, true).T, scene)

    def review(self, true, judged, marked):
        """The corrected metrics, after a faultless person has marked a random sample."""
        marks, chosen = np.full(true.shape, np.nan), self._random.choice(len(true), marked, replace=False)
        marks[chosen] = true[chosen]
        doubtful = dict.fromkeys("gu", np.ones(len(true), dtype=bool))
        return correct_metrics(judged, doubtful, dict(zip("gu", marks.T, strict=True)))
