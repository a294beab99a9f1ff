"""The demo's six steps, each done by the code behind its own command."""

import shlex
import time
from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from skimage.restoration import inpaint_biharmonic

from sgcore.errors import InputError, SgevalError
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.images import load_image, save_png
from sgcore.io.paths import listed
from sgcore.lexicon import default_lexicon
from sgcore.protocols import Mask
from sgcore.run import RunFolder, Summary
from sgcore.wording import as_score
from sgeval.analysis.results import load_run
from sgeval.benchmarks.scenegraph.outputs import IMAGES
from sgeval.metrics.estimates import estimate_metrics
from sgeval.metrics.judging.judge import DEFAULT_JUDGE
from sgeval.metrics.scores import has_failed
from sgeval.models.extractor import LoadedExtractor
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
from sgeval.support.console import say, show_table, warn

# Known faults, planted in a copy of a photo.

_BLUE_HUE = 155  # of Pillow's 255
_COLORFUL = 70
_REMOVAL_MARGIN = 8


@dataclass(frozen=True)
class PlantedEdit:
    """Removes an object, or paints it blue."""

    label: str
    removes: bool = False

    def __str__(self) -> str:
        return f"the {self.label} is {'removed' if self.removes else 'recoloured blue'}"

    def apply(self, photo: Image.Image, graph: Graph) -> Image.Image:
        """The object is found by the mask that was just extracted for it."""
        mask = next((node.mask for node in graph.nodes if node.label == self.label), None)
        if mask is None:
            raise SgevalError(
                f"the extractor found no {self.label} in the demo photo {graph.id!r}. Try --dtype float32."
            )
        return (_removed if self.removes else _recoloured)(photo, mask.to_mask())


def _recoloured(photo: Image.Image, mask: Mask) -> Image.Image:
    pixels = np.array(photo.convert("HSV"))
    generated = ndimage.binary_dilation(mask, iterations=2) & (pixels[..., 1] > _COLORFUL)
    pixels[generated, 0] = _BLUE_HUE
    shifted = Image.frombytes("HSV", photo.size, pixels.tobytes()).convert("RGB")
    return Image.composite(shifted, photo, Image.fromarray(generated))


def _removed(photo: Image.Image, mask: Mask) -> Image.Image:
    hole = ndimage.binary_dilation(mask, iterations=_REMOVAL_MARGIN)
    filled = inpaint_biharmonic(np.asarray(photo), hole, channel_axis=-1)  # type: ignore[no-untyped-call,unused-ignore]
    return Image.fromarray(np.rint(filled * 255).astype(np.uint8))


# Two of scikit-image's sample photos, both CC0: the coffee by Rachel Michetti, the camera by Lav Varshney.
EDITS = {"coffee": [PlantedEdit("dining table"), PlantedEdit("spoon", removes=True)], "camera": []}

_MAX_TOKENS = 32
# Lower than the default, which would leave two photos with few facts.
_MIN_CONFIDENCE = 0.6
_REPORT = "report.html"
_STAND_INS = "The 'generated' images are stand-ins: copies of the photos with known edits. No model drew them."


def run_demo(folder: Path, flags: dict[str, object], force: bool) -> Summary:
    started, flags = time.monotonic(), flags | {"preset": "cpu"}
    photos, graphs, outputs = folder / "photos", folder / "graphs.jsonl", folder / "outputs"
    if not force and not (photos / "coffee.png").exists() and listed(folder):
        raise InputError(f"{folder}: holds other files. Choose another folder, or pass --force to write into it.")

    say("\n1. Extract a reference graph from each photo, blind", "bold")
    loaded = load_announced(read_settings(None, flags, False, recorded_in_graphs(None if force else graphs)))
    _extract_references(photos, graphs, loaded, folder / "overlays" / "reference", force)

    say(f"\n2. Build prompts and questions, from the facts with a confidence of {_MIN_CONFIDENCE} or more", "bold")
    built = build_folder(graphs, folder / "suite", None, force, default_lexicon(), None, _MIN_CONFIDENCE)
    suite = built.suite
    say(describe_suite(built))
    for prompt in suite.prompts:
        say(f"  {prompt.item}: {prompt.prompt}")

    say("\n3. Stand in for the model's images", "bold")
    say(_STAND_INS)
    for graph in suite.graphs:
        image = load_image(photos / f"{graph.id}.png")
        for edit in EDITS[graph.id]:
            image = edit.apply(image, graph)
        save_png(image, outputs / IMAGES / f"{graph.id}.png")
        say(f"  {graph.id}: {_edits_of(graph.id)}")

    settings = loaded.settings
    say(f"\n4. Have {settings.vlm} answer the questions about the photos", "bold")
    tested = load_under_test(ModelChoice(settings.vlm, None, _MAX_TOKENS, 0, settings.device, settings.dtype, False))
    InferenceJob(folder / "suite", outputs, None, None, 0, None).run(tested, force)

    say("\n5. Look for each reference's facts in its stand-in, match, judge and score", "bold")
    run, overlays = RunFolder(folder / "run"), graph_overlays(folder / "overlays" / "generated")
    guided = read_settings(None, flags, None, recorded_in_run(None if force else run.path))
    model = f"{settings.vlm} (answers) with stand-in images"
    chosen = EvalOptions(model=model, judge=DEFAULT_JUDGE, overlays=overlays)
    with evaluations(folder / "suite", outputs, run.path, guided, default_lexicon(), chosen) as [evaluation]:
        summary = evaluation.run(force)
    _show_result(summary, run.read_facts())

    say("\n6. Write the report", "bold")
    warn(*write_report([load_run(run.path)], folder / _REPORT))
    say(f"\nDone in {time.monotonic() - started:.0f} s. The graphs are drawn in {folder / 'overlays'}.")
    say(f"Every fact: sgeval facts {shlex.quote(str(run.path))} --all")
    say(f"The images behind each score: open {folder / _REPORT} in a browser.")
    return summary


def _edits_of(item: str) -> str:
    return ", and ".join(map(str, EDITS[item])) or "unedited"


def _extract_references(photos: Path, graphs: Path, loaded: LoadedExtractor, overlays: Path, force: bool) -> None:
    paths = {name: photos / f"{name}.png" for name in EDITS}
    for path in paths.values():
        with as_file(files("sgeval.cli") / "photos" / path.name) as bundled:
            save_png(load_image(bundled), path)
    report = ExtractionJob(paths, graphs, loaded, graph_overlays(overlays)).run(force)
    if failures := report.failures:
        raise SgevalError("; ".join(failures.values()))
    for graph in read_graphs(graphs):
        attributes = sum(len(node.attributes) for node in graph.nodes)
        say(f"  {graph.id}: objects {len(graph.nodes)}, attributes {attributes}, relations {len(graph.edges)}")


def _show_result(summary: Summary, table: pd.DataFrame) -> None:
    warn(*summary.warnings)
    say("\nThe facts that failed (g: in the stand-in image; u: in the model's answer)", "bold")
    show_facts(table[has_failed(table)], table["fact"])
    rows = []
    for item, facts in table.groupby("item", sort=False):
        metrics = estimate_metrics(facts)
        rows.append((item, _edits_of(item), as_score(metrics["g"].value), as_score(metrics["u"].value)))
    show_table(("Photo", "Stand-in", "G", "U"), rows)
    show_summary(summary)
    say(_STAND_INS)
