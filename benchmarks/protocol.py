"""What every benchmark offers: the models that its files hold, and for each of them a table of facts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

from sgcore.graph import Graph
from sgcore.match import Match
from sgcore.records import Record


@dataclass(frozen=True)
class Origin:
    """Known before any judging. `signature` names what affects every model's score; `inputs` are content hashes."""

    signature: dict[str, str]
    inputs: dict[str, str]


@dataclass
class Scored:
    """`failures` are our own, by fact or item; a rerun may mend them."""

    table: pd.DataFrame
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    native: dict[str, float | None] = field(default_factory=dict)
    corrected: dict[str, float | None] = field(default_factory=dict)
    references: Sequence[Graph] = ()
    generated: Sequence[Graph] = ()
    matches: Sequence[Match] = ()
    replies: Sequence[Record] = ()


class Benchmark(Protocol):
    @property
    def name(self) -> str: ...

    def models(self) -> list[str]: ...

    def origin(self, model: str) -> Origin: ...

    def score(self, model: str) -> Scored: ...
