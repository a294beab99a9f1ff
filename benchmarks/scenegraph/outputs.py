"""An OUTPUTS folder, from any source: `images/<item>.<ext>` and `answers.jsonl`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from sgcore.errors import InputError
from sgcore.hashing import digest_file
from sgcore.images import find_images
from sgcore.journal import read_journal
from sgcore.json_files import read_entries
from sgcore.suite import DrawingRecord, ModelAnswer, Suite, SuiteFact, scene_of
from sgcore.wording import some_of

IMAGES = "images"
ANSWERS = "answers.jsonl"
DRAWINGS = "drawings.jsonl"


@dataclass(frozen=True)
class Outputs:
    """Images by item and answers by fact. A side is None if the folder has nothing of the sort: it is not measured."""

    images: dict[str, Path] | None
    answers: dict[str, ModelAnswer] | None
    drawings: dict[str, DrawingRecord]
    ask_about: str | None
    warnings: list[str]


def read_outputs(folder: Path, suite: Suite, ask_about: str | None = None) -> Outputs:
    """`ask_about` is the image that the model was questioned on, for answers that do not say."""
    warnings: list[str] = []
    images = read_images(folder / IMAGES, suite, warnings) if (folder / IMAGES).is_dir() else None
    answers = (
        _read_answers(folder / ANSWERS, suite, images or {}, ask_about, warnings)
        if (folder / ANSWERS).exists()
        else None
    )
    if images is None and answers is None:
        raise InputError(f"{folder}: holds neither {IMAGES}/ nor {ANSWERS}. Put the model's outputs there.")
    if images is None:
        warnings.append(f"the outputs have no {IMAGES}/ folder, so G is not measured")
    if answers is None:
        warnings.append(f"the outputs have no {ANSWERS}, so U is not measured")
    recorded = {str(a.settings["ask_about"]) for a in (answers or {}).values() if a.settings.get("ask_about")}
    if len(recorded) > 1:
        raise InputError(f"{folder / ANSWERS}: mixes answers about reference and generated images. Keep one sort.")
    if ask_about and recorded - {ask_about}:
        raise InputError(
            f"{folder / ANSWERS}: its answers are about the {min(recorded)} images. Leave out --ask-about, "
            f"or ask again with sgeval run --ask-about {ask_about}."
        )
    drawings = _true_drawings(folder, suite, images or {}, warnings)
    return Outputs(images, answers, drawings, min(recorded, default=ask_about), warnings)


def _true_drawings(
    folder: Path, suite: Suite, images: Mapping[str, Path], warnings: list[str]
) -> dict[str, DrawingRecord]:
    """A run must not credit an image to a model, seed or prompt that did not make it."""
    prompts = {prompt.item: prompt.prompt for prompt in suite.prompts}
    records = {item: record for item, record in read_drawings(folder).items() if item in prompts}
    digests = digests_of({item: path for item, path in images.items() if item in records})
    if replaced := [item for item, digest in digests.items() if digest != records[item].image_sha256]:
        warnings.append(f"these images are not those that {DRAWINGS} records: {some_of(replaced)}")
    records = {item: records[item] for item in sorted(records.keys() - replaced)}
    if reworded := [item for item, record in records.items() if record.prompt != prompts[item]]:
        warnings.append(f"these images were drawn from other prompts than the suite's: {some_of(reworded)}")
    return records


def read_drawings(folder: Path) -> dict[str, DrawingRecord]:
    return {record.item: record for record in read_journal(folder / DRAWINGS, DrawingRecord)}


def samples_in(folder: Path) -> int:
    return max((record.samples for record in read_drawings(folder).values()), default=1)


def digests_of(images: Mapping[str, Path]) -> dict[str, str]:
    return {item: digest_file(path) for item, path in images.items() if path.is_file()}


def read_images(folder: Path, suite: Suite, warnings: list[str]) -> dict[str, Path]:
    found = find_images([folder])
    items = [graph.id for graph in suite.graphs]
    # By the whole suite's names, so that a shard takes the same files as one process does.
    every = {graph.id for graph in suite.whole.graphs}
    find_item, own, images, strays = item_finder(every), set(items), dict[str, Path](), []
    is_any_named = False
    for name, path in found.items():
        item = find_item(name)
        is_any_named |= item is not None
        if item is None or (item not in own and scene_of(item, every) in own):
            strays.append(path.name)
        elif item in own and images.setdefault(item, path) != path:
            raise InputError(f"{images[item]} and {path} are both the image of item {item!r}. Keep one of them.")
    if strays and items and not is_any_named:
        raise InputError(
            f"{folder}: no image is named after an item of the suite (found {some_of(strays)}). "
            f"Name each after its item, as in {items[0]}.png."
        )
    if strays:
        warnings.append(f"images that belong to no item were ignored: {some_of(strays)}")
    undrawn = {item for item, record in read_drawings(folder.parent).items() if record.error}
    if absent := [item for item in items if item not in images and item not in undrawn]:
        warnings.append(f"{len(absent)} of {len(items)} items have no image, and score g = 0: {some_of(absent)}")
    return images


def item_finder(items: Collection[str]) -> Callable[[str], str | None]:
    """The item, or its sample, that a name means. COCO pads its file names with zeros; XTC-Bench does not."""
    unpadded = {item.lstrip("0"): item for item in items if item.isdecimal()}
    if len(unpadded) < sum(item.isdecimal() for item in items):
        unpadded = {}

    def scene(name: str) -> str | None:
        return name if name in items else unpadded.get(name.lstrip("0")) if name.isdecimal() else None

    def find(name: str) -> str | None:
        stem, _, number = name.rpartition("~")
        return scene(name) or (f"{item}~{number}" if number.isdecimal() and (item := scene(stem)) else None)

    return find


def _read_answers(
    path: Path, suite: Suite, images: Mapping[str, Path], ask_about: str | None, warnings: list[str]
) -> dict[str, ModelAnswer]:
    # Another shard's answers are checked like ours, and then dropped.
    whole = suite.whole.with_samples(suite.samples)
    find_item, drawn = item_finder({graph.id for graph in suite.whole.graphs}), digests_of(images)
    asked = {fact.fact: fact for fact in whole.facts if fact.question}
    by_text: dict[tuple[str | None, str | None], list[SuiteFact]] = defaultdict(list)
    for known in asked.values():
        by_text[known.item, known.question].append(known)
    answers: dict[str, ModelAnswer] = {}
    strays = []
    for place, entry in read_entries(path):
        answer = ModelAnswer.parse(entry, place)
        if not (answer.fact or (answer.item and answer.question)):
            raise InputError(f'{place}: names no question. Give it "fact", or both "item" and "question".')
        item = answer.item and (find_item(answer.item) or answer.item)
        # A bundle may put one question twice.
        twins = [] if answer.fact else by_text[item, answer.question]
        fact = twins[0] if twins else asked.get(answer.fact or "")
        shown = drawn if answer.settings.get("ask_about") == "generated" else suite.image_digests
        if fact is None:
            strays.append(place.rpartition(", ")[2])
        elif answer.question not in (None, fact.question) or item not in (None, fact.item):
            raise InputError(
                f"{place}: answers another question than the suite's for fact {fact.fact} "
                f"({fact.question!r}, of item {fact.item!r}). Ask the model again with this suite."
            )
        elif answer.image_sha256 not in (None, shown.get(fact.item, answer.image_sha256)):
            raise InputError(f"{place}: is about another image than item {fact.item!r} now has. Ask the model again.")
        elif answers.setdefault(fact.fact, answer).answer != answer.answer:
            raise InputError(f"{place}: a second, different answer to fact {fact.fact}. Keep one of them.")
        answers |= {twin.fact: answer for twin in twins}
    if strays and not answers:
        raise InputError(f"{path}: none of its answers belongs to a question of this suite. Check the suite's path.")
    if len(models := sorted({answer.model for answer in answers.values() if answer.model})) > 1:
        raise InputError(f"{path}: mixes the answers of {some_of(models)}. Keep one model in each outputs folder.")
    if strays:
        warnings.append(f"answers that belong to no question were ignored: {some_of(strays)} of {ANSWERS}")
    asked = {fact.fact: fact for fact in suite.facts if fact.question}
    if ask_about != "generated" and not any(a.settings.get("ask_about") == "generated" for a in answers.values()):
        # One answer about the reference image serves every drawing of it.
        answers = {name: answers[first] for name in asked if (first := name.partition("~")[0]) in answers} | answers
    answers = {name: answer for name, answer in answers.items() if name in asked}
    if withheld := Counter(answer.withheld for answer in answers.values() if answer.withheld):
        warnings.append("replies with no text: " + ", ".join(f"{count} {why}" for why, count in withheld.items()))
    if unanswered := len(asked) - sum(bool(a.answer or a.error) for a in answers.values()):
        warnings.append(f"{unanswered} of {len(asked)} questions have no answer, and score u = 0")
    if cut := sum(answer.truncated for answer in answers.values()):
        warnings.append(
            f"{cut} of {len(answers)} answers were cut off at the token limit, and are judged as they stand"
        )
    return answers
