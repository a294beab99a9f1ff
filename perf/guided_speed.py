"""CPU time of guided extraction, and of blind extraction, against blind extraction with two views at full size.

GRAPHS holds the photos' reference graphs, such as GQA's.
"""

import time
from pathlib import Path

import click

from perf.harness import bundled_photo, hardware, report_target
from sgcore.graph import Graph, Node
from sgcore.graph_files import read_graphs
from sgcore.images import load_image
from sgcore.lexicon import default_lexicon
from sgeval.audit.findings import Sample
from sgeval.audit.images import photos_by_path
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import make_plan
from sgeval.extractors.settings import UNNAMED_EXTRACTION
from sgeval.models.load import load_model
from sgeval.models.settings import read_settings

TARGETS = {"guided": 6, "blind": 1.5}
WARM_UP = Graph(id="warm-up", nodes=[Node(id="1", label="teapot")])


def measure(name: str, settings: dict[str, object], graphs: dict[str, Graph], photos: dict[str, Path]) -> float:
    ready = load_model(read_settings(None, {"preset": "cpu", "device": "cpu", **settings}, guided=None), "extract")
    extractor = ready.model

    def seconds(graph: Graph, photo: Path) -> float:
        images, start = {graph.id: load_image(photo)}, time.process_time()
        if isinstance(extractor, GuidedExtractor):
            extractor.extract(images, {graph.id: make_plan(graph, default_lexicon())})
        else:
            extractor.extract(images)
        return time.process_time() - start

    seconds(WARM_UP, bundled_photo("chelsea"))  # loads the weights
    times = [seconds(graph, photos[item]) for item, graph in graphs.items()]
    print(f"{name}, {ready.settings.dtype}: {', '.join(f'{each:.1f}' for each in times)} CPU seconds")
    return sum(times)


@click.command(help=__doc__)
@click.argument("graphs", type=click.Path(exists=True, path_type=Path))
@click.option("--images", type=click.Path(exists=True, path_type=Path))
@click.option("--limit", default=5, help="Use a few photos of the report half.")
def main(graphs: Path, images: Path | None, limit: int) -> None:
    every = {graph.id: graph for graph in read_graphs(graphs)}
    chosen = {item: every[item] for item in Sample("report", limit).choose(every)}
    photos = photos_by_path(chosen.values(), graphs, images)
    print(hardware("cpu"))
    slow = measure("blind, two views at full size", dict(UNNAMED_EXTRACTION), chosen, photos)
    for extraction, target in TARGETS.items():
        ratio = slow / measure(extraction, {"extraction": extraction}, chosen, photos)
        report_target(f"{extraction}: {ratio:.2f} times less, of at least {target}", ratio >= target)


if __name__ == "__main__":
    main()
