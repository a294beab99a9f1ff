"""`sgeval score realunify`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgeval.benchmarks.realunify.benchmark import RealUnify
from sgeval.benchmarks.realunify.results import Results
from sgeval.pipeline.context import load_context
from sgeval.pipeline.score import ScoringJob, only_source


def open_job(
    sources: Sequence[Path],
    model: str | None = None,
    *,
    root: Path | str | None = None,
    data: Path | str | None = None,
    judge: str | None = None,
    replies: Path | None = None,
    answers: Path | None = None,
    **panel_flags: Any,
) -> ScoringJob:
    folder = Path(only_source(sources))
    if root and not Path(root).is_dir():
        raise InputError(f"{root}: no such folder. Pass the one that the images' paths start from.")
    results = Results(folder, Path(root) if root else None, Path(data) if data else None)
    panel = load_context(judge, replies, answers, **panel_flags)
    name = (model or "").strip() or folder.resolve().name
    return ScoringJob(RealUnify(results, name, panel.judge, panel.model), panel.models, panel)
