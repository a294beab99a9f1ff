"""The demo's steps, each done by the code behind its own command."""

import gc
import shlex
import time
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from sgcore.errors import InputError, SgevalError
from sgcore.graph_files import read_graphs
from sgcore.images import load_image, save_png
from sgcore.io.atomic import atomic_write
from sgcore.io.json_files import write_records
from sgcore.io.paths import listed
from sgcore.lexicon import default_lexicon
from sgcore.run import RunFolder, Summary
from sgeval.analysis.results import load_run
from sgeval.benchmarks.scenegraph.build import facts_of
from sgeval.benchmarks.scenegraph.outputs import IMAGES
from sgeval.demo.stand_ins import STAND_INS
from sgeval.extractors.settings import Settings
from sgeval.metrics.judging.judge import DEFAULT_JUDGE
from sgeval.metrics.scores import has_failed
from sgeval.models.load import load_announced
from sgeval.models.settings import read_settings
from sgeval.models.under_test import ModelChoice, load_under_test
from sgeval.pipeline.build import build_folder, describe_suite
from sgeval.pipeline.evaluate import EvalOptions, evaluations
from sgeval.pipeline.extract import ExtractionJob, recorded_in_graphs, recorded_in_run
from sgeval.pipeline.run import InferenceJob
from sgeval.render.overlays import graph_overlays
from sgeval.render.report.writing import write_report
from sgeval.render.runs import show_facts, show_summary
from sgeval.support.console import say, warn

_EXTRACTED = "coffee"
_MAX_TOKENS = 32
_NOT_DRAWN = "The 'generated' images are stand-ins: copies of the photos with known edits. No model drew them."


class Demo:
    """`flags` are settings of the extractor. The model that answers is the extractor's VLM, on the same device."""

    def __init__(self, folder: Path, flags: Mapping[str, object], force: bool) -> None:
        self._folder, self._flags, self._force = folder, {**flags, "preset": "cpu"}, force
        self._photos, self._suite, self._outputs = folder / "photos", folder / "suite", folder / "outputs"
        self._run, self._report = RunFolder(folder / "run"), folder / "report.html"

    def run(self) -> Summary:
        started = time.monotonic()
        self._copy_photos()
        settings = self._extract_one()
        _free_models()
        self._build()
        self._make_stand_ins()
        self._answer(settings)
        _free_models()
        summary = self._evaluate(f"{settings.vlm} (answers) with stand-in images")
        _free_models()
        self._show_result(summary)
        _heading("6. Write the report")
        warn(*write_report([load_run(self._run.path)], self._report))
        say(f"Done in {time.monotonic() - started:.0f} s. The photos' credits are in {self._photos / 'CREDITS.md'}.")
        say(f"Every fact: sgeval facts {shlex.quote(str(self._run.path))} --all")
        say(f"The images behind each score: open {self._report} in a browser.")
        return summary

    def _copy_photos(self) -> None:
        if not self._force and not (self._photos / f"{_EXTRACTED}.jpg").exists() and listed(self._folder):
            raise InputError(
                f"{self._folder}: holds other files. Choose another folder, or pass --force to write into it."
            )
        for bundled in (files("sgeval.demo") / "photos").iterdir():
            with atomic_write(self._photos / bundled.name) as file:
                file.write(bundled.read_bytes())

    def _extract_one(self) -> Settings:
        _heading("1. Extract a scene graph from one photo, with no prompt to go by")
        output, overlays = self._folder / "extracted.jsonl", self._folder / "overlays" / "extracted"
        recorded = recorded_in_graphs(None if self._force else output)
        extractor = load_announced(read_settings(None, self._flags, False, recorded))
        photo = {_EXTRACTED: self._photos / f"{_EXTRACTED}.jpg"}
        if failures := ExtractionJob(photo, output, extractor, graph_overlays(overlays)).run(self._force).failures:
            raise SgevalError("; ".join(failures.values()))
        [graph] = read_graphs(output)
        say(f"  {graph.id}: {' '.join(fact.statement for fact in facts_of(graph, default_lexicon()))}")
        say(f"The graph is drawn in {overlays}. It is unchecked, so nothing is scored against it.")
        return extractor.settings

    def _build(self) -> None:
        _heading("2. Build prompts and questions from the photos' reference graphs (model-labelled)")
        source, references = self._folder / "graphs.jsonl", read_graphs(self._photos / "graphs.jsonl")
        # A category becomes each fact's task, so tables and the report name the edit.
        write_records(
            source, [g.model_copy(update={"category": f"stand-in: {STAND_INS[g.id].edit}"}) for g in references]
        )
        built = build_folder(source, self._suite, self._photos, self._force, default_lexicon())
        say(describe_suite(built))
        for prompt in built.suite.prompts:
            say(f"  {prompt.item}: {prompt.prompt}")

    def _make_stand_ins(self) -> None:
        _heading("3. Stand in for the model's drawings")
        say(_NOT_DRAWN)
        for scene, stand_in in STAND_INS.items():
            save_png(stand_in.make(load_image(self._photos / f"{scene}.jpg")), self._outputs / IMAGES / f"{scene}.png")
            say(f"  {scene}: {stand_in.edit}")

    def _answer(self, settings: Settings) -> None:
        _heading(f"4. Have {settings.vlm} answer the questions about the unedited photos")
        choice = ModelChoice(
            settings.vlm, None, _MAX_TOKENS, device=settings.device, dtype=settings.dtype, tiling=False
        )
        InferenceJob(self._suite, self._outputs, None, None, 0, None).run(load_under_test(choice), self._force)

    def _evaluate(self, model: str) -> Summary:
        _heading("5. Look for each fact in its stand-in, judge the answers, and score")
        settings = read_settings(None, self._flags, None, recorded_in_run(None if self._force else self._run.path))
        overlays = graph_overlays(self._folder / "overlays" / "stand-ins")
        options = EvalOptions(model=model, judge=DEFAULT_JUDGE, overlays=overlays)
        with evaluations(self._suite, self._outputs, self._run.path, settings, default_lexicon(), options) as [only]:
            return only.run(self._force)

    def _show_result(self, summary: Summary) -> None:
        table = self._run.read_facts()
        warn(*summary.warnings)
        _heading("The facts that failed (g: in the stand-in; u: in the model's answer)")
        show_facts(table[has_failed(table)], table["fact"])
        show_summary(summary)
        say(_NOT_DRAWN)


def _heading(text: str) -> None:
    say(f"\n{text}", "bold")


def _free_models() -> None:
    """Models sit in reference cycles, so one step's weights would stay in memory beside the next one's."""
    gc.collect()
