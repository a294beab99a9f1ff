"""UniG2U from its data: the calls of Direct and GtA, and logs as lmms-eval writes them."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from shutil import rmtree
from statistics import fmean
from typing import Any

from sgcore.errors import InputError
from sgcore.io.json_files import read_entries, read_json, write_json, write_json_lines
from sgcore.protocols import Ability, ImageJudge
from sgcore.responses import OWN_FILES
from sgcore.wording import as_file_name, count_of, some_of
from sgeval.benchmarks.chains import Call, Chain, Export, Outcome, Running, Setting, Steps, Templates
from sgeval.benchmarks.unig2u.data import GOLD_FILE
from sgeval.benchmarks.unig2u.dataset import Problem, family_of, file_of, read_problems, stored_image
from sgeval.benchmarks.unig2u.marking import is_judged, judged_mark, mark, marking_query
from sgeval.benchmarks.unig2u.results import logged_score
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, RUNS, TASKS, Task, find_task

_MOVE_TOKENS = 128
_DONE = re.compile(r"\bDONE\b")
_TO_MARK, _DRAWINGS = "to_mark", "drawings"
Row = dict[str, Any]


@dataclass(frozen=True)
class _Item:
    task: Task
    doc: int
    problem: Problem
    images: tuple[Path, ...]
    say: Templates
    max_steps: int | None

    def ask(self, step: str, prompt: str, *drawn: Path, tokens: int | None = None) -> list[Call]:
        return [Call("answer", step, prompt, (*self.images, *drawn), tokens or family_of(self.task).tokens)]

    def edit(self, step: str, prompt: str, *drawn: Path) -> list[Call]:
        file = f"images/{self.task.gta_name}_{self.doc}_{step}.png"
        return [Call("edit", step, prompt, (*self.images, *drawn), file=file)]


@dataclass(frozen=True)
class _Answered:
    item: _Item
    prompt: str
    text: str
    drawn: Sequence[Path] | None = None


def _directly(item: _Item) -> Steps:
    [said] = yield item.ask("answer", item.problem.question)
    return _Answered(item, item.problem.question, said.text)


def _after_drawing(item: _Item) -> Steps:
    aid, question, said = item.problem.aid, item.say("aid_note", question=item.problem.question), Outcome()
    [drawn] = yield item.edit("stage1", aid)
    if drawn.image:
        [said] = yield item.ask("stage2", question, drawn.image)
    prompt = f"[GEN_PROMPT]{aid}[/GEN_PROMPT]\n[QUESTION]{question}[/QUESTION]"
    return _Answered(item, prompt, said.text, [drawn.image] if drawn.image else [])


def _after_placing(item: _Item) -> Steps:
    question, frames = item.say("jigsaw_note", question=item.problem.question), list[Path]()
    for candidate in range(2):
        [drawn] = yield item.edit(f"cand{candidate}", item.say("jigsaw_place", candidate=candidate), *frames)
        if not drawn.image:
            return _Answered(item, question, "", frames)
        frames.append(drawn.image)
    [said] = yield item.ask("choice", question, *frames)
    return _Answered(item, question, said.text, frames)


def _move_by_move(item: _Item) -> Steps:
    rules, plans, frames = item.say(f"{item.task.alias}_rules"), list[str](), list[Path]()

    def say(template: str) -> str:
        return item.say(template, rules=rules, plans="\n".join(plans))

    for number in range(1, (item.max_steps or len(item.problem.gold)) + 1):
        prompt = say("next_move_or_end" if item.max_steps else "next_move")
        [plan] = yield item.ask(f"plan_{number:04}", prompt, *frames, tokens=_MOVE_TOKENS)
        if item.max_steps and _DONE.search(plan.text):
            break
        plans.append(f"Move {number}: {plan.text}")
        [drawn] = yield item.edit(f"step_{number:04}", say("next_state"), *frames)
        if not drawn.image:
            return _Answered(item, item.problem.question, "", frames)
        frames.append(drawn.image)
    [said] = yield item.ask("moves", say("moves"), *frames)
    return _Answered(item, item.problem.question, said.text, frames)


_MULTI_STEP = {"patch": _after_placing, "moves": _move_by_move}


def _tags(task: Task) -> tuple[str, ...]:
    return task.name, task.alias, task.name.partition("_")[0]


def _chains(setting: Setting) -> Iterator[Chain]:
    for task in TASKS:
        path, tags = file_of(task, setting.data), _tags(task)
        if not any(setting.is_wanted((*tags, run), 0) for run in RUNS):
            continue
        many: tuple[Ability, ...] = ("answer",) if family_of(task).images > 1 else ()
        drawing: tuple[Ability, ...] = ("answer", "edit") if many or task.form in _MULTI_STEP else ("answer",)
        modes: dict[str, tuple[Any, tuple[Ability, ...], tuple[Ability, ...]]] = {
            BASE: (_directly, ("answer",), many),
            DIRECT: (_directly, ("answer",), many),
            GTA: (_MULTI_STEP.get(task.form, _after_drawing), ("answer", "edit"), drawing),
        }
        if not path.is_file():
            yield Chain(DIRECT, task.name, "all", tags, (), partial(_directly, None), (), str(path))  # type: ignore[arg-type]
            continue
        for doc, problem in enumerate(read_problems(task, path, setting.templates)):
            if not (runs := [run for run in RUNS if setting.is_wanted((*tags, run), doc)]):
                break
            images = [stored_image(cell, setting.scratch) for cell in problem.images]
            missing = f"an image in {path}" if None in images else None
            found, most = tuple(filter(None, images)), setting.options.get("max_steps")
            item = _Item(task, doc, replace(problem, images=()), found, setting.templates, most)
            for run in runs:
                steps, needs, several = modes[run]
                yield Chain(run, task.name, str(doc), (*tags, run), needs, partial(steps, item), several, missing)


def _row(answered: _Answered) -> Row:
    item, problem, text = answered.item, answered.item.problem, answered.text
    if answered.drawn is not None and item.task.form in _MULTI_STEP:
        text = json.dumps({"text": text, "images": list(map(str, answered.drawn))}, ensure_ascii=False)
    target = json.dumps(problem.gold) if item.task.form == "moves" else "" if item.task.is_illusion else problem.gold[0]
    row = {"doc_id": item.doc, "target": target, "filtered_resps": [text], "input": answered.prompt}
    if is_judged(item.task):
        return row | {_TO_MARK: problem.to_mark}
    return row | mark(item.task, item.doc, answered.text, problem.gold, problem.options)


def _remove_logs(task_folder: Path) -> None:
    """Of any model and date. Other files are the user's: the data has folders of these names too."""
    for path in [*task_folder.glob("*/*_results.json"), *task_folder.glob("*/*_samples_*.jsonl")]:
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
            task_folder.rmdir()


def _write_logs(folder: Path, name: str, task: Task, rows: Sequence[Row], about: Mapping[str, Any]) -> None:
    """`about` has the model's name and the stamp, and goes into the results file."""
    place, stamp = folder / name / as_file_name(about["model_name"].replace("/", "__")), about["date"]
    _remove_logs(folder / name)
    write_json_lines(place / f"{stamp}_samples_{name}.jsonl", rows)
    results = {name: {"alias": name, f"{task.metric},none": fmean(logged_score(task, row) for row in rows)}}
    counts = {name: {"original": max(task.size, len(rows)), "effective": len(rows)}}
    write_json(place / f"{stamp}_results.json", {"results": results, "n-samples": counts, **about})


def _export(export: Export) -> None:
    logs, gold = defaultdict[tuple[str, Task], list[_Answered]](list), defaultdict[str, dict[str, Any]](dict)
    for chain, answered in export.finished:
        item = answered.item
        logs[chain.mode, item.task].append(answered)
        images = [os.path.relpath(image, export.folder) for image in item.images]
        gold[item.task.name][str(item.doc)] = {**item.problem.extra, "images": images}
    folders = {BASE: export.folder, DIRECT: export.folder / DIRECT, GTA: export.folder / GTA}
    rmtree(folders[GTA] / _DRAWINGS, ignore_errors=True)
    waiting_folder = export.folder / OWN_FILES / _TO_MARK
    waited = {path: path.read_bytes() for path in waiting_folder.glob("*.json")}
    for (run, task), answers in logs.items():
        name, rows = task.gta_name if run == GTA else task.name, list(map(_row, answers))
        about = {"model_name": export.model, "date": export.stamp}
        if is_judged(task):
            write_json(path := waiting_folder / f"{run}-{name}.json", {"about": about, "rows": rows})
            if waited.pop(path, None) != path.read_bytes():
                _remove_logs(folders[run] / name)  # its marks are of other answers
        else:
            _write_logs(folders[run], name, task, rows, about)
        for answered in answers if run == GTA and task.form not in _MULTI_STEP else ():
            write_json(folders[GTA] / _DRAWINGS / name / f"{answered.item.doc}_metadata.json", _metadata(answered))
    for path in waited:
        path.unlink()
    for run, task in ((run, task) for run in RUNS for task in TASKS if (run, task) not in logs):
        _remove_logs(folders[run] / (task.gta_name if run == GTA else task.name))
    write_json(export.folder / GOLD_FILE, gold)


def _metadata(answered: _Answered) -> Row:
    item = answered.item
    return {
        "doc_id": item.doc,
        "task": item.task.gta_name,
        "generation_prompt": item.problem.aid,
        "generated_images": list(map(str, answered.drawn or ())),
        "question": item.problem.question,
        "stage2_answer": answered.text,
    }


@dataclass
class Marking:
    """`judges` are those whose marks the logs hold, and `failures` the answers that are left out for want of one."""

    judges: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


def mark_waiting(results: Path, judge: ImageJudge) -> Marking:
    """Has the judge mark the tasks that need one, and writes their logs. Without one, earlier marks stand."""
    marking, unmarked = Marking(), list[str]()
    for path in sorted(
        found for home in (results, results / BASE) for found in home.glob(f"{OWN_FILES}/{_TO_MARK}/*.json")
    ):
        run, _, task_name = path.stem.partition("-")
        waiting, task = read_json(path), find_task(task_name)
        if task is None:
            raise InputError(f"{path}: is not a file of sgeval run. Remove it.")
        folder, rows = results / run, waiting["rows"]
        said = [row for row in rows if row["filtered_resps"][0].strip()]
        answers = judge.ask([marking_query(task, row) for row in said])
        replies = {row["doc_id"]: answer.text or "" for row, answer in zip(said, answers, strict=True)}
        marks = [judged_mark(task, row, replies.get(row["doc_id"], "no")) for row in rows]
        marked = {row["doc_id"]: row | fields for row, fields in zip(rows, marks, strict=True) if fields}
        unread = {
            f"{run} {task.name}/{doc}": answer.error or "the judge's reply is neither yes nor no"
            for doc, answer in zip(replies, answers, strict=True)
            if doc not in marked
        }
        # Without any verdict, only the zeros of empty answers would be left.
        if not said or len(unread) < len(said):
            by = {"marked_by": answers[0].judge, "unmarked": unread} if answers else {}
            _write_logs(folder, task_name, task, list(marked.values()), waiting["about"] | by)
        elif any(answer.asked for answer in answers):
            marking.failures |= unread
        reports = [entry for found in folder.glob(f"{task_name}/*/*_results.json") for _, entry in read_entries(found)]
        marking.judges |= {report["marked_by"] for report in reports if "marked_by" in report}
        marking.failures |= {name: why for report in reports for name, why in report.get("unmarked", {}).items()}
        unmarked += [] if reports else [f"{run} {task_name}"]
    if marking.failures:
        marking.warnings.append(f"the judge gave no verdict on {count_of(len(marking.failures), 'answer')}")
    if unmarked:
        marking.warnings.append(
            f"{count_of(len(unmarked), 'task')} not marked yet, which takes --judge MODEL: {some_of(unmarked, 3)}"
        )
    return marking


RUNNING = Running(
    recognises=lambda folder: any(file_of(task, folder).is_file() for task in TASKS),
    chains=_chains,
    export=_export,
    tags=[list(dict.fromkeys(tag for task in TASKS for tag in _tags(task))), RUNS],
    baseline=BASE,
)
