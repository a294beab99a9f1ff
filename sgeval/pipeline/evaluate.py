"""Evaluation as a job: extract, match, judge, score, and write the run folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from sgcore.facts import Side
from sgcore.graph import Graph
from sgcore.graph_files import relinked
from sgcore.ids import digest_json
from sgcore.io.atomic import exclusive
from sgcore.io.journal import read_journal
from sgcore.lexicon import Lexicon
from sgcore.run import RunFolder, RunRecord, Summary
from sgcore.suite import Suite
from sgcore.traces import SideImages
from sgeval.benchmarks import xtc
from sgeval.benchmarks.protocol import BenchmarkResult, RunIdentity
from sgeval.benchmarks.scenegraph.generation import plans_of
from sgeval.benchmarks.scenegraph.outputs import Outputs, digests_of
from sgeval.benchmarks.scenegraph.scoring import requests_of, score_suite
from sgeval.benchmarks.xtc.native import native_of_table, native_table
from sgeval.benchmarks.xtc.questions import data_signature
from sgeval.extractors.coverage import ExtractorCoverage
from sgeval.extractors.guided.plan import Plan
from sgeval.judges.text import ReadyJudge
from sgeval.matching.refined import RefinedMatcher
from sgeval.metrics.parsers.reply import reader_signature
from sgeval.models.extractor import Extractors
from sgeval.pipeline.extract import ExtractionJob
from sgeval.pipeline.score import begin_record, check_free, mark_running, summary_of, write_run
from sgeval.pipeline.shards import Shard, ShardStatus
from sgeval.support.console import note


@dataclass(frozen=True)
class Evaluation:
    """`extractor` is None where the outputs have no images."""

    suite: Suite
    suite_folder: Path
    outputs: Outputs
    model: str
    extractor: Extractors | None
    judge: ReadyJudge
    lexicon: Lexicon
    shard: Shard | None = None

    @cached_property
    def _plans(self) -> dict[str, Plan] | None:
        return plans_of(self.suite, self.lexicon) if self.extractor and self.extractor.is_guided else None

    def write(self, folder: RunFolder, overlays: Path | None = None, force: bool = False) -> Summary:
        with exclusive(folder.path, note):
            record, suite, answers = self._record(), self.suite, self.outputs.answers
            vocabulary = self.extractor.settings.vocabulary if self.extractor else []
            coverage = ExtractorCoverage(self.lexicon, vocabulary) if self._plans is None else None
            items = [graph.id for graph in suite.whole.graphs]
            mark = ShardStatus(folder.path, "run", self.shard, items, record.inputs["suite"], force)
            if not force:
                check_free(folder, record)
            mark.begin()
            mark_running(folder, record)
            # First, since a judge that refuses our key should say so before hours of extraction.
            self.judge.judge.judge_batch(requests_of(suite, answers))
            warnings, failures = suite.warnings + self.outputs.warnings, dict[str, str]()
            drawings = self._drawings(folder, overlays, warnings, failures)
            scored = score_suite(
                suite,
                self.model,
                drawings,
                answers,
                self.judge.judge,
                self.lexicon,
                coverage,
                suite.benchmark,
            )
            scored.warnings, scored.failures = warnings + scored.warnings, failures | scored.failures
            scored.references = [relinked(graph, self.suite_folder, folder.path) for graph in suite.graphs]
            # An image that gave no graph is still worth a look.
            images = self.outputs.images or {}
            for fact, trace in scored.traces.items():
                scored.traces[fact] = trace._replace(generated=SideImages.of(images.get(trace.graph or "")))
            add_native(scored, suite.benchmark)
            summary = summary_of(record, scored)
            write_run(folder, record, scored, summary)
            mark.finish(scored.failures, scored.warnings)
        return summary

    def count_calls(self, folder: RunFolder) -> dict[str, int]:
        images = self.outputs.images or {}
        extraction = self.extractor and ExtractionJob(
            images, folder.generated_graphs, self.extractor, None, self._plans
        )
        unsettled = self.judge.judge.beyond_rules(requests_of(self.suite, self.outputs.answers))
        return {
            "images_to_extract": extraction.count_waiting() if extraction else 0,
            "answers_to_judge": len(unsettled),
        }

    def _record(self) -> RunRecord:
        answers = self.outputs.answers
        asking = {
            digest_json(answer.settings): answer.settings for answer in (answers or {}).values() if answer.settings
        }
        suite = self.suite.whole.digest
        parts = {
            "data": suite[:12],
            "extractor": self.extractor.fingerprint if self.extractor else "none",
            "matcher": RefinedMatcher.name,
            "lexicon": self.lexicon.digest[:12],
            "judge": "none" if answers is None else self.judge.signature,
            "ask": self.outputs.ask_about or "unstated",
        }
        if self.suite.benchmark == xtc.BENCHMARK:
            parts |= {"data": data_signature([[fact.fact for fact in self.suite.whole.facts]]), "suite": suite[:12]}
        if self.extractor and self.extractor.extraction:
            parts["extraction"] = self.extractor.extraction
        if answers is not None:
            parts["replies"] = reader_signature()
        if self.suite.samples > 1:
            parts["samples"] = str(self.suite.samples)
        drawing = {digest_json(d.maker): d.maker for d in self.outputs.drawings.values()}
        settings: dict[str, JsonValue] = {
            "extractor": self.extractor.settings.model_dump() if self.extractor else None,
            "answering": list(asking.values()),
            "drawing": list(drawing.values()),
            "seeds": {item: drawn.seed for item, drawn in self.outputs.drawings.items()},
        }
        images = digests_of(self.outputs.images or {})
        inputs = {"suite": suite} | {f"images/{item}": digest for item, digest in images.items()}
        if answers is not None:
            inputs["answers"] = digest_json({fact: answer.answer for fact, answer in answers.items()})
        models = (self.extractor.models if self.extractor else {}) | self.judge.models
        return begin_record(
            self.suite.benchmark,
            self.model,
            RunIdentity(parts, inputs),
            models,
            settings,
            self.shard and str(self.shard),
        )

    def _drawings(
        self, folder: RunFolder, overlays: Path | None, warnings: list[str], failures: dict[str, str]
    ) -> dict[str, Graph | Side] | None:
        images = self.outputs.images
        if images is None:
            return None
        items = {graph.id for graph in self.suite.graphs} - images.keys()
        absent: dict[str, Graph | Side] = {}
        for item, drawn in self.outputs.drawings.items():
            if item in items and drawn.error:
                absent[item], failures[item] = Side(status="unscored", reason=drawn.error), drawn.error
            elif item in items and drawn.withheld:
                absent[item] = Side.no_output(f"{drawn.withheld}_image")
        if not images or self.extractor is None:
            return absent
        report = ExtractionJob(images, folder.generated_graphs, self.extractor, overlays, self._plans).run(force=True)
        failures |= report.unreadable | report.failed
        warnings += report.warnings
        drawings: dict[str, Graph | Side] = {graph.id: graph for graph in read_journal(folder.generated_graphs, Graph)}
        # A broken file is the model's failure to draw. Left out of G, it would be a way to raise G.
        drawings |= {item: Side.no_output("unreadable_image") for item in report.unreadable}
        drawings |= {item: Side(status="unscored", reason=message) for item, message in report.failed.items()}
        return absent | {item: drawings[item] for item in sorted(images)}


def add_native(scored: BenchmarkResult, benchmark: str) -> None:
    if benchmark == xtc.BENCHMARK:
        scored.native = native_of_table(scored.table)
        scored.tables = [native_table(scored.native)]
