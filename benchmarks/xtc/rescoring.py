"""One model's graphs and answers, matched and judged by sgeval."""

from pathlib import Path

from sgcore.errors import InputError
from sgcore.io.paths import listed
from sgcore.lexicon import Lexicon
from sgcore.protocols import BatchJudge
from sgcore.records import whole_characters
from sgcore.responses import GivenAnswer
from sgcore.wording import some_of
from sgeval.benchmarks.protocol import BenchmarkResult
from sgeval.benchmarks.scenegraph.scoring import requests_of, score_suite
from sgeval.benchmarks.xtc.bundle import as_suite
from sgeval.benchmarks.xtc.directory import DRAWN_GRAPHS, GENERATION, UNDERSTANDING, RunDirectory
from sgeval.benchmarks.xtc.graphs import (
    drawing_sources,
    graph_files,
    read_described_graphs,
    reference_sources,
    views_of,
)
from sgeval.benchmarks.xtc.questions import Questions
from sgeval.benchmarks.xtc.results import join, read_chunk_rows, read_rows


def _answer_files(directory: RunDirectory, model: str) -> list[Path]:
    chosen = filter(directory.is_chosen, listed(directory.path / UNDERSTANDING / model, "*.jsonl"))
    whole = next(chosen, None) or directory.merged_answers(model) or directory.understanding_scores(model)
    return [whole] if whole else directory.answer_chunks(model)


def input_files(directory: RunDirectory, model: str) -> list[Path]:
    drawings, answers = drawing_sources(directory.path, model), _answer_files(directory, model)
    if not drawings and not answers:
        raise InputError(
            f"{directory.path}: {model} has neither graphs ({DRAWN_GRAPHS}/ with 12_attributes_pt/, or "
            f"{GENERATION}/{model}/injected_pred/) nor answers ({UNDERSTANDING}/{model}/). Run those steps first."
        )
    return _files_of([*drawings, *answers])


def reference_files(directory: RunDirectory) -> list[Path]:
    return _files_of(reference_sources(directory.path))


def _files_of(sources: list[Path]) -> list[Path]:
    return [file for source in sources for file in (graph_files(source).values() if source.is_dir() else [source])]


def rescore(
    directory: RunDirectory, model: str, questions: Questions, judge: BatchJudge, lexicon: Lexicon
) -> BenchmarkResult:
    suite, warnings = as_suite(directory.path, questions), list[str]()
    warnings += suite.warnings
    drawings = None
    if sources := drawing_sources(directory.path, model):
        drawings = read_described_graphs(sources, set(suite.items))
        if absent := [graph.id for graph in suite.graphs if graph.id not in drawings]:
            warnings.append(
                f"{len(absent)} of {len(suite.graphs)} images have no predicted graph, so g = 0: {some_of(absent)}"
            )
        if bare := [item for item, graph in drawings.items() if not any(node.attributes for node in graph.nodes)]:
            warnings.append(f"{len(bare)} of {len(drawings)} predicted graphs have no attributes: {some_of(bare)}")
    else:
        warnings.append("there are no predicted graphs with attributes, so G is not measured")
    answers = _read_answers(directory, model, questions, warnings)
    judge.judge_batch(requests_of(suite, answers, lexicon))
    scored = score_suite(suite, model, drawings, answers, judge, lexicon, coverage=None, task=directory.task)
    scored.warnings[:0] = warnings
    views = views_of(directory, model)
    for fact, trace in scored.traces.items():
        reference, generated = views(trace.graph or "")
        scored.traces[fact] = trace._replace(reference=reference, generated=generated)
    return scored


def _read_answers(
    directory: RunDirectory, model: str, questions: Questions, warnings: list[str]
) -> dict[str, GivenAnswer] | None:
    files = _answer_files(directory, model)
    if not files:
        warnings.append("there are no answers, so U is not measured")
        return None
    if files == directory.answer_chunks(model):
        joined = join(read_chunk_rows(files), questions, directory.path / UNDERSTANDING / model, numbered=False)
    else:
        joined = join(read_rows(files[0]), questions, files[0])
    answers = {
        question.fact: GivenAnswer(score_row.answer and whole_characters(score_row.answer))
        for question, score_row in zip(questions.facts, joined.score_rows, strict=True)
        if score_row and not score_row.is_blank
    }
    warnings += joined.warnings
    if unanswered := len(questions.facts) - len(answers):
        warnings.append(f"{unanswered} of {len(questions.facts)} questions have no answer, and score u = 0")
    return answers
