"""A folder of a benchmark's results, as `sgeval run` writes it and `sgeval score` reads it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.io.json_files import read_record
from sgcore.records import Record, Text
from sgcore.responses import OWN_FILES
from sgcore.wording import count_of
from sgeval.benchmarks.chains import Running, Templates
from sgeval.benchmarks.protocol import BenchmarkResult, RunIdentity
from sgeval.pipeline.shards import stored_shard

RECORD = f"{OWN_FILES}/results.json"
EXTRA_ANSWERS = f"{OWN_FILES}/answers.jsonl"


class Selection(Record):
    tasks: list[str] = []
    limit: int | None = None


class ResultsRecord(Record):
    """`settings` must be the same for a rerun. `selections` are those of every command that has added to the folder.

    `skipped` says why a mode was not run, and `failures` why an item is left out.
    """

    format: str = "sgeval-results/1"
    benchmark: Text
    model: Text
    data: str
    stamp: str
    settings: dict[str, JsonValue]
    templates: dict[str, str] = {}
    options: dict[str, Any] = {}
    selections: list[Selection] = []
    extra_queries: bool = True
    abilities: list[str] = []
    several: list[str] = []
    complete: bool = False
    skipped: dict[str, str] = {}
    failures: dict[str, str] = {}


def stored_results(folder: Path) -> ResultsRecord | None:
    return read_record(folder / RECORD, ResultsRecord) if (folder / RECORD).is_file() else None


@dataclass(frozen=True)
class OwnResults:
    """What a folder that sgeval ran adds to its scoring. The base model's results, if any, come last."""

    folder: Path
    records: list[ResultsRecord]
    running: Running

    @classmethod
    def find(cls, benchmark: str, running: Running, folder: Path, must_be_whole: bool = True) -> "OwnResults | None":
        places = [folder, *([folder / running.baseline] if running.baseline else [])]
        found = {place: record for place in places if (record := stored_results(place))}
        for place, record in found.items():
            if record.benchmark != benchmark:
                raise InputError(f"{place}: holds results of {record.benchmark}. Use sgeval score {record.benchmark}.")
            if must_be_whole and not record.complete:
                raise InputError(f"{place}: its run did not finish. Repeat that sgeval run command to resume it.")
            if must_be_whole and (part := stored_shard(place)):
                raise InputError(f"{place}: holds only shard {part.shard}. Join the shards with sgeval merge.")
        return cls(folder, list(found.values()), running) if found else None

    def with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        record, answers = self.records[0], self.folder / EXTRA_ANSWERS
        settled = self.running.score_options(self.folder, Path(record.data), record.options)
        settled |= {"answers": answers} if answers.is_file() else {}
        return settled | {name: value for name, value in options.items() if value is not None or name not in settled}

    def sign(self, origin: RunIdentity) -> RunIdentity:
        record = self.records[0]
        parts = {"wording": self._templates.signature}
        parts |= {
            name.replace("_", "-"): str(record.options[name]) for name in ("max_steps",) if name in record.options
        }
        settings: dict[str, JsonValue] = {
            side: [record.settings[side]] for side in ("answering", "drawing") if record.settings.get(side)
        }
        return replace(origin, signature=origin.signature | parts, settings=origin.settings | settings)

    def add_to(self, result: BenchmarkResult) -> None:
        failures = {scene: why for record in self.records for scene, why in record.failures.items()}
        result.analysis["comparability"] = self._templates.comparability
        result.warnings += [f"{mode} was not run: {why}" for r in self.records for mode, why in r.skipped.items()]
        if failures:
            self.running.without(result.native, {scene.partition("/")[0] for scene in failures})
            result.failures |= failures
            result.warnings.append(
                f"left out {count_of(len(failures), 'item')} that could not be run. Repeat sgeval run to try again"
            )

    @property
    def _templates(self) -> Templates:
        return Templates(self.records[0].benchmark, self.records[0].templates)
