"""Every metric that is shown by name. This imports little, so that `--help` can list them."""

from typing import NamedTuple

from sgcore.plugins import package_of, registered


class Metric(NamedTuple):
    """One with a `meaning` is a headline. Runs are ranked and tested on those that are `compared`.

    A mean over facts names the `sides` that it is computed from; only such a metric has costs and corrections.
    """

    title: str
    meaning: str = ""
    compared: bool = False
    sides: tuple[str, ...] = ()
    limits: tuple[float, float] = (0, 1)


METRICS = {
    "g": Metric("G", "Generation: the images", True, ("g",)),
    "u": Metric("U", "Understanding: the answers", True, ("u",)),
    "ccta": Metric("CCTA", "Agreement of the two", True, ("g", "u")),
    "aw_ccta": Metric("AW-CCTA", "Agreement, by accuracy", True, ("g", "u")),
    "sa": Metric("SA", "Same answer on both sides", True),
    "aw_sa": Metric("AW-SA", compared=True),
    "chance_corrected": Metric("Chance-corrected", compared=True, limits=(-1, 1)),
    "integrity": Metric("Integrity ratio"),
    "coverage": Metric("Coverage"),
    "paired": Metric("Share of facts paired"),
    "g_paired": Metric("G on paired facts"),
    "u_paired": Metric("U on paired facts"),
}
# The other names that a summary, a fact's scores and a run's scalars have.
_TAKEN = {*METRICS, "expected_ccta", "contradicted", "scene", "kind", "paired", "gap", "facts", "unscored", "failures"}
PLUGINS = registered("sgeval.metrics", _TAKEN)
METRICS |= {name: Metric(name, f"From {package_of(entry)}", True, ("g", "u")) for name, entry in PLUGINS.items()}
TITLES = {name: metric.title for name, metric in METRICS.items()}
HEADLINE = tuple(name for name, metric in METRICS.items() if metric.meaning)
COMPARED = tuple(name for name, metric in METRICS.items() if metric.compared)
MEANS = tuple(name for name, metric in METRICS.items() if metric.sides)
PAIR_MEANS = tuple(name for name in MEANS if len(METRICS[name].sides) == 2)
# A run is judged by the first of these that it has.
MAIN = "aw_ccta"
PREFERRED = (MAIN, "g", "u")


def limits_of(name: str) -> tuple[float, float]:
    return METRICS[name].limits if name in METRICS else (0, 1)
