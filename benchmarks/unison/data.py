"""Unison's data folder."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.io.csv_files import read_rows
from sgcore.io.json_files import read_entries
from sgcore.io.paths import as_path, first_file, locate
from sgcore.io.text_files import read_text
from sgcore.records import unless_nan
from sgeval.benchmarks.unison.native import unless_missing

_IC = "Internal_Consistency"
_GGU_FILES = ("2D_Spatial/2d_spatial.json", "3D_Spatial/spatial.json", "Complex_Relation/complex_relation.json")
_TEXTS = ("prompt", "instruction", "operation", "bbox", "mask", "category", "question", "answer", "description")


@dataclass(frozen=True)
class UnisonItem:
    """An item of any task, from the data set or from a result's `input_data`. `checks` are questions and answers."""

    image_path: str = ""
    prompt: str = ""
    instruction: str = ""
    operation: str = ""
    bbox: str = ""
    mask: str = ""
    category: str = ""
    question: str = ""
    answer: str = ""
    description: str = ""
    questions: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    checks: tuple[tuple[str, str], ...] = ()
    image: Path | None = None
    entry: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, entry: Mapping[str, Any], image: Path | None = None) -> Self:
        if isinstance(quality := entry.get("quality_questions"), list):
            checks = [(_text(q.get("text")), _text(q.get("answer", "yes"))) for q in quality if isinstance(q, dict)]
        else:
            checks = [(text, "yes") for text in _texts(entry.get("image_generation_validate")).values()]
        return cls(
            **{name: _text(entry.get(name)) for name in ("image_path", *_TEXTS)},
            questions=_texts(entry.get("questions")),
            options={letter.upper(): text for letter, text in _texts(entry.get("options")).items()},
            checks=tuple(checks),
            image=image,
            entry=entry,
        )

    @property
    def identity(self) -> tuple[str, ...]:
        """What tells an item from the others, wherever it stands in its file."""
        texts = (self.prompt, self.instruction, self.question, self.description)
        return as_path(self.image_path).name, *(unless_missing(t.strip()) for t in texts)


def _text(value: object) -> str:
    """Lists become the text that the CSV form holds."""
    text = "" if unless_nan(value) is None else value if isinstance(value, str) else json.dumps(value)
    return text.encode(errors="replace").decode()


def _texts(value: object) -> dict[str, str]:
    return {_text(key).strip(): _text(text) for key, text in value.items()} if isinstance(value, dict) else {}


@dataclass(frozen=True)
class TaskData:
    """`without_image` are the images whose items Unison leaves out, for want of them."""

    items: dict[int, UnisonItem]
    without_image: Sequence[str] = ()

    def own(self, number: int, stated: UnisonItem) -> UnisonItem | None:
        """The item that a result says it is about. Its position may have shifted since."""
        here = self.items.get(number)
        if here and all(said in ("", held) for said, held in zip(stated.identity, here.identity, strict=True)):
            return here
        return self._by_identity.get(stated.identity)

    @cached_property
    def _by_identity(self) -> dict[tuple[str, ...], UnisonItem]:
        return {item.identity: item for item in self.items.values()}


def read_data(folder: Path, needed: list[str]) -> dict[str, TaskData]:
    """Every task that the folder has, so that its digest does not depend on a model's tasks."""
    data = {}
    for task, (read, names) in _SOURCES.items():
        if found := [path for name in names if (path := first_file(folder / name))]:
            data[task] = read(found)
        elif task in needed:
            raise InputError(
                f"{folder}: has no {' or '.join(names)}, which the {task} results need. "
                "Point --data at the folder that holds Unison's four task folders."
            )
    return data


def tasks_in(folder: Path) -> list[str]:
    return [task for task, (_, names) in _SOURCES.items() if first_file(*(folder / name for name in names))]


def digest_data(data: Mapping[str, TaskData]) -> str:
    names = [column.name for column in fields(UnisonItem) if column.name not in ("image", "entry")]
    return digest_json(
        {
            task: [[n, bool(item.image), *(getattr(item, name) for name in names)] for n, item in held.items.items()]
            for task, held in data.items()
        }
    )


def _image(*paths: Path) -> Path | None:
    return found.absolute() if (found := first_file(*paths)) else None


def _objects(path: Path, needed: str) -> Iterator[dict[str, Any]]:
    for place, entry in read_rows(path, [needed]) if path.suffix.lower() == ".csv" else read_entries(path):
        if not isinstance(entry, dict) or needed not in entry:
            raise InputError(f'{place}: has no "{needed}". Check that this is the file that Unison released.')
        yield entry


def _read_ic(paths: list[Path]) -> TaskData:
    folder, items, lacking = paths[0].parent, {}, []
    questions = {key: listed for e in _objects(paths[0], "questions") for key, listed in _listed(e["questions"])}
    prompts = read_text(locate(folder, "prompts.txt"))
    for number, prompt in enumerate(prompts.split("\n")):
        image = _image(*(folder / "images" / f"{number + 1}.{suffix}" for suffix in ("png", "jpg")))
        if image and (listed := questions.get(f"prompt_{number}")):
            items[number] = UnisonItem.of({"prompt": prompt.strip(), "questions": listed}, image)
        elif prompt.strip() and questions.get(f"prompt_{number}"):
            lacking.append(f"images/{number + 1}.png")
    return TaskData(items, lacking)


def _listed(value: object) -> list[tuple[str, Any]]:
    return list(value.items()) if isinstance(value, dict) else []


def _read_edits(paths: list[Path]) -> TaskData:
    folder, items = paths[0].parent, {}
    for number, entry in enumerate(_objects(paths[0], "image_path")):
        row = {key: unless_missing(_text(value)) for key, value in entry.items()}
        name = as_path(row["image_path"])
        items[number] = UnisonItem.of(row, _image(folder / name, folder / "images" / name))
    return TaskData(items)


def _read_ggu(paths: list[Path]) -> TaskData:
    items, lacking = [], []
    for path in paths:
        for entry in _objects(path, "question"):
            name = _text(entry.get("image_path"))
            if (image := _image(path.parent / as_path(name))) or not name:
                items.append(UnisonItem.of(entry | {"category": path.parent.name.lower()}, image))
            else:
                lacking.append(f"{path.parent.name}/{name}")
    return TaskData(dict(enumerate(items)), lacking)


_SOURCES: dict[str, tuple[Callable[[list[Path]], TaskData], list[str]]] = {
    "IC": (_read_ic, [f"{_IC}/questions.json"]),
    "UGG": (_read_edits, ["Und_Guided_Gen/UGG.csv", "Und_Guided_Gen/UGG.json"]),
    "GGU": (_read_ggu, [f"Gen_Guided_Und/{name}" for name in _GGU_FILES]),
    "ME": (_read_edits, ["Mutual_Enhancement/ME.csv", "Mutual_Enhancement/ME.json"]),
}
