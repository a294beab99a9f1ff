"""From what a caller gives to samples, and from a sample's facts to its reward."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from PIL.Image import Image

from sgcore.errors import InputError, ModelError
from sgcore.fact_table import as_rows
from sgcore.facts import PASS_SCORE
from sgcore.graph import Graph
from sgcore.protocols import Floats
from sgcore.responses import GivenAnswer
from sgeval.analysis.explanation import explain_in_memory
from sgeval.benchmarks.protocol import BenchmarkResult
from sgeval.metrics.scores import weighted_agreement, with_classes
from sgeval.pipeline.requests import as_asked
from sgeval.render.notebook import FactExplanation
from sgeval.support.python_calls import as_list, check_choice
from sgeval.training.scorer import COLLAGE, Sample, Scorer, Target

Reference = str | Graph | Mapping[str, Any]
References = Reference | Sequence[Reference]
Answers = Sequence[Sequence[str | None]]
Mean = Literal["arithmetic", "geometric"]
OnFailure = Literal["raise", "nan"]


def as_references(prompts: References, images: int = 1) -> list[str | Graph]:
    """One that stands alone is for all the images."""
    given = [prompts] * images if isinstance(prompts, str | Graph | Mapping) else as_list(prompts, "prompts")
    return [
        each
        if isinstance(each, str | Graph)
        else Graph.parse({"id": "graph", **each} if isinstance(each, Mapping) else each, f"prompts[{at}]")
        for at, each in enumerate(given)
    ]


def questions_of(target: Target | str) -> dict[str, str]:
    """By fact."""
    suite = None if isinstance(target, str) else target.suite
    return {fact.fact: as_asked(fact, suite) for fact in suite.facts if fact.question} if suite else {}


def as_samples(
    scorer: Scorer, images: Sequence[Image], prompts: References, answers: Answers | None, allow_collage: bool
) -> list[Sample]:
    references = as_references(prompts, len(images))
    answers = None if answers is None else as_list(answers, "answers")
    for name, given in (("prompts", references), ("lists of answers", answers)):
        if given is not None and len(given) != len(images):
            raise InputError(f"there are {len(images)} images and {len(given)} {name}. Pass one for each image.")
    samples = []
    for at, (image, target) in enumerate(zip(images, scorer.targets(references), strict=True)):
        own, facts = None, questions_of(target)
        if answers is not None and isinstance(target, Target):
            texts = as_list(answers[at], f"answers[{at}]")
            if not all(isinstance(text, str | None) for text in texts) or len(texts) != len(facts):
                raise InputError(f"answers[{at}]: must be a list of {len(facts)} texts, in the order of questions().")
            own = dict(zip(facts, map(GivenAnswer, texts), strict=True))
        samples.append(Sample(image, target, own, allow_collage))
    return samples


@dataclass(frozen=True)
class RewardOptions:
    soft: bool = False
    mean: Mean = "arithmetic"
    on_failure: OnFailure = "raise"

    def check(self, scorer: Scorer) -> None:
        check_choice("mean", self.mean, get_args(Mean))
        check_choice("on_failure", self.on_failure, get_args(OnFailure))
        if self.soft and not scorer.settings.is_guided:
            raise InputError("soft scores need the confidences of guided extraction. Leave out soft, or blind.")


def rewards_of(
    samples: Sequence[Sample], results: Sequence[BenchmarkResult | str], options: RewardOptions
) -> tuple[list[float], dict[int, str]]:
    """Also why those that are NaN are so, by position."""
    rewards, failures = [], dict[int, str]()
    for at, (sample, result) in enumerate(zip(samples, results, strict=True)):
        scores = result if isinstance(result, str) else _scores(result, sample.answers is not None, options.soft)
        if isinstance(scores, str):
            if options.on_failure == "raise":
                raise ModelError(
                    f"images[{at}]: has no reward: {scores}. With on_failure='nan', the others get theirs."
                )
            failures[at] = scores
            rewards.append(np.nan)
        else:
            rewards.append(
                float(np.prod(scores ** (1 / len(scores))) if options.mean == "geometric" else scores.mean())
            )
    return rewards, failures


def collage_warnings(results: Sequence[BenchmarkResult | str]) -> list[str]:
    """A window or a shelf may be taken for one, and that 0 must not go unseen."""
    return [
        f"images[{at}] looks like a collage, and gets 0. Pass allow_collage=True to score it"
        for at, result in enumerate(results)
        if not isinstance(result, str) and (result.table["g_cause"] == COLLAGE).any()
    ]


def _scores(result: BenchmarkResult, with_answers: bool, soft: bool) -> Floats | str:
    if result.failures:
        return f"an answer could not be judged ({next(iter(result.failures.values()))})"
    table = result.table
    scores = _soft(table) if soft else table["g"].to_numpy(dtype=float)
    if with_answers:
        scores = weighted_agreement(scores, table["u"].to_numpy(dtype=float))
    if np.isnan(scores).all():
        reasons = [*table["g_reason"].dropna(), *table["u_reason"].dropna(), "it has none"]
        return f"none of its facts could be scored ({reasons[0]})"
    return np.asarray(scores[~np.isnan(scores)])


def _soft(table: pd.DataFrame) -> Floats:
    """The confidence that each fact holds. A count, and what is said of a missing object, have none and stay hard."""
    g, confidence = (table[name].to_numpy(dtype=float, na_value=np.nan) for name in ("g", "g_confidence"))
    is_own = ((table["g_status"] == "scored") | (table["kind"] == "object")).to_numpy(dtype=bool)
    # A verdict that was given at low confidence still counts for its own side.
    sure = np.maximum(confidence, 0.5)
    return np.asarray(np.where(is_own & ~np.isnan(g + confidence), np.where(g >= PASS_SCORE, g * sure, 1 - sure), g))


def facts_of(
    samples: Sequence[Sample], results: Sequence[BenchmarkResult | str], signature: str
) -> list[list[FactExplanation]]:
    found = []
    for at, (sample, result) in enumerate(zip(samples, results, strict=True)):
        if isinstance(result, str):
            raise ModelError(f"images[{at}]: cannot be checked: {result}.")
        graphs = result.references[0], next(iter(result.generated), None)
        rows = as_rows(with_classes(result.table))
        explained = (explain_in_memory(row, result.traces[row["fact"]], *graphs, sample.image) for row in rows)
        found.append([FactExplanation(each, signature) for each in explained])
    return found
