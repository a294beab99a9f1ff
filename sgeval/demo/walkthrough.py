"""The demo's six steps, each done by the code behind its own command."""

import shlex
import time
from collections.abc import Callable
from importlib.resources import as_file, files
from pathlib import Path

import pandas as pd

from sgcore.errors import InputError, SgevalError
from sgcore.graph_files import read_graphs
from sgcore.images import load_image, save_png
from sgcore.lexicon import default_lexicon
from sgcore.paths import listed
from sgcore.run import RunFolder, Summary
from sgcore.wording import as_score
from sgeval.answering import AnsweringJob
from sgeval.api import load_run
from sgeval.benchmarks.scenegraph.outputs import IMAGES, read_outputs
from sgeval.building import build_folder, describe_suite
from sgeval.console import say, show_table, warn
from sgeval.demo.edits import Edit
from sgeval.evaluation import Evaluation
from sgeval.examinees import prepare_examinee
from sgeval.exams import exam_of
from sgeval.extracting import Extractors
from sgeval.extraction import ExtractionJob
from sgeval.extractors.settings import Settings
from sgeval.judges import DEFAULT_JUDGE, prepare_judge
from sgeval.metrics.estimates import estimate_metrics
from sgeval.metrics.scores import has_failed
from sgeval.presets import read_settings
from sgeval.report.writing import write_report
from sgeval.resuming import recorded_in_graphs, recorded_in_run
from sgeval.run_display import show_facts, show_summary

# Two of scikit-image's sample photos, both CC0: the coffee by Rachel Michetti, the camera by Lav Varshney.
EDITS = {"coffee": [Edit("dining table"), Edit("spoon", removes=True)], "camera": []}

_MAX_TOKENS = 32
# Lower than the default, which would leave two photos with few facts.
_MIN_CONFIDENCE = 0.6
_REPORT = "report.html"
_STAND_INS = "The 'generated' images are stand-ins: copies of the photos with known edits. No model drew them."


def run_demo(
    folder: Path, open_extractor: Callable[[Settings], Extractors], flags: dict[str, object], force: bool
) -> Summary:
    started, flags = time.monotonic(), flags | {"preset": "cpu"}
    photos, graphs, outputs = folder / "photos", folder / "graphs.jsonl", folder / "outputs"
    if not force and not (photos / "coffee.png").exists() and listed(folder):
        raise InputError(f"{folder}: holds other files. Choose another folder, or pass --force to write into it.")

    say("\n1. Extract a reference graph from each photo, blind", "bold")
    ready = open_extractor(read_settings(None, flags, False, recorded_in_graphs(None if force else graphs)))
    _extract_references(photos, graphs, ready, folder / "overlays" / "reference", force)

    say(f"\n2. Build prompts and questions, from the facts with a confidence of {_MIN_CONFIDENCE} or more", "bold")
    suite = build_folder(graphs, folder / "suite", None, force, default_lexicon(), None, _MIN_CONFIDENCE).suite
    say(describe_suite(suite))
    for prompt in suite.prompts:
        say(f"  {prompt.item}: {prompt.prompt}")

    say("\n3. Stand in for the model's drawings", "bold")
    say(_STAND_INS)
    for graph in suite.graphs:
        picture = load_image(photos / f"{graph.id}.png")
        for edit in EDITS[graph.id]:
            picture = edit.apply(picture, graph)
        save_png(picture, outputs / IMAGES / f"{graph.id}.png")
        say(f"  {graph.id}: {_edits_of(graph.id)}")

    settings = ready.settings
    say(f"\n4. Have {settings.vlm} answer the questions about the photos", "bold")
    examinee = prepare_examinee(settings.vlm, settings.device, settings.dtype, tiling=False, max_tokens=_MAX_TOKENS)
    AnsweringJob(exam_of(suite, folder / "suite", outputs, "reference"), examinee, outputs, force).run()

    say("\n5. Look for each reference's facts in its stand-in, match, judge and score", "bold")
    run, lexicon = RunFolder(folder / "run"), default_lexicon()
    ready = open_extractor(read_settings(None, flags, None, recorded_in_run(None if force else run.path)))
    judge = prepare_judge(DEFAULT_JUDGE, settings.device, lexicon)
    model = f"{settings.vlm} (answers) with stand-in images"
    evaluation = Evaluation(suite, folder / "suite", read_outputs(outputs, suite), model, ready, judge, lexicon)
    summary = evaluation.write(run, folder / "overlays" / "generated", force)
    _show_result(summary, run.read_facts())

    say("\n6. Write the report", "bold")
    for warning in write_report([load_run(run.path)], folder / _REPORT):
        warn(warning)
    say(f"\nDone in {time.monotonic() - started:.0f} s. The graphs are drawn in {folder / 'overlays'}.")
    say(f"Every fact: sgeval facts {shlex.quote(str(run.path))} --all")
    say(f"The pictures behind each score: open {folder / _REPORT} in a browser.")
    return summary


def _edits_of(item: str) -> str:
    return ", and ".join(map(str, EDITS[item])) or "unedited"


def _extract_references(photos: Path, graphs: Path, ready: Extractors, overlays: Path, force: bool) -> None:
    paths = {name: photos / f"{name}.png" for name in EDITS}
    for path in paths.values():
        with as_file(files("sgeval.demo") / "photos" / path.name) as bundled:
            save_png(load_image(bundled), path)
    report = ExtractionJob(paths, graphs, ready, overlays).run(force)
    if failures := report.unreadable | report.failed:
        raise SgevalError("; ".join(failures.values()))
    for graph in read_graphs(graphs):
        attributes = sum(len(node.attributes) for node in graph.nodes)
        say(f"  {graph.id}: objects {len(graph.nodes)}, attributes {attributes}, relations {len(graph.edges)}")


def _show_result(summary: Summary, table: pd.DataFrame) -> None:
    for warning in summary.warnings:
        warn(warning)
    say("\nThe facts that failed (g: in the stand-in image; u: in the model's answer)", "bold")
    show_facts(table[has_failed(table)], table["fact"])
    rows = []
    for item, facts in table.groupby("item", sort=False):
        metrics = estimate_metrics(facts)
        rows.append((item, _edits_of(item), as_score(metrics["g"].value), as_score(metrics["u"].value)))
    show_table(("Photo", "Stand-in", "G", "U"), rows)
    show_summary(summary)
    say(_STAND_INS)
