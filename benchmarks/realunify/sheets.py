"""The scores of one result file, item by item."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sgcore.facts import Side
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.realunify.files import ItemFile, Slot
from sgeval.benchmarks.realunify.items import Item, Key


@dataclass(frozen=True)
class Mark:
    """A score is None where it is not known. `sides` has one for each fact of the item.

    `letter` is the careful parser's. `rejudged` is the benchmark's rule on our judge's replies, beside a stored score.
    """

    item: Item
    native: int | None
    corrected: int | None
    sides: Sequence[Side]
    extracted: str | None = None
    letter: str | None = None
    lmms_eval_extracted: str | None = None
    rejudged: int | None = None


@dataclass
class Sheet:
    """`entries` follow the file, and `absent` are the items that it lacks. `final` has each item once."""

    file: ItemFile
    entries: list[Mark]
    absent: list[Mark]
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # A resumed run appends, so an item's last entry is the one that counts.
        self.present = {mark.item.key: mark for mark in self.entries}
        self.final = self.present | {mark.item.key: mark for mark in self.absent}
        self._warn_of_file()

    @property
    def is_scored(self) -> bool:
        """False if the judge was never asked, or never answered; the zeros of missing pictures alone are no score."""
        return all(mark.native is not None for mark in self.entries) or any(
            side.status == "scored" for mark in self.entries for side in mark.sides
        )

    def counterpart(self, item: Item) -> Mark | None:
        """This file's entry for an item of another file, unless the two ask different things."""
        mark = self.present.get(item.key)
        return mark if mark and mark.item.content == item.content else None

    def warn(self, marks: Iterable[Mark], fault: str) -> None:
        if names := [mark.item.name for mark in marks]:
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
        repeats = [mark for mark in self.entries if mark is not self.present[mark.item.key]]
        self.warn(repeats, "duplicated: native counts every entry, and corrected only the last")
        self.warn(
            (mark for mark in repeats if not self.counterpart(mark.item)),
            "sharing an index with a different item, which alone is kept: number them apart",
        )


Sheets = Mapping[Slot, Sheet]


def absent_from(file: ItemFile, catalog: Mapping[Key, Item]) -> list[Item]:
    held = {item.key for item in file.items}
    return [item for key, item in catalog.items() if key not in held]
