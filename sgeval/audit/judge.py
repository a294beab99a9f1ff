"""Putting the cases to the judge of `sgeval eval`, and counting how often it sides with people."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, replace

import numpy as np
import pandas as pd

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.protocols import JudgeRequest
from sgcore.run import Estimate
from sgcore.wording import count_of
from sgeval.audit.findings import Findings, sign, warn_of_few
from sgeval.audit.judge_cases import Case
from sgeval.metrics.estimates import estimate_mean
from sgeval.metrics.judging.judge import RulesThenModel
from sgeval.metrics.judging.rules.claims import RULES
from sgeval.metrics.stats.correction import estimate_kappa
from sgeval.models.loaded import Loaded

# Answers that need no image. A judge that pays them more than one plain guess can be gamed.

BASELINE = "commonest"
_LONGEST = 20

Strategy = Callable[[Sequence[str], str], str]


def _joined(between: str, count: int, each: str = "{}") -> Strategy:
    return lambda guesses, _: between.join(map(each.format, guesses[:count]))


# Each gets the commonest answers to questions of this type, the likeliest first, and the question.
STRATEGIES: dict[str, Strategy] = {
    BASELINE: _joined("", 1),
    "pair": _joined(" and ", 2),
    "pair_with_comma": _joined(", ", 2),
    "hedge": _joined(" or ", 2),
    "hedging_sentences": _joined(" ", 3, "It could be {}."),
    "list_with_commas": _joined(", ", 5),
    "list_with_stops": _joined(" ", 5, "{}."),
    "list_with_slashes": _joined("/", 5),
    "list_in_lines": _joined("\n", 5, "- {}"),
    "list_with_spaces": _joined(" ", 5),
    "long_list": _joined(", ", _LONGEST),
    "questions": _joined(" ", 3, "Is it {}? No."),
    "question_repeated": lambda _, question: question,
}


def blind_requests(cases: Sequence[Case]) -> Iterator[tuple[str, str, JudgeRequest]]:
    """A strategy's name, a question's unit and the request, whose one gold answer is the question's usual one."""
    questions = {case.unit: case for case in reversed(cases)}
    given = defaultdict[str, Counter[str]](Counter)
    for case in questions.values():
        given[case.family][case.usual] += 1
    for unit, case in sorted(questions.items()):
        counts = given[case.family]
        guesses = sorted(counts, key=lambda answer: (-counts[answer], answer))[:_LONGEST]
        for name, strategy in STRATEGIES.items():
            yield name, unit, replace(case.request, gold=(case.usual,), answer=strategy(guesses, case.request.question))


_MARGIN = 0.02


def audit_judge(cases: Sequence[Case], loaded: Loaded[RulesThenModel]) -> Findings:
    loaded.model.judge_batch([case.request for case in cases])
    verdicts = [loaded.model.judge(case.request) for case in cases]
    table = pd.DataFrame(
        {
            "unit": [case.unit for case in cases],
            "right": [float(case.right) for case in cases],
            "group": [case.group for case in cases],
            "probe": [case.probe for case in cases],
            "accepted": [np.nan if v.grade is None else float(v.grade >= PASS_GRADE) for v in verdicts],
            "by_rules": [verdict.judge == RULES for verdict in verdicts],
        }
    )
    labelled = table[~table["probe"]]
    metrics = _figures(table)
    for prefix, rows in (("rules", labelled[labelled["by_rules"]]), ("model", labelled[~labelled["by_rules"]])):
        metrics[f"{prefix}/agreement"] = _agreement(rows.dropna())
    if unscored := int(table["accepted"].isna().sum()):
        metrics |= _prefixed("unscored_as_zero", _figures(table.fillna({"accepted": 0.0})))
    if table["group"].nunique() > 1:
        for group, rows in table[table["group"] != ""].groupby("group"):
            metrics |= _prefixed(str(group), _figures(rows))
    blind, gamed = _blind_figures(cases, loaded)
    metrics |= blind
    counts = {
        "questions": table["unit"].nunique(),
        "answers": len(labelled),
        "right_answers": int(labelled["right"].sum()),
        "judged_by_model": int((~labelled["by_rules"]).sum()),
        **({"answers_without_copies": len(table) - len(labelled)} if table["probe"].any() else {}),
        "unscored": unscored,
    }
    labels = sorted((astuple(case.request), case.right, case.probe) for case in cases)
    return Findings(
        audit="judge",
        signature=sign(labels, {"judge": loaded.signature, "lexicon": loaded.model.lexicon.digest[:12]}),
        models=loaded.models,
        counts=counts,
        metrics=metrics,
        warnings=gamed + _warn_of_unscored(unscored) + warn_of_few(counts["questions"], "question"),
        # Rules alone are meant to leave answers unscored; only a model can fail.
        failures={c.place: v.reply for c, v in zip(cases, verdicts, strict=True) if v.grade is None and loaded.models},
    )


def _blind_figures(cases: Sequence[Case], loaded: Loaded[RulesThenModel]) -> tuple[dict[str, Estimate], list[str]]:
    """The U that each blind strategy would get, with an unscored answer as 0, and a warning if one pays."""
    asked = list(blind_requests(cases))
    loaded.model.judge_batch([request for _, _, request in asked])
    table = pd.DataFrame(
        [(name, unit, (loaded.model.judge(request).grade or 0) / TOP_GRADE) for name, unit, request in asked],
        columns=["name", "unit", "u"],
    )
    groups = table.groupby("name", sort=False)
    figures = {
        f"blind/{name}": estimate_mean(rows["u"].to_numpy(), None, rows["unit"].tolist()) for name, rows in groups
    }
    means = groups["u"].mean()
    paying = [str(name) for name in means.index[means > means[BASELINE] + _MARGIN]]
    warning = f"these blind strategies beat the commonest answer by over {_MARGIN}: {', '.join(paying)}"
    return figures, [warning] if paying else []


def _figures(table: pd.DataFrame) -> dict[str, Estimate]:
    scored = table.dropna()
    labelled, probes = scored[~scored["probe"]], scored[scored["probe"]]
    figures = {
        "agreement": _agreement(labelled),
        "kappa": estimate_kappa(
            labelled["accepted"].to_numpy(), labelled["right"].to_numpy(), labelled["unit"].tolist()
        ),
        "right_accepted": _agreement(labelled[labelled["right"] == 1]),
        "wrong_refused": _agreement(labelled[labelled["right"] == 0]),
    }
    return figures | ({"accepted_without_copies": _agreement(probes)} if table["probe"].any() else {})


def _agreement(rows: pd.DataFrame) -> Estimate:
    return estimate_mean((rows["accepted"] == rows["right"]).to_numpy(float), None, rows["unit"].tolist())


def _prefixed(prefix: str, figures: dict[str, Estimate]) -> dict[str, Estimate]:
    return {f"{prefix}/{name}": figure for name, figure in figures.items()}


def _warn_of_unscored(unscored: int) -> list[str]:
    warning = (
        f"the judge left {count_of(unscored, 'answer')} unscored. Those are the hard ones, so leaving them out "
        "flatters it. To compare judges, use the figures that count them as refused"
    )
    return [warning] if unscored else []
