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
from sgeval.benchmarks.chains import Ran, Running, Templates
from sgeval.benchmarks.protocol import BenchmarkResult, RunIdentity
from sgeval.pipeline.shards import stored_shard

RECORD = f"{OWN_FILES}/results.json"
EXTRA_ANSWERS = f"{OWN_FILES}/answers.jsonl"


class Selection(Record):
    tasks: list[str] = []
    limit: int | None = None


class ResultsRecord(Record):
    """`settings` must be the same for a rerun. `selections` are those of every command that has finished in the folder.

    `wording` is the templates' signature. `part` is a hash of the items, where the selections leave some out, and
    `is_cut` says that a limit did. `skipped` says why a mode was not run, and `failures` why an item is left out.
    """

    format: str = "sgeval-results/1"
    benchmark: Text
    model: Text
    data: str
    stamp: str
    settings: dict[str, JsonValue]
    wording: str
    is_baseline: bool = False
    longest_side: int | None = None
    templates: dict[str, str] = {}
    options: dict[str, Any] = {}
    selections: list[Selection] = []
    extra_queries: bool = True
    abilities: list[str] = []
    several: list[str] = []
    complete: bool = False
    part: str | None = None
    is_cut: bool = False
    skipped: dict[str, str] = {}
    failures: dict[str, str] = {}


def stored_results(folder: Path) -> ResultsRecord | None:
    return read_record(folder / RECORD, ResultsRecord) if (folder / RECORD).is_file() else None


@dataclass(frozen=True)
class OwnResults:
    """What a folder that sgeval ran adds to its scoring. The base model's results, if any, come last."""

    folder: Path
    records: list[ResultsRecord]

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
            if record.is_baseline and place == folder:
                raise InputError(f"{place}: holds only the base model's run. Pass the folder above it.")
        if must_be_whole and len({(r.wording, r.settings["max_tokens"]) for r in found.values()}) > 1:
            raise InputError(
                f"{places[-1]}: the base model was run with another wording or length limit than the unified one. "
                f"Remove that folder, or repeat sgeval run with --base-model MODEL --tasks {running.baseline} --force."
            )
        return cls(folder, list(found.values())) if found else None

    def with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        record, answers = self.records[0], self.folder / EXTRA_ANSWERS
        failed = {scene.partition("/")[0] for scene in record.failures}
        ran = Ran(Path(record.data), record.options, record.abilities, failed, bool(record.part), record.longest_side)
        return options | {"ran": ran, "answers": options.get("answers") or (answers if answers.is_file() else None)}

    def sign(self, origin: RunIdentity) -> RunIdentity:
        record = self.records[0]
        stated = {"wording": record.wording, "items": record.part, "max-steps": record.options.get("max_steps")}
        parts = {name: str(value) for name, value in stated.items() if value}
        settings: dict[str, JsonValue] = {
            side: [record.settings[side]] for side in ("answering", "drawing") if record.settings.get(side)
        }
        return replace(origin, signature=origin.signature | parts, settings=origin.settings | settings)

    def add_to(self, result: BenchmarkResult) -> None:
        failures = {scene: why for record in reversed(self.records) for scene, why in record.failures.items()}
        own = self.records[0]
        departures = {
            "only the first items of a task were run": any(record.is_cut for record in self.records),
            "items that could not be run are left out": failures,
            "the model ended the multi-step tasks itself": own.options.get("max_steps"),
        }
        result.analysis["comparability"] = Templates(own.benchmark, own.templates).comparability(
            [departure for departure, holds in departures.items() if holds]
        )
        result.warnings += [f"{mode} was not run: {why}" for r in self.records for mode, why in r.skipped.items()]
        if failures:
            result.failures |= failures
            result.warnings.append(
                f"left out {count_of(len(failures), 'item')} that could not be run. Repeat sgeval run to try again"
            )
