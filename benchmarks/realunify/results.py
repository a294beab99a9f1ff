"""One model's results: its files, the items that it was due to answer, and its pictures."""

from dataclasses import replace
from pathlib import Path

from sgcore.errors import InputError
from sgcore.hashing import digest_file, digest_json
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.pictures import PictureFinder
from sgeval.benchmarks.protocol import Origin
from sgeval.benchmarks.realunify import CATEGORIES
from sgeval.benchmarks.realunify.files import check_results, json_files, read_folder
from sgeval.benchmarks.realunify.items import Item, Key, Puzzle, Request


class Results:
    """`catalog` holds every item that any file names, by axis, so that leaving one out of a file gains nothing."""

    def __init__(self, folder: Path, root: Path | None, data: Path | None) -> None:
        self.folder = folder
        self.files = read_folder(folder)
        for file in self.files.values():
            check_results(file)
        listed = read_folder(data).values() if data else ()
        self.catalog: dict[str, dict[Key, Item]] = {file.axis: {} for file in self.files.values()}
        # The direct files come last, since theirs are the items that become facts.
        for file in (*reversed(list(listed)), *reversed(self.files.values())):
            if (known := self.catalog.get(file.axis)) is not None:
                known |= {item.key: _with_prompt(item, known.get(item.key)) for item in (*file.cut, *file.items)}

        near = [folder, *folder.resolve().parents[:2]]
        names = dict.fromkeys(item.picture for file in self.files.values() for item in file.items if item.picture)
        self._finder = PictureFinder(folder, near, root, names)
        self._pictures = {name: path for name in names if (path := self._finder.find(name))}
        self.is_root_right = bool(root and self._pictures)
        usual = [base / name for base in ([root] if root else []) + near for name in ("", "data")]
        self._inputs = PictureFinder(data or folder, usual, data)

    def picture(self, item: Item) -> Path | None:
        return self._pictures.get(item.picture or "")

    def input_image(self, puzzle: Puzzle) -> Path | None:
        return self._inputs.find(puzzle.input_image)

    def origin(self) -> Origin:
        content = sorted((*item.key, item.content) for items in self.catalog.values() for item in items.values())
        signature = {"data": digest_json(content)[:12]}
        items = (item for file in self.files.values() for item in file.items)
        if any(isinstance(item, Request) and item.stored is not None for item in items):
            signature["ueg"] = "stored"
        pictures = digest_json({name: _digest(path) for name, path in self._pictures.items()})
        return Origin(
            signature, {file.label: _digest(file.path) for file in self.files.values()} | {"pictures": pictures}
        )

    def warnings(self) -> list[str]:
        warnings = []
        read = {file.path for file in self.files.values()}
        if others := [path.name for path in json_files(self.folder) if path not in read]:
            warnings.append(f"ignored {some_of(others)}: only files named as UEG_direct or GEU_step are read")
        if self._finder.moved:
            warnings.append(f"{count_of(self._finder.moved, 'picture')} taken from this folder, not the recorded path")
        for axis, items in self.catalog.items():
            if unknown := sorted({task for task, _ in items} - set(CATEGORIES[axis])):
                warnings.append(f"{some_of(unknown)}: not among {axis}'s categories, but counted in its totals")
        return warnings


def _with_prompt(item: Item, earlier: Item | None) -> Item:
    """A stepwise file may leave the prompt out."""
    if isinstance(item, Request) and not item.prompt and isinstance(earlier, Request):
        return replace(item, prompt=earlier.prompt) if earlier.content == item.content else item
    return item


def _digest(path: Path) -> str:
    try:
        return digest_file(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
