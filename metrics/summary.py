"""A fact table, summarised."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from metrics.attribution import attribute_losses
from metrics.bootstrap import RESAMPLES, SEED
from metrics.estimates import break_down, estimate_all_views
from metrics.scores import UNCOMPARED, count_facts, outcomes
from sgcore.fact_table import SIDES
from sgcore.facts import PASS_MARK
from sgcore.run import Slice, Summary
from sgcore.wording import count_of, some_of

# What the metrics' own settings add to every signature.
SETTINGS = {"pass": str(PASS_MARK), "bootstrap": f"{RESAMPLES}x{SEED}"}


def summarise(
    table: pd.DataFrame,
    benchmark: str,
    model: str,
    signature: str,
    warnings: Sequence[str],
    **more: Mapping[str, object],
) -> Summary:
    """`more` holds the summary's fields that only the benchmark knows."""
    counts, metrics = count_facts(table), estimate_all_views(table)
    whole = Slice(facts=counts, metrics={name: value for name, value in metrics.items() if _is_pooled(name)})
    fields = {
        "benchmark": benchmark,
        "model": model,
        "signature": signature,
        "facts": counts,
        "metrics": metrics,
        "by": {
            column: {table[column].iloc[0]: whole} if table[column].nunique() == 1 else break_down(table, column)
            for column in ("kind", "task")
        },
        "attribution": attribute_losses(table),
        "warnings": [*warnings, *_cautions(table)],
    }
    return Summary.model_validate(fields | more)


def _is_pooled(name: str) -> bool:
    return not name.startswith(("matched/", "balanced/"))


def _cautions(table: pd.DataFrame) -> list[str]:
    warnings = []
    for side in SIDES:
        if reasons := Counter(table.loc[table[f"{side}_status"] == "unscored", f"{side}_reason"]):
            listed = some_of([f"{reason} ({count})" for reason, count in reasons.most_common()])
            warnings.append(f"{count_of(reasons.total(), 'fact')} unscored and left out of {side.upper()}: {listed}")
    if uncompared := int((outcomes(table) == UNCOMPARED).sum()):
        warnings.append(f"SA is null: for {count_of(uncompared, 'fact')}, two wrong answers could not be compared")
    return warnings
