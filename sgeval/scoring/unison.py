"""`sgeval score unison`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.protocols import NO_JUDGE
from sgeval.benchmarks.unison.benchmark import Unison
from sgeval.benchmarks.unison.data import read_data
from sgeval.benchmarks.unison.finished import FinishedUnison
from sgeval.benchmarks.unison.judge_log import JudgeLog
from sgeval.benchmarks.unison.regions import BoxScale
from sgeval.benchmarks.unison.results import read_results
from sgeval.judges.recorded import RECORDED
from sgeval.judges.runner import Bench
from sgeval.models.workers.pool import InProcess
from sgeval.pipeline.context import load_context
from sgeval.pipeline.score import ScoringJob, only_source

_SCALES: dict[str, BoxScale] = {"pixel": "pixel", "pixels": "pixel", "1000": "1000", "relative": "1000", "1": "1"}


def open_job(
    sources: Sequence[Path],
    model: str | None = None,
    *,
    data: Path | None = None,
    root: Path | None = None,
    box_scale: str | int | None = None,
    controls: bool = False,
    judge_log: Path | None = None,
    judge: str | None = None,
    replies: Path | None = None,
    answers: Path | None = None,
    **panel_flags: Any,
) -> ScoringJob:
    # Links are not followed: the folder's name is the model's, and decides the box convention.
    source = Path(os.path.normpath(Path(only_source(sources)).absolute()))
    if source.is_file():
        is_dry = panel_flags.get("dry_run")
        if any((box_scale, controls, judge_log, judge not in (None, NO_JUDGE), replies, answers, is_dry)):
            raise InputError(
                f"{source}: an eval file holds no answers to judge or pair. Name it without further options, "
                "or name the model's result folder, with --data."
            )
        return ScoringJob(FinishedUnison.read(source, model), {}, reads_replies=False)
    if box_scale is not None and str(box_scale).lower() not in _SCALES:
        raise InputError(f"there is no box scale {box_scale!r}. Choose from {', '.join(_SCALES)}.")
    if judge_log and (judge or replies):
        raise InputError("--judge-log takes the place of --judge and --replies. Pass one of them.")
    results = read_results(source)
    if data is None:
        raise InputError(f"{source}: its results are scored against Unison's data folder. Name that with --data.")
    items = read_data(Path(data), list(results))
    panel = load_context(judge, replies, answers, **panel_flags)
    if judge_log:
        panel.judge = Bench(InProcess(JudgeLog(Path(judge_log), RECORDED)), RECORDED, panel.judge.is_dry)
    benchmark = Unison(
        source,
        model or source.name,
        results,
        items,
        panel.judge,
        panel.judge.signature != NO_JUDGE,
        panel.model,
        Path(root).absolute() if root else None,
        _SCALES.get(str(box_scale).lower()),
        controls,
    )
    return ScoringJob(benchmark, panel.models, panel)
