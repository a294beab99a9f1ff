"""One of N fixed parts of a job, and the record by which `sgeval merge` checks it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import NonNegativeInt, PositiveInt

from sgcore.errors import InputError
from sgcore.io.json_files import read_record, write_record
from sgcore.records import Record

ShardKind = Literal["graphs", "outputs", "results", "run"]


class Shard(NamedTuple):
    number: int
    of: int

    @classmethod
    def read(cls, text: str) -> Self:
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
        if not found or int(found[1]) >= int(found[2]):
            raise InputError(f"--shard {text}: write I/N, with I from 0 to N - 1, as in 0/4.")
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def pick(self, items: Iterable[str]) -> set[str]:
        return set(sorted(items)[self.number :: self.of])


class ShardRecord(Record):
    """`items` are those of the whole job, and `job` is a hash of what all its shards must have in common."""

    format: str = "sgeval-shard/1"
    kind: ShardKind
    number: NonNegativeInt
    of: PositiveInt
    items: list[str]
    job: str
    complete: bool = False
    merging: bool = False
    answers: NonNegativeInt = 0
    drawings: NonNegativeInt = 0
    warnings: list[str] = []
    failures: dict[str, str] = {}

    @property
    def shard(self) -> Shard:
        return Shard(self.number, self.of)

    @property
    def own_items(self) -> set[str]:
        return self.shard.pick(self.items)

    def refuse_half_merged(self, output: Path) -> None:
        if self.merging:
            raise InputError(f"{output}: the merge that was writing it did not finish. Repeat sgeval merge.")


def record_path(output: Path, is_folder: bool) -> Path:
    return output / "shard.json" if is_folder else output.with_name(f"{output.name}.shard")


def stored_shard(output: Path) -> ShardRecord | None:
    path = record_path(output, output.is_dir())
    return read_record(path, ShardRecord) if path.is_file() else None


class ShardStatus:
    """Marks an output as a shard's, and as unfinished until `finish`. With no shard it only guards the output."""

    def __init__(
        self, output: Path, kind: ShardKind, shard: Shard | None, items: Iterable[str], job: str, force: bool
    ) -> None:
        self._path = record_path(output, kind != "graphs")
        earlier = stored_shard(output)
        if earlier and not force:
            earlier.refuse_half_merged(output)
        if earlier and earlier.shard != shard and not force:
            raise InputError(
                f"{output}: holds shard {earlier.shard}. Choose another output: each shard needs its own, "
                "and sgeval merge joins them."
            )
        self._record = shard and ShardRecord(kind=kind, number=shard.number, of=shard.of, items=list(items), job=job)

    def begin(self) -> None:
        if self._record:
            write_record(self._path, self._record)
        else:
            self._path.unlink(missing_ok=True)

    def finish(
        self, failures: dict[str, str], warnings: Iterable[str] = (), answers: int = 0, drawings: int = 0
    ) -> None:
        if self._record:
            done = {"complete": True, "failures": failures, "warnings": list(warnings)}
            counts = {"answers": answers, "drawings": drawings}
            write_record(self._path, self._record.model_copy(update=done | counts))
