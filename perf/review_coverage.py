"""How often the intervals of `sgeval review` hold the truth under a biased judge, and how often the plain ones do."""

import click
import numpy as np

from perf.harness import report_target
from sgeval.metrics.estimates import estimate_mean
from sgeval.metrics.stats.correction import SIDES_OF
from tests.support.judged import Judge, Population

USUAL, STRONG = ((0.8, 0.7), (0.5, 0.6)), ((0.97, 0.97),)
CASES = {
    "biased": (USUAL, Judge(misses=0.25, false_passes=0.05, clustering=0.5)),
    "biased on whole scenes": (USUAL, Judge(misses=0.25, false_passes=0.05, clustering=1)),
    "rare errors": (USUAL, Judge(misses=0.025, false_passes=0, clustering=0.5)),
    "rare errors on whole scenes": (USUAL, Judge(misses=0.025, false_passes=0, clustering=1)),
    "rare errors, a model that is rarely wrong": (STRONG, Judge(misses=0, false_passes=0.5, clustering=0.5)),
}
# Scenes, which have about 16 facts each, and the numbers of facts marked.
SIZES = {10: (50,), 30: (50, 200), 100: (50, 200, 800), 1000: (50, 200, 800)}
TARGET = 0.93


def coverage(runs, truth):
    return [np.mean([run[name].low <= truth[name] <= run[name].high for run in runs]) for name in SIDES_OF]


@click.command(help=__doc__)
@click.option("--trials", default=1000, help="The plain intervals, which are slow, get one in twenty.")
def main(trials: int) -> None:
    random = np.random.default_rng(0)
    click.echo(f"Coverage of {', '.join(SIDES_OF)}")
    for title, (rates, judge) in CASES.items():
        population = Population(random, 20_000, rates=rates)
        for scenes, samples in SIZES.items():
            plain, corrected = [], {marked: [] for marked in samples}
            for trial in range(trials):
                true, judged = population.run(scenes, judge)
                if trial % 20 == 0:
                    plain.append({name: estimate_mean(judged[name], None, judged["scene"]) for name in SIDES_OF})
                for marked, runs in corrected.items():
                    runs.append(population.review(true, judged, marked))
            for marked, runs in corrected.items():
                shares = coverage(runs, population.truth), coverage(plain, population.truth)
                ours, theirs = (" ".join(f"{share:.1%}" for share in listed) for listed in shares)
                width = np.mean([run["g"].high - run["g"].low for run in runs])
                report_target(
                    f"{title}, {scenes} scenes, {marked} marked: corrected {ours}; plain {theirs}; width {width:.2f}",
                    min(shares[0]) >= TARGET,
                )


if __name__ == "__main__":
    main()
