"""How a benchmark lays out its own measures of what one ability gains from the other."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.protocols import Floats
from sgcore.run import Estimate


@dataclass(frozen=True)
class Entry:
    """A model. Without a run its figures are published ones."""

    name: str
    figures: Mapping[str, Estimate]

    @property
    def published(self) -> bool:
        return True

    def __getitem__(self, key: str) -> Estimate:
        return self.figures.get(key, Estimate())

    def has(self, *keys: str) -> bool:
        return all(self[key].value is not None for key in keys)

    def value(self, key: str) -> float:
        found = self[key].value
        return float("nan") if found is None else found


@dataclass(frozen=True)
class Panel:
    """`cells` is by row and series. Panels with the same `xlabel` share their limits."""

    title: str
    xlabel: str
    cells: Mapping[str, Mapping[str, Estimate]]
    signed: bool = False

    def ends(self) -> list[float]:
        return [end for row in self.cells.values() for found in row.values() for _, end in found if end is not None]


# The panels, the names of their series, and how many panels stand in a row.
SynergyLayout = tuple[list[Panel], list[str], int]


@dataclass(frozen=True)
class Synergy:
    """A run can be shown if it has a figure that starts with one of `needed`; `lack` says what it lacks otherwise.

    `differences` names the two terms of each figure that papers do not print. `item_estimates` gives intervals from a
    run folder's item scores, corrected or not. `corrected_note` stands under corrected figures, and a benchmark that
    has one shows those by default.
    """

    layout: Callable[[Sequence[Entry]], SynergyLayout]
    needed: tuple[str, ...]
    lack: str
    differences: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    item_estimates: Callable[[Path, bool], dict[str, Estimate]] = lambda folder, corrected: {}
    corrected_note: str = ""


def read_item_scores(
    folder: Path, pattern: str, read: Callable[[Path], Iterable[tuple[str, pd.Series]]]
) -> dict[str, Floats]:
    """Each figure's known scores, from the file of a run folder that has them."""
    if (path := min(folder.glob(pattern), default=None)) is None:
        return {}
    try:
        known = {key: np.asarray(values.dropna(), dtype=float) for key, values in read(path)}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is not as sgeval score wrote it ({error}). Score the run again.") from None
    return {key: values for key, values in known.items() if len(values)}
