"""What the four tasks share while one model is scored."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgcore.facts import Fact, Pairing, Side, are_both_wrong, pairing_of
from sgcore.queries import ModelQuery, ModelUnderTest
from sgcore.traces import Trace, View
from sgeval.benchmarks.claims.kinds import Typed
from sgeval.benchmarks.pictures import PictureFinder
from sgeval.benchmarks.unison import BENCHMARK
from sgeval.benchmarks.unison.dataset import Item, TaskData
from sgeval.benchmarks.unison.docket import Docket, Verdict
from sgeval.benchmarks.unison.notes import Notes
from sgeval.benchmarks.unison.results import Dialogue
from sgeval.benchmarks.verdicts import mark_yes_no, yes_no_query
from sgeval.metrics.parsers.yes_no import read_yes_no

NO_JUDGE_SIDE = Side.not_measured("it takes a judge (--judge MODEL)")


@dataclass
class Sitting:
    """`base` is where relative paths start. `makes` holds "draw" and "edit", where the results show that it can."""

    model: str
    docket: Docket
    under_test: ModelUnderTest
    pictures: PictureFinder
    sources: PictureFinder
    base: Path
    makes: set[str]
    has_judge: bool
    notes: Notes
    failures: dict[str, str] = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)

    def trace(self, fact: Fact, source: View, made: View, verdicts: Iterable[Verdict | None]) -> Fact:
        """Notes what the fact rests on, and hands it back."""
        self.traces[fact.fact] = Trace(source, made, tuple(verdict.query.keys for verdict in verdicts if verdict))
        return fact

    def keys(self, task: str, number: int, image: str | None) -> dict[str, str | None]:
        return {"model": self.model, "task": task, "item": str(number), "image": image}

    def picture(self, task: str, number: int, name: str | None) -> Path | None:
        found = self.pictures.find(name)
        if name and not found:
            self.notes.add(task, number, "the picture named is missing, and scores 0. If it has moved, pass --root")
        return found

    def full_name(self, name: str | None) -> str:
        return os.path.normpath(self.pictures.find(name) or self.base / name) if name else ""

    def source(self, stated: Item, row: Item | None) -> Path | None:
        return self.sources.find(stated.image_path) or (row.picture if row else None)

    def own_item(self, task: str, number: int, dialogue: Dialogue, data: TaskData) -> Item:
        own = data.own(number, dialogue.stated)
        if own is None:
            self.notes.add(task, number, "not in the data set, so corrected and the facts go by its input_data")
        elif own is not data.items.get(number) and task != "GGU":
            self.notes.add(task, number, "the data set has another item at its position, which native goes by")
        return own or dialogue.stated

    def ask_yes_no(self, question: str, picture: Path, keys: dict[str, str | None], optional: bool) -> Verdict:
        return self.docket.put(
            yes_no_query(question, picture, {"kind": "yes_no", **keys, "question": question}, optional)
        )

    def ask_model(self, queries: Sequence[ModelQuery]) -> dict[str, Side]:
        return dict(zip((query.fact for query in queries), self.under_test.ask(queries), strict=True))

    def can_judge(self, verdicts: Iterable[Verdict | None]) -> bool:
        """Recorded replies may hold none of a sort of extra query."""
        asked = {verdict.answer.asked for verdict in verdicts if verdict}
        return asked != {False}

    def without_picture(self, making: str, can_judge: bool = True) -> Side:
        """Where no picture is judged, these zeros would be all that G is made of."""
        if making not in self.makes:
            return Side.not_measured(f"the model cannot {making}")
        return Side.no_output("no_image") if self.has_judge and can_judge else NO_JUDGE_SIDE

    def drawn(self, verdict: Verdict | None, gold: bool, cause: str, can_judge: bool = True) -> Side:
        return verdict.side(mark_yes_no(gold), cause) if verdict else self.without_picture("draw", can_judge)


def make_fact(
    model: str, task: str, number: int, typed: Typed, pairing: Pairing, g: Side, u: Side, /, **rest: Any
) -> Fact:
    """Two wrong answers to a yes-or-no question are the same, unless the model's is neither."""
    if rest["gold"] in ("yes", "no") and are_both_wrong(g, u):
        rest.setdefault("same_answer", read_yes_no(u.answer or "") is not None)
    return Fact(
        benchmark=BENCHMARK,
        model=model,
        task=task,
        item=str(number),
        scene=f"{task}/{number}",
        kind=typed.kind,
        label=typed.label,
        predicate=typed.predicate,
        pairing=pairing if pairing == "proxy" else pairing_of(g, u, pairing),
        g=g,
        u=u,
        **rest,
    )
