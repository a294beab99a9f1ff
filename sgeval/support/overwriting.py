"""Tables, plots and overlays can be made again, so they replace their like, but never results."""

from pathlib import Path

from sgcore.errors import InputError

_RECORDS = ("run.json", "suite.json", "answers.jsonl", "drawings.jsonl")
_RESULTS = (".json", ".jsonl", ".parquet", ".shard")
_MARKS = b"sgeval-marks/"


def check_image_folder(folder: Path) -> None:
    place = folder.resolve()
    if place.name in ("images", "pictures") and any((place.parent / name).is_file() for name in _RECORDS):
        raise InputError(f"{folder}: holds the images of a suite, a model or a run. Choose another folder.")


def check_view(path: Path) -> None:
    if not path.is_file():
        return
    check_image_folder(path.parent)
    with path.open("rb") as file:
        if path.suffix.lower() in _RESULTS or _MARKS in file.read(4096):
            raise InputError(f"{path}: holds results, which would be lost. Choose another file.")
