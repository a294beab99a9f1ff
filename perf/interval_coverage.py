"""How often the 95% intervals hold the truth, and how often alike runs test as different, on simulated facts."""

import click
import numpy as np
import pandas as pd

from perf.harness import report_target
from sgcore.run import Estimate
from sgeval.metrics.estimates import estimate_metrics
from sgeval.metrics.stats.significance import compare_runs
from tests.support.tables import simulated, values

METRICS = ("g", "u", "ccta", "aw_ccta", "sa", "aw_sa", "chance_corrected")
WELL_SIZED = 30
FEW = (2, 3, 5, 10)
MODELS = {
    "middling": ({}, (*FEW, WELL_SIZED, 100)),
    "nearly always right": ({"rates": ((0.97, 0.95), (0.95, 0.97)), "size": 4}, (*FEW, WELL_SIZED)),
}


def _rivals(random: np.random.Generator, scenes: int) -> dict[str, pd.DataFrame]:
    """One seed gives both the same facts. The second is weaker, and has luck of its own."""
    seed = random.integers(1 << 32)
    first, second = (simulated(np.random.default_rng(seed), scenes, coupling) for coupling in (0.6, 0.2))
    return {"a": first, "b": second.assign(g=second["g"] * (random.random(len(second)) < 0.9))}


def _report(subject: str, runs: list[dict[str, Estimate]], truths: dict[str, float]) -> None:
    covered = {
        name: np.mean([run[name].low <= truth <= run[name].high for run in runs if run[name].low is not None])
        for name, truth in truths.items()
    }
    flat = sum(run[name].low is not None and run[name].low == run[name].high for run in runs for name in truths)
    listed = ", ".join(f"{name} {share:.1%}" for name, share in covered.items())
    report_target(f"{subject}: {listed}; {flat} of no width", not flat and min(covered.values()) >= 0.92)


@click.command(help=__doc__)
@click.option("--trials", default=400)
def main(trials: int) -> None:
    random = np.random.default_rng(0)
    for model, (options, sizes) in MODELS.items():
        truths = dict(zip(METRICS, values(simulated(random, 50_000, **options), *METRICS), strict=True))
        for scenes in sizes:
            runs = [estimate_metrics(simulated(random, scenes, **options)) for _ in range(trials)]
            _report(f"{model}, {scenes} scenes", runs, truths)
    ahead = np.subtract(*(values(run, *METRICS) for run in _rivals(random, 50_000).values()))
    for scenes in (6, 10, WELL_SIZED):
        tests = [{t.metric: t.difference for t in compare_runs(_rivals(random, scenes))} for _ in range(trials // 2)]
        _report(f"differences, {scenes} scenes", tests, dict(zip(METRICS, ahead, strict=True)))
    apart = [values(simulated(random, 100, coupling=0), "ccta", "chance_corrected") for _ in range(trials // 4)]
    ccta, corrected = np.mean(apart, axis=0)
    report_target(f"independent sides: CCTA {ccta:.3f}, chance-corrected {corrected:.4f}", abs(corrected) < 0.01)
    p_values = []
    for _ in range(trials // 4):
        first = simulated(random, WELL_SIZED)
        # The same facts, with each scene's two sides exchanged or not at random: the runs are alike by construction.
        exchanged = first["scene"].map(dict(zip(first["scene"].unique(), random.random(WELL_SIZED) < 0.5, strict=True)))
        runs = [first.assign(g=first["g"].where(mask, first["u"])) for mask in (exchanged, ~exchanged)]
        p_values.append(compare_runs(dict(zip("ab", runs, strict=True)))[0].p)
    false_alarms = np.mean(np.array(p_values) < 0.05)
    report_target(f"alike runs differ at p < 0.05 in {false_alarms:.1%} of trials", false_alarms < 0.07)


if __name__ == "__main__":
    main()
