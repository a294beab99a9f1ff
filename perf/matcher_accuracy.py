"""How often the matcher finds the best alignment: on planted pairs, and against integer programming on real graphs.

SHARED holds `cases/matching/pairs.json`, `data/vrd-graphs`, `data/gqa-graphs` and `data/gqa-photos`.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

import click

from perf.harness import report_target
from perf.optimum import facts_preserved, most_facts
from perf.planting import SHAPES, Planted, muddled, plant, uniform_scene
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.lexicon import default_lexicon
from sgeval.matching.refined import RefinedMatcher

MATCHER = RefinedMatcher(default_lexicon())
MOST_NODES = 15


def planted_cases(path: Path) -> dict[str, list[Planted]]:
    return {
        family: [
            Planted(*(Graph(id="scene", **case[side]) for side in ("ground_truth", "prediction")), case["truth"])
            for case in cases
        ]
        for family, cases in json.loads(path.read_text()).items()
    }


def shortfall(case: Planted) -> int:
    found = MATCHER.match(case.reference, case.generated).scores["overall"].matched
    return max(facts_preserved(case.reference, case.generated, case.truth) - found, 0)


def cut_down(graph: Graph, random: Random) -> Graph:
    kept = {node.id for node in random.sample(graph.nodes, min(len(graph.nodes), MOST_NODES))}
    edges = [edge for edge in graph.edges if {edge.source, edge.target} <= kept]
    return Graph(id=graph.id, nodes=[node for node in graph.nodes if node.id in kept], edges=edges)


def perturbed_pairs(data: Path, seed: int) -> dict[str, Iterator[tuple[Graph, Graph]]]:
    random = Random(seed)
    vrd = read_graphs(data / "vrd-graphs" / "annotations_test.json")
    gqa = read_graphs(data / "gqa-graphs") + read_graphs(data / "gqa-photos" / "scene-graph-annotations.json")

    def pairs(graphs: list[Graph], labels: int = 0) -> Iterator[tuple[Graph, Graph]]:
        for graph in (cut_down(graph, random) for graph in graphs if graph.edges):
            if labels:
                nodes = [n.model_copy(update={"label": random.choice(("cat", "dog")[:labels])}) for n in graph.nodes]
                graph = graph.model_copy(update={"nodes": nodes})
            yield graph, cut_down(muddled(plant(graph, random, noise=1).generated, random), random)

    return {
        "VRD": pairs(vrd),
        "GQA": pairs(gqa * 20),
        "VRD, all under one label": pairs(vrd[:200], labels=1),
        "GQA, all under two labels": pairs(gqa * 5, labels=2),
    }


@click.command(help=__doc__)
@click.argument("shared", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=0)
def main(shared: Path, seed: int) -> None:
    families = planted_cases(shared / "cases" / "matching" / "pairs.json")
    for noisy, allowed in ((False, 0), (True, 1)):
        missed = [shortfall(c) > 0 for name, cases in families.items() if ("noisy" in name) == noisy for c in cases]
        title = f"planted, {'noisy' if noisy else 'noise-free'}: {len(missed) - sum(missed)} of {len(missed)} solved"
        report_target(title, sum(missed) <= allowed)
    for name, pairs in perturbed_pairs(shared / "data", seed).items():
        results = [(MATCHER.match(*pair), most_facts(*pair)) for pair in pairs]
        best = sum(match.scores["overall"].matched == most for match, most in results)
        proven = sum(bool(match.optimal) for match, _ in results)
        report_target(f"{name}: {best} of {len(results)} optimal, {proven} proven so", best >= 0.99 * len(results))
    random = Random(seed)
    for size in (12, 36):
        for noise in (0, 1):
            scenes = [
                uniform_scene(shape(size).edges, word) for shape in SHAPES.values() for word in ("behind", "beside")
            ]
            short = [shortfall(plant(scene, random, noise)) for scene in scenes]
            solved = f"{short.count(0)} of {len(short)} solved, {sum(short)} facts short"
            print(f"shapes of {size} identical objects, noise {noise}: {solved}")


if __name__ == "__main__":
    main()
