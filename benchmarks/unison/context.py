"""What the four tasks share while one model is scored."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgcore.facts import Fact, Pairing, Side, are_both_wrong, pairing_of
from sgcore.protocols import ImageJudge, JudgeAnswer, JudgeQuery, ModelQuery, ResponseSource
from sgcore.traces import SideImages, Trace
from sgcore.wording import Notes
from sgeval.benchmarks.claims.reading import Typed
from sgeval.benchmarks.images import ImageFinder
from sgeval.benchmarks.unison import BENCHMARK
from sgeval.benchmarks.unison.data import TaskData, UnisonItem
from sgeval.benchmarks.unison.results import Dialogue
from sgeval.benchmarks.verdicts import Unrecorded, judged_side, score_yes_no, yes_no_query
from sgeval.metrics.parsers.choice import read_yes_no

# The judge's queries, gathered so that each is asked once and many are asked together.


@dataclass
class PlannedQuery:
    """It has an answer once its plan has been asked."""

    query: JudgeQuery
    plan: "QueryPlan"
    reply: JudgeAnswer | None = None

    @property
    def answer(self) -> JudgeAnswer:
        assert self.reply is not None, "the plan has not been asked"
        return self.reply

    @property
    def is_answered(self) -> bool:
        return self.answer.asked and not isinstance(self.answer, Unrecorded)

    def native(self, parse: Callable[[str], float]) -> float | None:
        """To Unison, a failed call is a reply that scores 0."""
        return parse(self.answer.text or "") if self.is_answered else None

    def side(self, scorer: Callable[[str], float | None], cause: str) -> Side:
        if isinstance(self.answer, Unrecorded):
            self.plan.note(self.query, "a query has no recorded reply, so what needs it has no score")
        drawing: Path | None = self.query.images[-1] if self.query.images else None
        return judged_side(self.answer, scorer, cause, drawing)


class QueryPlan:
    def __init__(self, judge: ImageJudge, notes: Notes) -> None:
        self._judge, self._notes = judge, notes
        self._waiting: dict[tuple[object, ...], PlannedQuery] = {}

    def add(self, query: JudgeQuery) -> PlannedQuery:
        verdict = self._waiting.setdefault(
            (query.prompt, query.images, *query.keys.values()), PlannedQuery(query, self)
        )
        if not query.optional:
            verdict.query = query
        return verdict

    def ask(self) -> None:
        waiting, self._waiting = list(self._waiting.values()), {}
        if not waiting:
            return
        for verdict, answer in zip(waiting, self._judge.ask([verdict.query for verdict in waiting]), strict=True):
            verdict.reply, query = answer, verdict.query
            if query.optional or not answer.asked or query.is_usable(answer.text or ""):
                continue
            if not verdict.is_answered:
                self.note(query, "a query of Unison's own has no recorded reply, so native is null where it needs that")
            elif answer.unreadable_image not in query.images[-1:]:
                self.note(
                    query, "the judge gave no verdict, which native counts against the model and corrected leaves out"
                )

    def note(self, query: JudgeQuery, fault: str) -> None:
        self._notes.add(fault, f"{query.keys['task']} {query.keys['item']}")


NO_JUDGE_SIDE = Side.not_measured("it takes a judge (--judge MODEL)")


@dataclass
class UnisonContext:
    """`base` is where relative paths start. `makes` holds "draw" and "edit", where the results show that it can."""

    model: str
    queries: QueryPlan
    under_test: ResponseSource
    images: ImageFinder
    sources: ImageFinder
    base: Path
    makes: set[str]
    has_judge: bool
    notes: Notes
    failures: dict[str, str] = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)

    def trace(self, fact: Fact, source: SideImages, made: SideImages, verdicts: Iterable[PlannedQuery | None]) -> Fact:
        """Notes what the fact rests on, and hands it back."""
        self.traces[fact.fact] = Trace(source, made, tuple(verdict.query.keys for verdict in verdicts if verdict))
        return fact

    def keys(self, task: str, number: int, image: str | None) -> dict[str, str | None]:
        return {"model": self.model, "task": task, "item": str(number), "image": image}

    def image(self, task: str, number: int, name: str | None) -> Path | None:
        found = self.images.find(name)
        if name and not found:
            self.notes.add("the image named is missing, and scores 0. If it has moved, pass --root", f"{task} {number}")
        return found

    def full_name(self, name: str | None) -> str:
        return os.path.normpath(self.images.find(name) or self.base / name) if name else ""

    def source(self, stated: UnisonItem, row: UnisonItem | None) -> Path | None:
        return self.sources.find(stated.image_path) or (row.image if row else None)

    def own_item(self, task: str, number: int, dialogue: Dialogue, data: TaskData) -> UnisonItem:
        own = data.own(number, dialogue.stated)
        if own is None:
            self.notes.add("not in the data set, so corrected and the facts go by its input_data", f"{task} {number}")
        elif own is not data.items.get(number) and task != "GGU":
            self.notes.add("the data set has another item at its position, which native goes by", f"{task} {number}")
        return own or dialogue.stated

    def plan_yes_no(self, question: str, image: Path, keys: dict[str, str | None], optional: bool) -> PlannedQuery:
        return self.queries.add(
            yes_no_query(question, image, {"kind": "yes_no", **keys, "question": question}, optional)
        )

    def ask_model(self, queries: Sequence[ModelQuery]) -> dict[str, Side]:
        return dict(zip((query.fact for query in queries), self.under_test.ask(queries), strict=True))

    def can_judge(self, verdicts: Iterable[PlannedQuery | None]) -> bool:
        """Recorded replies may hold none of a sort of extra query."""
        asked = {verdict.answer.asked for verdict in verdicts if verdict}
        return asked != {False}

    def without_image(self, making: str, can_judge: bool = True) -> Side:
        """Where no image is judged, these zeros would be all that G is made of."""
        if making not in self.makes:
            return Side.not_measured(f"the model cannot {making}")
        return Side.no_output("no_image") if self.has_judge and can_judge else NO_JUDGE_SIDE

    def drawn(self, verdict: PlannedQuery | None, gold: bool, cause: str, can_judge: bool = True) -> Side:
        return verdict.side(score_yes_no(gold), cause) if verdict else self.without_image("draw", can_judge)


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
