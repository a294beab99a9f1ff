"""UEG's facts: each check of an item. g is from the direct picture, and u from an extra query."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import cast

from sgcore.facts import Fact, Side, are_both_wrong, pairing_of
from sgcore.hashing import fact_id
from sgcore.queries import ImageJudge, ModelQuery, ModelUnderTest
from sgcore.traces import Trace, View
from sgeval.benchmarks.claims.kinds import type_question
from sgeval.benchmarks.realunify import DIRECT, NAME, STEP, UEG
from sgeval.benchmarks.realunify.items import Request, Statement
from sgeval.benchmarks.realunify.results import Results
from sgeval.benchmarks.realunify.rewrites import FROM_REWRITE, REWRITE_TASK, read_rewrites
from sgeval.benchmarks.realunify.sheets import Sheet, Sheets
from sgeval.benchmarks.verdicts import yes_no_for_model
from sgeval.metrics.parsers.yes_no import read_yes_no

FROM_ANSWERS = "answers"

_NO_DIRECT_RUN = Side.not_measured("there is no UEG_direct file, and a stepwise picture is no g")
_NO_PROMPT = Side.not_measured("the item's prompt is in no file; pass --data")


def ueg_facts(
    results: Results, sheets: Sheets, judge: ImageJudge, under_test: ModelUnderTest, model: str
) -> tuple[list[Fact], str | None, dict[str, Trace]]:
    """The facts, where their u is from, and their traces."""
    statements = list(_statements(results, sheets.get((DIRECT, UEG))))
    sides, source = _ask_model(statements, under_test), FROM_ANSWERS
    if not _is_measured(sides) and (step := sheets.get((STEP, UEG))):
        read = read_rewrites(statements, step, judge, model)
        sides, source = read if _is_measured(read) else sides, FROM_REWRITE
    facts = [_fact(statement, u, source, model) for statement, u in zip(statements, sides, strict=True)]
    traces = {statement.fact: _trace(statement, results, sheets.get((DIRECT, UEG))) for statement in statements}
    return facts, source if _is_measured(sides) else None, traces


def _trace(statement: Statement, results: Results, direct: Sheet | None) -> Trace:
    request = statement.request
    picture = results.picture(direct.final[request.key].item) if direct and request.key in direct.present else None
    keys = {"task_type": request.task, "item": request.index, "question": statement.check.question}
    tasks = [*([direct.file.label] if direct else []), REWRITE_TASK]
    return Trace(generated=View.of(picture), queries=tuple({**keys, "task": task} for task in tasks))


def _is_measured(sides: Sequence[Side]) -> bool:
    return any(side.status != "not_measured" for side in sides)


def _statements(results: Results, direct: Sheet | None) -> Iterator[Statement]:
    for key, item in sorted(results.catalog.get(UEG, {}).items()):
        request, seen = cast(Request, item), Counter[str]()
        sides = direct.final[key].sides if direct else [_NO_DIRECT_RUN] * len(request.checks)
        for check, g in zip(request.checks, sides, strict=True):
            seen[check.question] += 1
            if check.gold is not None:
                fact = fact_id(NAME, *key, check.question, str(check.gold), str(seen[check.question]))
                yield Statement(fact, request, check, g)


def _ask_model(statements: Sequence[Statement], under_test: ModelUnderTest) -> list[Side]:
    queries = [_model_query(statement) for statement in statements if statement.request.prompt]
    answered = dict(zip((query.fact for query in queries), under_test.ask(queries), strict=True))
    return [answered.get(statement.fact, _NO_PROMPT) for statement in statements]


def _model_query(statement: Statement) -> ModelQuery:
    fact, request, check, _ = statement
    prompt = (
        f"An artist was given this request:\n{request.prompt}\n\n"
        f"Think of a picture that fulfils it correctly. {check.question}"
    )
    return yes_no_for_model(fact, request.name, prompt, None, bool(check.gold))


def _fact(statement: Statement, u: Side, source: str, model: str) -> Fact:
    fact, request, check, g = statement
    typed, gold = type_question(check.question, bool(check.gold)), "yes" if check.gold else "no"
    same = None
    if are_both_wrong(g, u):
        same = u.cause == "wrong_rewrite" if source == FROM_REWRITE else read_yes_no(u.answer or "") is not None
    return Fact(
        benchmark=NAME,
        model=model,
        task=request.task,
        item=request.index,
        scene=request.name,
        fact=fact,
        kind=typed.kind,
        statement=f"{check.question} {gold.capitalize()}.",
        question=check.question,
        gold=gold,
        label=typed.label,
        predicate=typed.predicate,
        pairing=pairing_of(g, u, "derived"),
        same_answer=same,
        g=g,
        u=u,
    )
