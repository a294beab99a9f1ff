"""One model's finished run: facts from the scores that XTC-Bench's judge gave."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import from_columns, side_columns
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import plain_name
from sgcore.match import REVERSED
from sgcore.protocols import Judge, JudgeRequest
from sgcore.records import shared
from sgcore.traces import Trace
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.xtc import BENCHMARK
from sgeval.benchmarks.xtc.alignment import Alignment, NodeCounts, count_nodes, read_alignment, read_edges
from sgeval.benchmarks.xtc.directory import GENERATION, UNDERSTANDING, RunDirectory
from sgeval.benchmarks.xtc.graphs import views_of
from sgeval.benchmarks.xtc.questions import Questions, XtcQuestion
from sgeval.benchmarks.xtc.results import (
    NOT_MEASURED,
    ScoredSide,
    ScoreRow,
    found_no_object,
    generation_side,
    is_matched,
    join,
    read_rows,
    understanding_side,
)
from sgeval.metrics.judging.judge import compare_wrong_answers, means_the_same

# Warnings that count the generation scores which each of XTC-Bench's known faults touches.


def generation_warnings(
    facts: list[XtcQuestion], table: pd.DataFrame, as_judged: pd.DataFrame, alignment: Alignment | None
) -> list[str]:
    unmatched = np.flatnonzero(~as_judged["matched"])
    undrawn = table.loc[table["g_cause"] == "no_image", "item"]
    counted = {
        "in images with no predicted graph score g = 0": len(undrawn),
        "whose objects are unmatched have a generation score above 0; native keeps it": (
            as_judged["g"].iloc[unmatched] > 0
        ).sum(),
        "would pass as matched in XTC-Bench's scripts, where a predicted id can stand for a reference id": sum(
            alignment.seems_to_hold(facts[n]) for n in unmatched if alignment
        ),
        "are multiple choice, for which XTC-Bench scores a drawn predicate against a letter; --rescore does not": sum(
            bool(question.options) for question in facts
        ),
    }
    warnings = [f"{count_of(int(count), 'fact')} {text}" for text, count in counted.items() if count]
    if alignment is None:
        warnings.append("there is no scene_graphs_matched.json, so matched facts are told by their lookup paths")
    return warnings


# Reversed relations. XTC-Bench looks only from subject to object, so they pass for absent ones.


def find_reversed(
    facts: list[XtcQuestion], g: list[ScoredSide], alignment: Alignment, path: Path, lexicon: Lexicon
) -> None:
    """Replaces their sides in `g`. `path` holds the flattened graphs."""
    backwards = {}
    for n, side in enumerate(g):
        if side.cause == "missing_relation" and alignment.holds(facts[n]):
            subject, target = (alignment.partners[facts[n].item][node] for node in facts[n].nodes)
            backwards[n] = facts[n].item, target, subject
    edges, known = read_edges(path, set(backwards.values())), lexicon.predicates
    for n, ends in backwards.items():
        for predicate in edges.get(ends, ()):
            if any(known.grade(known.concept(gold), known.concept(predicate)) for gold in facts[n].predicates):
                g[n] = g[n]._replace(cause="reversed_relation", answer=predicate + REVERSED)


# One model's finished run: facts from the scores that XTC-Bench's judge gave.


@dataclass(frozen=True)
class Finished:
    """`as_judged` has the scores as they stand in the files."""

    table: pd.DataFrame
    as_judged: pd.DataFrame
    warnings: list[str]
    traces: list[Trace]
    nodes: NodeCounts


def score_files(directory: RunDirectory, model: str) -> tuple[Path | None, Path | None]:
    files = directory.generation_scores(model), directory.understanding_scores(model)
    if not any(files):
        raise InputError(
            f"{directory.path}: {model} has neither {GENERATION}/{model}/ige_scored_*.jsonl nor "
            f"{UNDERSTANDING}/{model}/scored_*.jsonl. Finish its judging, or pass --rescore to have sgeval judge."
        )
    return files


def read_finished(
    directory: RunDirectory, model: str, questions: Questions, judge: Judge, lexicon: Lexicon
) -> Finished:
    facts, warnings = questions.facts, list[str]()
    g_file, u_file = score_files(directory, model)
    drawn = _read_scores(g_file, questions, "G", warnings)
    answered = _read_scores(u_file, questions, "U", warnings)
    alignment = read_alignment(directory.alignment(model)) if directory.alignment(model).is_file() else None
    matched = [is_matched(question, score_row, alignment) for question, score_row in zip(facts, drawn, strict=True)]
    g = [
        shared(generation_side(question, score_row, holds, alignment, lexicon)) if g_file else NOT_MEASURED
        for question, score_row, holds in zip(facts, drawn, matched, strict=True)
    ]
    u = [shared(understanding_side(score_row)) if u_file else NOT_MEASURED for score_row in answered]
    if alignment:
        find_reversed(facts, g, alignment, directory.flattened_graphs(model), lexicon)
        if not directory.flattened_graphs(model).is_file():
            warnings.append("there is no scene_graphs_for_matching.json, so reversed relations count as missing")
        if stale := sum(holds and found_no_object(m) for m, holds in zip(drawn, matched, strict=True) if m):
            warnings.append(
                f"{count_of(stale, 'generation row')} found no object where scene_graphs_matched.json has one. "
                "The two files are of different runs: look the answers up again, or pass --rescore"
            )
    table = from_columns(
        {"benchmark": BENCHMARK, "model": model, "task": directory.task}
        | {"pairing": "native" if g_file and u_file else "none"}
        | _question_columns(facts)
        | side_columns("g", g)
        | side_columns("u", u)
    )
    table = compare_wrong_answers(table, lambda n: _same_answer(facts[n], g[n], u[n], judge, lexicon))
    as_judged = pd.DataFrame({"g": _scores(drawn), "u": _scores(answered), "matched": matched})
    if g_file:
        warnings += generation_warnings(facts, table, as_judged, alignment)
    nodes = count_nodes(alignment, directory.path) if g_file and alignment else NodeCounts()
    return Finished(table, as_judged, warnings, _traces(facts, directory, model, alignment), nodes)


def _traces(facts: list[XtcQuestion], directory: RunDirectory, model: str, alignment: Alignment | None) -> list[Trace]:
    views, partners = views_of(directory, model), alignment.partners if alignment else {}

    @cache
    def trace(item: str, nodes: tuple[str, ...]) -> Trace:
        return Trace(*views(item), (), None, nodes, shared(tuple(map(partners.get(item, {}).get, nodes))))

    return [trace(question.item, question.nodes) for question in facts]


def _read_scores(path: Path | None, questions: Questions, side: str, warnings: list[str]) -> list[ScoreRow | None]:
    if path is None:
        warnings.append(f"there is no score file for {side}, so it is not measured")
        return [None] * len(questions.facts)
    joined = join(read_rows(path), questions, path)
    if all(score_row is None or score_row.score is None for score_row in joined.score_rows):
        raise InputError(f"{path}: holds no score. Run XTC-Bench's judge again, or pass --rescore to use ours.")
    warnings += joined.warnings
    if absent := [
        question.item for question, score_row in zip(questions.facts, joined.score_rows, strict=True) if not score_row
    ]:
        warnings.append(
            f"{len(absent)} of {len(joined.score_rows)} facts have no row in {path.name} (images "
            f"{some_of(list(dict.fromkeys(absent)))}): they score 0 in {side}, but native leaves them out"
        )
    return joined.score_rows


def _scores(found: list[ScoreRow | None]) -> np.ndarray:
    return np.array([score_row and score_row.score for score_row in found], dtype=float)


def _question_columns(facts: list[XtcQuestion]) -> dict[str, list[str | None]]:
    return {
        "item": [question.item for question in facts],
        "fact": [question.fact for question in facts],
        "kind": [question.kind for question in facts],
        "statement": [question.statement for question in facts],
        "question": [question.text for question in facts],
        "gold": [question.gold_text for question in facts],
        "label": [question.label for question in facts],
        "key": [question.key for question in facts],
        "predicate": [(q.predicates or [q.gold_text])[0] if q.kind == "relation" else None for q in facts],
    }


def _same_answer(question: XtcQuestion, g: ScoredSide, u: ScoredSide, judge: Judge, lexicon: Lexicon) -> bool | None:
    names = [plain_name(label or "") for label in (question.label, question.target)]
    request = JudgeRequest(question.kind, question.text, (), u.answer or "", *names)
    return means_the_same(request, g.answer or "", question.lettered_options, judge, lexicon)
