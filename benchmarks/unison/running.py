"""Unison from its data: its four tasks' calls, and the result files that its own scorer reads."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sgcore.io.atomic import atomic_write
from sgcore.io.paths import listed
from sgcore.protocols import Ability
from sgcore.wording import as_file_name
from sgeval.benchmarks.chains import Call, Chain, Export, Outcome, Running, Setting, Steps, Templates
from sgeval.benchmarks.unison import TASKS
from sgeval.benchmarks.unison.data import UnisonItem, read_data, tasks_in

_TOKENS, _ROUNDS, _SEED = 512, 10, 666
_COLUMNS = (
    *("dialogue_index", "image_path", "input_data", "prompt_used", "model_response", "status", "task_id", "model_name"),
    *(
        "task_name",
        "operation_type",
        "operation_index",
        "round_number",
        "question_id",
        "question_text",
        "output_suffix",
    ),
)
_OPERATIONS = {"answer": "understanding", "draw": "generation", "edit": "editing"}
_VERDICT = re.compile(r"\b(yes|no)\b[\s.,:;]*", re.IGNORECASE)
_FIX = re.compile(r"\d\.\[[^\[\]]+\]:\[([^\]]+)\]")
Row = dict[str, Any]


@dataclass(frozen=True)
class _Dialogue:
    task: str
    number: int
    item: UnisonItem
    say: Templates

    @property
    def source(self) -> tuple[Path, ...]:
        return (self.item.image,) if self.item.image else ()

    def ask(self, step: object, prompt: str, images: tuple[Path, ...]) -> Call:
        return Call("answer", str(step), prompt, images, _TOKENS)

    def make(self, step: object, prompt: str, images: tuple[Path, ...], name: str) -> Call:
        file = f"images/{self.task}/{self.number:06}_{name}.png"
        return Call("edit" if images else "draw", str(step), prompt, images, file=file)

    def row(self, index: int, call: Call, outcome: Outcome, **further: object) -> Row:
        """The model's own failure is an empty success, since the authors' scorer would drop an error."""
        return {
            "prompt_used": call.prompt,
            "model_response": str(outcome.image or outcome.text),
            "operation_type": _OPERATIONS[call.kind],
            "operation_index": index,
            "dialogue": self,
            **further,
        }


def _ic_questions(d: _Dialogue) -> Steps:
    questions = d.item.questions
    calls = [d.ask(f"0.{key}", d.say("ic_question", question=text), d.source) for key, text in questions.items()]
    said = zip(questions.items(), calls, (yield calls), strict=True)
    return [d.row(0, call, reply, question_id=key, question_text=text) for (key, text), call, reply in said]


def _ic_drawing(d: _Dialogue) -> Steps:
    [drawn] = yield [call := d.make(1, d.item.prompt, (), "generation")]
    return [d.row(1, call, drawn)]


def _ugg_box(d: _Dialogue) -> Steps:
    [box] = yield [call := d.ask(0, d.say("ugg_box", instruction=d.item.instruction), d.source)]
    return [d.row(0, call, box)]


def _ugg_edit(d: _Dialogue) -> Steps:
    prompt = d.say("ugg_edit", box=d.item.bbox, instruction=d.item.instruction)
    [edit] = yield [call := d.make(1, prompt, d.source, "editing")]
    return [d.row(1, call, edit)]


def _ugg_own_box(d: _Dialogue) -> Steps:
    [asked] = yield from _ugg_box(d)
    prompt = d.say("ugg_edit", box=asked["model_response"] or d.item.bbox, instruction=d.item.instruction)
    [edit] = yield [call := d.make(2, prompt, d.source, "unify")]
    return [d.row(2, call, edit, operation_type="unify")]


def _ggu_prompt(d: _Dialogue, template: str) -> str:
    options = "\n".join(f"{letter}. {text}" for letter, text in d.item.options.items())
    return d.say(template, question=d.item.question, options=options)


def _ggu_direct(d: _Dialogue) -> Steps:
    [said] = yield [call := d.ask(0, _ggu_prompt(d, "ggu_question"), d.source)]
    return [d.row(0, call, said)]


def _ggu_guided(d: _Dialogue) -> Steps:
    [drawn] = yield [drawing := d.make(1, d.item.description, (), "generation")]
    [said] = yield [call := d.ask(2, _ggu_prompt(d, "ggu_guided"), (*d.source, *filter(None, [drawn.image])))]
    return [d.row(1, drawing, drawn), d.row(2, call, said, operation_type="unify")]


def _correction(reply: str, from_the_no: bool) -> str | None:
    """None for a yes, and empty for a bare no."""
    verdict = _VERDICT.search(reply)
    if verdict and verdict[1].lower() == "yes":
        return None
    if fixes := _FIX.findall(reply):
        return ", ".join(fixes)
    rest = reply[verdict.end() :].strip() if verdict else reply
    return rest if from_the_no or not rest or (verdict and not verdict.start()) else reply


def _me_editing_first(d: _Dialogue) -> Steps:
    rows, correction, current = [], d.item.instruction, d.source
    for turn in range(1, _ROUNDS + 1, 2):
        [edit] = yield [call := d.make(f"0.{turn}", correction, current, f"round{turn}_editing")]
        rows.append(d.row(0, call, edit, round_number=turn))
        current = (edit.image,) if edit.image else d.source
        check = d.say("me_check", instruction=d.item.instruction)
        [said] = yield [call := d.ask(f"0.{turn + 1}", check, (*d.source, *current))]
        rows.append(d.row(0, call, said, round_number=turn + 1))
        if (found := _correction(said.text.strip(), from_the_no=True)) is None:
            break
        correction = found or correction
    return rows


def _me_checking_first(d: _Dialogue) -> Steps:
    rows, reply, current = [], "", d.source
    for turn in range(1, _ROUNDS + 1, 2):
        compare = d.say("me_compare", caption=d.item.entry["final_caption"])
        [said] = yield [call := d.ask(f"1.{turn}", compare, current)]
        rows.append(d.row(1, call, said, round_number=turn))
        reply = said.text.strip() or reply
        if not (correction := _correction(reply, from_the_no=False)):
            break
        prompt = d.say("me_edit", instruction=correction)
        [edit] = yield [call := d.make(f"1.{turn + 1}", prompt, current, f"round{turn + 1}_editing")]
        rows.append(d.row(1, call, edit, round_number=turn + 1))
        current = (edit.image,) if edit.image else d.source
    return rows


# Each mode's task, its steps, and what it needs beside answers.
_MODES: dict[str, tuple[str, Any, tuple[Ability, ...]]] = {
    "IC questions": ("IC", _ic_questions, ()),
    "IC drawings": ("IC", _ic_drawing, ("draw",)),
    "UGG boxes": ("UGG", _ugg_box, ()),
    "UGG edits": ("UGG", _ugg_edit, ("edit",)),
    "UGG edits by its own box": ("UGG", _ugg_own_box, ("edit",)),
    "GGU questions": ("GGU", _ggu_direct, ()),
    "GGU drawings": ("GGU", _ggu_guided, ("draw",)),
    "ME, editing first": ("ME", _me_editing_first, ("edit",)),
    "ME, checking first": ("ME", _me_checking_first, ("edit",)),
}


def _lacking(task: str, item: UnisonItem) -> str | None:
    if not item.image and task != "GGU":
        return item.image_path or "its image"
    texts = {
        "IC": {"prompt": item.prompt},
        "UGG": {"instruction": item.instruction},
        "GGU": {"question": item.question, "description": item.description},
        "ME": {"instruction": item.instruction, "final_caption": item.entry.get("final_caption", "")},
    }
    return next((f"its {name}" for name, text in texts[task].items() if not text.strip()), None)


def _chains(setting: Setting) -> Iterator[Chain]:
    data = read_data(setting.data, [])
    for mode, (task, steps, needs) in _MODES.items():
        if task not in data or (steps is _ugg_own_box and not setting.options.get("own_box_edits")):
            continue
        # With only GGU's drawings skipped, a model that can draw would score as if it had drawn nothing.
        shows_two = task == "ME" or (task == "GGU" and "draw" in setting.abilities)
        several: tuple[Ability, ...] = ("answer",) if shows_two else ()
        for position, (number, item) in enumerate(data[task].items.items()):
            missing = _lacking(task, item)
            dialogue = partial(steps, _Dialogue(task, number, item, setting.templates))
            if setting.is_wanted((task,), position):
                yield Chain(mode, task, str(number), (task,), ("answer", *needs), dialogue, several, missing)
        for name in data[task].without_image if setting.is_wanted((task,), 0) else ():
            yield Chain(mode, task, name, (task,), ("answer", *needs), partial(steps, None), several, name)


def _export(export: Export) -> None:
    rows = defaultdict[str, list[Row]](list)
    for chain, own in export.finished:
        rows[chain.task] += own
    for task in TASKS:
        for stale in listed(export.folder / task, f"{task}_*_results.csv"):
            stale.unlink()
        if not rows[task]:
            continue
        path = export.folder / task / f"{task}_{as_file_name(export.model)}_results.csv"
        with atomic_write(path) as file:
            text = io.TextIOWrapper(file, "utf-8", errors="replace", newline="")
            writer = csv.DictWriter(text, _COLUMNS, extrasaction="ignore")
            writer.writeheader()
            for row in sorted(rows[task], key=lambda row: row["dialogue"].number):
                writer.writerow(row | _about(row["dialogue"]) | {"model_name": export.model})
            text.detach()


def _about(d: _Dialogue) -> Row:
    image = str(d.item.image or "")
    stated = {name: value for name, value in d.item.entry.items() if name != "quality_questions"}
    return {
        "dialogue_index": d.number,
        "image_path": image,
        "input_data": json.dumps(stated | {"index": d.number, "image_path": image}, ensure_ascii=False),
        "status": "success",
        "task_id": d.task,
        "task_name": d.task,
    }


RUNNING = Running(
    recognises=lambda folder: bool(tasks_in(folder)),
    chains=_chains,
    export=_export,
    tags=[TASKS],
    seed=_SEED,
)
