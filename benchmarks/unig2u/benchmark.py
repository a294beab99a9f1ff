"""UniG2U behind the benchmark protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sgcore.errors import InputError
from sgcore.fact_table import as_table
from sgcore.ids import digest_file, digest_json
from sgcore.protocols import ImageJudge, ResponseSource
from sgcore.responses import OWN_FILES
from sgcore.run import Estimate, TextTable
from sgcore.wording import as_score
from sgeval.benchmarks.chains import Ran
from sgeval.benchmarks.protocol import (
    Benchmark,
    BenchmarkResult,
    JudgeLoader,
    NativeScores,
    PaperTable,
    Plugin,
    RunIdentity,
    only_source,
)
from sgeval.benchmarks.unig2u import NAME
from sgeval.benchmarks.unig2u.correlations import gains_of_run
from sgeval.benchmarks.unig2u.data import Extra, digest_extras, read_extras
from sgeval.benchmarks.unig2u.facts import draft_facts, measure_drawings, proxy_facts, trace_facts
from sgeval.benchmarks.unig2u.images import GtaImage, find_drawings, source_images
from sgeval.benchmarks.unig2u.logs import RunLogs, select_logs
from sgeval.benchmarks.unig2u.native import DELTAS, OVERALL, key_of
from sgeval.benchmarks.unig2u.ratings import RA, RATINGS, Ratings, find_rating_files, judge_ratings, read_rating_files
from sgeval.benchmarks.unig2u.running import RUNNING, Marking, mark_waiting
from sgeval.benchmarks.unig2u.study import EFFECTS, Study, count_effects, estimate_deltas, items_csv
from sgeval.benchmarks.unig2u.synergy import SYNERGY
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, REGIMES, RUNS, TASKS, Key, name_of

# The benchmark's own figures, as tables for people.

_TITLES = dict(
    zip((*RUNS, *DELTAS), ("Base", "Direct", "GtA", "Direct - base", "GtA - Direct", "GtA - base"), strict=True)
)


def figure_tables(
    native: NativeScores,
    corrected: NativeScores,
    estimates: Mapping[str, Estimate],
    effects: Mapping[str, Mapping[str, int]],
) -> list[TextTable]:
    tables = [_totals("UniG2U, as logged (native)", native, _TITLES | {rating: rating.upper() for rating in RATINGS})]
    if corrected != native:
        tables.append(_totals("With the careful parsers (corrected)", corrected, _TITLES))
    intervals = [
        [_TITLES[delta], delta, *map(_with_interval, (estimates[delta], estimates[f"corrected/{delta}"]))]
        for delta in DELTAS
        if estimates[delta].value is not None
    ]
    counts = [[group, *(str(found[effect]) for effect in EFFECTS)] for group, found in effects.items()]
    tables += [
        TextTable(title="Paired 95% intervals", headers=["Delta", "Key", "Native", "Corrected"], rows=intervals),
        TextTable(title="Items after drawing, as logged", headers=["Regime", *map(str.title, EFFECTS)], rows=counts),
    ]
    return [table for table in tables if table.rows]


def _totals(title: str, figures: NativeScores, columns: Mapping[str, str]) -> TextTable:
    groups = (OVERALL, *REGIMES)
    shown = [name for name in columns if any(figures[key_of(name, group)] is not None for group in groups)]
    rows = [[group, *(as_score(figures[key_of(name, group)]) for name in shown)] for group in groups if shown]
    return TextTable(title=title, headers=["Regime", *(columns[name] for name in shown)], rows=rows)


def _with_interval(estimate: Estimate) -> str:
    return f"{as_score(estimate.value)} ({as_score(estimate.low)} to {as_score(estimate.high)})"


ITEMS_FILE = "items.csv"


@dataclass(frozen=True)
class UniG2U:
    """`drawings_folder` holds the metadata of the GtA run's images. `notes` are the warnings of finding the logs.

    `marking` is of the answers in a run of sgeval's.
    """

    model: str
    selections: Mapping[str, RunLogs]
    notes: Sequence[str]
    extras: Mapping[Key, Extra]
    rating_files: Sequence[Path]
    drawings_folder: Path | None
    root: Path | None
    judge: ImageJudge
    tested: ResponseSource
    marking: Marking = field(default_factory=Marking)
    name: str = NAME

    def models(self) -> list[str]:
        return [self.model]

    @cached_property
    def _study(self) -> Study:
        return Study(self.selections, self.extras)

    @cached_property
    def _drawings(self) -> tuple[dict[Key, GtaImage], list[str]]:
        study, folder = self._study, self.drawings_folder
        return find_drawings(study.items, study.lost(GTA), folder, self.root) if folder else ({}, [])

    def origin(self, model: str) -> RunIdentity:
        # The gold as logged: an illusion's label is in only one dialect's logs.
        gold = {name_of(item.key): row.gold for item in self._study.items for row in item.samples.values()}
        files = {
            run: [path for log in found.logs.values() for path in log.files] for run, found in self.selections.items()
        }
        files |= {
            "ra_al": list(self.rating_files),
            "drawings": [frame for drawing in self._drawings[0].values() for frame in drawing.frames if frame],
        }
        return RunIdentity(
            {"data": digest_json(gold)[:12], "gold": digest_extras(self.extras)[:12] if self.extras else "logs"}
            | ({"marked": "+".join(sorted(self.marking.judges))} if self.marking.judges else {}),
            {name: digest_json(list(map(digest_file, dict.fromkeys(paths)))) for name, paths in files.items() if paths},
        )

    def score(self, model: str) -> BenchmarkResult:
        study, (drawings, drawing_warnings) = self._study, self._drawings
        items, direct = study.items, study.answer_scores[DIRECT]
        drafts = draft_facts(items, direct, study.lost(DIRECT), self.judge)
        with TemporaryDirectory() as scratch:
            sources = {item.key: source_images(item, Path(scratch)) for item in items if item.key in drawings}
            read_back_warnings = measure_drawings(drafts, drawings, sources, self.judge, self.tested)
            ratings = self._read_ratings() if self.rating_files else judge_ratings(items, drawings, sources, self.judge)
        facts = [draft.finish(model) for draft in drafts] + proxy_facts(items, direct, ratings.scores[RA], model)
        traces, images = trace_facts(facts, drafts, drawings)
        native, corrected = (found | ratings.figures() for found in (study.native_figures(), study.corrected_figures()))
        estimates = estimate_deltas(study.logged, (OVERALL, *REGIMES)) | {
            f"corrected/{name}": estimate for name, estimate in estimate_deltas(study.corrected, (OVERALL,)).items()
        }
        effects = count_effects(study.logged)
        analysis: dict[str, Any] = {
            "models": {run: found.model for run, found in self.selections.items()},
            "drawing": effects,
            "drawing_corrected": count_effects(study.corrected),
            "random_guesses": {run: study.guesses(run) for run in self.selections},
        }
        return BenchmarkResult(
            table=as_table(facts),
            warnings=[
                *self.notes,
                *study.warnings(),
                *(f"{GTA}: {warning}" for warning in (*drawing_warnings, *ratings.warnings, *ratings.gaps())),
                *read_back_warnings,
            ],
            failures=ratings.failures | self.marking.failures,
            native=native,
            corrected=corrected,
            estimates=estimates,
            analysis=analysis,
            tables=figure_tables(native, corrected, estimates, effects),
            files={ITEMS_FILE: items_csv(items, study.logged, study.corrected, ratings)} | images,
            traces=traces,
        )

    def _read_ratings(self) -> Ratings:
        tasks, lost = self._study.runs.get(GTA), self._study.lost(GTA)

        def is_in_run(key: Key) -> bool:
            task, doc = key
            if tasks is None or key in lost:
                return True
            return task in tasks and (doc in tasks[task].samples or not tasks[task].log.samples)

        return read_rating_files(self.rating_files, is_in_run)


Given = str | PathLike[str] | None


def load_benchmark(
    sources: Sequence[Path],
    model: str | None,
    judges: JudgeLoader,
    *,
    base: Given = None,
    direct: Given = None,
    gta: Given = None,
    base_model: str | None = None,
    data: Given = None,
    ra_al: Given = None,
    drawings: Given = None,
    root: Given = None,
    ran: Ran | None = None,
    **judge_options: Any,
) -> Benchmark:
    folders = {run: Path(given) for run, given in ((BASE, base), (DIRECT, direct), (GTA, gta)) if given}
    results = Path(only_source(sources)) if sources else None
    homes = [home for home in (results, results / BASE) if (home / OWN_FILES).is_dir()] if results else []
    if not (homes if results else folders):
        raise InputError(
            "name the results of sgeval run, or each folder of lmms-eval logs by its run: "
            "--base, --direct or --gta, at least one."
        )
    judging, marking = None, Marking()
    if results:
        judging = judges.for_images(**judge_options)
        marking = mark_waiting(results, judging[0])
        folders = {run: results / run for run in RUNS if any((results / run).glob("*/*/*_results.json"))} | folders
        data, gta = data or homes[0], folders.get(GTA)
        if not folders:
            why = "".join(f" ({reason})" for reason in list(marking.failures.values())[:1])
            raise InputError(f"{results}: holds no marked answer{why}. Pass --judge MODEL, or repeat sgeval run.")
    if absent := [given for given in (*folders.values(), drawings, root) if given and not Path(given).is_dir()]:
        raise InputError(f"{absent[0]}: no such folder. Check the path.")
    selections, notes = select_logs(folders, model, base_model)
    drawn_for = selections[GTA].logs if ran and GTA in selections and not ran.options.get("max_steps") else ()
    if any(task.form == "moves" for task in drawn_for):
        notes.append(
            f"{GTA}: a maze or sliding puzzle gets as many steps as its solution has, as in the benchmark, "
            "which gives its length away (see --max-steps)"
        )
    own = next(selections[run] for run in (DIRECT, GTA, BASE) if run in selections)
    extras = read_extras(Path(data)) if data else {}
    ratings, images = ra_al or gta, drawings or gta
    rating_files = find_rating_files(Path(ratings), required=bool(ra_al)) if ratings else []
    judge, under_test = judging or judges.for_images(**judge_options)
    return UniG2U(
        model=model or own.model or own.folder.resolve().name,
        selections=selections,
        notes=marking.warnings + notes,
        extras=extras,
        rating_files=rating_files,
        drawings_folder=Path(images) if images else None,
        root=Path(root) if root else None,
        judge=judge,
        tested=under_test,
        marking=marking,
    )


_SHORT_NAMES = {task.name: task.alias for task in TASKS if task.subtask == task.name}
_GROUPS = {regime.split()[0]: regime for regime in REGIMES} | {"Overall": OVERALL}
_PAPER = PaperTable(
    "UniG2U accuracy (%)",
    {
        _TITLES[run]: {header: key_of(run, group) for header, group in _GROUPS.items()} | {"Delta": delta}
        for run, delta in ((BASE, ""), (DIRECT, "delta_umm"), (GTA, "delta_g2u"))
    },
    "Base is the model that the unified one was built on. Direct answers at once, and GtA (generate, then answer) "
    "draws an aid first. Delta is Overall less the base's. A regime has a figure once all of its tasks are scored.",
    decimals=2,
    signed=["Delta"],
)
PLUGIN = Plugin(
    load_benchmark, synergy=SYNERGY, task_names=_SHORT_NAMES, gains=gains_of_run, running=RUNNING, paper=_PAPER
)
