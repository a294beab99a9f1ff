"""A run's facts, as the columns that the page filters. Every class and score is worked out here, and none there."""

from typing import Any

import pandas as pd

from sgcore.fact_table import COLUMNS, SIDES, as_rows
from sgeval.metrics.attribution import causes_of
from sgeval.metrics.scores import fact_scores, has_failed, is_matched, is_paired, is_proxy, with_classes
from sgeval.report.gallery import Gallery
from sgeval.report.pool import Pool
from sgeval.results import Run
from sgeval.stories.story import tell
from sgeval.stories.telling import check_lines, matched_nodes
from sgeval.summary_tables import as_mark

_SHOWN = [
    name
    for name in (*COLUMNS, "quadrant", "outcome")
    if name not in ("benchmark", "model", "same_answer", "cause", "g_confidence")
]
_SORTED_BY = ("ccta", "aw_ccta")


def fact_columns(run: Run, pool: Pool, gallery: Gallery) -> dict[str, Any]:
    """`sets` gives each set of facts as a text of 0s and 1s. Every other column holds numbers of the pool."""
    table = with_classes(run.facts)
    scores = fact_scores(table)
    table = table.assign(
        **{f"{side}_cause": causes_of(table, side) for side in SIDES}, **{n: scores[n].to_numpy() for n in _SORTED_BY}
    )
    rows = as_rows(table)
    columns = {name: pool.add_all(row[name] for row in rows) for name in (*_SHOWN, *_SORTED_BY)}
    for side in SIDES:
        columns[f"{side}_mark"] = pool.add_all(None if row[side] is None else as_mark(row[side]) for row in rows)
    stories = tell(run.path, rows)
    gallery.prepare(shown for story in stories for shown in (*story.reference, *story.generated))
    columns |= {
        "reference": [gallery.side(story.reference) for story in stories],
        "generated": [gallery.side(story.generated) for story in stories],
        "nodes": [pool.add(tuple(tuple(pool.add_all(pair)) for pair in matched_nodes(story))) for story in stories],
        "check": [pool.add(tuple(tuple(pool.add_all(line)) for line in check_lines(story))) for story in stories],
        "replies": [pool.add(tuple(tuple(pool.add_all(reply)) for reply in story.replies)) for story in stories],
    }
    sets = {name: "".join(map("01".__getitem__, members.tolist())) for name, members in _sets(table).items()}
    return {"size": len(rows), "columns": columns, "sets": sets}


def _sets(table: pd.DataFrame) -> dict[str, pd.Series]:
    """`g` and `u` are the facts that enter G and U."""
    sets = {"paired": is_paired(table), "matched": is_matched(table), "proxy": is_proxy(table)}
    sets |= {"pooled": ~sets["proxy"], "unmatched": (table["g_status"] == "no_output") & ~sets["proxy"]}
    for side in SIDES:
        sets |= {side: table[side].notna() & ~is_proxy(table), f"failed_{side}": has_failed(table, [side])}
    return sets | {"failed_either": has_failed(table)}
