"""Runs of each benchmark that have pictures, for the tests of `explain` and `report`."""

import shutil
from pathlib import Path

from tests.support.fakes import paint
from tests.support.graphs import read_lines, write_lines

CASES = Path(__file__).parents[1] / "cases"
# It declines to answer, so the rules can grade it without a judge model.
MARKUP = 'No idea. </script><img src="x.png" onerror="document.title=1"><b>$x_1$</b> [red]\x1b[2J'


def evaluate(sgeval, run="run", a="blue", b=None, model=None):
    """Needs the `segmenter` fixture. The red cup is drawn as `a` and `b`, and one answer is markup."""
    if not Path("suite").exists():
        for name in "ab":
            paint(Path(f"photos/{name}.png"))
        sgeval("extract", "photos", "-o", "graphs.jsonl")
        sgeval("build", "graphs.jsonl", "-o", "suite")
    outputs = Path(f"{run}-outputs")
    paint(outputs / "images/a.png", cup=a)
    paint(outputs / "images/b.png", cup=b)
    answers = [
        {"fact": q["fact"], "answer": MARKUP if (q["item"], q["gold"]) == ("a", ["brown"]) else q["gold"][0]}
        for q in read_lines(Path("suite/questions.jsonl"))
    ]
    write_lines(outputs / "answers.jsonl", answers)
    sgeval("eval", "suite", outputs, "-o", run, "--judge", "rules", "--model", model or run)


def score_realunify(sgeval):
    case = CASES / "realunify"
    sgeval("score", "realunify", case / "results/toy", "--replies", case / "judge_replies.json", "-o", "run", status=3)


def score_unison(sgeval):
    case = CASES / "unison"
    flags = ("--data", case / "data", "--replies", case / "judge_replies.json", "-o", "run")
    sgeval("score", "unison", case / "Inference_Pipeline/result/Toy-Edit-7B", *flags, status=3)


def copy_xtc(name="coco"):
    return Path(shutil.copytree(CASES / "xtc", name))
