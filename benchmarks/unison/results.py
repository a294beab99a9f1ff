"""A model's result files: one row for each call."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sgcore.errors import InputError
from sgcore.io.csv_files import salvage_rows
from sgcore.io.json_files import MalformedEntry
from sgcore.io.paths import listed
from sgcore.responses import OWN_FILES
from sgcore.wording import Notes, count_of, some_of
from sgeval.benchmarks.unison import TASKS
from sgeval.benchmarks.unison.data import TaskData, UnisonItem
from sgeval.benchmarks.unison.native import image_name, unless_missing
from sgeval.benchmarks.unison.regions import BoxScale

_COLUMNS = ("dialogue_index", "operation_type", "operation_index", "model_response", "status")
_SHARD = re.compile(r"_gpu_?\d*")
_WHOLE = re.compile(r"(\d{1,9})(?:[.,]0+)?")


class Call(NamedTuple):
    succeeded: bool
    reply: str = ""
    operation: str = ""
    step: int | None = None
    round: int = 1
    question_id: str = ""
    question: str = ""
    input_data: str = ""


@dataclass
class Dialogue:
    """The calls on one item, in the file's order."""

    calls: list[Call] = field(default_factory=list)

    @cached_property
    def successes(self) -> list[Call]:
        return [call for call in self.calls if call.succeeded]

    @cached_property
    def first_stated(self) -> UnisonItem:
        """As Unison reads it: from the first successful row, even if that is damaged."""
        return _stated(self.successes[:1])

    @cached_property
    def stated(self) -> UnisonItem:
        return self.first_stated if self.first_stated != UnisonItem() else _stated(self.calls)

    def reply(self, step: int) -> str:
        return next((call.reply for call in reversed(self.successes) if call.step == step), "")

    def image_name(self, step: int) -> str | None:
        return last_image_name(call for call in self.successes if call.step == step)

    def odd_rounds(self, step: int) -> list[str]:
        replies = {call.round: call.reply for call in self.successes if call.step == step and call.round % 2}
        return [reply for _, reply in sorted(replies.items()) if reply]


def last_image_name(calls: Iterable[Call]) -> str | None:
    return next(filter(None, (image_name(call.reply) for call in reversed(list(calls)))), None)


def _stated(calls: Sequence[Call]) -> UnisonItem:
    for call in calls:
        try:
            entry = json.loads(call.input_data)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict):
            return UnisonItem.of(entry)
    return UnisonItem()


@dataclass
class TaskResults:
    """`first` is what Unison reads. `whole` adds the GPU shards that it passes over."""

    files: list[Path]
    passed_over: list[Path]
    first: dict[int, Dialogue] = field(default_factory=dict)
    whole: dict[int, Dialogue] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    is_torchumm: bool = False

    def counted(self) -> dict[int, Dialogue]:
        return {number: dialogue for number, dialogue in sorted(self.first.items()) if dialogue.successes}


def read_results(folder: Path) -> dict[str, TaskResults]:
    results = {task: _read_task(task, found) for task in TASKS if (found := listed(folder / task, "*.csv"))}
    if not any(task.whole for task in results.values()):
        raise InputError(
            f"{folder}: has no results. Looked for rows in <TASK>/<TASK>_<Model>_results.csv, where TASK is one of "
            f"{', '.join(TASKS)}. Name one model's folder, such as Inference_Pipeline/result/BAGEL."
        )
    return results


def _read_task(task: str, found: list[Path]) -> TaskResults:
    named = [path for path in found if path.stem.endswith("_results") and task in path.name]
    shards = [path for path in found if "_gpu" in path.name and task in path.name]
    chosen = ([path for path in named if path not in shards] or named or found)[0]
    files = [chosen, *(path for path in shards if path != chosen and _run_of(path) == _run_of(chosen))]
    results = TaskResults(files, [path for path in found if path not in files])
    results.first = _read_file(chosen, results)
    results.whole = dict(results.first)
    for path in files[1:]:
        for number, dialogue in _read_file(path, results).items():
            # A merged file has the last word on the items that it holds.
            if chosen in shards or number not in results.first:
                results.whole[number] = Dialogue(results.whole.get(number, Dialogue()).calls + dialogue.calls)
    results.whole = dict(sorted(results.whole.items()))
    return results


def _run_of(path: Path) -> str:
    """The same for a run's shards and its merged file, and not for another model's."""
    return _SHARD.sub("", path.stem).removesuffix("_results")


def _read_file(path: Path, results: TaskResults) -> dict[int, Dialogue]:
    dialogues: dict[int, Dialogue] = defaultdict(Dialogue)
    for place, row in salvage_rows(path, _COLUMNS) if path.stat().st_size else ():
        if isinstance(row, MalformedEntry):
            results.broken.append(place)
            start, comma, _ = row.text.partition(",")
            if comma and (number := _whole(start)) is not None:
                dialogues[number].calls.append(Call(succeeded=False))
        elif (number := _whole(row["dialogue_index"])) is None:
            results.broken.append(place)
        else:
            results.is_torchumm = "output_suffix" not in row
            dialogues[number].calls.append(_call(row))
    return dict(dialogues)


def _call(row: dict[str, str]) -> Call:
    question_id = unless_missing(row.get("question_id", "").strip())
    number, turn = _whole(question_id), _whole(row.get("round_number", ""))
    return Call(
        succeeded=row["status"].strip().lower() == "success",
        reply=unless_missing(row["model_response"]),
        operation=row["operation_type"].strip().lower(),
        step=_whole(row["operation_index"]),
        round=1 if turn is None else turn,
        question_id=question_id if number is None else str(number),
        question=unless_missing(row.get("question_text", "")),
        input_data=row.get("input_data", ""),
    )


def _whole(cell: str) -> int | None:
    return int(found[1]) if (found := _WHOLE.fullmatch(cell.strip())) else None


# What a result folder says of itself, and what Unison would pass over in silence.

_NUMBERED = re.compile(r"(?:case_)?(\d{5,6})(?:_|\Z)")


def choose_scale(folder_name: str, is_torchumm: bool) -> BoxScale:
    if is_torchumm:
        return "pixel" if folder_name.lower() in ("omnigen2", "uniworld-v1", "uniworld_v1") else "1000"
    return "pixel" if folder_name in ("OmniGen2", "UniWorld-V1") else "1000"


def with_lost_items(task: str, folder: Path, results: TaskResults, data: TaskData, notes: Notes) -> TaskResults:
    """The results, with a failed call for each item whose rows are lost, so that losing them gains nothing."""
    if results.broken:
        notes.add(f"{count_of(len(results.broken), 'broken row')}, taken as failed: {some_of(results.broken, 3)}")
    if results.passed_over:
        notes.add(f"{task}: read {results.files[0].name}, and not {some_of([p.name for p in results.passed_over])}")
    if task == "UGG" and results.is_torchumm:
        notes.add("UGG: TorchUMM edits with the model's own box and Unison with the true one, so their Gen. differ")
    reached, lost = _reached(task, folder, results), {}
    for number, item in data.items.items():
        if number in results.whole or not (item.image or task == "GGU"):
            continue
        if number in reached:
            lost[number] = Dialogue([Call(succeeded=False)])
            notes.add(
                "run, going by the images, but with no row; native drops it, and corrected has 0", f"{task} {number}"
            )
        else:
            notes.add("in the data set but not in the results, and in no figure", f"{task} {number}")
    for number, dialogue in results.whole.items():
        if dialogue is not results.first.get(number):
            notes.add("in a GPU shard that native does not read", f"{task} {number}")
        if len(dialogue.successes) < len(dialogue.calls):
            notes.add("a call failed; native drops such rows, and corrected keeps them in", f"{task} {number}")
    return replace(results, whole=dict(sorted((results.whole | lost).items())))


def _reached(task: str, folder: Path, results: TaskResults) -> set[int]:
    """The items with an image, and those between the last row and the last image: a cut file, not a short run."""
    if (folder / OWN_FILES).is_dir():
        return set()  # sgeval ran it, and lists what it left out
    paths = (*listed(folder / "images" / task), *listed(folder / task, "case_*"))
    imaged = {int(found[1]) for path in paths if (found := _NUMBERED.match(path.name))}
    return imaged.union(range(max(results.whole, default=-1) + 1, max(imaged, default=0)))
