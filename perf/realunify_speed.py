"""Scoring RealUnify at its full size and at ten times that, with recorded replies; and its parsers on long replies."""

import json
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

import sgeval
from perf.harness import report_target, timed
from sgeval.benchmarks.realunify import CATEGORIES, GEU, PROTOCOLS, STEP, UEG
from sgeval.benchmarks.realunify.parsers import lmms_eval_letter, native_letter, native_verdict
from sgeval.benchmarks.verdicts import read_out

PER_CATEGORY = 100
LONG_REPLIES = ("The answer ", "so, what is it? ", " ", "x")


def write_results(folder: Path, per_category: int) -> None:
    """Pictures are only hashed when replies are recorded, so a few bytes stand for each."""
    (folder / "pictures").mkdir(parents=True)
    replies: list[dict[str, Any]] = []
    for axis, tasks in CATEGORIES.items():
        for protocol in PROTOCOLS:
            entries = []
            for task in tasks:
                for index in range(per_category):
                    picture = f"pictures/{protocol}_{task}_{index}.png"
                    (folder / picture).write_text(picture)
                    fields, asked = (request if axis == UEG else puzzle)(f"{task} {index}", picture, protocol == STEP)
                    entries.append({"task_type": task, "index": index} | fields)
                    replies += [{"task_type": task, "item": index} | reply for reply in asked]
            (folder / f"{axis}_{protocol}.json").write_text(json.dumps(entries))
    (folder / "pictures" / "replies.json").write_text(json.dumps({"replies": replies}))


def request(name: str, picture: str, stepwise: bool) -> tuple[dict[str, Any], list[dict[str, str]]]:
    questions = ("Is there a cup?", f"Are there exactly {len(name)} plums?", f"Does the sign say {name}?")
    checks = [{"question": question, "answer": "yes"} for question in questions]
    fields = {"prompt": f"Riddle {name}.", "question_list": checks, "generated_image": picture}
    if stepwise:
        rewrites = [{"task": "UEG_rewrite", "kind": "rewrite", "question": q, "reply": "A"} for q in questions]
        verdicts = [{"task": "UEG_step", "question": q, "reply": "yes"} for q in questions]
        return fields | {"new_prompt": "Restate it.", "response": f"A cup and plums, {name}."}, rewrites + verdicts
    return fields, [{"task": "UEG_direct", "question": q, "reply": "No."} for q in questions]


def puzzle(name: str, picture: str, stepwise: bool) -> tuple[dict[str, Any], list[dict[str, str]]]:
    fields = {
        "question": f"How many posts are in {name}?",
        "option": ["one", "two", "three", "four"],
        "answer": "C",
        "input_image": picture,
        "response": f"Based on the picture, {'ABCD'[len(name) % 4]}",
    }
    if not stepwise:
        return fields, []
    reply = "yes" if name.startswith(CATEGORIES[GEU][2]) else "C"
    readings = [{"kind": kind, "reply": reply} for kind in ("read_back", "copy_control")]
    return fields | {"edit_prompt": "Mark them.", "edit_image": picture}, readings


def score(folder: Path) -> sgeval.Run:
    with warnings.catch_warnings(action="ignore"):
        replies = folder / "pictures" / "replies.json"
        return sgeval.score("realunify", folder, replies=replies, output=folder / "run", force=True)


def best(work: Callable[[], object], rounds: int) -> float:
    return min(timed(work)[0] for _ in range(rounds))


@click.command(help=__doc__)
@click.option("--rounds", default=2, help="Each time is the best of so many.")
def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        tiny, full, large = (Path(name) / size for size in ("tiny", "full", "large"))
        for folder, size in ((tiny, 2), (full, PER_CATEGORY), (large, 10 * PER_CATEGORY)):
            write_results(folder, size)
        counts = score(tiny).summary["facts"]  # start-up: imports and the lexicon
        assert counts["paired"] + counts["proxies"] == counts["total"]
        once, tenfold = (best(partial(score, folder), rounds) for folder in (full, large))
    report_target(
        f"1,000 items in {once:.1f} s; ten times as many in {tenfold / once:.1f} times that", tenfold <= 12 * once
    )
    for parser in (native_letter, lmms_eval_letter, native_verdict, read_out):
        short, long = (
            sum(best(partial(parser, part * (size // len(part))), 5) for part in LONG_REPLIES)
            for size in (10**5, 10**6)
        )
        mean = 1000 * long / len(LONG_REPLIES)
        report_target(f"{parser.__name__}: 1 MB in {mean:.1f} ms, {long / short:.1f} times 100 kB", long <= 15 * short)


if __name__ == "__main__":
    main()
