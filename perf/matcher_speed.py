"""The refined matcher against `--method xtc` run as XTC-Bench runs it, and its time and memory as inputs grow.

XTC-Bench calls the encoder once for each attribute value, and once each for a graph's labels and edges, with no cache.
"""

import tempfile
from pathlib import Path
from random import Random

import click
import numpy as np

from perf.harness import command_peak_mb, report_target, timed
from perf.planting import SHAPES, Planted, plant, random_scene, uniform_scene
from sgcore.io.json_files import write_records
from sgcore.lexicon import default_lexicon
from sgeval.matching.refined import RefinedMatcher
from sgeval.matching.xtc import Texts, XtcMatcher
from sgeval.models.embeddings import DEFAULT_EMBEDDER, CachedEmbedder
from sgeval.models.local.checkpoints import find_checkpoint


def ten_object_pairs(count: int, random: Random) -> list[Planted]:
    """Every other one is noisy."""
    return [plant(random_scene(random, 10, graph_id=str(number)), random, number % 2) for number in range(count)]


def refined_seconds(cases: list[Planted]) -> float:
    matcher = RefinedMatcher(default_lexicon(), CachedEmbedder(DEFAULT_EMBEDDER))
    return timed(lambda: [matcher.match(case.reference, case.generated).id for case in cases])[0] / len(cases)


def xtc_seconds(cases: list[Planted]) -> tuple[float, float]:
    """For each pair: embedding, and all the rest."""
    from sgeval.models.local.embedder import SentenceEmbedder

    encoder = SentenceEmbedder(find_checkpoint(DEFAULT_EMBEDDER))
    matcher, vector = XtcMatcher(default_lexicon(), encoder), dict[str, np.ndarray]()

    def embed() -> None:
        for graph in (graph for case in cases for graph in (case.reference, case.generated)):
            texts = Texts(graph)
            values = [[text] for found in texts.attributes.values() for text in found.values()]
            edges = sorted({edge[0] for found in texts.edges.values() for edge in found})
            for batch in filter(None, ([node.label for node in graph.nodes], edges, *values)):
                vector.update(zip(batch, encoder.embed(batch), strict=True))

    def match() -> None:
        for case in cases:
            matcher.match(case.reference, case.generated, lambda first, second: float(vector[first] @ vector[second]))

    return timed(embed)[0] / len(cases), timed(match)[0] / len(cases)


def match_peak_mb(count: int, random: Random) -> tuple[float, float]:
    """Seconds and peak memory of `sgeval match`, with the generated graphs in the reverse order."""
    with tempfile.TemporaryDirectory() as folder:
        reference, generated, matches = (
            Path(folder) / f"{name}.jsonl" for name in ("reference", "generated", "matches")
        )
        cases = ten_object_pairs(200, random)
        for path, side, ids in ((reference, "reference", range(count)), (generated, "generated", range(count)[::-1])):
            write_records(path, (getattr(cases[n % 200], side).model_copy(update={"id": str(n)}) for n in ids))
        return command_peak_mb("match", reference, generated, "-o", matches)


@click.command(help=__doc__)
@click.option("--pairs", default=2000)
def main(pairs: int) -> None:
    random = Random(0)
    # First, while this process is small: a child's peak starts from its parent's.
    (_, few), (seconds, many) = (match_peak_mb(count, random) for count in (pairs, 10 * pairs))
    report_target(f"{10 * pairs} pairs in {seconds:.0f} s and {many:.0f} MB; {pairs} in {few:.0f} MB", many < 1.1 * few)

    for size, count in ((10, 200), (100, 10), (1000, 2)):
        exact, noisy = (
            refined_seconds([plant(random_scene(random, size), random, noise) for _ in range(count)])
            for noise in (0, 1)
        )
        print(f"{size} nodes: {1000 * exact:.1f} ms for a copy, {1000 * noisy:.1f} ms with noise")
    scenes = [uniform_scene(shape(300).edges, word) for shape in SHAPES.values() for word in ("behind", "beside")]
    scenes.append(random_scene(random, 300, labels=1))
    slowest = max(refined_seconds([plant(scene, random, noise)]) for scene in scenes for noise in (0, 1))
    report_target(f"300 nodes of one label, the slowest of {2 * len(scenes)} pairs: {slowest:.1f} s", slowest < 5)

    cases = ten_object_pairs(pairs, random)
    ours = refined_seconds(cases)
    embedding, rest = xtc_seconds(cases)
    print(f"ms a pair: refined {1000 * ours:.2f}; xtc {1000 * embedding:.0f} embedding and {1000 * rest:.2f} the rest")
    report_target(f"{(embedding + rest) / ours:.0f} times the speed of xtc", (embedding + rest) / ours >= 100)
    report_target(f"{rest / ours:.2f} times its speed without embedding", rest >= ours)


if __name__ == "__main__":
    main()
