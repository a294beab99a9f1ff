"""Up to three runs, read, joined and marked: everything that needs no judge."""

from collections import defaultdict
from collections.abc import Mapping

from sgeval.benchmarks.protocol import Figures
from sgeval.benchmarks.unig2u.audit import file_warnings, listing, score_warnings, was_guessed
from sgeval.benchmarks.unig2u.effects import ItemScores, unpaired_warnings
from sgeval.benchmarks.unig2u.extras import Extra
from sgeval.benchmarks.unig2u.items import join_items
from sgeval.benchmarks.unig2u.marking import mark
from sgeval.benchmarks.unig2u.samples import read_task
from sgeval.benchmarks.unig2u.selection import Selection
from sgeval.benchmarks.unig2u.tasks import RUNS, Key, Task, name_of
from sgeval.benchmarks.unig2u.totals import study_figures


class Study:
    """`marks`, `logged` and `corrected` are by run, and hold the items that can be paired."""

    def __init__(self, selections: Mapping[str, Selection], extras: Mapping[Key, Extra]) -> None:
        self.runs = {
            run: {task: read_task(log) for task, log in found.logs.items()} for run, found in selections.items()
        }
        self.items, self._strays = join_items(self.runs, extras)
        joined = {run: [item for item in self.items if run in item.samples] for run in RUNS}
        self._marked = {
            run: [
                (item, mark(item, item.samples[run]))
                for item in (*joined[run], *(stray for of, stray in self._strays if of == run))
            ]
            for run in RUNS
        }
        self.marks = {run: {item.key: marks for item, marks in self._marked[run][: len(joined[run])]} for run in RUNS}
        self.logged: ItemScores = {run: {item.key: item.samples[run].score for item in joined[run]} for run in RUNS}
        self.corrected: ItemScores = {run: {key: marks.score for key, marks in self.marks[run].items()} for run in RUNS}

    def lost(self, run: str) -> set[Key]:
        return {(task, doc) for task, found in self.runs.get(run, {}).items() for doc in found.lost_docs}

    def native_figures(self) -> Figures:
        return study_figures(
            {run: {task: found.score for task, found in tasks.items()} for run, tasks in self.runs.items()}
        )

    def corrected_figures(self) -> Figures:
        return study_figures({run: self._corrected_tasks(run) for run in self.runs})

    def _corrected_tasks(self, run: str) -> dict[Task, float | None]:
        """As changes to the logged mean, so that a lost row keeps its logged score."""
        changes: dict[Task, float] = defaultdict(float)
        for item, marks in self._marked[run]:
            changes[item.task] += marks.score - item.samples[run].score
        scores = {}
        for task, found in self.runs[run].items():
            rows = len(found.samples) if found.log.stated_score is None else found.size
            score = found.score
            scores[task] = (
                min(max(score + changes[task] / rows, 0), 1) if score is not None and changes[task] else score
            )
        return scores

    def guesses(self, run: str) -> list[str]:
        return [name_of(item.key) for item, _ in self._marked[run] if was_guessed(item, item.samples[run].logged)]

    def warnings(self) -> list[str]:
        strays = [f"{run} {name_of(item.key)}" for run, item in self._strays]
        return [
            *(
                f"{run}: {warning}"
                for run, tasks in self.runs.items()
                for warning in (*file_warnings(tasks), *score_warnings(run, self._marked[run]))
            ),
            *listing(strays, "row", "not paired, as another run has a different target for that doc_id"),
            *unpaired_warnings(self.logged),
        ]
