"""Generation-Guided Understanding: a spatial question, answered with and without an image of its solution."""

from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import COPY_PASSES, Fact, Side, are_both_wrong
from sgcore.ids import fact_id
from sgcore.protocols import ModelQuery
from sgcore.traces import View
from sgeval.benchmarks.claims.reading import Typed, type_question
from sgeval.benchmarks.unison.context import Sitting, Verdict, make_fact
from sgeval.benchmarks.unison.data import Item, TaskData
from sgeval.benchmarks.unison.native import Scores, TaskScores, mean, mean_of_known, option, picture_name, yes_no
from sgeval.benchmarks.unison.results import Dialogue, TaskResults
from sgeval.benchmarks.verdicts import (
    answered,
    bare_question,
    mark_choice,
    read_back_query,
    with_not_shown,
    yes_no_for_model,
)
from sgeval.metrics.parsers.choice import read_choice, read_yes_no

# A GGU item's answer as a fact: given by the model, and read by the judge from the drawing alone.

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


# Generation-Guided Understanding: a spatial question, answered with and without a drawing of its solution.

Checks = tuple[tuple[str, str], ...]


@dataclass
class _Check:
    fact: str
    question: str
    gold: bool
    verdict: Verdict | None


@dataclass
class _Plan:
    number: int
    item: Item
    source: Path | None
    checks: list[_Check]
    read_back: ReadBack | None
    guided: str
    drawing: Path | None


def score_ggu(sitting: Sitting, results: TaskResults, data: TaskData) -> TaskScores:
    by_text = {i.question.strip(): i.checks for i in data.items.values() if i.checks and i.question.strip()}
    natives = {n: _plan_native(sitting, n, dialogue, by_text, data) for n, dialogue in results.counted().items()}
    plans = [_plan(sitting, number, dialogue, data) for number, dialogue in results.whole.items()]
    scores = TaskScores()
    for number, verdicts in natives.items():
        _add_native(sitting, scores, number, results.first[number], verdicts)
    said = sitting.ask_model([_for_model(plan, check) for plan in plans for check in plan.checks])
    can_read_back = sitting.can_judge(plan.read_back.verdict for plan in plans if plan.read_back)
    is_guided = any(plan.guided.strip() for plan in plans)
    if not is_guided:
        sitting.notes.say("GGU: no guided answer is a text, so native Uni. is half of Gen., and corrected Uni. is null")
    for plan in plans:
        facts = [_fact(sitting, plan, check, said[check.fact]) for check in plan.checks]
        scores.facts += facts
        if plan.read_back:
            answer, verdicts_read = plan.read_back.fact(sitting, can_read_back), plan.read_back.verdicts
            scores.facts.append(sitting.trace(answer, View.of(plan.source), View.of(plan.drawing), verdicts_read))
            gen = mean_of_known(fact.g.score for fact in facts)
            guided = float(read_choice(plan.guided, plan.item.options) == key_of(plan.item)) if is_guided else None
            scores.careful.append(Scores(answer.u.score, gen, mean((guided, gen))))
    return scores


def _plan_native(
    sitting: Sitting, number: int, dialogue: Dialogue, by_text: dict[str, Checks], data: TaskData
) -> list[tuple[Verdict, str]]:
    stated, name = dialogue.first_stated, dialogue.picture_name(1)
    picture, checks = sitting.picture(TASK, number, name), by_text.get(stated.question.strip(), stated.checks)
    if picture is None or not (stated.options and key_of(stated)):
        return []
    if checks != (data.own(number, dialogue.stated) or dialogue.stated).checks:
        sitting.notes.add(TASK, number, "native judges the drawing by the questions of another item with the same text")
    if any(answer not in ("yes", "no") for _, answer in checks):
        sitting.notes.add(TASK, number, "native can never match a stored answer such as 'Yes'")
    keys = sitting.keys(TASK, number, name)
    return [(sitting.ask_yes_no(text, picture, keys, optional=False), answer) for text, answer in checks]


def _agrees(verdict: Verdict, answer: str) -> float | None:
    return verdict.native(lambda reply: float(yes_no(reply) == answer))


def _add_native(
    sitting: Sitting, scores: TaskScores, number: int, dialogue: Dialogue, verdicts: list[tuple[Verdict, str]]
) -> None:
    item, key = dialogue.first_stated, key_of(dialogue.first_stated)
    if not (item.options and key):
        scores.fail(number, "missing_options_or_answer")
        sitting.notes.add(TASK, number, "its input_data has no answer key or options, so native leaves it out")
        return
    direct, guided = (option(dialogue.reply(step), item.options) for step in (0, 2))
    gen = mean(_agrees(*asked) for asked in verdicts) if verdicts else 0.0
    further = {"category": item.category, "gt_answer": key, "direct_pred": direct, "guided_pred": guided}
    helped = float(guided == key)
    scores.add(number, Scores(float(direct == key), gen, mean((helped, gen))), **further, guided_answer_correct=helped)
    careful = (read_choice(reply, item.options) == key for reply in (dialogue.reply(0), _guided(dialogue)))
    if tuple(careful) != (direct == key, guided == key):
        sitting.notes.add(TASK, number, "native misreads the option chosen")


def _guided(dialogue: Dialogue) -> str:
    """The released inference code has the model edit a picture at this step."""
    reply = dialogue.reply(2)
    return "" if picture_name(reply) == reply.strip() else reply


def _plan(sitting: Sitting, number: int, dialogue: Dialogue, data: TaskData) -> _Plan:
    item, name = sitting.own_item(TASK, number, dialogue, data), dialogue.picture_name(1)
    picture, keys = sitting.picture(TASK, number, name), sitting.keys(TASK, number, name)
    checks = [
        _Check(
            fact_id(TASK, str(number), item.description, text),
            text,
            gold,
            sitting.ask_yes_no(text, picture, keys, optional=True) if picture else None,
        )
        for text, answer in dict(item.checks).items()
        if text.strip() and (gold := read_yes_no(answer)) is not None
    ]
    if not checks:
        sitting.notes.add(TASK, number, "it has no validation questions, so corrected leaves it out of Gen. and Uni.")
    source = sitting.source(dialogue.stated, item)
    read_back = plan_read_back(sitting, number, item, dialogue.reply(0), source, picture, keys)
    return _Plan(number, item, source, checks, read_back, _guided(dialogue), picture)


def _for_model(plan: _Plan, check: _Check) -> ModelQuery:
    start = "A new picture is to be made from this one" if plan.source else "A picture is to be made"
    question = f"{start}, as follows: {plan.item.description}\nSuppose that it is made correctly. {check.question}"
    return yes_no_for_model(check.fact, f"{TASK}/{plan.number}", question, plan.source, check.gold)


def _fact(sitting: Sitting, plan: _Plan, check: _Check, u: Side) -> Fact:
    typed = type_question(check.question, check.gold) if plan.item.category == "complex_relation" else Typed("other")
    g = sitting.drawn(check.verdict, check.gold, typed.cause)
    if g.status == "scored" and yes_no(g.answer or "") != ("yes" if g.score == check.gold else "no"):
        sitting.notes.add(TASK, plan.number, "native misreads a yes or no")
    about = {"statement": check.question, "question": check.question, "gold": "yes" if check.gold else "no"}
    fact = make_fact(sitting.model, TASK, plan.number, typed, "derived", g, u, fact=check.fact, **about)
    return sitting.trace(fact, View.of(plan.source), View.of(plan.drawing), [check.verdict])
