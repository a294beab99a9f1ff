"""An OUTPUTS folder, from any source: `images/<item>.<ext>` and `answers.jsonl`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sgcore.errors import InputError
from sgcore.hashing import digest_file
from sgcore.ids import item_finder
from sgcore.images import find_images
from sgcore.journal import read_journal
from sgcore.paths import first_file, listed, locate
from sgcore.responses import DrawingRecord, ModelAnswer
from sgcore.suite import Suite, scene_of
from sgcore.wording import some_of
from sgeval.benchmarks.scenegraph.answers import read_answers
from sgeval.benchmarks.scenegraph.credit import mixtures, model_name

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

    @property
    def model(self) -> str:
        return model_name((self.answers or {}).values(), self.drawings.values())


def images_folder(outputs: Path) -> Path:
    """Of several spellings, the lower-case one sorts last."""
    return max(listed(outputs, IMAGES), default=outputs / IMAGES)


def answers_file(outputs: Path) -> Path:
    lines = locate(outputs, ANSWERS)
    return lines if lines.exists() else first_file(lines.with_suffix(".json")) or lines


def read_outputs(folder: Path, suite: Suite, ask_about: str | None = None) -> Outputs:
    """`ask_about` is the image that the model was questioned on, for answers that do not say."""
    warnings: list[str] = []
    drawn, answered = images_folder(folder), answers_file(folder)
    images = read_images(drawn, suite, warnings) if drawn.is_dir() else None
    answers = (
        read_answers(answered, suite, digests_of(images or {}), ask_about, warnings) if answered.exists() else None
    )
    if images is None and answers is None:
        raise InputError(f"{folder}: holds neither {IMAGES}/ nor {ANSWERS}. Put the model's outputs there.")
    if images is None:
        warnings.append(f"the outputs have no {IMAGES}/ folder, so G is not measured")
    if answers is None:
        warnings.append(f"the outputs have no {ANSWERS}, so U is not measured")
    recorded = {str(a.settings["ask_about"]) for a in (answers or {}).values() if a.settings.get("ask_about")}
    if len(recorded) > 1:
        raise InputError(f"{answered}: mixes answers about reference and generated images. Keep one sort.")
    if ask_about and recorded - {ask_about}:
        raise InputError(
            f"{answered}: its answers are about the {min(recorded)} images. Leave out --ask-about, "
            f"or ask again with sgeval run --ask-about {ask_about}."
        )
    drawings = _true_drawings(folder, suite, images or {}, warnings)
    warnings += mixtures((answers or {}).values(), drawings.values())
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
