"""Generation-Guided Understanding: a spatial question, answered with and without an image of its solution."""

from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import COPY_PASSES, Fact, Side, are_both_wrong
from sgcore.ids import fact_id
from sgcore.protocols import ModelQuery
from sgcore.traces import SideImages
from sgeval.benchmarks.claims.reading import Typed, type_question
from sgeval.benchmarks.unison.context import PlannedQuery, UnisonContext, make_fact
from sgeval.benchmarks.unison.data import TaskData, UnisonItem
from sgeval.benchmarks.unison.native import Scores, TaskScores, image_name, mean, mean_of_known, option, yes_no
from sgeval.benchmarks.unison.results import Dialogue, TaskResults
from sgeval.benchmarks.verdicts import (
    answered,
    bare_question,
    read_back_query,
    score_choice,
    with_not_shown,
    yes_no_for_model,
)
from sgeval.metrics.parsers.choice import read_choice, read_yes_no

# A GGU item's answer as a fact: given by the model, and read by the judge from the drawing alone.

TASK = "GGU"

_NO_QUESTION = Side.not_measured("its question cannot be told apart from the puzzle")


def key_of(item: UnisonItem) -> str:
    return item.answer.strip().upper()


@dataclass
class GguReadBack:
    """`control` is the same query on the source image: where it succeeds, a mere copy would pass."""

    number: int
    item: UnisonItem
    reply: str
    question: str | None
    verdict: PlannedQuery | None
    control: PlannedQuery | None

    @property
    def verdicts(self) -> tuple[PlannedQuery | None, ...]:
        return self.verdict, self.control

    def fact(self, context: UnisonContext, can_judge: bool) -> Fact:
        item, key, shown = self.item, key_of(self.item), with_not_shown(self.item.options)
        chosen, scorer = read_choice(self.reply, item.options), score_choice(key, shown)
        u = answered(self.reply, float(chosen == key))
        if self.question is None:
            g = _NO_QUESTION
        elif self.verdict:
            g = self.verdict.side(scorer, "wrong_drawing")
        else:
            g = context.without_image("draw", can_judge)
        copied = self.control.side(scorer, "wrong_drawing") if self.control else None
        if copy_passes := bool(copied and copied.score):
            context.notes.add("the source image gives the answer too (flag copy_passes)", f"{TASK} {self.number}")
        if copied and copied.status == "unscored":
            context.failures[f"{TASK} {self.number} (copy control)"] = str(copied.reason)
        return make_fact(
            context.model,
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
    context: UnisonContext,
    number: int,
    item: UnisonItem,
    reply: str,
    source: Path | None,
    drawing: Path | None,
    keys: dict[str, str | None],
) -> GguReadBack | None:
    if not (item.options and key_of(item)):
        return None
    question = bare_question(item.question)

    def ask(kind: str, image: Path | None) -> PlannedQuery | None:
        if not (question and drawing and image):
            return None
        named = keys | {"kind": kind, "question": question}
        return context.queries.add(read_back_query(question, with_not_shown(item.options), image, named))

    return GguReadBack(number, item, reply, question, ask("read_back", drawing), ask("copy_control", source))


# Generation-Guided Understanding: a spatial question, answered with and without a drawing of its solution.

Checks = tuple[tuple[str, str], ...]


@dataclass
class _Check:
    fact: str
    question: str
    gold: bool
    verdict: PlannedQuery | None


@dataclass
class _Plan:
    number: int
    item: UnisonItem
    source: Path | None
    checks: list[_Check]
    read_back: GguReadBack | None
    guided: str
    drawing: Path | None


def score_ggu(context: UnisonContext, results: TaskResults, data: TaskData) -> TaskScores:
    by_text = {i.question.strip(): i.checks for i in data.items.values() if i.checks and i.question.strip()}
    natives = {n: _plan_native(context, n, dialogue, by_text, data) for n, dialogue in results.counted().items()}
    plans = [_plan(context, number, dialogue, data) for number, dialogue in results.whole.items()]
    context.queries.ask()
    scores = TaskScores()
    for number, verdicts in natives.items():
        _add_native(context, scores, number, results.first[number], verdicts)
    said = context.ask_model([_for_model(plan, check) for plan in plans for check in plan.checks])
    can_read_back = context.can_judge(plan.read_back.verdict for plan in plans if plan.read_back)
    is_guided = any(plan.guided.strip() for plan in plans)
    if not is_guided:
        context.notes.add("GGU: no guided answer is a text, so native Uni. is half of Gen., and corrected Uni. is null")
    for plan in plans:
        facts = [_fact(context, plan, check, said[check.fact]) for check in plan.checks]
        scores.facts += facts
        if plan.read_back:
            answer, verdicts_read = plan.read_back.fact(context, can_read_back), plan.read_back.verdicts
            scores.facts.append(
                context.trace(answer, SideImages.of(plan.source), SideImages.of(plan.drawing), verdicts_read)
            )
            gen = mean_of_known(fact.g.score for fact in facts)
            guided = float(read_choice(plan.guided, plan.item.options) == key_of(plan.item)) if is_guided else None
            scores.careful.append(Scores(answer.u.score, gen, mean((guided, gen))))
    return scores


def _plan_native(
    context: UnisonContext, number: int, dialogue: Dialogue, by_text: dict[str, Checks], data: TaskData
) -> list[tuple[PlannedQuery, str]]:
    stated, name = dialogue.first_stated, dialogue.image_name(1)
    image, checks = context.image(TASK, number, name), by_text.get(stated.question.strip(), stated.checks)
    if image is None or not (stated.options and key_of(stated)):
        return []
    if checks != (data.own(number, dialogue.stated) or dialogue.stated).checks:
        context.notes.add(
            "native judges the drawing by the questions of another item with the same text", f"{TASK} {number}"
        )
    if any(answer not in ("yes", "no") for _, answer in checks):
        context.notes.add("native can never match a stored answer such as 'Yes'", f"{TASK} {number}")
    keys = context.keys(TASK, number, name)
    return [(context.plan_yes_no(text, image, keys, optional=False), answer) for text, answer in checks]


def _agrees(verdict: PlannedQuery, answer: str) -> float | None:
    return verdict.native(lambda reply: float(yes_no(reply) == answer))


def _add_native(
    context: UnisonContext,
    scores: TaskScores,
    number: int,
    dialogue: Dialogue,
    verdicts: list[tuple[PlannedQuery, str]],
) -> None:
    item, key = dialogue.first_stated, key_of(dialogue.first_stated)
    if not (item.options and key):
        scores.fail(number, "missing_options_or_answer")
        context.notes.add("its input_data has no answer key or options, so native leaves it out", f"{TASK} {number}")
        return
    direct, guided = (option(dialogue.reply(step), item.options) for step in (0, 2))
    gen = mean(_agrees(*asked) for asked in verdicts) if verdicts else 0.0
    further = {"category": item.category, "gt_answer": key, "direct_pred": direct, "guided_pred": guided}
    helped = float(guided == key)
    scores.add(number, Scores(float(direct == key), gen, mean((helped, gen))), **further, guided_answer_correct=helped)
    careful = (read_choice(reply, item.options) == key for reply in (dialogue.reply(0), _guided(dialogue)))
    if tuple(careful) != (direct == key, guided == key):
        context.notes.add("native misreads the option chosen", f"{TASK} {number}")


def _guided(dialogue: Dialogue) -> str:
    """The released inference code has the model edit an image at this step."""
    reply = dialogue.reply(2)
    return "" if image_name(reply) == reply.strip() else reply


def _plan(context: UnisonContext, number: int, dialogue: Dialogue, data: TaskData) -> _Plan:
    item, name = context.own_item(TASK, number, dialogue, data), dialogue.image_name(1)
    image, keys = context.image(TASK, number, name), context.keys(TASK, number, name)
    checks = [
        _Check(
            fact_id(TASK, str(number), item.description, text),
            text,
            gold,
            context.plan_yes_no(text, image, keys, optional=True) if image else None,
        )
        for text, answer in dict(item.checks).items()
        if text.strip() and (gold := read_yes_no(answer)) is not None
    ]
    if not checks:
        context.notes.add(
            "it has no validation questions, so corrected leaves it out of Gen. and Uni.", f"{TASK} {number}"
        )
    source = context.source(dialogue.stated, item)
    read_back = plan_read_back(context, number, item, dialogue.reply(0), source, image, keys)
    return _Plan(number, item, source, checks, read_back, _guided(dialogue), image)


def _for_model(plan: _Plan, check: _Check) -> ModelQuery:
    start = "A new picture is to be made from this one" if plan.source else "A picture is to be made"
    question = f"{start}, as follows: {plan.item.description}\nSuppose that it is made correctly. {check.question}"
    return yes_no_for_model(check.fact, f"{TASK}/{plan.number}", question, plan.source, check.gold)


def _fact(context: UnisonContext, plan: _Plan, check: _Check, u: Side) -> Fact:
    typed = type_question(check.question, check.gold) if plan.item.category == "complex_relation" else Typed("other")
    g = context.drawn(check.verdict, check.gold, typed.cause)
    if g.status == "scored" and yes_no(g.answer or "") != ("yes" if g.score == check.gold else "no"):
        context.notes.add("native misreads a yes or no", f"{TASK} {plan.number}")
    about = {"statement": check.question, "question": check.question, "gold": "yes" if check.gold else "no"}
    fact = make_fact(context.model, TASK, plan.number, typed, "derived", g, u, fact=check.fact, **about)
    return context.trace(fact, SideImages.of(plan.source), SideImages.of(plan.drawing), [check.verdict])
