"""Evaluation as a job: extract, match, judge, score, and write the run folder."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from benchmarks import xtc
from benchmarks.protocol import Origin
from benchmarks.scenegraph.outputs import Outputs, digests_of
from benchmarks.scenegraph.scoring import score_suite
from benchmarks.xtc.native import native_of_table, native_table
from benchmarks.xtc.questions import data_signature
from extractors.reach import Reach
from matching.refined import RefinedMatcher
from sgcore.facts import Side
from sgcore.graph import Graph
from sgcore.graph_files import image_path, image_reference
from sgcore.hashing import digest_json
from sgcore.journal import read_journal
from sgcore.json_files import write_record
from sgcore.lexicon import Lexicon
from sgcore.run import RunFolder, RunRecord, Summary
from sgcore.suite import Suite
from sgeval.extraction import ExtractionJob
from sgeval.judges import ReadyJudge
from sgeval.presets import ReadyExtractor
from sgeval.runs import begin_record, check_free, summary_of, write_run


@dataclass(frozen=True)
class Evaluation:
    """`extractor` is None where the outputs have no images."""

    suite: Suite
    suite_folder: Path
    outputs: Outputs
    model: str
    extractor: ReadyExtractor | None
    judge: ReadyJudge
    lexicon: Lexicon

    def write(self, folder: RunFolder, overlays: Path | None = None, force: bool = False) -> Summary:
        record, suite, answers = self._record(), self.suite, self.outputs.answers
        if not force:
            check_free(folder, record)
        write_record(folder.record, record)
        warnings, failures = suite.warnings + self.outputs.warnings, dict[str, str]()
        drawings = self._drawings(folder, overlays, warnings, failures)
        scored = score_suite(
            suite, self.model, drawings, answers, self.judge.judge, self.lexicon, Reach(self.lexicon), suite.benchmark
        )
        scored.warnings, scored.failures = warnings + scored.warnings, failures | scored.failures
        scored.references = [self._relinked(graph, folder) for graph in suite.graphs]
        if suite.benchmark == xtc.BENCHMARK:
            scored.native = native_of_table(scored.table)
            scored.tables = [native_table(scored.native)]
        summary = summary_of(record, scored)
        write_run(folder, record, scored, summary)
        return summary

    def _record(self) -> RunRecord:
        answers = self.outputs.answers
        asking = {
            digest_json(answer.settings): answer.settings for answer in (answers or {}).values() if answer.settings
        }
        suite = self.suite.digest
        parts = {
            "data": suite[:12],
            "extractor": self.extractor.fingerprint if self.extractor else "none",
            "matcher": RefinedMatcher.name,
            "lexicon": self.lexicon.digest[:12],
            "judge": "none" if answers is None else self.judge.signature,
            "ask": self.outputs.ask_about or "unstated",
        }
        if self.suite.benchmark == xtc.BENCHMARK:
            parts |= {"data": data_signature([[fact.fact for fact in self.suite.facts]]), "suite": suite[:12]}
        settings: dict[str, JsonValue] = {
            "extractor": self.extractor.settings.model_dump() if self.extractor else None,
            "answering": list(asking.values()),
        }
        images = digests_of(self.outputs.images or {})
        inputs = {"suite": suite} | {f"images/{item}": digest for item, digest in images.items()}
        if answers is not None:
            inputs["answers"] = digest_json({fact: answer.answer for fact, answer in answers.items()})
        models = (self.extractor.models if self.extractor else {}) | self.judge.models
        return begin_record(self.suite.benchmark, self.model, Origin(parts, inputs), models, settings)

    def _drawings(
        self, folder: RunFolder, overlays: Path | None, warnings: list[str], failures: dict[str, str]
    ) -> dict[str, Graph | Side] | None:
        images = self.outputs.images
        if not images or self.extractor is None:
            return None if images is None else {}
        report = ExtractionJob(images, folder.generated_graphs, self.extractor, overlays).run(force=True)
        failures |= report.unreadable | report.failed
        warnings += report.warnings
        drawings: dict[str, Graph | Side] = {graph.id: graph for graph in read_journal(folder.generated_graphs, Graph)}
        # A broken file is the model's failure to draw. Left out of G, it would be a way to raise G.
        drawings |= {item: Side.no_output("unreadable_image") for item in report.unreadable}
        drawings |= {item: Side(status="unscored", reason=message) for item, message in report.failed.items()}
        return {item: drawings[item] for item in images}

    def _relinked(self, graph: Graph, folder: RunFolder) -> Graph:
        image = image_path(graph, self.suite_folder)
        return graph.model_copy(update={"image": image_reference(image, folder.path)}) if image else graph
