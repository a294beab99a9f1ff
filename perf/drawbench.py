"""Agreement, fact by fact, of `sgeval eval` with labels of Stable Diffusion's drawings of DrawBench prompts.

DATA holds `<category>/<number>/<model>_seed_0.jpg`. The reference graphs are model-labelled from the prompts' text,
and the facts from the images. A label says how many of the facts of one wording were drawn; unclear ones have none.
"""

import json
import shutil
from collections import Counter
from pathlib import Path

import click
import numpy as np

from perf.harness import report_target
from sgcore.facts import PASS_SCORE
from sgcore.graph_files import read_graphs
from sgcore.io.json_files import write_records
from sgcore.suite import SuiteFact, read_suite
from sgeval import load_run
from sgeval.cli import main as sgeval
from sgeval.metrics.bootstrap import estimate_ratios

GRAPHS, LABELS = (Path(__file__).with_name(f"drawbench_{name}.jsonl") for name in ("graphs", "labels"))
TARGET = 0.93


def wording(fact: SuiteFact, labels: dict[str, str]) -> str:
    first, last = labels[fact.nodes[0]], labels[fact.nodes[-1]]
    said = {"object": first, "attribute": f"{first} is {fact.gold[0]}", "relation": f"{first} {fact.gold[0]} {last}"}
    return said[fact.kind]


def evaluate(images: dict[str, Path], output: Path, extraction: str) -> dict[str, float | None]:
    """Each image is an item of its own. Gives each fact's g."""
    graphs = {graph.id: graph for graph in read_graphs(GRAPHS)}
    (output / "outputs" / "images").mkdir(parents=True, exist_ok=True)
    for item, image in images.items():
        shutil.copyfile(image, output / "outputs" / "images" / f"{item}.jpg")
    references = [
        graphs["-".join(image.parts[-3:-1])].model_copy(update={"id": item}) for item, image in images.items()
    ]
    write_records(output / "graphs.jsonl", references)
    suite, run = output / "suite", output / extraction
    places = [suite, output / "outputs", "-o", run, "--overlay", output / f"{extraction}-overlays"]
    for command in (["build", output / "graphs.jsonl", "-o", suite], ["eval", *places, "--extraction", extraction]):
        sgeval([*map(str, command), "--force"], standalone_mode=False)
    facts = load_run(run).facts
    return {fact: None if np.isnan(g) else g for fact, g in zip(facts["fact"], facts["g"].astype(float), strict=True)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default="perf-output/drawbench")
@click.option("--half", type=click.Choice(["fit", "report"]), default="report")
@click.option("--extraction", type=click.Choice(["guided", "blind"]), default="guided")
def main(data: Path, output: Path, half: str, extraction: str) -> None:
    entries = [entry for entry in map(json.loads, LABELS.read_text().splitlines()) if entry["half"] == half]
    labelled = {entry["image"].removesuffix("_seed_0.jpg").replace("/", "-"): entry for entry in entries}
    scores = evaluate({item: data / entry["image"] for item, entry in labelled.items()}, output / half, extraction)
    suite, sums = read_suite(output / half / "suite"), []
    for graph in suite.graphs:
        labels, drawn = {node.id: node.label for node in graph.nodes}, labelled[graph.id]["drawn"]
        own = [(wording(fact, labels), scores[fact.fact]) for fact in suite.facts if fact.item == graph.id]
        passed = Counter(said for said, g in own if g is not None and g >= PASS_SCORE)
        failed = Counter(said for said, g in own if g is not None and g < PASS_SCORE)
        asked = Counter(said for said, _ in own if said in drawn)
        # A fact with no score agrees with neither label.
        right = {s: (min(passed[s], drawn[s]), min(failed[s], asked[s] - drawn[s])) for s in asked}
        for said in (said for said in asked if sum(right[said]) < asked[said]):
            print(f"{graph.id}: {said}: {passed[said]} passed, {drawn[said]} of {asked[said]} drawn")
        sums.append([*np.sum(list(right.values()), axis=0), sum(drawn.values()), asked.total()])
    found = estimate_ratios(
        np.array(sums, dtype=float),
        lambda total: {
            "agreement": (total[:, 0] + total[:, 1]) / total[:, 3],
            "drawn facts accepted": total[:, 0] / total[:, 2],
            "other facts rejected": total[:, 1] / (total[:, 3] - total[:, 2]),
            "control: agreement of accepting every fact": total[:, 2] / total[:, 3],
        },
    )
    print(f"{len(sums)} images, {sum(row[3] for row in sums)} labelled facts, {extraction}")
    for name, estimate in found.items():
        print(f"{name}: {estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})")
    report_target(f"agreement of at least {TARGET}", (found["agreement"].value or 0) >= TARGET)


if __name__ == "__main__":
    main()
