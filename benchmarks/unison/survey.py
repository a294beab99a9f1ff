"""What a result folder says of itself, and what Unison would pass over in silence."""

from benchmarks.unison.dataset import TaskData
from benchmarks.unison.notes import Notes
from benchmarks.unison.regions import BoxScale
from benchmarks.unison.results import TaskResults
from sgcore.wording import count_of, some_of


def choose_scale(folder_name: str, is_torchumm: bool) -> BoxScale:
    if is_torchumm:
        return "pixel" if folder_name.lower() in ("omnigen2", "uniworld-v1", "uniworld_v1") else "1000"
    return "pixel" if folder_name in ("OmniGen2", "UniWorld-V1") else "1000"


def survey(task: str, results: TaskResults, data: TaskData, notes: Notes) -> None:
    if results.broken:
        notes.say(f"{count_of(len(results.broken), 'broken row')}, taken as failed: {some_of(results.broken, 3)}")
    if results.passed_over:
        notes.say(f"{task}: read {results.files[0].name}, and not {some_of([p.name for p in results.passed_over])}")
    if task == "UGG" and results.is_torchumm:
        notes.say("UGG: TorchUMM edits with the model's own box and Unison with the true one, so their Gen. differ")
    for number, item in data.items.items():
        if number not in results.whole and (item.picture or task == "GGU"):
            notes.add(task, number, "in the data set but not in the results, and in no figure")
    for number, dialogue in results.whole.items():
        if dialogue is not results.first.get(number):
            notes.add(task, number, "in a GPU shard that native does not read")
        if len(dialogue.successes) < len(dialogue.calls):
            notes.add(task, number, "a call failed; native drops such rows, and corrected keeps them in")
