"""What the logs omit of the data set, from `--data`."""

from collections.abc import Mapping
from pathlib import Path

from sgcore.errors import InputError
from sgcore.ids import digest_file, digest_json
from sgcore.io.json_files import read_entries
from sgcore.io.paths import as_path, locate
from sgcore.records import Record, Words
from sgeval.benchmarks.unig2u.tasks import TASKS, Key, Task, find_task

GOLD_FILE = "gold.json"


class Extra(Record):
    """`images` are the item's inputs, in the order of its prompt. `read_back` replaces its question for the judge."""

    image_name: str | None = None
    options: list[Words] = []
    images: list[Path] = []
    auxiliary_line_description: str | None = None
    read_back: str | None = None


def read_extras(source: Path) -> dict[Key, Extra]:
    path = locate(source, GOLD_FILE) if source.is_dir() else source
    entries = [entry for _, entry in read_entries(path)]
    if len(entries) != 1 or not isinstance(entries[0], dict):
        raise InputError(
            f"{path}: is not one JSON object. Map each task's name to a list, with an entry for each doc_id."
        )
    extras = {}
    for name, listed in entries[0].items():
        if not (task := find_task(name)):
            raise InputError(f"{path}: {name!r} is no UniG2U task. Use names such as {TASKS[0].name}.")
        by_doc = dict(enumerate(listed)) if isinstance(listed, list) else listed
        if not isinstance(by_doc, dict) or not all(str(doc).isdecimal() for doc in by_doc):
            raise InputError(f"{path}, {name}: give a list, or an object whose keys are doc_ids.")
        for doc, entry in by_doc.items():
            if entry is not None:
                extras[task, int(doc)] = _extra(task, entry, path.parent, f"{path}, {name} {doc}")
    return extras


def _extra(task: Task, entry: object, folder: Path, place: str) -> Extra:
    short_forms: dict[type, str] = {str: "image_name", list: "options"}
    extra = Extra.parse({short_forms[type(entry)]: entry} if type(entry) in short_forms else entry, place)
    if task.is_illusion and extra.image_name and not illusion_label(task, extra.image_name):
        raise InputError(f"{place}: {extra.image_name!r} names no shape and scene. Give the data set's image_name.")
    images = [locate(folder, str(image)) for image in extra.images]
    if absent := [image for image in images if not image.is_file()]:
        raise InputError(f"{place}: there is no image {absent[0]}. Paths start from this file's folder.")
    return extra.model_copy(update={"images": images})


def illusion_label(task: Task, image_name: str) -> str | None:
    """From a name such as mug-2-Sand_dune-Hard-1.0-7.png."""
    parts = [part for part in as_path(image_name).name.split("-") if part]
    level = next((at for at, part in enumerate(parts) if part.lower().split(".")[0] in ("easy", "medium", "hard")), 0)
    if level < 2:
        return None
    *shape, scene = parts[:level]
    return scene if task.form == "scene" else "-".join(shape[:-1] if shape[1:] and shape[-1].isdecimal() else shape)


def digest_extras(extras: Mapping[Key, Extra]) -> str:
    return digest_json(
        {
            f"{task.name}/{doc}": [extra.model_dump(exclude={"images"}), *map(digest_file, extra.images)]
            for (task, doc), extra in extras.items()
        }
    )
