"""The images that the model was shown, and those that it generated in its GtA run."""

import base64
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from mimetypes import guess_extension
from pathlib import Path
from typing import Any, Literal

from sgcore.ids import digest_json
from sgcore.io.json_files import salvage_object
from sgcore.io.paths import as_path, files_under
from sgcore.records import unless_nan, whole_characters
from sgcore.wording import count_of
from sgeval.benchmarks.images import ImageFinder
from sgeval.benchmarks.unig2u.faults import listing
from sgeval.benchmarks.unig2u.results import LoggedSample, UniG2UItem
from sgeval.benchmarks.unig2u.tasks import GTA, Key, find_task, name_of

# The images that the model was shown.


def source_images(item: UniG2UItem, scratch: Path) -> tuple[Path, ...]:
    """Those of --data, or else those that newer logs embed, as files in `scratch`."""
    if item.extra.images:
        return tuple(item.extra.images)
    embedded = embedded_images(item)
    for name, content in embedded:
        (scratch / name).write_bytes(content)
    return tuple(scratch / name for name, _ in embedded)


def embedded_images(item: UniG2UItem) -> list[tuple[str, bytes]]:
    """Each with a file name that comes from its content."""
    media = next((sample.media for sample in item.samples.values() if sample.media), ())
    parts = [entry.partition(",") for entry in media if entry.startswith("data:image/")]
    try:
        return [(digest_json(data)[:32] + _suffix(head), base64.b64decode(data)) for head, _, data in parts]
    except ValueError:
        return []


def _suffix(head: str) -> str:
    return guess_extension(head.removeprefix("data:").partition(";")[0]) or ""


# The images that the model drew in its GtA run.

_METADATA = re.compile(r"(\d+)_metadata\.json", re.IGNORECASE)
# The run's working directory is usually one of these folders above its logs.
_LEVELS_UP = 3


@dataclass(frozen=True)
class GtaImage:
    """A frame is None where its file is gone. A `stepwise` drawing was to have a frame for each move."""

    state: Literal["recorded", "failed", "unsaved", "stale"]
    frames: tuple[Path | None, ...] = ()
    instruction: str = ""
    stepwise: bool = False

    @property
    def is_whole(self) -> bool:
        return bool(self.frames) and all(self.frames)


def metadata_key(path: str) -> Key | None:
    """From <task>/<doc_id>_metadata.json."""
    *_, folder, name = ["", "", *as_path(path).parts]
    task, named = find_task(folder), _METADATA.fullmatch(name)
    return (task, int(named[1])) if task and named else None


def find_drawings(
    items: Sequence[UniG2UItem], lost: set[Key], home: Path, root: Path | None
) -> tuple[dict[Key, GtaImage], list[str]]:
    """`lost` are the items whose GtA row is cut."""
    metadata: dict[Key, list[dict[str, Any]]] = defaultdict(list)
    for path in files_under(home, "*_metadata.json"):
        if key := metadata_key(str(path.absolute())):
            metadata[key].append(salvage_object(path))
    rows = {item.key: item.samples[GTA] for item in items if GTA in item.samples}
    names = [name for key in rows for record in metadata[key] for name in _image_names(record)]
    names += [name for row in rows.values() for name in row.frames or ()]
    finder = ImageFinder(home, [home, *home.resolve().parents[:_LEVELS_UP]], root, names)
    drawings = {key: _drawing(row, metadata[key], finder) for key, row in rows.items()}
    # Nothing ties a drawing to a row that is lost, and leaving its facts out could raise G.
    drawings |= {item.key: GtaImage("unsaved") for item in items if item.key in lost}
    # A failed drawing leaves no metadata, which shows only where the task's other items have some.
    saving = {task for (task, _), drawing in drawings.items() if drawing.frames}
    drawings |= {
        key: GtaImage("failed") for key, found in drawings.items() if found.state == "unsaved" and key[0] in saving
    }
    if saving and not any(any(drawing.frames) for drawing in drawings.values()):
        warning = "none of the drawings that the logs name was found. Pass the run's working directory as --root"
        return {key: replace(drawing, state="unsaved") for key, drawing in drawings.items()}, [warning]
    return drawings, _warnings(drawings, finder.moved)


def _drawing(sample: LoggedSample, records: list[dict[str, Any]], finder: ImageFinder) -> GtaImage:
    fitting = {tuple(_image_names(record)): record for record in records if record and _is_of(record, sample)}
    if sample.frames or (sample.frames is not None and not fitting):
        frames = tuple(map(finder.find, sample.frames))
        return GtaImage("recorded" if frames else "unsaved", frames, sample.instruction, stepwise=True)
    if len(fitting) != 1:
        # A rerun that fails to draw answers nothing, and leaves the earlier metadata in place.
        return GtaImage("unsaved" if not any(records) else "stale" if sample.answer or fitting else "failed")
    [(names, record)] = fitting.items()
    instruction = whole_characters(str(unless_nan(record.get("generation_prompt")) or sample.instruction))
    return GtaImage("recorded" if names else "failed", tuple(map(finder.find, names)), instruction, len(names) > 1)


def _image_names(record: dict[str, Any]) -> list[str]:
    names = record.get("generated_images") or record.get("generated_image_path") or []
    return [str(name) for name in (names if isinstance(names, list) else [names])]


def _is_of(record: dict[str, Any], sample: LoggedSample) -> bool:
    """Reruns overwrite metadata, and only the answer ties it to a row."""
    answer = whole_characters(str(unless_nan(record.get("stage2_answer")) or "")).strip()
    return "stage2_answer" not in record or answer in (sample.logged, sample.unfiltered, sample.answer)


def _warnings(drawings: dict[Key, GtaImage], moved: int) -> list[str]:
    def named(state: str) -> list[str]:
        return [name_of(key) for key, drawing in drawings.items() if drawing.state == state]

    lost = [name_of(key) for key, drawing in drawings.items() if not all(drawing.frames)]
    return [
        *listing(named("failed"), "item", "with no drawing, or a broken row or metadata file, where g scores 0"),
        *listing(lost, "item", "whose recorded image file is lost, where g scores 0 (if it has moved, pass --root)"),
        *listing(named("stale"), "item", "whose metadata is of another run, and so not used"),
        *([f"{count_of(moved, 'drawing')} found in the logs, not at the recorded path"] if moved else []),
    ]
