"""An OUTPUTS folder, from any source: `images/<item>.<ext>` and `answers.jsonl`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from sys import intern

from sgcore.errors import InputError
from sgcore.ids import digest_file, item_finder
from sgcore.images import images_under
from sgcore.io.journal import read_journal
from sgcore.io.json_files import read_entries
from sgcore.io.paths import first_file, listed, locate
from sgcore.io.text_files import passing_over
from sgcore.responses import (
    ANY_MODEL,
    NO_IMAGE,
    OBJECT_SETTINGS,
    PYTHON_OBJECT,
    DrawingRecord,
    GivenAnswer,
    ModelAnswer,
    differences,
    distinct,
)
from sgcore.suite import Suite, scene_of
from sgcore.wording import some_of
from sgeval.benchmarks.scenegraph.image_folders import ImageFolders, ImageSet

# `answers.jsonl`, joined to a suite's questions.


def read_answers(
    path: Path, suite: Suite, drawn: Mapping[str, str], ask_about: str | None, warnings: list[str]
) -> dict[str, GivenAnswer]:
    # Another shard's answers are checked like ours, and then dropped.
    is_whole = len(suite.items) == suite.samples * len(suite.whole.items)
    asked = _questions(suite if is_whole else suite.whole.with_samples(suite.samples))
    answers = _joined(path, suite, asked, drawn, warnings)
    asked = asked if is_whole else _questions(suite)
    if ask_about == "generated" or any(a.settings.get("ask_about") == "generated" for a in makers_of(answers)):
        asked = _questions(suite.about_generated())
    else:
        # One answer about the reference image serves every sample of its prompt.
        answers = {name: answers[first] for name in asked if (first := name.partition("~")[0]) in answers} | answers
    answers = {name: answer for name, answer in answers.items() if name in asked}
    if withheld := Counter(answer.withheld for answer in answers.values() if answer.withheld):
        warnings.append("replies with no text: " + ", ".join(f"{count} {why}" for why, count in withheld.items()))
    if unanswered := len(asked) - sum(bool(a.answer or a.error) for a in answers.values()):
        warnings.append(f"{unanswered} of {len(asked)} questions have no answer, and score u = 0")
    if cut := sum(answer.truncated for answer in answers.values()):
        warnings.append(
            f"{cut} of {len(answers)} answers were cut off at the token limit (--max-tokens), "
            "and what they hold is judged"
        )
    return answers


def _questions(suite: Suite) -> dict[str, tuple[str, str]]:
    """The item and the text of each fact's question."""
    return {fact.fact: (intern(fact.item), intern(fact.question)) for fact in suite.facts if fact.question}


def _joined(
    path: Path, suite: Suite, asked: Mapping[str, tuple[str, str]], drawn: Mapping[str, str], warnings: list[str]
) -> dict[str, GivenAnswer]:
    @cache
    def by_text() -> dict[tuple[str | None, str | None], list[str]]:
        """A bundle may put one question twice."""
        facts = defaultdict[tuple[str | None, str | None], list[str]](list)
        for fact, question in asked.items():
            facts[question].append(fact)
        return facts

    find_item = item_finder(set(suite.whole.items))
    answers, makers, strays = dict[str, GivenAnswer](), dict[str, ModelAnswer](), list[str]()
    for place, entry in read_entries(path, passing_over(warnings)):
        answer = ModelAnswer.parse(entry, place)
        if not (answer.fact or (answer.item and answer.question)):
            raise InputError(f'{place}: names no question. Give it "fact", or both "item" and "question".')
        item = answer.item and (find_item(answer.item) or answer.item)
        twins = [] if answer.fact else by_text()[item, answer.question]
        if (fact := twins[0] if twins else answer.fact or "") not in asked:
            strays.append(place.rpartition(", ")[2])
            continue
        own_item, question = asked[fact]
        if answer.question not in (None, question) or item not in (None, own_item):
            raise InputError(
                f"{place}: answers another question than the suite's for fact {fact} "
                f"({question!r}, of item {own_item!r}). Ask the model again with this suite."
            )
        shown = drawn if answer.settings.get("ask_about") == "generated" else suite.image_digests
        if answer.image_sha256 not in (None, shown.get(own_item, answer.image_sha256)):
            raise InputError(f"{place}: is about another image than item {own_item!r} now has. Ask the model again.")
        like = makers.setdefault(repr((answer.model, answer.settings)), answer)
        given = GivenAnswer(answer.answer, answer.error, answer.withheld, answer.truncated, like)
        if answers.setdefault(fact, given).answer != given.answer:
            raise InputError(f"{place}: a second, different answer to fact {fact}. Keep one of them.")
        answers |= dict.fromkeys(twins, given)
    if strays and not answers:
        raise InputError(f"{path}: none of its answers belongs to a question of this suite. Check the suite's path.")
    if len(models := sorted({maker.model for maker in makers_of(answers) if maker.model})) > 1:
        raise InputError(f"{path}: mixes the answers of {some_of(models)}. Keep one model in each outputs folder.")
    if strays:
        warnings.append(f"answers that belong to no question were ignored: {some_of(strays)} of {path.name}")
    return answers


def makers_of(answers: Mapping[str, GivenAnswer] | None) -> list[ModelAnswer]:
    """One answer for each model and settings."""
    return list({id(given.like): given.like for given in (answers or {}).values()}.values())


# Whose the answers and drawings of an outputs folder are.


def model_name(answers: Collection[ModelAnswer], drawings: Collection[DrawingRecord]) -> str:
    """Empty where no record names one."""
    answering, drawing = _names(answers), _names(drawings)
    if answering and drawing and answering != drawing:
        return f"{drawing} (draws) + {answering} (answers)"
    return answering or drawing


def mixtures(answers: Collection[ModelAnswer], drawings: Collection[DrawingRecord]) -> list[str]:
    """Warnings, where the folder is not the work of one model."""
    warnings = []
    own = [answer for answer in answers if answer.settings]
    for what, makers in (("answers", [a.maker for a in own]), ("drawings", [d.maker for d in drawings])):
        if len(found := distinct(makers)) > 1:
            warnings.append(
                f"the {what} are of several models or settings, and are pooled (they differ in "
                f"{some_of(differences(found))}). Keep each job in its own folder"
            )
    answerer = next((answer for answer in (*own, *answers) if answer.model), None)
    if answerer and (other := next((drawing for drawing in drawings if _is_unasked_pair(drawing, answerer)), None)):
        unlike = "" if other.model != answerer.model else f" (they differ in {some_of(_unlike(other, answerer))})"
        warnings.append(
            f"{other.model} drew the images and {answerer.model} answered{unlike}, so G and U are not of one model. "
            "If that is not meant, give each model its own folder"
        )
    return warnings


def _names(records: Iterable[ModelAnswer | DrawingRecord]) -> str:
    return ", ".join(sorted({record.model for record in records if record.model}))


def _is_unasked_pair(drawing: DrawingRecord, answer: ModelAnswer) -> bool:
    if drawing.drawn_for in (ANY_MODEL, answer.model):
        return False
    return drawing.model != answer.model or bool(_unlike(drawing, answer))


def _unlike(drawing: DrawingRecord, answer: ModelAnswer) -> list[str]:
    """Two Python objects may share a name."""
    if PYTHON_OBJECT not in drawing.settings or PYTHON_OBJECT not in answer.settings:
        return []
    names = (PYTHON_OBJECT, OBJECT_SETTINGS, "revision")
    return [name for name in names if drawing.settings.get(name) != answer.settings.get(name)]


IMAGES = "images"
EDITS = "edits"
ANSWERS = "answers.jsonl"
DRAWINGS = "drawings.jsonl"


@dataclass(frozen=True)
class Outputs:
    """Images by item and answers by fact. A side is None if the folder has nothing of the sort: it is not measured."""

    images: dict[str, Path] | None
    answers: dict[str, GivenAnswer] | None
    drawings: dict[str, DrawingRecord]
    ask_about: str | None
    warnings: list[str]

    @property
    def saw_no_image(self) -> bool:
        return any(maker.settings.get(NO_IMAGE) for maker in makers_of(self.answers))

    @property
    def model(self) -> str:
        return model_name(makers_of(self.answers), self.drawings.values())


def images_folder(outputs: Path) -> Path:
    """Of several spellings, the lower-case one sorts last."""
    return max(listed(outputs, IMAGES), default=outputs / IMAGES)


def answers_file(outputs: Path) -> Path:
    lines = locate(outputs, ANSWERS)
    return lines if lines.exists() else first_file(lines.with_suffix(".json")) or lines


def read_outputs(folder: Path, suite: Suite, ask_about: str | None = None, found: ImageSet | None = None) -> Outputs:
    """`ask_about` is the image that the model was questioned on, for answers that do not say."""
    warnings: list[str] = []
    drawn, answered = images_folder(folder), answers_file(folder)
    images = read_images(drawn, suite, warnings, found) if found or drawn.is_dir() else None
    answers = (
        read_answers(answered, suite, digests_of(images or {}), ask_about, warnings) if answered.exists() else None
    )
    if images is None and answers is None:
        raise InputError(f"{folder}: holds neither {IMAGES}/ nor {ANSWERS}. Put the model's outputs there.")
    if images is None:
        warnings.append(f"the outputs have no {IMAGES}/ folder, so G is not measured")
    if answers is None:
        warnings.append(f"the outputs have no {ANSWERS}, so U is not measured")
    recorded = {str(a.settings["ask_about"]) for a in makers_of(answers) if a.settings.get("ask_about")}
    if len(recorded) > 1:
        raise InputError(f"{answered}: mixes answers about reference and generated images. Keep one sort.")
    if len({bool(a.settings.get(NO_IMAGE)) for a in makers_of(answers)}) > 1:
        raise InputError(f"{answered}: mixes answers that were given with and without the image. Keep one sort.")
    if ask_about and recorded - {ask_about}:
        raise InputError(
            f"{answered}: its answers are about the {min(recorded)} images. Leave out --ask-about, "
            f"or ask again with sgeval run --ask-about {ask_about}."
        )
    drawings = _true_drawings(folder, suite, images or {}, warnings)
    warnings += mixtures(makers_of(answers), drawings.values())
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
    return {record.item: record for record in read_journal(locate(folder, DRAWINGS), DrawingRecord)}


def samples_in(folder: Path) -> int:
    return max((record.samples for record in read_drawings(folder).values()), default=1)


def digests_of(images: Mapping[str, Path]) -> dict[str, str]:
    return {item: digest_file(path) for item, path in images.items() if path.is_file()}


def read_images(folder: Path, suite: Suite, warnings: list[str], found: ImageSet | None = None) -> dict[str, Path]:
    """`found` are the images, where the folder has been read already."""
    if found is None:
        # By the whole suite's names, so that a shard takes the same files as one process does.
        sets = ImageFolders(suite.whole).read(folder)
        if "" not in sets:
            raise InputError(f"{folder}: holds the images of several generators ({some_of(list(sets))}). Keep one.")
        found = sets[""]
    items, every = suite.items, set(suite.whole.items)
    own = set(items)
    images = {item: path for item, path in found.images.items() if item in own}
    surplus = [path.name for item, path in found.images.items() if item not in own and scene_of(item, every) in own]
    if found.pooled:
        warnings.append(f"the images of {some_of(found.pooled)} share no item, and are scored as one generator's")
    if strays := sorted(found.strays + surplus):
        warnings.append(f"images that belong to no item were ignored: {some_of(strays)}")
    undrawn = {item for item, record in read_drawings(folder.parent).items() if record.error}
    if absent := [item for item in items if item not in images and item not in undrawn]:
        warnings.append(f"{len(absent)} of {len(items)} items have no image, and score g = 0: {some_of(absent)}")
    return images


def image_sets(outputs: Path, suite: Suite) -> dict[str, ImageSet]:
    """By generator, or under an empty name. OUTPUTS may also be the images' own folder, or a JSON map of them."""
    if outputs.is_dir() and images_folder(outputs).is_dir():
        return ImageFolders(suite).read(images_folder(outputs))
    is_bare = outputs.is_file() or (not answers_file(outputs).exists() and any(images_under(outputs)))
    return ImageFolders(suite).read(outputs) if is_bare else {}
