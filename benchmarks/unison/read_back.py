"""A GGU item's answer as a fact: given by the model, and read by the judge from the drawing alone."""

from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import COPY_PASSES, Fact, Side, are_both_wrong
from sgcore.hashing import fact_id
from sgeval.benchmarks.claims.kinds import Typed
from sgeval.benchmarks.read_outs import bare_question
from sgeval.benchmarks.unison.dataset import Item
from sgeval.benchmarks.unison.docket import Verdict
from sgeval.benchmarks.unison.sitting import Sitting, make_fact
from sgeval.benchmarks.verdicts import answered, mark_choice, read_back_query, with_not_shown
from sgeval.metrics.parsers.choice import read_choice

TASK = "GGU"

_NO_QUESTION = Side.not_measured("its question cannot be told apart from the puzzle")


def key_of(item: Item) -> str:
    return item.answer.strip().upper()


@dataclass
class ReadBack:
    """`control` is the same query on the source picture: where it succeeds, a mere copy would pass."""

    number: int
    item: Item
    reply: str
    question: str | None
    verdict: Verdict | None
    control: Verdict | None

    @property
    def verdicts(self) -> tuple[Verdict | None, ...]:
        return self.verdict, self.control

    def fact(self, sitting: Sitting, can_judge: bool) -> Fact:
        item, key, shown = self.item, key_of(self.item), with_not_shown(self.item.options)
        chosen, mark = read_choice(self.reply, item.options), mark_choice(key, shown)
        u = answered(self.reply, float(chosen == key))
        if self.question is None:
            g = _NO_QUESTION
        elif self.verdict:
            g = self.verdict.side(mark, "wrong_drawing")
        else:
            g = sitting.without_picture("draw", can_judge)
        copied = self.control.side(mark, "wrong_drawing") if self.control else None
        if copy_passes := bool(copied and copied.score):
            sitting.notes.add(TASK, self.number, "the source picture gives the answer too (flag copy_passes)")
        if copied and copied.status == "unscored":
            sitting.failures[f"{TASK} {self.number} (copy control)"] = str(copied.reason)
        return make_fact(
            sitting.model,
            TASK,
            self.number,
            Typed("relation" if item.category == "complex_relation" else "other"),
            "derived",
            g,
            u,
            fact=fact_id(TASK, str(self.number), "answer", item.description, item.question),
            statement=f"{item.question} {item.options.get(key, key)}",
            question=item.question,
            gold=key,
            same_answer=read_choice(g.answer or "", shown) == chosen if are_both_wrong(g, u) else None,
            flag=COPY_PASSES if copy_passes else None,
        )


def plan_read_back(
    sitting: Sitting,
    number: int,
    item: Item,
    reply: str,
    source: Path | None,
    drawing: Path | None,
    keys: dict[str, str | None],
) -> ReadBack | None:
    if not (item.options and key_of(item)):
        return None
    question = bare_question(item.question)

    def ask(kind: str, picture: Path | None) -> Verdict | None:
        if not (question and drawing and picture):
            return None
        named = keys | {"kind": kind, "question": question}
        return sitting.docket.put(read_back_query(question, with_not_shown(item.options), picture, named))

    return ReadBack(number, item, reply, question, ask("read_back", drawing), ask("copy_control", source))
