"""What is wrong with a run's logs and their scores, in warnings."""

import math
from collections.abc import Mapping, Sequence

from sgcore.wording import count_of, some_of
from sgeval.benchmarks.unig2u.marking import cascade_letter
from sgeval.benchmarks.unig2u.results import TaskRun, UniG2UItem
from sgeval.benchmarks.unig2u.scoring import AnswerScores
from sgeval.benchmarks.unig2u.tasks import TASKS, Task, name_of

_TOLERANCE = 1e-4


def was_guessed(item: UniG2UItem, answer: str) -> bool:
    """Whether the standalone scorer found no option in the answer, and drew one at random."""
    return item.task.name.startswith("VisualPuzzles") and cascade_letter(answer, item.options) is None


def listing(names: Sequence[str], noun: str, text: str) -> list[str]:
    """A warning, if there is anything to name."""
    return [f"{count_of(len(names), noun)} {text}: {some_of(names, 3)}"] if names else []


def file_warnings(tasks: Mapping[Task, TaskRun]) -> list[str]:
    runs = [run for run in tasks.values() if run.score is not None]
    missing = [task.name for task in TASKS if task not in tasks or tasks[task].score is None]
    partial = [f"{task.name} ({run.size} of {task.size})" for task, run in tasks.items() if 0 < run.size < task.size]
    limited = [run.log.task.name for run in runs if run.size < (run.log.rows_in_data or 0)]
    lacking = [run for run in runs if run.log.samples and len(run.samples) < run.size]
    differing = [
        f"{run.log.task.name} ({run.score:.4f}, not {run.log.stated_score:.4f})"
        for run in runs
        if run.log.stated_score is not None
        and not math.isclose(run.score or 0, run.log.stated_score, abs_tol=_TOLERANCE)
    ]
    size = f"({sum(run.size for run in runs)} of {sum(task.size for task in TASKS)} items in all)"
    return [
        *([f"missing, so the totals that need them are null: {some_of(missing, len(TASKS))}"] if missing else []),
        *listing(partial, "task", f"with partial runs {size}, which still get their full nominal weight"),
        *listing(limited, "task", "cut short by --limit"),
        *listing([place for run in tasks.values() for place in run.broken], "line", "cut, or without a score or gold"),
        *listing(
            [place for run in runs for place in run.repeated], "row", "with an earlier row's doc_id, replacing it"
        ),
        *listing(
            [f"{run.log.task.name} ({run.size - len(run.samples)})" for run in lacking],
            "task",
            "with lost rows, whose scores survive only in the results file's mean",
        ),
        *listing(
            [run.log.task.name for run in runs if not run.log.samples],
            "task",
            "run without --log_samples, and so with a score but no items",
        ),
        *listing(differing, "task", "whose rows, which were taken, do not give the results file's mean"),
    ]


def score_warnings(run: str, scored: Sequence[tuple[UniG2UItem, AnswerScores]]) -> list[str]:
    empty, guessed, changed, doubted, unlabelled = (list[str]() for _ in range(5))
    for item, answer_scores in scored:
        sample, name = item.samples[run], name_of(item.key)
        if not sample.answer:
            empty.append(name)
        if was_guessed(item, sample.logged):
            guessed.append(name)
        if not math.isclose(answer_scores.score, sample.score):
            changed.append(name)
        if item.task.is_illusion and not item.gold[0]:
            unlabelled.append(name)
        elif (
            any(part.is_logged for part in answer_scores.parts)
            and not sample.score
            and _ends_in(sample.answer, item.gold[0])
        ):
            doubted.append(name)
    return [
        *listing(empty, "answer", "null or empty"),
        *listing(guessed, "answer", "for which the benchmark drew a random letter, which `corrected` does not"),
        *listing(changed, "answer", "scored otherwise by the careful parsers, in `corrected` and u"),
        *listing(doubted, "answer", "ending in the gold but logged as wrong, as after a judge outage, and left so"),
        *listing(unlabelled, "illusion answer", "left as logged, since the logs lack the label (--data has it)"),
    ]


def _ends_in(answer: str, gold: str) -> bool:
    text = answer.rstrip(" .$*`")
    return bool(gold) and (f" {text}".endswith((f" {gold}", f"={gold}", f"\\boxed{{{gold}}}")))
