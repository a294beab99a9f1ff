"""A run's facts and scenes, as the page filters them. Every class and score is worked out here, and none there."""

from itertools import chain
from typing import Any

import pandas as pd

from sgcore.fact_table import COLUMNS, SIDES, as_rows
from sgeval.analysis.explanation import explain_facts
from sgeval.analysis.results import Run
from sgeval.analysis.summary import answer_of, as_fact_score
from sgeval.metrics.registry import PAIR_MEANS
from sgeval.metrics.scores import fact_scores, has_failed, is_matched, is_paired, is_proxy, with_classes
from sgeval.metrics.summary import causes_of
from sgeval.render.explanation import check_lines, matched_nodes
from sgeval.render.report.pictures import Pictures
from sgeval.render.report.pool import Pool
from sgeval.render.report.scenes import Scenes
from sgeval.render.report.words import in_scenes, title_of

_SHOWN = [
    name
    for name in (*COLUMNS, "quadrant", "outcome")
    if name not in ("benchmark", "model", "same_answer", "cause", "g_confidence", "g_reason", "u_reason")
]


def run_data(run: Run, pool: Pool, pictures: Pictures) -> dict[str, Any]:
    """`sets` gives each set of facts as a text of 0s and 1s. Every other column holds numbers of the pool."""
    table = with_classes(run.facts)
    scores = fact_scores(table)
    table = table.assign(
        **{f"{side}_cause": causes_of(table, side) for side in SIDES}, **{n: scores[n].to_numpy() for n in PAIR_MEANS}
    )
    rows = as_rows(table)
    columns = {name: pool.add_all(row[name] for row in rows) for name in (*_SHOWN, *PAIR_MEANS)}
    columns["g_answer"] = pool.add_all(row["g_answer"] and answer_of(row, "g") for row in rows)
    for side in SIDES:
        columns[f"{side}_mark"] = pool.add_all(None if row[side] is None else as_fact_score(row[side]) for row in rows)
        # Any other reason may quote a model or a server.
        columns[f"{side}_reason"] = pool.add_all(
            in_scenes(why) if (why := row[f"{side}_reason"]) and row[f"{side}_status"] == "not_measured" else why
            for row in rows
        )
    explanations = explain_facts(run.path, rows)
    scenes = Scenes(run.path, table, explanations)
    pictures.prepare(chain(scenes.views(), *((*fact.reference, *fact.generated) for fact in explanations)))
    columns |= {
        "title": pool.add_all(map(title_of, rows)),
        "reference": [pictures.side(explanation.reference) for explanation in explanations],
        "generated": [pictures.side(explanation.generated) for explanation in explanations],
        "nodes": [
            pool.add(tuple(tuple(pool.add_all(pair)) for pair in matched_nodes(explanation)))
            for explanation in explanations
        ],
        "check": [
            pool.add(tuple(tuple(pool.add_all(line)) for line in check_lines(explanation)))
            for explanation in explanations
        ],
        "replies": [
            pool.add(tuple(tuple(pool.add_all(reply)) for reply in explanation.replies)) for explanation in explanations
        ],
    }
    sets = {name: "".join(map("01".__getitem__, members.tolist())) for name, members in _sets(table).items()}
    return {"size": len(rows), "columns": columns, "sets": sets, "scenes": scenes.pooled(pool, pictures)}


def _sets(table: pd.DataFrame) -> dict[str, pd.Series]:
    """`g` and `u` are the facts that enter G and U."""
    sets = {"paired": is_paired(table), "matched": is_matched(table), "proxy": is_proxy(table)}
    sets |= {"pooled": ~sets["proxy"], "unmatched": (table["g_status"] == "no_output") & ~sets["proxy"]}
    for side in SIDES:
        sets |= {side: table[side].notna() & ~is_proxy(table), f"failed_{side}": has_failed(table, [side])}
    return sets | {"failed_either": has_failed(table)}
