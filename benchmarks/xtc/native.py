"""XTC-Bench's own figures: pooled over the facts that have both scores."""

import numpy as np
import pandas as pd

from sgcore.protocols import KINDS, Floats, Mask
from sgcore.run import TextTable
from sgcore.wording import as_score
from sgeval.metrics.estimates import integrity_ratio
from sgeval.metrics.scores import QUADRANTS, is_matched, pair_scores

_NAMES = {"g": "g_paired", "u": "u_paired", "ccta": "ccta", "aw_ccta": "aw_ccta"}


def native_metrics(g: Floats, u: Floats, kinds: pd.Series, matched: Mask) -> dict[str, float | None]:
    scores, paired = pair_scores(g, u), ~np.isnan(g + u)
    native: dict[str, float | None] = {}
    for prefix, rows in {"": paired, "matched/": paired & matched}.items():
        counts = {name: scores[f"quadrant/{name}"][rows].sum(keepdims=True) for name in QUADRANTS}
        figures = {"num_facts": rows.sum(), **_means(scores, rows)}
        figures |= {f"quadrant_counts/{name}": count for name, [count] in counts.items()}
        figures["consistency_integrity_ratio"] = integrity_ratio(counts["AC"], counts["AH"])[0]
        for kind in KINDS:
            figures |= {f"{kind}/{name}": v for name, v in _means(scores, rows & (kinds == kind).to_numpy()).items()}
        native |= {prefix + name: None if np.isnan(value) else float(value) for name, value in figures.items()}
    return native


def native_of_table(table: pd.DataFrame) -> dict[str, float | None]:
    return native_metrics(table["g"].to_numpy(), table["u"].to_numpy(), table["kind"], is_matched(table).to_numpy())


def native_table(native: dict[str, float | None]) -> TextTable:
    rows = [
        [view, f"{native[prefix + 'num_facts']:.0f}", *(as_score(native[prefix + name]) for name in _NAMES)]
        for view, prefix in (("all", ""), ("matched", "matched/"))
    ]
    return TextTable(
        title="By XTC-Bench's own arithmetic", headers=["", "Facts", "G", "U", "CCTA", "AW-CCTA"], rows=rows
    )


def _means(scores: dict[str, Floats], rows: Mask) -> dict[str, float]:
    return {name: scores[column][rows].mean() if rows.any() else np.nan for name, column in _NAMES.items()}
