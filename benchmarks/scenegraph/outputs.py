"""An OUTPUTS folder, from any source: `images/<item>.<ext>` and `answers.jsonl`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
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
    return Outputs(images, answers, read_drawings(folder), min(recorded, default=ask_about), warnings)


def read_drawings(folder: Path) -> dict[str, DrawingRecord]:
    return {record.item: record for record in read_journal(folder / DRAWINGS, DrawingRecord)}


def samples_in(folder: Path) -> int:
    return max((record.samples for record in read_drawings(folder).values()), default=1)


def digests_of(images: Mapping[str, Path]) -> dict[str, str]:
    return {item: digest_file(path) for item, path in images.items() if path.is_file()}


def read_images(folder: Path, suite: Suite, warnings: list[str]) -> dict[str, Path]:
    found = find_images([folder])
    items = [graph.id for graph in suite.graphs]
    find_item, images, strays = _item_finder(suite), dict[str, Path](), []
    find_any, elsewhere = _item_finder(suite.whole), {graph.id for graph in suite.whole.graphs} - set(items)
    for name, path in found.items():
        if (item := find_item(name)) is None:
            strays += [] if scene_of(find_any(name) or name, elsewhere) in elsewhere else [path.name]
        elif images.setdefault(item, path) != path:
            raise InputError(f"{images[item]} and {path} are both the image of item {item!r}. Keep one of them.")
    if strays and items and not images:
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


def _item_finder(suite: Suite) -> Callable[[str], str | None]:
    """COCO pads its file names with zeros, and XTC-Bench's ids have none."""
    items = {graph.id for graph in suite.graphs}
    unpadded = {item.lstrip("0"): item for item in items if item.isdecimal()}
    if len(unpadded) < sum(item.isdecimal() for item in items):
        unpadded = {}
    return lambda name: name if name in items else unpadded.get(name.lstrip("0")) if name.isdecimal() else None


def _read_answers(
    path: Path, suite: Suite, images: Mapping[str, Path], ask_about: str | None, warnings: list[str]
) -> dict[str, ModelAnswer]:
    # Another shard's answers are checked like ours, and then dropped.
    whole = suite.whole.with_samples(suite.samples)
    find_item, drawn = _item_finder(whole), digests_of(images)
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
