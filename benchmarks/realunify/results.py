"""One model's results: its files, the items that it was due to answer, and their scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sgcore.errors import InputError
from sgcore.facts import Side
from sgcore.ids import digest_file, digest_json
from sgcore.io.paths import first_file
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.images import ImageFinder
from sgeval.benchmarks.protocol import RunIdentity
from sgeval.benchmarks.realunify import CATEGORIES
from sgeval.benchmarks.realunify.data import (
    ItemFile,
    Key,
    Puzzle,
    RealUnifyItem,
    Slot,
    UegRequest,
    check_results,
    json_files,
    read_folder,
    under_image_folder,
)

# One model's results: its files, the items that it was due to answer, and its images.


class Results:
    """`catalog` holds every item that any file names, by axis, so that leaving one out of a file gains nothing.

    `inputs` is the data's folder for its images alone.
    """

    def __init__(self, folder: Path, root: Path | None, data: Path | None, inputs: Path | None = None) -> None:
        self.folder = folder
        self.files = read_folder(folder)
        for file in self.files.values():
            check_results(file)
        listed = read_folder(data).values() if data else ()
        self.catalog: dict[str, dict[Key, RealUnifyItem]] = {file.axis: {} for file in self.files.values()}
        # The direct files come last, since theirs are the items that become facts.
        for file in (*reversed(list(listed)), *reversed(self.files.values())):
            if (known := self.catalog.get(file.axis)) is not None:
                known |= {item.key: _with_prompt(item, known.get(item.key)) for item in (*file.cut, *file.items)}

        near = [folder, *folder.resolve().parents[:2]]
        names = dict.fromkeys(item.image for file in self.files.values() for item in file.items if item.image)
        self._finder = ImageFinder(folder, near, root, names)
        self._images = {name: path for name in names if (path := self._finder.find(name))}
        self.is_root_right = bool(root and self._images)
        usual = [base / name for base in ([root] if root else []) + near for name in ("", "data")]
        self._data = data or inputs
        self._inputs = ImageFinder(self._data or folder, usual, self._data)

    def image(self, item: RealUnifyItem) -> Path | None:
        return self._images.get(item.image or "")

    def input_image(self, puzzle: Puzzle) -> Path | None:
        inside = under_image_folder(puzzle.input_image)
        return (first_file(self._data / inside) if self._data and inside else None) or self._inputs.find(
            puzzle.input_image
        )

    def origin(self) -> RunIdentity:
        content = sorted((*item.key, item.content) for items in self.catalog.values() for item in items.values())
        signature = {"data": digest_json(content)[:12]}
        items = (item for file in self.files.values() for item in file.items)
        if any(isinstance(item, UegRequest) and item.stored is not None for item in items):
            signature["ueg"] = "stored"
        images = digest_json({name: _digest(path) for name, path in self._images.items()})
        return RunIdentity(
            signature, {file.label: _digest(file.path) for file in self.files.values()} | {"pictures": images}
        )

    def warnings(self) -> list[str]:
        warnings = []
        read = {file.path for file in self.files.values()}
        if others := [path.name for path in json_files(self.folder) if path not in read]:
            warnings.append(f"ignored {some_of(others)}: only files named as UEG_direct or GEU_step are read")
        if self._finder.moved:
            warnings.append(f"{count_of(self._finder.moved, 'image')} taken from this folder, not the recorded path")
        for axis, items in self.catalog.items():
            if unknown := sorted({task for task, _ in items} - set(CATEGORIES[axis])):
                warnings.append(f"{some_of(unknown)}: not among {axis}'s categories, but counted in its totals")
        return warnings


def _with_prompt(item: RealUnifyItem, earlier: RealUnifyItem | None) -> RealUnifyItem:
    """A stepwise file may leave the prompt out."""
    if isinstance(item, UegRequest) and not item.prompt and isinstance(earlier, UegRequest):
        return replace(item, prompt=earlier.prompt) if earlier.content == item.content else item
    return item


def _digest(path: Path) -> str:
    try:
        return digest_file(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error


# The scores of one result file, item by item.


@dataclass(frozen=True)
class ItemScore:
    """A score is None where it is not known. `sides` has one for each fact of the item.

    `letter` is the careful parser's. `rejudged` is the benchmark's rule on our judge's replies, beside a stored score.
    """

    item: RealUnifyItem
    native: int | None
    corrected: int | None
    sides: Sequence[Side]
    extracted: str | None = None
    letter: str | None = None
    lmms_eval_extracted: str | None = None
    rejudged: int | None = None


@dataclass
class FileScores:
    """`entries` follow the file, and `absent` are the items that it lacks. `final` has each item once."""

    file: ItemFile
    entries: list[ItemScore]
    absent: list[ItemScore]
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # A resumed run appends, so an item's last entry is the one that counts.
        self.present = {item_score.item.key: item_score for item_score in self.entries}
        self.final = self.present | {item_score.item.key: item_score for item_score in self.absent}
        self._warn_of_file()

    @property
    def is_scored(self) -> bool:
        """False if the judge was never asked, or never answered; the zeros of missing images alone are no score."""
        return all(item_score.native is not None for item_score in self.entries) or any(
            side.status == "scored" for item_score in self.entries for side in item_score.sides
        )

    def counterpart(self, item: RealUnifyItem) -> ItemScore | None:
        """This file's entry for an item of another file, unless the two ask different things."""
        item_score = self.present.get(item.key)
        return item_score if item_score and item_score.item.asks_the_same(item) else None

    def warn(self, item_scores: Iterable[ItemScore], fault: str) -> None:
        if names := [item_score.item.name for item_score in item_scores]:
            self.warnings.append(f"{self.file.label}: {count_of(len(names), 'item')} {fault} ({some_of(names, 3)})")

    def _warn_of_file(self) -> None:
        file = self.file
        if file.broken:
            self.warnings.append(
                f"{file.label}: skipped {count_of(len(file.broken), 'unreadable entry')}, wrong under native, and "
                f"under corrected where the item is known (--data names them all). The first: {file.broken[0]}"
            )
        if file.nulls:
            self.warnings.append(
                f"{file.label}: {count_of(file.nulls, 'null entry')}, lost by the benchmark's scorer, whose report "
                "would crash. Native counts them as wrong, and corrected leaves them out"
            )
        else:
            self.warn(self.absent, "named by another file but absent here, scored 0")
        repeats = [item_score for item_score in self.entries if item_score is not self.present[item_score.item.key]]
        self.warn(repeats, "duplicated: native counts every entry, and corrected only the last")
        self.warn(
            (item_score for item_score in repeats if not self.counterpart(item_score.item)),
            "sharing an index with a different item, which alone is kept: number them apart",
        )


Sheets = Mapping[Slot, FileScores]


def absent_from(file: ItemFile, catalog: Mapping[Key, RealUnifyItem]) -> list[RealUnifyItem]:
    held = {item.key for item in file.items}
    return [item for key, item in catalog.items() if key not in held]
