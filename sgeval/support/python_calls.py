"""What the command line does for a command, for a call from Python: checking its arguments, and giving warnings."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.wording import count_of, some_of
from sgeval.support.switches import Switch

PathLike = str | os.PathLike[str]
ASKED_ABOUT = (None, "reference", "generated")
# The command line prints them from the results.
warnings_left_to_caller = Switch("warnings are left to the caller")


def raise_warnings(messages: Iterable[str], failures: Mapping[str, str] | None = None) -> None:
    failed = (
        [f"{count_of(len(failures), 'failure')}: {some_of([f'{k}: {v}' for k, v in failures.items()])}"]
        if failures
        else []
    )
    for message in () if warnings_left_to_caller.is_on else (*messages, *failed):
        warnings.warn(message, stacklevel=3)


def as_list(given: Any, name: str) -> list[Any]:
    """A set has no order to pair its entries by."""
    if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
        raise InputError(f"{name}: must be a list, and is a {type(given).__name__}.")
    return list(given)


def check_paths(**paths: object) -> None:
    for name, path in paths.items():
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"{name}: is a {type(path).__name__}. Pass a path; sgeval.Evaluator works in memory.")


def as_seed(given: object) -> int:
    """One of numpy's cannot be recorded."""
    if not isinstance(given, Integral):
        raise InputError(f"seed is {given!r}. Pass a whole number.")
    return int(given)


def path_or_none(given: PathLike | None) -> Path | None:
    return Path(given) if given else None


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]


def as_graphs(given: Sequence[Any], role: str) -> list[Graph]:
    graphs: dict[str, Graph] = {}
    for number, entry in enumerate(given):
        place = f"{role}[{number}]"
        fields = {"id": role, **entry} if isinstance(entry, Mapping) and len(given) == 1 else entry
        graph = Graph.parse(fields, place)
        if graphs.setdefault(graph.id, graph) is not graph or len(graphs) <= number:
            raise InputError(f"{place}: graph id {graph.id!r} was already used. Give each its own id.")
    return list(graphs.values())


def check_choice(name: str, value: object, allowed: Sequence[object]) -> None:
    if value not in allowed:
        raise InputError(f"{name} is {value!r}. Pass one of: {', '.join(map(repr, allowed))}.")


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int) and count > 0):
            raise InputError(f"{name} is {count!r}. Pass a whole number above 0.")
