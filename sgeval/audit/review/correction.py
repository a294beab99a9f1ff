"""What a person's labels say of a run: how far we agree with them, and the scores that they would have given."""

import numpy as np
from pydantic import NonNegativeInt

from sgcore.fact_table import SIDES
from sgcore.facts import PASS_SCORE
from sgcore.ids import digest_json
from sgcore.protocols import Mask
from sgcore.records import Record, Text
from sgcore.run import Estimate
from sgcore.wording import as_score, count_of
from sgeval.analysis.summary import as_interval
from sgeval.audit.review.labels import COLUMNS, Reviewable, ReviewLabels
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.metrics.estimates import estimate_mean, estimate_metrics
from sgeval.metrics.registry import TITLES
from sgeval.metrics.scores import fact_scores
from sgeval.metrics.stats.correction import SIDES_OF, correct_metrics, estimate_kappa
from sgeval.support.console import say, show_table
from sgeval.support.signatures import with_our_intervals

_FEW_LABELS = 50
_COMPARED = {"": SIDES, "g/": ("g",), "u/": ("u",)}
_COMPARISONS = ("agreement", "kappa", "too_strict", "too_lenient")


class Review(Record):
    """`metrics` has the corrected scores and the agreement. `uncorrected` has the run's own scores."""

    format: str = "sgeval-review/1"
    signature: Text
    counts: dict[str, NonNegativeInt]
    metrics: dict[str, Estimate]
    uncorrected: dict[str, Estimate]
    warnings: list[str]


def correct_run(run: Reviewable, labels: ReviewLabels) -> Review:
    labelled = {side: ~np.isnan(scores) for side, scores in labels.scores.items()}
    either = labelled["g"] | labelled["u"]
    metrics, plain = correct_metrics(fact_scores(run.table), run.doubtful, labels.scores), estimate_metrics(run.table)
    for prefix, sides in _COMPARED.items():
        metrics |= {
            prefix + name: value for name, value in _compare(run, labels, {s: labelled[s] for s in sides}).items()
        }
    counts = {
        "sampled": len({row for rows in labels.samples.values() for row in rows}),
        "marked": int(either.sum()),
        **{f"{side}_marked": int(labelled[side].sum()) for side in SIDES},
        "passed_over": labels.passed_over(run),
        "scenes": run.table["scene"][either].nunique(),
    }
    digest = digest_json([np.nan_to_num(labels.scores[side], nan=-1).tolist() for side in SIDES])[:12]
    lacking = [name for name in SIDES_OF if metrics[name].value is None and plain[name].value is not None]
    return Review(
        signature=f"{with_our_intervals(run.signature)}|marks:{digest}",
        counts=counts,
        metrics=metrics,
        uncorrected={name: plain[name] for name in SIDES_OF},
        warnings=_cautions(counts, lacking),
    )


def _compare(run: Reviewable, labels: ReviewLabels, labelled: dict[str, Mask]) -> dict[str, Estimate]:
    """Of pass or fail, on the labelled sides. The two kinds of disagreement are shares of all these."""
    ours, theirs = (
        np.concatenate([np.asarray(scores[side])[rows] >= PASS_SCORE for side, rows in labelled.items()]).astype(float)
        for scores in (run.table, labels.scores)
    )
    if not len(ours):
        return dict.fromkeys(_COMPARISONS, Estimate())
    scenes = [scene for rows in labelled.values() for scene in run.table["scene"][rows]]
    return {
        "agreement": estimate_mean((ours == theirs).astype(float), None, scenes),
        "kappa": estimate_kappa(ours, theirs, scenes),
        "too_strict": estimate_mean((ours < theirs).astype(float), None, scenes),
        "too_lenient": estimate_mean((ours > theirs).astype(float), None, scenes),
    }


def _cautions(counts: dict[str, int], lacking: list[str]) -> list[str]:
    warnings = []
    if counts["passed_over"]:
        warnings.append(
            f"passed over before the last label: {count_of(counts['passed_over'], 'side')}. "
            "The correction assumes that our errors on those are like the rest"
        )
    if lacking:
        warnings.append(
            f"no correction of {', '.join(TITLES[name] for name in lacking)}: none of its facts is labelled"
        )
    fewest = min(counts[f"{side}_marked"] for side in SIDES if counts[f"{side}_marked"])
    if fewest < _FEW_LABELS or counts["scenes"] < FEW_SCENES:
        warnings.append(
            f"with {count_of(fewest, 'label')} on a side, in {count_of(counts['scenes'], 'scene')}, "
            f"the intervals are only a rough guide: they need {_FEW_LABELS} labels in {FEW_SCENES} scenes"
        )
    return warnings


def show_review(review: Review) -> None:
    def cells(estimate: Estimate) -> tuple[str, str]:
        return as_score(estimate.value), as_interval(estimate)

    counts = review.counts
    show_table(
        ("Metric", "Ours", "95% interval", "Corrected", "95% interval"),
        [(TITLES[name], *cells(plain), *cells(review.metrics[name])) for name, plain in review.uncorrected.items()],
    )
    rows = []
    for prefix, sides in _COMPARED.items():
        agreement, kappa, *faults = (review.metrics[prefix + name] for name in _COMPARISONS)
        title = " and ".join(f"{COLUMNS[side]}s" for side in sides).capitalize()
        labelled = str(sum(counts[f"{side}_marked"] for side in sides))
        rows.append((title, labelled, *cells(agreement), *cells(kappa), *(as_score(fault.value) for fault in faults)))
    show_table(("Labels on", "Number", "Agreement", "95%", "Kappa", "95%", "Too strict", "Too lenient"), rows)
    say(
        f"{counts['marked']} of {counts['sampled']} sampled facts are labelled, "
        f"in {count_of(counts['scenes'], 'scene')}."
    )
    say(f"Signature: {review.signature}", "dim")
