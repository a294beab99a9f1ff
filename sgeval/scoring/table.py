"""`sgeval score table`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sgcore.lexicon import load_lexicon
from sgeval.benchmarks.table.benchmark import ScoreTable
from sgeval.benchmarks.table.facts import read_cells
from sgeval.judges.text import RULES_ONLY, prepare_judge
from sgeval.pipeline.score import ScoringJob, only_source


def open_job(
    sources: Sequence[Path | pd.DataFrame],
    name: str | None,
    *,
    judge: str | None = None,
    lexicon: Sequence[Path] = (),
    device: str | None = None,
) -> ScoringJob:
    """`name` is the model's, for a table that has no model column."""
    source = only_source(sources)
    cells, words = read_cells(source), load_lexicon(lexicon)
    ready = prepare_judge(judge or RULES_ONLY, device or "auto", words)
    name = name or (source.stem if isinstance(source, Path) else "model")
    return ScoringJob(ScoreTable(cells, name, ready.judge, ready.signature, words), ready.models, reads_replies=False)
