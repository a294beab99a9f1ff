"""How natural and how fair are questions and prompts? An independent reader answers and rates a sample of them.

`draw` writes FOLDER/questions.jsonl and FOLDER/prompts.jsonl, which hold nothing of the gold answers. The reader adds
"answer" (where there is an image), "natural" and "clear" to each question, and "natural" to each prompt, and saves the
lines as rated_questions.jsonl and rated_prompts.jsonl. `score` then gives the shares, and the reader's U.
"""

import json
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import click

from perf.harness import report_target
from sgcore.graph_files import image_path
from sgcore.io.json_files import read_entries
from sgcore.lexicon import default_lexicon
from sgcore.responses import GivenAnswer
from sgcore.suite import read_suite
from sgeval.benchmarks.scenegraph.scoring import scores_of
from sgeval.judges.runner import load_text_judge
from sgeval.metrics.judging.judge import DEFAULT_JUDGE

FOLDER = click.argument("folder", type=click.Path(path_type=Path))


@click.group(help=__doc__)
def main() -> None:
    pass


def write(path: Path, rows: list[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@main.command()
@FOLDER
@click.option("--questions", type=(Path, int), multiple=True, help="A suite, and how many of its questions to draw.")
@click.option("--prompts", type=(Path, int), multiple=True, help="Likewise, of prompts.")
@click.option("--seed", default=0)
def draw(folder: Path, questions: list[tuple[Path, int]], prompts: list[tuple[Path, int]], seed: int) -> None:
    random, asked, described = Random(seed), [], []
    for path, count in questions:
        suite = read_suite(path)
        images = {graph.id: image_path(graph, path) for graph in suite.graphs}
        for fact in random.sample([fact for fact in suite.facts if fact.question], count):
            image = images[fact.item] and str(images[fact.item])
            asked.append({"suite": str(path), "fact": fact.fact, "image": image, "question": fact.question})
    for path, count in prompts:
        described += [{"suite": str(path), "prompt": p.prompt} for p in random.sample(read_suite(path).prompts, count)]
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "questions.jsonl", sorted(asked, key=lambda row: row["image"] or ""))
    write(folder / "prompts.jsonl", described)


@main.command()
@FOLDER
def score(folder: Path) -> None:
    questions, prompts = (
        [row for _, row in read_entries(folder / f"rated_{n}.jsonl")] for n in ("questions", "prompts")
    )
    by_suite, lexicon, every = defaultdict(list), default_lexicon(), []
    for row in questions:
        by_suite[row["suite"]].append(row)
    judge = load_text_judge(DEFAULT_JUDGE, "cpu", lexicon).model
    for path, rows in by_suite.items():
        answers = {row["fact"]: GivenAnswer(row["answer"]) for row in rows if row["image"]}
        scores = [
            u for fact, u in scores_of(read_suite(Path(path)), answers, judge, lexicon).items() if fact in answers
        ]
        every += scores
        fair = sum(row["natural"] and row["clear"] for row in rows)
        print(f"{path}: {fair} of {len(rows)} natural and clear" + (f", U {fmean(scores):.2f}" if scores else ""))
    fair, natural = fmean(r["natural"] and r["clear"] for r in questions), fmean(r["natural"] for r in prompts)
    report_target(f"{fair:.2f} of {len(questions)} questions are natural and clear", fair >= 0.9)
    report_target(f"the reader's U on {len(every)} is {fmean(every):.2f}", fmean(every) >= 0.9)
    report_target(f"{natural:.2f} of {len(prompts)} prompts are natural", natural >= 0.9)


if __name__ == "__main__":
    main()
