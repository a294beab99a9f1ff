"""The run folder: what was scored, how, and with what result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import JsonValue, NonNegativeInt

from sgcore.errors import InputError
from sgcore.fact_table import read_table
from sgcore.io.json_files import read_record
from sgcore.records import Record, Text


class Estimate(Record):
    """A value and its 95% interval; each is null where it is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class FactCounts(Record):
    total: NonNegativeInt
    paired: NonNegativeInt
    unscored: NonNegativeInt
    unasked: NonNegativeInt = 0
    g_measured: NonNegativeInt = 0
    u_measured: NonNegativeInt = 0
    matched: NonNegativeInt = 0
    proxies: NonNegativeInt = 0
    scenes: NonNegativeInt = 0

    def behind(self, metric: str) -> int:
        """How many facts a metric is computed from."""
        return {
            "paired": self.total - self.proxies,
            "g": self.g_measured,
            "coverage": self.g_measured,
            "u": self.u_measured,
        }.get(metric, self.paired)


class Slice(Record):
    facts: FactCounts
    metrics: dict[str, Estimate]


class Cost(Record):
    """What one cause takes from its own side's score, and from AW-CCTA."""

    side: str
    cause: str
    facts: NonNegativeInt
    costs: dict[str, Estimate]


class TextTable(Record):
    """Figures laid out for people."""

    title: str
    headers: list[str]
    rows: list[list[str]]


class Summary(Record):
    format: str = "sgeval-summary/1"
    benchmark: Text
    model: Text
    group: Text | None = None
    signature: Text
    facts: FactCounts
    metrics: dict[str, Estimate]
    native: dict[str, float | None] = {}
    corrected: dict[str, float | None] = {}
    by: dict[str, dict[str, Slice]] = {}
    attribution: list[Cost] = []
    unpaired: dict[str, str] = {}
    analysis: dict[str, JsonValue] = {}
    tables: list[TextTable] = []
    warnings: list[str] = []
    failures: dict[str, str] = {}


class RunRecord(Record):
    format: str = "sgeval-run/1"
    state: Literal["running", "complete"]
    benchmark: Text
    model: Text
    settings: dict[str, JsonValue]
    models: dict[str, dict[str, str]]
    inputs: dict[str, str]
    packages: dict[str, str]


class JudgeReply(Record):
    format: str = "sgeval-judge-reply/1"
    fact: Text
    answer: str
    judge: Text
    grade: int | None = None
    reply: str


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def record(self) -> Path:
        return self.path / "run.json"

    @property
    def summary(self) -> Path:
        return self.path / "summary.json"

    @property
    def facts(self) -> Path:
        return self.path / "facts.parquet"

    @property
    def reference_graphs(self) -> Path:
        return self.path / "reference.jsonl"

    @property
    def generated_graphs(self) -> Path:
        return self.path / "generated.jsonl"

    @property
    def matches(self) -> Path:
        return self.path / "matches.jsonl"

    @property
    def judge_replies(self) -> Path:
        return self.path / "judge_replies.jsonl"

    @property
    def traces(self) -> Path:
        return self.path / "traces.parquet"

    @property
    def suite(self) -> Path:
        return self.path / "suite"

    @property
    def files(self) -> list[Path]:
        graphs = [self.reference_graphs, self.generated_graphs]
        return [self.record, self.summary, self.facts, *graphs, self.matches, self.judge_replies, self.traces]

    def read_facts(self) -> pd.DataFrame:
        self._check_complete()
        return read_table(self.facts)

    def read_summary(self) -> Summary:
        self._check_complete()
        return read_record(self.summary, Summary)

    def _check_complete(self) -> None:
        """An interrupted run may still hold an earlier run's files."""
        if not self.record.is_file():
            raise InputError(f"{self.path}: no run.json here. Pass the folder that sgeval eval or score wrote.")
        if read_record(self.record, RunRecord).state != "complete":
            raise InputError(f"{self.path}: this run did not finish. Repeat its command to resume it.")


def read_signature(signature: str) -> dict[str, str]:
    return dict(part.partition(":")[::2] for part in signature.split("|"))


class StoredReply(Record):
    """`key` is a hash of the judge, the prompt and the images' bytes."""

    format: str = "sgeval-query-reply/1"
    key: str
    keys: dict[str, str | None]
    prompt: str
    judge: str
    reply: str | None = None
    error: str | None = None
