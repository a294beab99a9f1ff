"""A summary in words and rows, for the terminal and for notebooks alike."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from sgcore.facts import PASS_SCORE
from sgcore.match import REVERSED
from sgcore.run import Estimate, Slice, Summary
from sgcore.wording import as_score, count_of, some_of
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.metrics.registry import METRICS, PAIR_MEANS, TITLES
from sgeval.metrics.scores import OUTCOMES, UNCOMPARED

MATCHED = "Matched only"
HEADERS = ("Metric", "Value", "95% interval", "Facts", MATCHED, "Balanced")

# By the title under which each is shown.
TERMS = {
    "G": "generation: drawn right",
    "U": "understanding: answered right",
    "CCTA": "consistency: the two agree",
    "AW-CCTA": "CCTA weighted by accuracy",
    "SA": "semantic agreement: image and answer say the same, right or wrong",
    "AW-SA": "the share of paired facts that image and answer both get right",
    "Chance-corrected": "CCTA beyond chance: 0 is chance, and 1 is full agreement",
    "Integrity ratio": "of the facts that are both right or both wrong, the share that are right",
    "Coverage": "the share of facts that the image answers at all, right or wrong; not the share scored",
    "Paired": "has both a generation and an understanding score",
    MATCHED: "on the facts whose objects are all in the image",
    "Balanced": "with equal weight for each scene, and for each kind of fact in it",
}
_CAUSES = {
    "missing_object": "an object of this fact was not found in the image",
    "missing_attribute": "the object is there, but shows no such attribute",
    "missing_relation": "the objects are there, but no relation between them was found",
    "reversed_relation": "the relation holds the other way round",
    "no_image": "the model gave no image",
    "no_answer": "the model gave no answer",
}

QUADRANT_TITLES = {"AC": "both right", "AH": "both wrong", "GD": "only drawn right", "UD": "only answered right"}
OUTCOME_TITLES = {
    "same_correct": "both right",
    "same_wrong": "wrong alike",
    UNCOMPARED: "both wrong, not compared",
    "different_wrong": "wrong differently",
    "one_sided": "one right",
    "missing": "no response",
}


def meaning_of(title: str) -> str:
    return TERMS.get(title) or next((metric.meaning for metric in METRICS.values() if metric.title == title), "")


def explained(titles: Iterable[str]) -> list[str]:
    """A line for each of these titles that is not plain."""
    return [f"{title} = {meaning}." for title in dict.fromkeys(titles) if (meaning := meaning_of(title))]


def cause_in_words(cause: str) -> str:
    return _CAUSES.get(cause) or cause.replace("_", " ")


def as_found(value: str, is_right: bool) -> str:
    """A relation may be stored from its other end: "B left of A" is right for "A right of B", and wrong for "left"."""
    if not value.endswith(REVERSED):
        return value
    return value.removesuffix(REVERSED) + (", from the other object" if is_right else ", but the other way round")


def answer_of(row: Mapping[str, Any], side: str) -> str:
    """What the image shows, or what the model said."""
    answer = row[f"{side}_answer"] or ""
    return as_found(answer, (row["g"] or 0) >= PASS_SCORE) if side == "g" else answer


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
        f"{counts.matched} matched, {unasked}{counts.unscored} unscored.",
        *caveats(summary),
    ]
    if counts.paired and with_shares:
        quadrants = {f"quadrant/{name}": words for name, words in QUADRANT_TITLES.items()}
        outcomes = {f"outcome/{name}": OUTCOME_TITLES[name] for name in OUTCOMES}
        lines += [
            f"Of the paired facts: {_shares(summary, quadrants)}.",
            f"By what the two say: {_shares(summary, outcomes)}.",
        ]
    if counts.proxies:
        figures = ", ".join(f"{TITLES[n]} {as_score(summary.metrics[f'proxy/{n}'].value)}" for n in PAIR_MEANS)
        proxies = count_of(counts.proxies, "proxy pair")
        lines.append(f"Kept out of the scores: {proxies}, whose g and u are not about one statement ({figures}).")
    for reason in dict.fromkeys(summary.unpaired.values()):
        tasks = [task for task, why in summary.unpaired.items() if why == reason]
        where = f" of {some_of(tasks)}" * (len(tasks) < len(summary.by.get("task", ())))
        lines.append(f"No fact{where} has both scores, as CCTA needs: {reason}.")
    return lines


def caveats(summary: Summary) -> list[str]:
    """What the headline scores must be read against."""
    counts, lines = summary.facts, []
    if counts.scenes < FEW_SCENES:
        lines.append("On so few scenes, intervals are rough." if counts.scenes > 1 else "One scene gives no interval.")
    if chance := summary.metrics.get("floor/chance"):
        lines.append(f"Guessing among the options that questions name would give a U of {as_score(chance.value)}.")
    if blind := summary.metrics.get("floor/no_image"):
        gain = with_interval(summary.metrics["floor/gain"])
        lines.append(f"With no image, U is {with_interval(blind)}. Seeing the image adds {gain}.")
    if agreement := summary.metrics.get("drawn/agreement"):
        lines.append(f"Answers agree with what was drawn on {with_interval(agreement)}. U holds them to the prompt.")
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
