"""`sgeval score unig2u`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgeval.benchmarks.unig2u.benchmark import UniG2U
from sgeval.benchmarks.unig2u.data import read_extras
from sgeval.benchmarks.unig2u.logs import select_logs
from sgeval.benchmarks.unig2u.ratings import find_rating_files
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA
from sgeval.pipeline.context import load_context
from sgeval.pipeline.score import ScoringJob

Given = str | PathLike[str] | None


def open_job(
    sources: Sequence[Path],
    model: str | None = None,
    *,
    base: Given = None,
    direct: Given = None,
    gta: Given = None,
    base_model: str | None = None,
    data: Given = None,
    ra_al: Given = None,
    drawings: Given = None,
    root: Given = None,
    **panel_flags: Any,
) -> ScoringJob:
    folders = {run: Path(given) for run, given in ((BASE, base), (DIRECT, direct), (GTA, gta)) if given}
    if sources or not folders:
        raise InputError("name each folder of lmms-eval logs by its run: --base, --direct or --gta, at least one.")
    if absent := [given for given in (*folders.values(), drawings, root) if given and not Path(given).is_dir()]:
        raise InputError(f"{absent[0]}: no such folder. Check the path.")
    selections, notes = select_logs(folders, model, base_model)
    own = next(selections[run] for run in (DIRECT, GTA, BASE) if run in selections)
    extras = read_extras(Path(data)) if data else {}
    ratings, images = ra_al or gta, drawings or gta
    rating_files = find_rating_files(Path(ratings), required=bool(ra_al)) if ratings else []
    panel = load_context(**panel_flags)
    benchmark = UniG2U(
        model=model or own.model or own.folder.resolve().name,
        selections=selections,
        notes=notes,
        extras=extras,
        rating_files=rating_files,
        drawings_folder=Path(images) if images else None,
        root=Path(root) if root else None,
        judge=panel.judge,
        tested=panel.model,
    )
    return ScoringJob(benchmark, panel.models, panel)
