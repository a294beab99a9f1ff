"""What every benchmark offers: the models that its files hold, and for each of them a table of facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd
from pydantic import JsonValue

from sgcore.graph import Graph
from sgcore.match import Match
from sgcore.records import Record
from sgcore.run import Estimate, TextTable
from sgcore.traces import Trace

NativeScores = dict[str, float | None]


@dataclass(frozen=True)
class RunIdentity:
    """Known before any judging. `signature` names what affects every model's score; `inputs` are content hashes."""

    signature: dict[str, str]
    inputs: dict[str, str]


@dataclass
class BenchmarkResult:
    """`failures` are our own, by fact or item; a rerun may mend them.

    `estimates` join the summary's metrics. `analysis` is for programs and `tables` are for people. `files` are written
    into the run folder, by name. `traces` lead from each fact's id to its images.
    """

    table: pd.DataFrame
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    native: NativeScores = field(default_factory=dict)
    corrected: NativeScores = field(default_factory=dict)
    estimates: dict[str, Estimate] = field(default_factory=dict)
    analysis: dict[str, JsonValue] = field(default_factory=dict)
    tables: list[TextTable] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    references: Sequence[Graph] = ()
    generated: Sequence[Graph] = ()
    matches: Sequence[Match] = ()
    replies: Sequence[Record] = ()
    traces: dict[str, Trace] = field(default_factory=dict)


class Benchmark(Protocol):
    @property
    def name(self) -> str: ...

    def models(self) -> list[str]: ...

    def origin(self, model: str) -> RunIdentity: ...

    def score(self, model: str) -> BenchmarkResult: ...
