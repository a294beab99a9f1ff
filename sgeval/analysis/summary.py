"""A summary in words and rows, for the terminal and for notebooks alike."""

import math
from collections.abc import Iterable, Mapping

from sgcore.run import Estimate, Slice, Summary
from sgcore.wording import as_score, count_of, some_of
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.metrics.registry import PAIR_MEANS, TITLES
from sgeval.metrics.scores import OUTCOMES

MATCHED = "Matched only"
HEADERS = ("Metric", "Value", "95% interval", "Facts", MATCHED, "Balanced")


QUADRANT_TITLES = {"AC": "both right", "AH": "both wrong", "GD": "only drawn right", "UD": "only answered right"}


def as_interval(estimate: Estimate) -> str:
    return "-" if estimate.low is None else f"{as_score(estimate.low)} to {as_score(estimate.high)}"


def with_interval(estimate: Estimate) -> str:
    interval = "" if estimate.low is None else f" [{as_score(estimate.low)}, {as_score(estimate.high)}]"
    return as_score(estimate.value) + interval


def as_fact_score(score: float) -> str:
    """One fact's g or u. It is cut, not rounded, so that a failing 0.599 cannot read as a passing 0.6."""
    return f"{math.floor(score * 100 + 1e-9) / 100:.2f}".removesuffix("0")


def as_p(p: float | None) -> str:
    return "-" if p is None else "<0.0001" if p < 0.00005 else f"{p:.4f}"


def metric_rows(summary: Summary) -> list[tuple[str, ...]]:
    counts, metrics = summary.facts, summary.metrics
    # G and U can be set against each other only over the same facts.
    hidden = [f"{side}_paired" for side in "gu" if not 0 < counts.paired < counts.behind(side)]
    return [
        (
            title,
            as_score(metrics[name].value) if counts.behind(name) else "not measured",
            as_interval(metrics[name]),
            str(counts.behind(name)),
            *(as_score(metrics[f"{view}/{name}"].value) for view in ("matched", "balanced")),
        )
        for name, title in TITLES.items()
        if name not in hidden
    ]


def notes(summary: Summary, with_shares: bool = True) -> list[str]:
    """The first gives the counts."""
    counts = summary.facts
    unasked = f"{counts.unasked} with no question, " if counts.unasked else ""
    lines = [
        f"{count_of(counts.total, 'fact')} in {count_of(counts.scenes, 'scene')}: {counts.paired} paired, "
        f"{counts.matched} matched, {unasked}{counts.unscored} unscored."
    ]
    if counts.scenes < FEW_SCENES:
        lines.append("On so few scenes, intervals are rough." if counts.scenes > 1 else "One scene gives no interval.")
    if chance := summary.metrics.get("floor/chance"):
        lines.append(f"Guessing among the options that questions name would give a U of {as_score(chance.value)}.")
    if blind := summary.metrics.get("floor/no_image"):
        gain = with_interval(summary.metrics["floor/gain"])
        lines.append(f"With no image, U is {with_interval(blind)}. Seeing the image adds {gain}.")
    if agreement := summary.metrics.get("drawn/agreement"):
        lines.append(f"Answers agree with what was drawn on {with_interval(agreement)}. U holds them to the prompt.")
    if counts.paired and with_shares:
        quadrants = {f"quadrant/{name}": words for name, words in QUADRANT_TITLES.items()}
        outcomes = {f"outcome/{name}": name.replace("_", "-") for name in OUTCOMES}
        lines += [f"Quadrants: {_shares(summary, quadrants)}.", f"Outcomes: {_shares(summary, outcomes)}."]
    if counts.proxies:
        figures = ", ".join(f"{TITLES[n]} {as_score(summary.metrics[f'proxy/{n}'].value)}" for n in PAIR_MEANS)
        lines.append(f"Apart from these, {count_of(counts.proxies, 'proxy pair')}, not on one statement: {figures}.")
    for reason in dict.fromkeys(summary.unpaired.values()):
        lines.append(f"No pair in {some_of([t for t, why in summary.unpaired.items() if why == reason])}: {reason}.")
    return lines


def shows_paired(groups: Iterable[Slice]) -> bool:
    """Whether a group's count of facts would overstate what its CCTA rests on."""
    return any(0 < found.facts.paired < found.facts.total for found in groups)


def rough_groups(groups: Mapping[str, Slice]) -> list[str]:
    small = [name for name, found in groups.items() if found.facts.scenes < FEW_SCENES]
    return [f"On under {FEW_SCENES} scenes, so with rough intervals or none: {some_of(small)}."] if small else []


def _shares(summary: Summary, wording: dict[str, str]) -> str:
    shares = {words: summary.metrics[name].value for name, words in wording.items()}
    return ", ".join(f"{share:.1%} {words}" for words, share in shares.items() if share is not None)
