"""Scoring an invented UniG2U study of 3,000 items and of ten times that; and its parsers on long answers."""

import json
import random
import tempfile
import warnings
from functools import partial
from pathlib import Path

import click
from PIL import Image

import sgeval
from perf.harness import report_target, timed
from sgcore.lexicon.words import words
from sgeval.benchmarks.unig2u.results import split_options
from sgeval.benchmarks.unig2u.scoring import mark_value
from sgeval.benchmarks.unig2u.tasks import GTA, RUNS, TASKS, Task
from sgeval.metrics.parsers.choice import read_label
from sgeval.metrics.parsers.number import read_labelled_number, read_number
from sgeval.metrics.parsers.route import read_moves, read_route

# By form: the gold, a right answer and a wrong one.
ANSWERS = {
    "value": ("40", "41", "50"),
    "route": ("1", "North: 1\nEast: 2", "South: 1"),
    "times": ("1", "Car: 1\nPerson: 2", "Car: 7"),
    "moves": ('["up", "left", "up"]', '["up", "left", "up"]', '["down"]'),
    "patch": ("1", '{"choice": 1}', '{"choice": 0}'),
    "shape": ("", "cat", "dog"),
    "scene": ("", "Forest", "Ocean"),
}
PARSERS = {
    "number": read_number,
    "labelled number": partial(read_labelled_number, label="car"),
    "chart value": partial(mark_value, gold="Norway"),
    "route": read_route,
    "moves": read_moves,
    "label": partial(read_label, labels=["cat", "Sand_dune"]),
    "options": split_options,
}
REPEATED = ("1", "1,", " ", "[", '["up", ', "\\boxed{\\frac{\\sqrt{2}}{3}", "North: 1\n", "Car: ", "not a cat ", "A: ")


def row(task: Task, doc: int, is_right: bool) -> dict[str, object]:
    gold, right, wrong = ANSWERS.get(task.form, ("B", "The answer is B.", "C"))
    return {
        "doc_id": doc,
        "target": gold,
        "filtered_resps": [right if is_right else wrong],
        "input": f"Which is item {doc}? A: cup B: pot C: jug D: pan",
        "input_media": [("cat-1-Forest-Easy-1.png", "dog-1-Ocean-Easy-1.png")[doc % 2]] if task.is_illusion else [],
        task.metric: {"score": float(is_right), "gt_ns": 1, "gt_ew": 2, "gt_car": 1, "gt_person": 2},
    }


def write_study(folder: Path, scale: int) -> None:
    chance, replies = random.Random(0), []
    for run in RUNS:
        for task in TASKS:
            name = task.gta_name if run == GTA else task.name
            (place := folder / run / name).mkdir(parents=True)
            rows = (json.dumps(row(task, doc, chance.random() < 0.6)) for doc in range(task.size * scale))
            (place / f"20260101_000000_samples_{name}.jsonl").write_text("\n".join(rows))
            for doc in range(task.size * scale if run == GTA else 0):
                Image.new("RGB", (8, 8), doc).save(place / f"{doc}.png")
                (place / f"{doc}_metadata.json").write_text(json.dumps({"generated_images": [f"{place}/{doc}.png"]}))
                for kind, reply in (("read_back", "The picture does not show this"), ("ra", "3"), ("al", "4")):
                    replies.append({"kind": kind, "task": task.name, "item": doc, "reply": reply})
    (folder / "replies.json").write_text(json.dumps(replies))


def score(folder: Path) -> sgeval.Run:
    with warnings.catch_warnings(action="ignore"):
        runs = {run: folder / run for run in RUNS}
        return sgeval.score("unig2u", **runs, replies=folder / "replies.json", output=folder / "run", force=True)


@click.command(help=__doc__)
def main() -> None:
    seconds = {}
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as name:
            write_study(Path(name), scale)
            if scale == 1:
                score(Path(name))  # start-up: imports and the lexicon
            seconds[scale], run = timed(partial(score, Path(name)))
        print(f"{3000 * scale} items in three runs: {seconds[scale]:.1f} s, {run.summary['facts']['paired']} pairs")
    report_target(
        f"ten times the items in {seconds[10] / seconds[1]:.1f} times as long", seconds[10] <= 12 * seconds[1]
    )
    for name, parse in PARSERS.items():
        words.cache_clear()
        short, long = (
            max(timed(partial(parse, text * (size // len(text))))[0] for text in REPEATED) for size in (10**5, 10**6)
        )
        report_target(f"{name}: 1 MB in {long:.2f} s at worst, {long / short:.0f} times 100 kB", long <= 20 * short)


if __name__ == "__main__":
    main()
