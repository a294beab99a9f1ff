"""An OUTPUTS folder, from any source: `images/<item>.<ext>` and `answers.jsonl`."""

from dataclasses import dataclass
from pathlib import Path

from sgcore.errors import InputError
from sgcore.images import find_images
from sgcore.json_files import read_entries
from sgcore.suite import ModelAnswer, Suite
from sgcore.wording import some_of

IMAGES = "images"
ANSWERS = "answers.jsonl"


@dataclass(frozen=True)
class Outputs:
    """Images by item and answers by fact. A side is None if the folder has nothing of the sort: it is not measured."""

    images: dict[str, Path] | None
    answers: dict[str, ModelAnswer] | None
    warnings: list[str]


def read_outputs(folder: Path, suite: Suite) -> Outputs:
    warnings: list[str] = []
    images = _read_images(folder / IMAGES, suite, warnings) if (folder / IMAGES).is_dir() else None
    answers = _read_answers(folder / ANSWERS, suite, warnings) if (folder / ANSWERS).exists() else None
    if images is None and answers is None:
        raise InputError(f"{folder}: holds neither {IMAGES}/ nor {ANSWERS}. Put the model's outputs there.")
    if images is None:
        warnings.append(f"the outputs have no {IMAGES}/ folder, so G is not measured")
    if answers is None:
        warnings.append(f"the outputs have no {ANSWERS}, so U is not measured")
    return Outputs(images, answers, warnings)


def _read_images(folder: Path, suite: Suite, warnings: list[str]) -> dict[str, Path]:
    found = find_images([folder])
    items = [graph.id for graph in suite.graphs]
    images = {item: found[item] for item in items if item in found}
    strays = [path.name for item, path in found.items() if item not in images]
    if strays and not images:
        raise InputError(
            f"{folder}: no image is named after an item of the suite (found {some_of(strays)}). "
            f"Name each after its item, as in {items[0]}.png."
        )
    if strays:
        warnings.append(f"images that belong to no item were ignored: {some_of(strays)}")
    if absent := [item for item in items if item not in images]:
        warnings.append(f"{len(absent)} of {len(items)} items have no image, and score g = 0: {some_of(absent)}")
    return images


def _read_answers(path: Path, suite: Suite, warnings: list[str]) -> dict[str, ModelAnswer]:
    asked = {fact.fact: fact for fact in suite.facts if fact.question}
    by_text = {(fact.item, fact.question): fact for fact in asked.values()}
    answers: dict[str, ModelAnswer] = {}
    strays = []
    for place, entry in read_entries(path):
        answer = ModelAnswer.parse(entry, place)
        if not (answer.fact or (answer.item and answer.question)):
            raise InputError(f'{place}: names no question. Give it "fact", or both "item" and "question".')
        fact = asked.get(answer.fact) if answer.fact else by_text.get((answer.item or "", answer.question))
        if fact is None:
            strays.append(place.rpartition(", ")[2])
        elif answer.question not in (None, fact.question) or answer.item not in (None, fact.item):
            raise InputError(
                f"{place}: answers another question than the suite's for fact {fact.fact} "
                f"({fact.question!r}, of item {fact.item!r}). Ask the model again with this suite."
            )
        elif answer.image_sha256 not in (None, suite.image_digests.get(fact.item)):
            raise InputError(
                f"{place}: is about another image than the suite's for item {fact.item!r}. Ask the model again."
            )
        elif answers.setdefault(fact.fact, answer).answer != answer.answer:
            raise InputError(f"{place}: a second, different answer to fact {fact.fact}. Keep one of them.")
    if strays and not answers:
        raise InputError(f"{path}: none of its answers belongs to a question of this suite. Check the suite's path.")
    if len(models := sorted({answer.model for answer in answers.values() if answer.model})) > 1:
        raise InputError(f"{path}: mixes the answers of {some_of(models)}. Keep one model in each outputs folder.")
    if strays:
        warnings.append(f"answers that belong to no question were ignored: {some_of(strays)} of {ANSWERS}")
    if unanswered := len(asked) - len(answers):
        warnings.append(f"{unanswered} of {len(asked)} questions have no answer, and score u = 0")
    if cut := sum(answer.truncated for answer in answers.values()):
        warnings.append(
            f"{cut} of {len(answers)} answers were cut off at the token limit, and are judged as they stand"
        )
    return answers
