"""Peak memory of one `sgeval extract` process after each image."""

import resource
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import click

from perf.harness import bundled_photo, hardware, report_target, timed
from sgcore.graph import Graph
from sgcore.images import find_images
from sgcore.io.journal import Journal
from sgeval.extractors.settings import Settings
from sgeval.models.load import load_model
from sgeval.pipeline.extract import ExtractionJob

TARGET_GB = 6
FLAT_WITHIN = 1.05


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


@click.command(help=__doc__)
@click.argument("images", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--limit", default=20)
@click.option("--overlay", type=click.Path(path_type=Path), help="Keep the overlays in this folder.")
def main(images: tuple[Path, ...], limit: int, overlay: Path | None) -> None:
    photos = list(find_images(images).values())[:limit] or [bundled_photo("coffee")] * limit
    ready, peaks, append = load_model(Settings(), "extract"), [], Journal.append

    def append_and_measure(journal: Journal, graph: Graph) -> None:
        append(journal, graph)
        peaks.append(peak_gb())

    with tempfile.TemporaryDirectory() as folder, patch.object(Journal, "append", append_and_measure):
        named = {f"{number:02}-{path.stem}": path for number, path in enumerate(photos)}
        seconds, _ = timed(lambda: ExtractionJob(named, Path(folder) / "graphs.jsonl", ready, overlay).run(force=False))
    growth = peaks[-1] / peaks[(len(peaks) - 1) // 2]
    print(f"{hardware(ready.settings.device)}, {ready.settings.dtype}: {seconds / len(peaks):.1f} s an image")
    print("peak GB after each image:", " ".join(f"{peak:.2f}" for peak in peaks))
    report_target(f"{peaks[-1]:.2f} GB, under {TARGET_GB}", peaks[-1] < TARGET_GB)
    report_target(f"all the images need {growth:.3f} times what half of them need", growth <= FLAT_WITHIN)


if __name__ == "__main__":
    main()
