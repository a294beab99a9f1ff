"""How often the 95% intervals hold the truth, and how often alike runs test as different, on simulated facts."""

import click
import numpy as np

from metrics.estimates import estimate_metrics
from metrics.significance import compare_runs
from perf.harness import report_target
from tests.tables import simulated, values

METRICS = ("g", "u", "ccta", "aw_ccta", "sa", "aw_sa", "chance_corrected")
WELL_SIZED = 30


@click.command(help=__doc__)
@click.option("--trials", default=2000)
def main(trials: int) -> None:
    random = np.random.default_rng(0)
    truths = values(simulated(random, 200_000), *METRICS)
    for scenes in (5, 10, WELL_SIZED, 100, 1000):
        runs = [estimate_metrics(simulated(random, scenes)) for _ in range(trials)]
        covered = {
            name: np.mean([run[name].low <= truth <= run[name].high for run in runs if run[name].low is not None])
            for name, truth in zip(METRICS, truths, strict=True)
        }
        listed = ", ".join(f"{name} {share:.1%}" for name, share in covered.items())
        report_target(f"{scenes} scenes: {listed}", all(0.93 <= share <= 0.97 for share in covered.values()))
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
