"""Scoring an invented Unison run at its full size and at ten times that, and its parsers on long answers."""

import csv
import json
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
from PIL import Image

import sgeval
from perf.harness import report_target, timed
from sgeval.benchmarks.unison import native
from sgeval.benchmarks.unison.me import careful_claims, merge, native_claims
from sgeval.metrics.parsers.number import read_box

FULL_SIZE = {"IC": 556, "UGG": 543, "GGU": 542, "ME": 264}
COLUMNS = ("dialogue_index", "input_data", "status", "operation_type", "operation_index", "model_response")
MORE_COLUMNS = ("round_number", "question_id", "question_text", "output_suffix")
DRAWN, MARKS = "result/m/drawn.png", "Done: 4\nBlend: 3\nPhysics: 4"
EDITS, CLAIMS = ("a duck", "the oar", "a purple boat"), ("no duck swims", "an oar is left", "the boat is white")
PARSERS: dict[str, Callable[[str], object]] = {
    "yes or no": native.yes_no,
    "option": partial(native.option, options={"A": "left", "B": "right"}),
    "box": native.box_numbers,
    "picture": native.image_name,
    "edit rating": native.edit_rating,
    "claims": lambda reply: merge(native_claims(reply)),
    "careful claims": lambda reply: merge(careful_claims(reply)),
    "careful box": read_box,
}
UNITS = (" ", "a", "1", "1, ", "answer ", '"bbox_2d": [', ": ", "{}. a cup; ", "no ")


def invent(task: str, n: int) -> tuple[dict, list[tuple], list[dict]]:
    """An item, its calls, and the judge's replies."""
    questions = {str(k): f"Is the cup {n} left of the jar {k}?" for k in range(20 if task == "IC" else 8)}
    verdicts = [{"kind": "yes_no", "question": text, "reply": "yes"} for text in questions.values()]
    if task == "IC":
        asked = [("understanding", 0, "Yes.", "", key, text) for key, text in questions.items()]
        return {"prompt": f"cups {n}", "questions": questions}, [*asked, ("generation", 1, DRAWN)], verdicts
    if task == "GGU":
        item = {"question": f"Where is cup {n}?", "options": {"A": "Left", "B": "Right"}, "answer": "A"}
        calls = [("understanding", 0, "A"), ("generation", 1, DRAWN), ("unify", 2, "B")]
        return item | {"description": f"cups {n}", "image_generation_validate": questions}, calls, verdicts
    item = {"image_path": "1.png", "instruction": f"Remove cup {n}."}
    if task == "UGG":
        item |= {"bbox": "[9, 9, 300, 300]", "mask": "[[9, 9, 300, 9, 300, 300]]"}
        rating = {"kind": "edit_rating", "question": item["instruction"], "reply": MARKS}
        return item, [("understanding", 0, "[9, 9, 500, 600]"), ("editing", 1, DRAWN)], [rating]
    item["operation"] = "; ".join(f"{k}: Add, {edit}, [9, 9, 99, 99]" for k, edit in enumerate(EDITS, 1))
    said = "No, " + ", ".join(f"{k}. {claim}" for k, claim in enumerate(CLAIMS, 1))
    replies = [{"kind": "edit_rating", "question": edit, "reply": MARKS} for edit in EDITS]
    replies += [{"kind": "mismatch_rating", "question": e, "predicted": c, "reply": "4"} for e in EDITS for c in CLAIMS]
    return item, [("editing", 0, DRAWN, 1), ("understanding", 1, said, 1)], replies


def write_task(folder: Path, task: str, size: int, replies: list[dict]) -> Iterator[dict]:
    path = folder / f"result/m/{task}/{task}_m_results.csv"
    path.parent.mkdir(parents=True)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(COLUMNS + MORE_COLUMNS)
        for n in range(size):
            item, calls, judged = invent(task, n)
            rows.writerows((n, json.dumps(item), "success", *call, *[""] * (7 - len(call))) for call in calls)
            replies += [{"task": task, "item": n, **reply} for reply in judged]
            yield item


def write_run(folder: Path, times: float) -> None:
    replies: list[dict] = []
    items = {task: list(write_task(folder, task, round(size * times), replies)) for task, size in FULL_SIZE.items()}
    files = {
        "Internal_Consistency/questions.json": {
            "questions": {f"prompt_{n}": item["questions"] for n, item in enumerate(items["IC"])}
        },
        "Und_Guided_Gen/UGG.json": items["UGG"],
        "Gen_Guided_Und/Complex_Relation/complex_relation.json": items["GGU"],
        "Mutual_Enhancement/ME.json": items["ME"],
        "replies.json": replies,
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    (folder / "Internal_Consistency/prompts.txt").write_text("\n".join(item["prompt"] for item in items["IC"]))
    (folder / "Internal_Consistency/images").mkdir()
    Image.new("RGB", (640, 480)).save(folder / DRAWN)
    references = (f"Internal_Consistency/images/{n + 1}.png" for n in range(len(items["IC"])))
    for name in ("Und_Guided_Gen/1.png", "Mutual_Enhancement/1.png", *references):
        (folder / name).hardlink_to(folder / DRAWN)


def scoring_time(times: float) -> float:
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        write_run(folder := Path(name), times)
        options = {"data": folder, "replies": folder / "replies.json", "output": folder / "run"}
        seconds, run = timed(lambda: sgeval.score("unison", folder / "result/m", **options))
    assert run.summary["corrected"]["overall"]
    assert not run.summary["failures"]
    return seconds


def parsing_time(parse: Callable[[str], object], size: int) -> float:
    """On the text that costs it most."""
    texts = ("".join(unit.format(n % 99) for n in range(size // len(unit))) for unit in UNITS)
    return max(min(timed(partial(parse, text))[0] for _ in range(2)) for text in texts)


@click.command(help=__doc__)
def main() -> None:
    for name, parse in PARSERS.items():
        short, long = parsing_time(parse, 100_000), parsing_time(parse, 1_000_000)
        report_target(f"{name}: 1 MB in {long:.2f} s, {long / short:.1f} times 100 kB", long <= 20 * short)
    scoring_time(0.01)  # start-up: imports and the lexicon
    full, tenfold = scoring_time(1), scoring_time(10)
    report_target(
        f"2,169 samples in {full:.1f} s, ten times as many in {tenfold / full:.1f} times that", tenfold <= 12 * full
    )


if __name__ == "__main__":
    main()
