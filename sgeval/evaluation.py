"""Evaluation as a job: extract, match, judge, score, and write the run folder."""

from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from pydantic import JsonValue

from benchmarks.scenegraph.outputs import Outputs
from benchmarks.scenegraph.scoring import BENCHMARK, score_suite
from matching.refined import RefinedMatcher
from metrics.scores import RESAMPLES, SEED, count_facts, estimate_metrics
from sgcore.errors import InputError
from sgcore.fact_table import SIDES, as_table, write_table
from sgcore.facts import Side
from sgcore.graph import Graph
from sgcore.graph_files import image_path, image_reference
from sgcore.hashing import digest_file, digest_json
from sgcore.journal import read_journal
from sgcore.json_files import read_record, write_record, write_records
from sgcore.lexicon import Lexicon
from sgcore.run import RunFolder, RunRecord, Summary
from sgcore.suite import Suite
from sgcore.wording import count_of, some_of
from sgeval import __version__
from sgeval.extraction import ExtractionJob
from sgeval.judges import ReadyJudge
from sgeval.presets import ReadyExtractor

_PACKAGES = ("torch", "transformers", "numpy", "scipy", "pandas", "pillow")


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
        record = self._record()
        _claim(folder, record, force)
        warnings, failures = list(self.outputs.warnings), dict[str, str]()
        drawings = self._drawings(folder, overlays, warnings, failures)
        scored = score_suite(self.suite, self.model, drawings, self.outputs.answers, self.judge.judge, self.lexicon)
        table = as_table(scored.facts)
        failures |= {fact.fact: fact.u.reason or "" for fact in scored.facts if fact.u.status == "unscored"}
        summary = Summary(
            benchmark=BENCHMARK,
            model=self.model,
            signature=str(record.settings["signature"]),
            facts=count_facts(table),
            metrics=estimate_metrics(table),
            warnings=warnings + scored.warnings + _unscored_warnings(table),
            failures=failures,
        )
        generated = [drawing for drawing in (drawings or {}).values() if isinstance(drawing, Graph)]
        write_records(folder.generated_graphs, generated)
        write_records(folder.reference_graphs, (self._relinked(graph, folder) for graph in self.suite.graphs))
        write_records(folder.matches, scored.matches)
        write_records(folder.judge_replies, scored.replies)
        write_table(folder.facts, table)
        write_record(folder.summary, summary)
        write_record(folder.record, record.model_copy(update={"state": "complete"}))
        return summary

    def _record(self) -> RunRecord:
        answers = self.outputs.answers
        asking = {
            digest_json(answer.settings): answer.settings for answer in (answers or {}).values() if answer.settings
        }
        suite = self.suite.digest
        parts = {
            "sgeval": __version__,
            "data": suite[:12],
            "extractor": self.extractor.fingerprint if self.extractor else "none",
            "matcher": RefinedMatcher.name,
            "lexicon": self.lexicon.digest[:12],
            "judge": "none" if answers is None else self.judge.signature,
            "bootstrap": f"{RESAMPLES}x{SEED}",
        }
        settings: dict[str, JsonValue] = {
            "signature": "|".join(f"{name}:{value}" for name, value in parts.items()),
            "extractor": self.extractor.settings.model_dump() if self.extractor else None,
            "answering": list(asking.values()),
        }
        images = (self.outputs.images or {}).items()
        inputs = {"suite": suite} | {f"images/{item}": digest_file(path) for item, path in images if path.is_file()}
        if answers is not None:
            inputs["answers"] = digest_json({fact: answer.answer for fact, answer in answers.items()})
        return RunRecord(
            state="running",
            benchmark=BENCHMARK,
            model=self.model,
            settings=settings,
            models=(self.extractor.models if self.extractor else {}) | self.judge.models,
            inputs=inputs,
            packages={"sgeval": __version__} | {name: version(name) for name in _PACKAGES},
        )

    def _drawings(
        self, folder: RunFolder, overlays: Path | None, warnings: list[str], failures: dict[str, str]
    ) -> dict[str, Graph | Side] | None:
        images = self.outputs.images
        if not images or self.extractor is None:
            return None if images is None else {}
        report = ExtractionJob(images, folder.generated_graphs, self.extractor, overlays).run(force=True)
        failures |= report.unreadable | report.failed
        if report.empty:
            warnings.append(
                f"nothing was found in {len(report.empty)} of {len(images)} images: {some_of(report.empty)}"
            )
        drawings: dict[str, Graph | Side] = {graph.id: graph for graph in read_journal(folder.generated_graphs, Graph)}
        # A broken file is the model's failure to draw. Left out of G, it would be a way to raise G.
        drawings |= {item: Side.no_output("unreadable_image") for item in report.unreadable}
        drawings |= {item: Side(status="unscored", reason=message) for item, message in report.failed.items()}
        return {item: drawings[item] for item in images}

    def _relinked(self, graph: Graph, folder: RunFolder) -> Graph:
        image = image_path(graph, self.suite_folder)
        return graph.model_copy(update={"image": image_reference(image, folder.path)}) if image else graph


def _claim(folder: RunFolder, record: RunRecord, force: bool) -> None:
    """Marks the folder as running. Only the same model under the same signature may resume a run."""
    if not force and folder.record.exists():
        earlier = read_record(folder.record, RunRecord)
        if (earlier.model, earlier.settings.get("signature")) != (record.model, record.settings["signature"]):
            raise InputError(
                f"{folder.path}: holds a different run ({earlier.model}, {earlier.settings.get('signature')}). "
                "Choose another folder, or pass --force to replace it."
            )
        if earlier.state == "complete" and earlier.inputs != record.inputs:
            raise InputError(
                f"{folder.path}: holds a finished run of other images or answers. "
                "Choose another folder, or pass --force, which extracts only what has changed."
            )
    elif not force and (taken := [path.name for path in folder.files if path.exists()]):
        raise InputError(
            f"{folder.path}: is not a run, but holds {some_of(taken)}. Choose another folder, or pass --force."
        )
    write_record(folder.record, record)


def _unscored_warnings(table: pd.DataFrame) -> list[str]:
    warnings = []
    for side in SIDES:
        if reasons := Counter(table.loc[table[f"{side}_status"] == "unscored", f"{side}_reason"]):
            listed = some_of([f"{reason} ({count})" for reason, count in reasons.most_common()])
            warnings.append(f"{count_of(reasons.total(), 'fact')} unscored and left out of {side.upper()}: {listed}")
    return warnings
