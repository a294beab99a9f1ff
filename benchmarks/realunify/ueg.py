"""UEG: the model reasons, and then draws."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from sgcore.errors import InputError
from sgcore.facts import Fact, Side, are_both_wrong, pairing_of
from sgcore.ids import fact_id
from sgcore.lexicon.words import words
from sgcore.protocols import ImageJudge, JudgeAnswer, JudgeQuery, ModelQuery, ResponseSource
from sgcore.traces import SideImages, Trace
from sgeval.benchmarks.claims.reading import type_question
from sgeval.benchmarks.realunify import DIRECT, NAME, STEP, UEG
from sgeval.benchmarks.realunify.data import CheckStatement, ItemFile, UegCheck, UegRequest
from sgeval.benchmarks.realunify.parsers import native_verdict
from sgeval.benchmarks.realunify.results import FileScores, ItemScore, Results, Sheets, absent_from
from sgeval.benchmarks.verdicts import (
    about_text,
    answered,
    judged_side,
    score_choice,
    score_yes_no,
    yes_no_for_model,
    yes_no_query,
)
from sgeval.metrics.parsers.choice import read_choice, read_yes_no
from sgeval.metrics.parsers.reply import read_reply

# UEG: an image is right if the judge confirms every check on it.

STORED = "stored"

NO_IMAGE = Side.no_output("no_image")
_LOST = Side(status="unscored", reason="the benchmark's scorer lost the item; score the file that it was given")
UNTOLD = Side.not_measured("a stored 0 does not say which question failed; it takes a judge (--judge MODEL)")
_NO_KEY = Side.not_measured("its question is blank, or its answer neither yes nor no")


def poll(file: ItemFile, results: Results, judge: ImageJudge, model: str) -> FileScores:
    requests = cast(list[UegRequest], file.items)
    named = [request for request in requests if request.image]
    unfound = [request for request in named if not results.image(request)]
    if 1 < len(named) == len(unfound) and not results.is_root_right and any(r.stored is None for r in named):
        raise InputError(
            f"{file.path}: none of its images was found, such as {named[0].image!r:.200}. "
            "Pass --root with the folder that these paths start from."
        )
    # Where images have gone since the file was scored, one that is not here may well have been there.
    elsewhere = len(unfound) == len(named) or any(request.stored for request in unfound)
    queries = [_queries(request, results.image(request), file.label, model) for request in requests]
    answers = judge.ask([query for some in queries for query in some])
    # Missing images are known to be wrong, but their zeros alone would pass for a score of the whole file.
    unjudged = answers[0].error if answers and not any(answer.asked for answer in answers) else None
    remaining, entries = iter(answers), []
    for request, asked in zip(requests, queries, strict=True):
        replies, image = [next(remaining) for _ in asked], results.image(request)
        if request.stored is not None and not any(reply.asked for reply in replies):
            missing = not image and not (elsewhere and request.image)
            entries.append(_from_stored(request, missing))
        elif unjudged:
            entries.append(_alike(request, None, Side.not_measured(unjudged)))
        else:
            entries.append(_from_replies(request, replies, image) if image else _alike(request, 0, NO_IMAGE))
    unscored = unjudged and any(request.stored is None for request in requests)
    side = Side.not_measured(unjudged) if unscored else _LOST if file.nulls else NO_IMAGE
    absent = [_alike(cast(UegRequest, item), 0, side) for item in absent_from(file, results.catalog[UEG])]
    return FileScores(file, entries, absent)


def _queries(request: UegRequest, image: Path | None, label: str, model: str) -> list[JudgeQuery]:
    if not image:
        return []
    keys = {"model": model, "task": label, "task_type": request.task, "item": request.index, "image": request.image}
    optional = request.stored is not None
    return [yes_no_query(c.question, image, keys | {"question": c.question}, optional) for c in request.checks]


def _alike(request: UegRequest, native: int | None, side: Side) -> ItemScore:
    sides = [side] * len(request.checks)
    return ItemScore(request, native, _all_hold(request, sides), sides)


def _from_stored(request: UegRequest, missing: bool) -> ItemScore:
    if request.stored:
        return _alike(request, 1, Side(status="scored", score=1, judge=STORED))
    if missing:
        return _alike(request, 0, NO_IMAGE)
    # A key that no verdict can equal gives 0, whatever was drawn.
    if not request.checks or not all(check.is_matchable and check.question for check in request.checks):
        return _alike(request, 0, UNTOLD)
    if len(request.checks) > 1:
        return ItemScore(request, 0, 0, [UNTOLD] * len(request.checks))
    return _alike(request, 0, Side(status="scored", score=0, cause=_cause(request.checks[0]), judge=STORED))


def _from_replies(request: UegRequest, replies: Sequence[JudgeAnswer], image: Path) -> ItemScore:
    pairs = list(zip(request.checks, replies, strict=True))
    sides = [
        _NO_KEY if check.gold is None else judged_side(reply, score_yes_no(check.gold), _cause(check), image)
        for check, reply in pairs
    ]
    polled, corrected = _until_first_failure(pairs), _all_hold(request, sides)
    if request.stored is None:
        return ItemScore(request, polled, corrected, sides)
    return ItemScore(request, request.stored, corrected, sides, rejudged=polled)


def _until_first_failure(pairs: Sequence[tuple[UegCheck, JudgeAnswer]]) -> int | None:
    for check, reply in pairs:
        if reply.text is None:
            return 0 if reply.unreadable_image else None
        if native_verdict(reply.text) != check.key:
            return 0
    return 1


def _all_hold(request: UegRequest, sides: Sequence[Side]) -> int | None:
    """One failed check settles it, whatever became of the others. An item with no check proves nothing."""
    scores = [side.score for check, side in zip(request.checks, sides, strict=True) if check.gold is not None]
    return 0 if 0 in scores else None if None in scores or not scores else 1


def _cause(check: UegCheck) -> str:
    return type_question(check.question, bool(check.gold)).cause


# UEG's u without an extra query: what the stepwise run's rewritten request says of each check.

FROM_REWRITE = "rewrite"
REWRITE_TASK = "UEG_rewrite"
_UNSETTLED = "C"
_READINGS = {"A": "Yes", "B": "No", _UNSETTLED: "The description leaves it open, or is still a puzzle"}
_REPEATS = Side(status="scored", score=0, cause="unresolved_prompt", judge="rules")


def read_rewrites(statements: Sequence[CheckStatement], step: FileScores, judge: ImageJudge, model: str) -> list[Side]:
    sides, queries, rewrites = dict[str, Side](), dict[CheckStatement, JudgeQuery](), dict[str, str]()
    for statement in statements:
        fact, request, check, _ = statement
        entry = step.counterpart(request)
        if entry is None and (step.file.nulls or request.key in step.present):
            sides[fact] = Side.not_measured("UEG_step has lost this item, or holds another under its index")
        elif entry is None or entry.item.response is None:
            sides[fact] = Side.no_output("no_answer")
        elif not (rewrite := read_reply(entry.item.response).text):
            sides[fact] = answered(entry.item.response, 0)
        elif _repeats(rewrite, request.prompt, cast(UegRequest, entry.item).new_prompt):
            sides[fact] = _REPEATS
        else:
            rewrites[fact] = entry.item.response
            queries[statement] = _rewrite_query(rewrite, request, check, model)
    answers = judge.ask(list(queries.values()))
    # Without the judge, only the failures would be known.
    if not any(answer.asked for answer in answers):
        return []
    for statement, answer in zip(queries, answers, strict=True):
        unsettled = read_choice(answer.text or "", _READINGS) == _UNSETTLED
        item_score = score_choice("A" if statement.check.gold else "B", _READINGS)
        side = judged_side(answer, item_score, "unresolved_prompt" if unsettled else "wrong_rewrite")
        sides[statement.fact] = about_text(side, rewrites[statement.fact])
    return [sides[statement.fact] for statement in statements]


def _repeats(rewrite: str, *prompts: str | None) -> bool:
    return any(words(rewrite) == words(prompt) for prompt in prompts if prompt)


def _rewrite_query(rewrite: str, request: UegRequest, check: UegCheck, model: str) -> JudgeQuery:
    listed = "\n".join(f"{letter}. {text}" for letter, text in _READINGS.items())
    prompt = (
        f"Here is a description of a picture:\n{rewrite.strip()}\n\n"
        f"In the picture described: {check.question}\n{listed}\n"
        "Go by what the description states outright. Solve no riddle, sum or program. Reply with one letter."
    )
    # With a `task` of its own, its recorded reply cannot pass for a verdict on an image.
    keys = {"model": model, "task": REWRITE_TASK, "kind": FROM_REWRITE, "task_type": request.task}
    return JudgeQuery(
        prompt,
        (),
        keys | {"item": request.index, "question": check.question},
        lambda reply: read_choice(reply, _READINGS) is not None,
        max_tokens=16,
        optional=True,
    )


# UEG's facts: each check of an item. g is from the direct image, and u from an extra query.

FROM_ANSWERS = "answers"

_NO_DIRECT_RUN = Side.not_measured("there is no UEG_direct file, and a stepwise image is no g")
_NO_PROMPT = Side.not_measured("the item's prompt is in no file; pass --data")


def ueg_facts(
    results: Results, sheets: Sheets, judge: ImageJudge, under_test: ResponseSource, model: str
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


def _trace(statement: CheckStatement, results: Results, direct: FileScores | None) -> Trace:
    request = statement.request
    image = results.image(direct.final[request.key].item) if direct and request.key in direct.present else None
    keys = {"task_type": request.task, "item": request.index, "question": statement.check.question}
    tasks = [*([direct.file.label] if direct else []), REWRITE_TASK]
    return Trace(generated=SideImages.of(image), queries=tuple({**keys, "task": task} for task in tasks))


def _is_measured(sides: Sequence[Side]) -> bool:
    return any(side.status != "not_measured" for side in sides)


def _statements(results: Results, direct: FileScores | None) -> Iterator[CheckStatement]:
    for key, item in sorted(results.catalog.get(UEG, {}).items()):
        request, seen = cast(UegRequest, item), Counter[str]()
        sides = direct.final[key].sides if direct else [_NO_DIRECT_RUN] * len(request.checks)
        for check, g in zip(request.checks, sides, strict=True):
            seen[check.question] += 1
            if check.gold is not None:
                fact = fact_id(NAME, *key, check.question, str(check.gold), str(seen[check.question]))
                yield CheckStatement(fact, request, check, g)


def _ask_model(statements: Sequence[CheckStatement], under_test: ResponseSource) -> list[Side]:
    queries = [_model_query(statement) for statement in statements if statement.request.prompt]
    answered = dict(zip((query.fact for query in queries), under_test.ask(queries), strict=True))
    return [answered.get(statement.fact, _NO_PROMPT) for statement in statements]


def _model_query(statement: CheckStatement) -> ModelQuery:
    fact, request, check, _ = statement
    prompt = (
        f"An artist was given this request:\n{request.prompt}\n\n"
        f"Think of a picture that fulfils it correctly. {check.question}"
    )
    return yes_no_for_model(fact, request.name, prompt, None, bool(check.gold))


def _fact(statement: CheckStatement, u: Side, source: str, model: str) -> Fact:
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
