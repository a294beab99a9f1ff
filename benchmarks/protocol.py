"""What every benchmark offers: the models that its files hold, and for each of them a table of facts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import pandas as pd
from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgcore.protocols import BatchJudge, ImageJudge, ResponseSource
from sgcore.records import Record
from sgcore.run import Estimate, Summary, TextTable
from sgcore.suite import Suite
from sgcore.traces import Trace
from sgeval.benchmarks.chains import Running
from sgeval.benchmarks.synergy import Synergy

T = TypeVar("T")
NativeScores = dict[str, float | None]


@dataclass(frozen=True)
class RunIdentity:
    """Known before any judging. `signature` names what affects every model's score; `inputs` are content hashes.

    `settings` go into the run's record. Without `reads_replies`, no score depends on how replies are read.
    """

    signature: dict[str, str]
    inputs: dict[str, str]
    settings: dict[str, JsonValue] = field(default_factory=dict)
    reads_replies: bool = True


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


def only_source(sources: Sequence[T]) -> T:
    if len(sources) != 1:
        raise InputError(f"this benchmark is scored from one source, not {len(sources)}. Score each by itself.")
    return sources[0]


class JudgeLoader(Protocol):
    """A benchmark asks for its judge once its files are read, so that bad input is refused before any download."""

    def for_answers(self, name: str, device: str | None, lexicon: Lexicon) -> tuple[BatchJudge, str]:
        """The judge and its signature."""

    def for_images(self, log: ImageJudge | None = None, **options: Any) -> tuple[ImageJudge, ResponseSource]:
        """The judge, and the model under test. `log` replays the benchmark's own record of its judge."""


@dataclass(frozen=True)
class BundleFormat:
    """A benchmark's own folder of prompts and questions, which can stand wherever a suite does.

    `instructions` follow a question about a relation, and any other. `signature` replaces or adds to a run's.
    `export` writes a model's outputs on a bundle in the authors' format, into the outputs folder.
    """

    recognises: Callable[[Path], bool]
    read: Callable[[Path], Suite]
    instructions: tuple[str, str]
    signature: Callable[[Suite], dict[str, str]]
    add_native: Callable[[BenchmarkResult], None]
    export: Callable[[Path, Path, str], None]


@dataclass(frozen=True)
class PaperTable:
    """`rows` has, for each way in which a model is run, each column's native key. `terms` explains the columns."""

    title: str
    rows: Mapping[str, Mapping[str, str]]
    terms: str
    scale: int = 100
    decimals: int = 1
    signed: Sequence[str] = ()
    published_caveat: str = ""


@dataclass(frozen=True)
class Plugin:
    """All that the rest of sgeval asks of a benchmark. `load` takes the sources, the model's name and a `JudgeLoader`.

    `task_names` are short ones, for plots. `gains` are a run's over its base model, for each variant and task.
    """

    load: Callable[..., Benchmark]
    bundle: BundleFormat | None = None
    synergy: Synergy | None = None
    task_names: Mapping[str, str] = field(default_factory=dict)
    gains: Callable[[Summary, Path], dict[str, pd.Series]] | None = None
    running: Running | None = None
    paper: PaperTable | None = None


# The names of release 0.1.
Origin, Scored = RunIdentity, BenchmarkResult
