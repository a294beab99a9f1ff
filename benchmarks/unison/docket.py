"""The judge's queries, gathered so that each is asked once and many are asked together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import Side
from sgcore.queries import ImageJudge, JudgeAnswer, JudgeQuery
from sgeval.benchmarks.unison.notes import Notes
from sgeval.benchmarks.verdicts import Unrecorded, judged_side


@dataclass
class Verdict:
    """Reading one puts every waiting query to the judge."""

    query: JudgeQuery
    docket: "Docket"
    heard: JudgeAnswer | None = None

    @property
    def answer(self) -> JudgeAnswer:
        if self.heard is None:
            self.docket.hear()
        assert self.heard is not None
        return self.heard

    @property
    def is_heard(self) -> bool:
        return self.answer.asked and not isinstance(self.answer, Unrecorded)

    def native(self, parse: Callable[[str], float]) -> float | None:
        """To Unison, a failed call is a reply that scores 0."""
        return parse(self.answer.text or "") if self.is_heard else None

    def side(self, mark: Callable[[str], float | None], cause: str) -> Side:
        if isinstance(self.answer, Unrecorded):
            self.docket.note(self.query, "a query has no recorded reply, so what needs it has no score")
        drawing: Path | None = self.query.images[-1] if self.query.images else None
        return judged_side(self.answer, mark, cause, drawing)


class Docket:
    def __init__(self, judge: ImageJudge, notes: Notes) -> None:
        self._judge, self._notes = judge, notes
        self._waiting: dict[tuple[object, ...], Verdict] = {}

    def put(self, query: JudgeQuery) -> Verdict:
        verdict = self._waiting.setdefault((query.prompt, query.images, *query.keys.values()), Verdict(query, self))
        if not query.optional:
            verdict.query = query
        return verdict

    def hear(self) -> None:
        waiting, self._waiting = list(self._waiting.values()), {}
        for verdict, answer in zip(waiting, self._judge.ask([verdict.query for verdict in waiting]), strict=True):
            verdict.heard, query = answer, verdict.query
            if query.optional or not answer.asked or query.is_usable(answer.text or ""):
                continue
            if not verdict.is_heard:
                self.note(query, "a query of Unison's own has no recorded reply, so native is null where it needs that")
            elif answer.unreadable_image not in query.images[-1:]:
                self.note(
                    query, "the judge gave no verdict, which native counts against the model and corrected leaves out"
                )

    def note(self, query: JudgeQuery, fault: str) -> None:
        self._notes.add(str(query.keys["task"]), int(str(query.keys["item"])), fault)
