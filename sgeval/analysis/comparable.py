"""Which runs share their facts, whether they were scored alike, and what they are called."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.responses import OBJECT_SETTINGS
from sgcore.run import RunRecord, Summary, read_signature
from sgcore.wording import some_of
from sgeval.support.signatures import with_our_intervals


class RunData(NamedTuple):
    """`limits` are those under which the model answered, such as `max_tokens`, as far as the run records them."""

    summary: Summary
    facts: pd.DataFrame
    path: Path | None
    limits: Mapping[str, str]

    @property
    def model(self) -> str:
        return self.summary.model


def display_names(runs: Sequence[RunData]) -> list[str]:
    """Distinct, and in the runs' order: the model's name, and where runs share it, their folder: `bagel (step-2k)`."""
    names = [run.model for run in runs]
    for model in [name for name, uses in Counter(names).items() if uses > 1]:
        places = [place for place, run in enumerate(runs) if run.model == model]
        for place, folder in zip(places, _distinct_parts([runs[place].path for place in places]), strict=True):
            names[place] = f"{model} ({folder})" if folder else model
    # One folder given twice, or runs that have none.
    while len(uses := Counter(names)) < len(names):
        names = [f"{name} ({number})" if uses[name] > 1 else name for number, name in enumerate(names, 1)]
    return names


def _distinct_parts(folders: Sequence[Path | None]) -> list[str]:
    """Each path without the start and the end that all of them share."""
    paths = [folder.resolve().parts if folder else () for folder in folders]
    known = [path for path in paths if path]
    if len(set(known)) < 2:
        return [path[-1] if path and len(known) == 1 else "" for path in paths]
    room = min(map(len, known)) - 1
    start = min(_shared_start(known), room)
    end = min(_shared_start([path[::-1] for path in known]), room - start)
    return ["/".join(path[start : len(path) - end]) for path in paths]


def _shared_start(paths: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


# What must be the same in two runs for their difference to be only the models'.

LENGTH = "max_tokens"

# Whatever changes a score between versions has its own part of the signature, and the bootstrap changes no score.
# The scale of its boxes is the model's own convention, and reading each model by its own is what is fair.
_HARMLESS = ("sgeval", "bootstrap", "box")
# As a model's own settings may call the length limit.
_LENGTHS = (LENGTH, "max_new_tokens", "max_completion_tokens", "max_output_tokens", "max_length")
_OTHER_LIMITS = ("thinking_tokens", "reasoning_effort", "instructions")


def answer_limits(record: RunRecord) -> dict[str, str]:
    """Those that the run records. Where its answers were given under several, each value is listed."""
    found: dict[str, set[str]] = {}
    answering = record.settings.get("answering")
    for settings in answering if isinstance(answering, list) else ():
        for name, value in _limits_in(settings if isinstance(settings, dict) else {}).items():
            found.setdefault(name, set()).add(str(value))
    return {name: " and ".join(sorted(values)) for name, values in found.items()}


def _limits_in(settings: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    own = settings.get(OBJECT_SETTINGS)
    stated = {name: v for name, v in {**settings, **(own if isinstance(own, dict) else {})}.items() if v is not None}
    limits: dict[str, JsonValue] = {name: stated[name] for name in _OTHER_LIMITS if name in stated}
    length = next((name for name in _LENGTHS if name in stated), None)
    # Room to think is recorded only where some was given.
    return {LENGTH: stated[length], "thinking_tokens": 0, **limits} if length else limits


def scoring_settings(runs: Sequence[RunData]) -> list[dict[str, str]]:
    """A limit that a run does not record is not known to differ, so it is taken to be the commonest."""
    recorded = Counter(limit for run in runs for limit in run.limits.items())
    usual = dict(limit for limit, _ in reversed(recorded.most_common()))
    return [
        {name: value for name, value in read_signature(run.summary.signature).items() if name not in _HARMLESS}
        | usual
        | dict(run.limits)
        for run in runs
    ]


@dataclass(frozen=True, eq=False)
class RunEntry:
    """`name` is distinct among all the runs, and `label` among those of its benchmark."""

    name: str
    label: str
    summary: Summary
    facts: pd.DataFrame
    scoring: dict[str, str]
    limits: Mapping[str, str]

    @property
    def parts(self) -> dict[str, str]:
        return read_signature(self.summary.signature)


@dataclass(frozen=True)
class ComparableRuns:
    """Runs of one benchmark, of which every two share facts."""

    benchmark: str
    entries: list[RunEntry]

    def is_comparable(self, entry: RunEntry) -> bool:
        """With most of the runs or, in a tie, with the first."""
        return entry in max(self._alike(), key=len)

    def objections(self) -> list[str]:
        found = []
        for ours, theirs in combinations(self._alike(), 2):
            first, second = (some_of([entry.name for entry in group]) for group in (ours, theirs))
            if differing := _differences(ours[0], theirs[0]):
                found.append(
                    f"{first} {'and' if len(ours) + len(theirs) == 2 else 'against'} {second} were not scored alike, "
                    f"so their difference is not only the models': {differing}"
                )
        return found

    def cautions(self) -> list[str]:
        found = []
        if len(versions := sorted({entry.parts.get("sgeval", "unknown") for entry in self.entries})) > 1:
            found.append(f"the runs of {self.benchmark} were scored by different versions: {some_of(versions)}")
        holders = pd.concat([entry.facts["fact"] for entry in self.entries]).value_counts()
        if (shared := int((holders == len(self.entries)).sum())) < len(holders):
            sizes = ", ".join(f"{entry.name} has {len(entry.facts)} facts" for entry in self.entries)
            found.append(
                f"{sizes}, and all share {shared}. A score is on a run's own facts, a test on those that its two "
                "runs share, and a rank allows for those that a run lacks"
            )
        if dated := [e.name for e in self.entries if with_our_intervals(e.summary.signature) != e.summary.signature]:
            found.append(f"the stored intervals of {some_of(dated)} can be too narrow. Score again to renew them")
        unlimited = [entry.name for entry in self.entries if LENGTH not in entry.limits]
        if 0 < len(unlimited) < len(self.entries):
            found.append(f"no limit on the length of answers is recorded for {some_of(unlimited)}, so it may differ")
        return found

    def _alike(self) -> list[list[RunEntry]]:
        groups: dict[frozenset[tuple[str, str]], list[RunEntry]] = {}
        for entry in self.entries:
            groups.setdefault(frozenset(entry.scoring.items()), []).append(entry)
        return list(groups.values())


def _differences(first: RunEntry, second: RunEntry) -> str:
    ours, theirs = first.scoring, second.scoring
    return "; ".join(
        f"{name} is {ours.get(name, 'absent')} against {theirs.get(name, 'absent')}"
        for name in ours | theirs
        if ours.get(name) != theirs.get(name)
    )


def group_comparable(runs: Sequence[RunData]) -> list[ComparableRuns]:
    """Runs of one benchmark that share no fact, such as those of two suites, count as runs of two benchmarks."""
    if len(runs) < 2:
        raise InputError("a comparison needs at least two runs.")
    summaries, tables = [run.summary for run in runs], [run.facts for run in runs]
    ids, benchmarks = [set(table["fact"].to_numpy()) for table in tables], [s.benchmark for s in summaries]
    groups: list[list[int]] = []
    for n in range(len(runs)):
        fitting = (
            g for g in groups if all(benchmarks[m] == benchmarks[n] and not ids[m].isdisjoint(ids[n]) for m in g)
        )
        if (group := next(fitting, None)) is None:
            groups.append([n])
        else:
            group.append(n)
    if len(set(benchmarks)) == 1 and len(groups) == len({run.model for run in runs}) == len(runs):
        first, second, *_ = display_names(runs)
        raise InputError(f"{first} and {second} share no fact. Compare runs of the same suite or benchmark data.")
    titles = _titles([benchmarks[group[0]] for group in groups], [tables[group[0]] for group in groups])
    comparable = []
    for group, title in zip(groups, titles, strict=True):
        own, suffix = [runs[n] for n in group], f" on {title}" * (len(groups) > 1)
        entries = [
            RunEntry(label + suffix, label, summaries[n], tables[n], scoring, runs[n].limits)
            for n, label, scoring in zip(group, display_names(own), scoring_settings(own), strict=True)
        ]
        comparable.append(ComparableRuns(title, entries))
    return comparable


def _titles(benchmarks: list[str], tables: list[pd.DataFrame]) -> list[str]:
    """A benchmark that comes twice is told apart by its tasks, or else by a number."""
    tasks = [some_of(sorted(table["task"].unique()), 2) for table in tables]
    uses = Counter(zip(benchmarks, tasks, strict=True))
    return [
        name if benchmarks.count(name) == 1 else f"{name} ({task if uses[name, task] == 1 else f'set {number}'})"
        for number, (name, task) in enumerate(zip(benchmarks, tasks, strict=True), 1)
    ]
