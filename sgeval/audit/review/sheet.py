"""The labelling sheet. Only what `_card` lists reaches the page, so that nothing of our verdict can."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, PackageLoader
from PIL import Image

from sgcore.errors import InputError
from sgcore.fact_table import as_rows
from sgcore.io.atomic import atomic_write
from sgcore.wording import count_of
from sgeval.analysis.explanation import Explanation, RunImage, Shown, explain_facts
from sgeval.audit.review.labels import COLUMNS, ID_PREFIX, Reviewable, SheetName
from sgeval.render.overlays import draw_shown

_DRAWING_SIDE = 768
_REFERENCE_SIDE = 480
_QUALITY = 85


@dataclass(frozen=True)
class WrittenSheet:
    facts: int
    warnings: list[str]


@dataclass
class _ImageStore:
    """Each different image is stored once, and cards give its number."""

    numbers: dict[str, int] = field(default_factory=dict)
    _plain: dict[RunImage, int | None] = field(default_factory=dict)

    def plain(self, source: RunImage, side: int) -> int | None:
        if source not in self._plain:
            image = source.load()
            self._plain[source] = None if isinstance(image, str) else self._add(image, side)
        return self._plain[source]

    def reference(self, shown: Shown) -> int | None:
        """With the fact's own objects annotated, which says which of several alike is meant."""
        if not shown.annotations:
            return self.plain(shown.image, _REFERENCE_SIDE)
        if not (shown.image.path and shown.image.path.is_file()):
            return None
        # A tint would change the colour that the fact may be about.
        return self._add(draw_shown(shown, _REFERENCE_SIDE, is_tinted=False), _REFERENCE_SIDE)

    def _add(self, image: Image.Image, side: int) -> int:
        file = io.BytesIO()
        image.thumbnail((side, side))
        image.save(file, format="JPEG", quality=_QUALITY)
        address = "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
        return self.numbers.setdefault(address, len(self.numbers))


def _card(explanation: Explanation, asks_drawing: bool, asks_answer: bool, store: _ImageStore) -> dict[str, object]:
    """The drawing goes in bare: its annotations are our match, and `g_answer` is what our models saw in it."""
    row = explanation.row
    drawings = [store.plain(shown.image, _DRAWING_SIDE) for shown in explanation.generated] if asks_drawing else []
    return {
        "id": ID_PREFIX + row["fact"],
        **{name: row[name] for name in ("statement", "question", "gold")},
        "reference": [number for shown in explanation.reference if (number := store.reference(shown)) is not None],
        COLUMNS["g"]: drawings if drawings and None not in drawings else None,
        COLUMNS["u"]: (row["u_answer"] or None) if asks_answer else None,
    }


def write_sheet(run: Reviewable, output: Path, seed: int, size: int) -> WrittenSheet:
    rows, store = run.draw(seed, size), _ImageStore()
    explanations = explain_facts(run.path, as_rows(run.table.iloc[rows]))
    cards = [
        _card(explanation, run.doubtful["g"][row], run.doubtful["u"][row], store)
        for row, explanation in zip(rows, explanations, strict=True)
    ]
    warnings = [f"the run has only {count_of(len(rows), 'fact')} to label"] if len(rows) < size else []
    for side, column in COLUMNS.items():
        if lost := sum(run.doubtful[side][row] and not card[column] for row, card in zip(rows, cards, strict=True)):
            warnings.append(
                f"the {column} of {count_of(lost, 'fact')} cannot be labelled: the run does not record it, or its "
                "file is gone. Put moved images back, or score the run again"
            )
    cards = [card for card in cards if any(card[column] for column in COLUMNS.values())]
    if not cards:
        raise InputError(
            f"{run.path}: neither the images nor the answers of its facts can be found. "
            "Put the images back where they were, or score the run again."
        )
    sheet = {
        "name": str(SheetName(run.key, seed, len(rows))),
        # Without the size, so that a longer sheet starts with the labels of a shorter one.
        "storage": f"sgeval-marks/1:{run.key}:{seed}",
        "file": f"{output.stem}.csv",
        "cards": cards,
        "pictures": list(store.numbers),
    }
    page = Environment(loader=PackageLoader("sgeval.audit.review"), autoescape=True).get_template("sheet.html")
    with atomic_write(output) as file:
        file.write(page.render(sheet=sheet).encode())
    return WrittenSheet(len(cards), warnings)
