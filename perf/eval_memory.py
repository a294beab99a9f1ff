"""`sgeval eval` with answers only: its peak memory and time at a thousand scenes, and at ten thousand."""

import json
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import click

from perf.harness import command_peak_mb, report_target

LABELS = ("cup", "dog", "car", "chair", "bottle", "horse", "bench", "laptop", "kite", "boat", "vase", "clock", "bed")
COLORS = ("red", "green", "blue", "white", "black", "yellow")
PREDICATES = ("on", "beside", "in front of", "behind", "under")
SETTINGS = {"model": "some-model", "max_tokens": 256, "temperature": 0, "ask_about": "reference"}


def scene(number: int) -> dict[str, Any]:
    """Ten objects, a colour for each and ten relations: 30 facts."""
    random = Random(number)
    nodes = [
        {"id": str(n), "label": label, "box": [50 * n, 0, 50 * n + 40, 90], "attributes": {"color": [color]}}
        for n, (label, color) in enumerate(zip(random.sample(LABELS, 10), random.choices(COLORS, k=10), strict=True))
    ]
    edges = [{"source": str(n), "target": str((n + 1) % 10), "relation": random.choice(PREDICATES)} for n in range(10)]
    return {"id": str(number), "width": 640, "height": 480, "nodes": nodes, "edges": edges}


def write_study(folder: Path, scenes: int) -> None:
    """Answers are as `sgeval run` records them, and one in five is wrong."""
    (folder / "outputs").mkdir(parents=True)
    with (folder / "graphs.jsonl").open("w") as file:
        file.writelines(json.dumps(scene(number)) + "\n" for number in range(scenes))
    command_peak_mb("build", folder / "graphs.jsonl", "-o", folder / "suite")
    random, wrong = Random(0), {"object": LABELS, "attribute": COLORS, "relation": PREDICATES}
    with (folder / "suite/questions.jsonl").open() as facts, (folder / "outputs/answers.jsonl").open("w") as file:
        for fact in (fact for fact in map(json.loads, facts) if "question" in fact):
            said = random.choice(wrong[fact["kind"]] if random.random() < 0.2 else fact["gold"])
            answer = {name: fact[name] for name in ("fact", "item", "question")}
            file.write(json.dumps(answer | {"answer": said, "model": "some-model", "settings": SETTINGS}) + "\n")


@click.command(help=__doc__)
@click.option("--most", default=10_000, help="The scenes of the larger study.")
def main(most: int) -> None:
    found = []
    for scenes in (most // 10, most):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_study(folder, scenes)
            found.append(
                command_peak_mb("eval", folder / "suite", folder / "outputs", "--judge", "rules", "-o", folder / "run")
            )
            print(f"{scenes} scenes: {found[-1][0]:.1f} s, {found[-1][1]:.0f} MB")
    (few_seconds, few_mb), (seconds, peak) = found
    report_target(f"ten times the scenes in {peak / few_mb:.1f} times the memory", peak < 1000)
    report_target(f"and {seconds / few_seconds:.1f} times as long", seconds <= 12 * few_seconds)


if __name__ == "__main__":
    main()
