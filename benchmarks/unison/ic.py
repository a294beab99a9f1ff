"""Internal Consistency: the same questions, on the reference image for the model and on its drawing for the judge."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import Fact
from sgcore.ids import fact_id
from sgcore.traces import SideImages
from sgeval.benchmarks.claims.falsifying import false_variant
from sgeval.benchmarks.claims.reading import type_question
from sgeval.benchmarks.unison.context import PlannedQuery, UnisonContext, make_fact
from sgeval.benchmarks.unison.data import TaskData, UnisonItem
from sgeval.benchmarks.unison.native import Scores, TaskScores, mean, mean_of_known, yes_no
from sgeval.benchmarks.unison.results import Call, Dialogue, TaskResults, last_image_name
from sgeval.benchmarks.verdicts import answered, yes_no_for_model
from sgeval.metrics.parsers.choice import read_yes_no

TASK = "IC"


@dataclass
class _Plan:
    """`questions`, `calls` and `verdicts` are by question id."""

    number: int
    name: str | None
    questions: dict[str, str]
    calls: dict[str, Call]
    verdicts: dict[str, PlannedQuery]
    drawing: Path | None
    reference: Path | None = None


@dataclass
class _Control:
    number: int
    question: str
    reference: Path
    drawing: Path | None
    verdict: PlannedQuery | None

    @property
    def fact(self) -> str:
        return fact_id(TASK, str(self.number), "control", self.question)


def score_ic(context: UnisonContext, results: TaskResults, data: TaskData, controls: bool) -> TaskScores:
    natives = [_plan(context, number, dialogue, None) for number, dialogue in results.counted().items()]
    plans, false = [], list[_Control]()
    for number, dialogue in results.whole.items():
        item = data.items.get(number)
        plans.append(plan := _plan(context, number, dialogue, _all_questions(dialogue, item)))
        plan.reference = context.source(dialogue.stated, item)
        if controls and plan.reference:
            false += _controls(context, plan, (item or dialogue.stated).prompt, plan.reference)
    context.queries.ask()
    scores = TaskScores()
    for plan in natives:
        _add_native(context, scores, plan)
    for plan in plans:
        facts = [_fact(context, plan, key) for key in plan.questions]
        both = (fact.g.score * (fact.u.score or 0) for fact in facts if fact.g.score is not None)
        und, gen = mean(fact.u.score for fact in facts), mean_of_known(fact.g.score for fact in facts)
        scores.careful += [Scores(und, gen, mean(both))] if facts else []
        scores.facts += facts
    scores.facts += _control_facts(context, false)
    return scores


def _all_questions(dialogue: Dialogue, item: UnisonItem | None) -> dict[str, str]:
    """Also those whose row failed or is lost."""
    in_rows = {call.question_id: call.question for call in dialogue.calls if call.question_id and call.question}
    return (dialogue.stated.questions or (item or UnisonItem()).questions) | in_rows


def _plan(context: UnisonContext, number: int, dialogue: Dialogue, questions: dict[str, str] | None) -> _Plan:
    """Without `questions`, it is Unison's own plan: those of the successful rows."""
    calls = {c.question_id: c for c in dialogue.successes if c.operation == "understanding" and c.question_id}
    asked = {key: call.question for key, call in calls.items()} if questions is None else questions
    name = last_image_name(call for call in dialogue.successes if call.operation == "generation")
    image, keys = context.image(TASK, number, name), context.keys(TASK, number, name)
    verdicts = {
        key: context.plan_yes_no(text, image, keys, optional=questions is not None)
        for key, text in asked.items()
        if image and text
    }
    return _Plan(number, name, asked, calls, verdicts, image)


def _controls(context: UnisonContext, plan: _Plan, prompt: str, reference: Path) -> list[_Control]:
    texts = [prompt, *sorted(plan.questions.values())]
    variants = {variant for text in plan.questions.values() if (variant := false_variant(text, texts))} - set(texts)
    image, keys = context.images.find(plan.name), context.keys(TASK, plan.number, plan.name) | {"kind": "control"}
    return [
        _Control(plan.number, text, reference, image, context.plan_yes_no(text, image, keys, True) if image else None)
        for text in sorted(variants)
    ]


def _is_yes(reply: str) -> float:
    return float(yes_no(reply) == "yes")


def _add_native(context: UnisonContext, scores: TaskScores, plan: _Plan) -> None:
    if not plan.calls:
        if plan.name:
            scores.fail(plan.number, "no_understanding_rows")
        return
    us = [_is_yes(call.reply) for call in plan.calls.values()]
    gs = [plan.verdicts[key].native(_is_yes) if key in plan.verdicts else 0.0 for key in plan.calls]
    both = mean(None if g is None else g * u for g, u in zip(gs, us, strict=True))
    path = context.full_name(plan.name)
    scores.add(plan.number, Scores(mean(us), mean(gs), both), num_questions=len(us), gen_path=path)


def _fact(context: UnisonContext, plan: _Plan, key: str) -> Fact:
    question, reply = plan.questions[key], plan.calls[key].reply if key in plan.calls else ""
    typed = type_question(question)
    g, u = context.drawn(plan.verdicts.get(key), True, typed.cause), answered(reply, float(read_yes_no(reply) is True))
    if any(side.status == "scored" and side.score != _is_yes(side.answer or "") for side in (g, u)):
        context.notes.add("native misreads a yes or no", f"{TASK} {plan.number}")
    about = {"fact": fact_id(TASK, str(plan.number), key, question), "statement": question, "question": question}
    fact = make_fact(context.model, TASK, plan.number, typed, "native", g, u, gold="yes", **about)
    return context.trace(fact, SideImages.of(plan.reference), SideImages.of(plan.drawing), [plan.verdicts.get(key)])


def _control_facts(context: UnisonContext, controls: list[_Control]) -> Iterator[Fact]:
    said = context.ask_model(
        [yes_no_for_model(c.fact, f"IC/{c.number}", c.question, c.reference, False) for c in controls]
    )
    can_judge = context.can_judge(control.verdict for control in controls)
    for control in controls:
        typed = type_question(control.question, gold=False)
        g, u = context.drawn(control.verdict, False, typed.cause, can_judge), said[control.fact]
        about = {"fact": control.fact, "statement": control.question, "question": control.question}
        fact = make_fact(context.model, TASK, control.number, typed, "derived", g, u, gold="no", **about)
        yield context.trace(fact, SideImages.of(control.reference), SideImages.of(control.drawing), [control.verdict])
