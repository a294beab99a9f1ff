"""What a result folder says of itself, and what Unison would pass over in silence."""

import re
from dataclasses import replace
from pathlib import Path

from sgcore.paths import listed
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.unison.dataset import TaskData
from sgeval.benchmarks.unison.notes import Notes
from sgeval.benchmarks.unison.regions import BoxScale
from sgeval.benchmarks.unison.results import Call, Dialogue, TaskResults

_NUMBERED = re.compile(r"(?:case_)?(\d{5,6})(?:_|\Z)")


def choose_scale(folder_name: str, is_torchumm: bool) -> BoxScale:
    if is_torchumm:
        return "pixel" if folder_name.lower() in ("omnigen2", "uniworld-v1", "uniworld_v1") else "1000"
    return "pixel" if folder_name in ("OmniGen2", "UniWorld-V1") else "1000"


def survey(task: str, folder: Path, results: TaskResults, data: TaskData, notes: Notes) -> TaskResults:
    """The results, with a failed call for each item whose rows are lost, so that losing them gains nothing."""
    if results.broken:
        notes.say(f"{count_of(len(results.broken), 'broken row')}, taken as failed: {some_of(results.broken, 3)}")
    if results.passed_over:
        notes.say(f"{task}: read {results.files[0].name}, and not {some_of([p.name for p in results.passed_over])}")
    if task == "UGG" and results.is_torchumm:
        notes.say("UGG: TorchUMM edits with the model's own box and Unison with the true one, so their Gen. differ")
    reached, lost = _reached(task, folder, results), {}
    for number, item in data.items.items():
        if number in results.whole or not (item.picture or task == "GGU"):
            continue
        if number in reached:
            lost[number] = Dialogue([Call(succeeded=False)])
            notes.add(task, number, "run, going by the pictures, but with no row; native drops it, and corrected has 0")
        else:
            notes.add(task, number, "in the data set but not in the results, and in no figure")
    for number, dialogue in results.whole.items():
        if dialogue is not results.first.get(number):
            notes.add(task, number, "in a GPU shard that native does not read")
        if len(dialogue.successes) < len(dialogue.calls):
            notes.add(task, number, "a call failed; native drops such rows, and corrected keeps them in")
    return replace(results, whole=dict(sorted((results.whole | lost).items())))


def _reached(task: str, folder: Path, results: TaskResults) -> set[int]:
    """The items with a picture, and those between the last row and the last picture: a cut file, not a short run."""
    paths = (*listed(folder / "images" / task), *listed(folder / task, "case_*"))
    pictured = {int(found[1]) for path in paths if (found := _NUMBERED.match(path.name))}
    return pictured.union(range(max(results.whole, default=-1) + 1, max(pictured, default=0)))
