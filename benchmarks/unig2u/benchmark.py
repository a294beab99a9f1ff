"""UniG2U behind the benchmark protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sgcore.fact_table import as_table
from sgcore.hashing import digest_file, digest_json
from sgcore.queries import ImageJudge, ModelUnderTest
from sgeval.benchmarks.protocol import Origin, Scored
from sgeval.benchmarks.unig2u.display import figure_tables
from sgeval.benchmarks.unig2u.drawings import Drawing, find_drawings
from sgeval.benchmarks.unig2u.effects import count_effects, estimate_deltas, items_csv
from sgeval.benchmarks.unig2u.extras import Extra, digest_extras
from sgeval.benchmarks.unig2u.facts import draft_facts, measure_drawings, proxy_facts
from sgeval.benchmarks.unig2u.rating_files import read_rating_files
from sgeval.benchmarks.unig2u.rating_queries import judge_ratings
from sgeval.benchmarks.unig2u.ratings import RA, Ratings
from sgeval.benchmarks.unig2u.selection import Selection
from sgeval.benchmarks.unig2u.sources import source_images
from sgeval.benchmarks.unig2u.study import Study
from sgeval.benchmarks.unig2u.tasks import DIRECT, GTA, NAME, REGIMES, Key, name_of
from sgeval.benchmarks.unig2u.totals import OVERALL
from sgeval.benchmarks.unig2u.tracing import trace_facts

ITEMS_FILE = "items.csv"


@dataclass(frozen=True)
class UniG2U:
    """`drawings_folder` holds the metadata of the GtA run's pictures. `notes` are the warnings of finding the logs."""

    model: str
    selections: Mapping[str, Selection]
    notes: Sequence[str]
    extras: Mapping[Key, Extra]
    rating_files: Sequence[Path]
    drawings_folder: Path | None
    root: Path | None
    judge: ImageJudge
    tested: ModelUnderTest
    name: str = NAME

    def models(self) -> list[str]:
        return [self.model]

    @cached_property
    def _study(self) -> Study:
        return Study(self.selections, self.extras)

    @cached_property
    def _drawings(self) -> tuple[dict[Key, Drawing], list[str]]:
        study, folder = self._study, self.drawings_folder
        return find_drawings(study.items, study.lost(GTA), folder, self.root) if folder else ({}, [])

    def origin(self, model: str) -> Origin:
        # The gold as logged: an illusion's label is in only one dialect's logs.
        gold = {name_of(item.key): row.gold for item in self._study.items for row in item.samples.values()}
        files = {
            run: [path for log in found.logs.values() for path in log.files] for run, found in self.selections.items()
        }
        files |= {
            "ra_al": list(self.rating_files),
            "drawings": [frame for drawing in self._drawings[0].values() for frame in drawing.frames if frame],
        }
        return Origin(
            {"data": digest_json(gold)[:12], "gold": digest_extras(self.extras)[:12] if self.extras else "logs"},
            {name: digest_json(list(map(digest_file, dict.fromkeys(paths)))) for name, paths in files.items() if paths},
        )

    def score(self, model: str) -> Scored:
        study, (drawings, drawing_warnings) = self._study, self._drawings
        items, direct = study.items, study.marks[DIRECT]
        drafts = draft_facts(items, direct, study.lost(DIRECT), self.judge)
        with TemporaryDirectory() as scratch:
            sources = {item.key: source_images(item, Path(scratch)) for item in items if item.key in drawings}
            read_back_warnings = measure_drawings(drafts, drawings, sources, self.judge, self.tested)
            ratings = self._read_ratings() if self.rating_files else judge_ratings(items, drawings, sources, self.judge)
        facts = [draft.finish(model) for draft in drafts] + proxy_facts(items, direct, ratings.scores[RA], model)
        traces, pictures = trace_facts(facts, drafts, drawings)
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
        return Scored(
            table=as_table(facts),
            warnings=[
                *self.notes,
                *study.warnings(),
                *(f"{GTA}: {warning}" for warning in (*drawing_warnings, *ratings.warnings, *ratings.gaps())),
                *read_back_warnings,
            ],
            failures=ratings.failures,
            native=native,
            corrected=corrected,
            estimates=estimates,
            analysis=analysis,
            tables=figure_tables(native, corrected, estimates, effects),
            files={ITEMS_FILE: items_csv(items, study.logged, study.corrected, ratings)} | pictures,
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
