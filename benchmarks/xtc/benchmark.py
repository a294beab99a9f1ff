"""Run directories, pooled, behind the benchmark protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import pandas as pd

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.ids import digest_file, digest_json
from sgcore.io.paths import locate
from sgcore.lexicon import Lexicon, load_lexicon
from sgcore.match import Match
from sgcore.protocols import KINDS, BatchJudge
from sgcore.responses import check_ask_about
from sgcore.wording import count_of
from sgeval.benchmarks.protocol import Benchmark, BenchmarkResult, JudgeLoader, PaperTable, Plugin, RunIdentity
from sgeval.benchmarks.xtc import BENCHMARK
from sgeval.benchmarks.xtc.alignment import node_coverage
from sgeval.benchmarks.xtc.bundle import BUNDLE
from sgeval.benchmarks.xtc.directory import QUESTIONS, RunDirectory, is_bundle, judge_of, load_directories
from sgeval.benchmarks.xtc.finished import Finished, read_finished, score_files
from sgeval.benchmarks.xtc.native import native_metrics, native_of_table, native_table
from sgeval.benchmarks.xtc.questions import Questions, data_signature, read_questions, recover_questions
from sgeval.benchmarks.xtc.rescoring import input_files, reference_files, rescore
from sgeval.matching.refined import RefinedMatcher
from sgeval.metrics.judging.judge import DEFAULT_JUDGE, RULES_ONLY

Identified = TypeVar("Identified", Graph, Match)


@dataclass(frozen=True)
class XtcBench:
    """Unless it `rescores`, the judge only compares pairs of wrong answers."""

    directories: Sequence[RunDirectory]
    judge: BatchJudge
    judge_name: str
    lexicon: Lexicon
    rescores: bool = False
    ask_about: str | None = None
    name: str = BENCHMARK
    _questions: dict[Path, Questions] = field(default_factory=dict)

    def models(self) -> list[str]:
        return sorted({model for directory in self.directories for model in directory.models()})

    def origin(self, model: str) -> RunIdentity:
        inputs, judges, bundles, references = {}, set[str](), [], list[str]()
        for directory in self._holding(model):
            if self.rescores:
                files = input_files(directory, model)
                references += map(digest_file, reference_files(directory))
            else:
                scores = [path for path in score_files(directory, model) if path]
                judges.update(map(judge_of, scores))
                files = [*scores, directory.alignment(model), directory.flattened_graphs(model)]
            bundles.append([question.fact for question in self._questions_of(directory, model).facts])
            inputs[directory.task] = digest_json([*bundles[-1], *(digest_file(f) for f in files if f.is_file())])
        signature = {
            "data": data_signature(bundles),
            **({"graphs": digest_json(sorted(references))[:12]} if self.rescores else {}),
            "extractor": "xtc-bench",
            "matcher": RefinedMatcher.name if self.rescores else "xtc-bench",
            "lexicon": self.lexicon.digest[:12],
            "judge": self.judge_name if self.rescores else f"xtc-bench({'+'.join(sorted(judges))})",
            "sa": self.judge_name,
            "ask": self.ask_about or "unstated",
        }
        return RunIdentity(signature, inputs)

    def score(self, model: str) -> BenchmarkResult:
        holding = self._holding(model)
        jobs = [(d, model, self._questions_of(d, model), self.judge, self.lexicon) for d in holding]
        if self.rescores:
            rescored = [rescore(*job) for job in jobs]
            scored, warnings = self._pool_rescored(holding, rescored), [part.warnings for part in rescored]
        else:
            finished = [read_finished(*job) for job in jobs]
            scored, warnings = self._pool_finished(finished), [part.warnings for part in finished]
        scored.tables = [native_table(scored.native)]
        for directory, met in zip(holding, warnings, strict=True):
            found = self._questions_of(directory, model).warnings() + met
            if not is_bundle(directory.path):
                found.append(f"there is no {QUESTIONS}, so the facts are those of the generation score file")
            scored.warnings += [f"{directory.task}: {text}" if len(holding) > 1 else text for text in found]
        scored.warnings += [f"{d.path} has no results of {model}" for d in self.directories if d not in holding]
        return scored

    def _holding(self, model: str) -> list[RunDirectory]:
        return [directory for directory in self.directories if model in directory.models()]

    def _questions_of(self, directory: RunDirectory, model: str) -> Questions:
        path = locate(directory.path, QUESTIONS) if is_bundle(directory.path) else directory.generation_scores(model)
        if path is None:
            raise InputError(f"{directory.path}: has no {QUESTIONS}. Copy or link it from the bundle.")
        if path not in self._questions:
            self._questions[path] = read_questions(path) if is_bundle(directory.path) else recover_questions(path)
        return self._questions[path]

    def _pool_finished(self, parts: list[Finished]) -> BenchmarkResult:
        scored = _pool([part.table for part in parts])
        traces = (trace for part in parts for trace in part.traces)
        scored.traces = dict(zip(scored.table["fact"].tolist(), traces, strict=True))
        as_judged = pd.concat([part.as_judged for part in parts])
        g, u, matched = (as_judged[name].to_numpy() for name in ("g", "u", "matched"))
        scored.native = native_metrics(g, u, scored.table["kind"], matched)
        scored.corrected = native_of_table(scored.table)
        coverage = node_coverage([part.nodes for part in parts])
        scored.native["node_coverage"], scored.corrected["node_coverage"] = coverage
        return scored

    def _pool_rescored(self, directories: list[RunDirectory], parts: list[BenchmarkResult]) -> BenchmarkResult:
        scored = _pool([part.table for part in parts])
        scored.native = native_of_table(scored.table)
        traces = []
        for directory, part in zip(directories, parts, strict=True):
            prefix = f"{directory.task}/" if len(parts) > 1 else ""
            scored.references = [*scored.references, *_renamed(part.references, prefix)]
            scored.generated = [*scored.generated, *_renamed(part.generated, prefix)]
            scored.matches = [*scored.matches, *_renamed(part.matches, prefix)]
            scored.replies = [*scored.replies, *part.replies]
            scored.failures |= part.failures
            traces += [trace._replace(graph=f"{prefix}{trace.graph}") for trace in part.traces.values()]
        scored.traces = dict(zip(scored.table["fact"].tolist(), traces, strict=True))
        return scored


def _pool(tables: list[pd.DataFrame]) -> BenchmarkResult:
    """Image ids restart in each data set, so a scene is named by its directory too."""
    if len(tables) == 1:
        return BenchmarkResult(tables[0])
    table = pd.concat(tables, ignore_index=True)
    table["scene"] = table["task"] + "/" + table["item"]
    repeated = table["fact"].duplicated()
    if not repeated.any():
        return BenchmarkResult(table)
    # Two runs on one bundle are not two sets of scenes.
    first_scene = table.groupby("fact")["scene"].transform("first")
    table["scene"] = first_scene.where(repeated).groupby(table["scene"]).transform("first").fillna(table["scene"])
    table.loc[repeated, "fact"] += "+" + table.groupby("fact").cumcount()[repeated].astype(str)
    warning = f"{count_of(int(repeated.sum()), 'fact')} also stand in an earlier directory, and count once for each"
    return BenchmarkResult(table, [warning])


def _renamed(records: Sequence[Identified], prefix: str) -> list[Identified]:
    return [record.model_copy(update={"id": prefix + record.id}) for record in records]


def load_benchmark(
    paths: Sequence[Path],
    model: str | None,
    judges: JudgeLoader,
    *,
    rescore: bool = False,
    judge: str | None = None,
    ask_about: str | None = None,
    use: Sequence[Path] = (),
    lexicon: Sequence[Path] = (),
    device: str | None = None,
) -> Benchmark:
    check_ask_about(ask_about)
    directories, words = load_directories(paths, use), load_lexicon(lexicon)
    loaded, signature = judges.for_answers(judge or (DEFAULT_JUDGE if rescore else RULES_ONLY), device, words)
    return XtcBench(directories, loaded, signature, words, rescore, ask_about)


_COLUMNS = {
    **{
        f"{side.upper()}{f' {kind}s' * bool(kind)}": f"{kind}/{side}".lstrip("/")
        for side in "gu"
        for kind in ("", *KINDS)
    },
    "CCTA": "ccta",
    "AW-CCTA": "aw_ccta",
}
_PAPER = PaperTable(
    "XTC-Bench",
    {"": _COLUMNS},
    "By XTC-Bench's own arithmetic, which pools the facts that have both scores.",
    scale=1,
    decimals=3,
    published_caveat="Their G and U are averages that are not pooled over facts.",
)
PLUGIN = Plugin(load_benchmark, bundle=BUNDLE, paper=_PAPER)
