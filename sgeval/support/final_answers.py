"""The markers that a job reads replies by, and the final answers in its fact table."""

from contextlib import AbstractContextManager
from pathlib import Path

import pandas as pd

from sgcore.io.text_files import read_toml
from sgcore.limits import ANSWER
from sgcore.wording import count_of
from sgeval.metrics.parsers.reply import UNFINISHED_THOUGHT, Markers, added_markers, read_reply

CONFIG_TABLE = "replies"


def read_markers(config: Path | str | None) -> Markers:
    table = read_toml(Path(config)).get(CONFIG_TABLE, {}) if config else {}
    return Markers.parse(table, f"{config}, [{CONFIG_TABLE}]")


def markers_of(config: Path | str | None) -> AbstractContextManager[None]:
    return added_markers(read_markers(config))


def with_final_answers(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Benchmarks put the raw reply in `u_answer`. Where the final answer differs, the reply moves to `u_reply`."""
    replies = table.loc[table["u_answer"].str.len() <= ANSWER.value, ["u_answer", "question"]].fillna("")
    asked = list(zip(replies["u_answer"].tolist(), replies["question"].tolist(), strict=True))
    read = {pair: read_reply(*pair) for pair in set(asked)}
    changed = {row: read[p] for row, p in zip(replies.index, asked, strict=True) if read[p].text != p[0].strip()}
    if not changed:
        return table, []
    table, rows = table.copy(), list(changed)
    table.loc[rows, "u_reply"] = table.loc[rows, "u_answer"]
    table.loc[rows, "u_answer"] = pd.Series([changed[row].text or None for row in rows], rows, table["u_answer"].dtype)
    unfinished = table.index.isin([row for row in rows if changed[row].is_unfinished])
    for lacking, cause in (
        (table.index.isin(rows) & table["u_answer"].isna(), "no_answer"),
        (unfinished, UNFINISHED_THOUGHT),
    ):
        table.loc[lacking & (table["u"] == 0), ["u_status", "u_cause"]] = "no_output", cause
    table["cause"] = table["g_cause"].fillna(table["u_cause"])
    return table, _warnings(table.loc[unfinished, "u"])


def _warnings(scores: pd.Series) -> list[str]:
    warnings = []
    if lost := int((scores == 0).sum()):
        warnings.append(
            f"{count_of(lost, 'fact')} had a reply that ends inside a thought, holds no answer, and scores 0. "
            "Raise the model's length limit (--max-tokens in sgeval run), and ask again"
        )
    if kept := int((scores > 0).sum()):
        warnings.append(
            f"the benchmark's own scores give credit to {count_of(kept, 'reply')} cut off inside a thought "
            "by the length limit. Pass --rescore to grade them again"
        )
    return warnings
