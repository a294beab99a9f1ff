"""The segmenter against COCO panoptic labels."""

from pathlib import Path
from typing import Any

from PIL.Image import Image

from sgcore.errors import InputError
from sgcore.ids import digest_file
from sgcore.io.paths import listed
from sgcore.lexicon.vocabulary import THINGS
from sgcore.masks import Rle, resize_mask
from sgcore.protocols import Segment
from sgcore.wording import some_of
from sgeval.audit.findings import Findings, Sample, sign, warn_of_few
from sgeval.audit.images import audit_images, photos_by_stem
from sgeval.extractors.segmentation.panoptic import PanopticFiles
from sgeval.metrics.panoptic import estimate_quality, tally
from sgeval.models.cache import ReplyCache
from sgeval.models.extractor import LoadedExtractor, blind_extractor

TITLES = {
    **{f"{key}_{of}": f"{key.upper()}, {of}" for of in ("things", "stuff", "all") for key in ("pq", "sq", "rq")},
    **{f"pooled/pq_{of}": f"PQ pooled over classes, {of}" for of in ("things", "stuff", "all")},
    "object_recall": "Things over 1% of the image, found and named",
    "stuff_recall": "Stuff over 5% of the image, found and named",
}


class SegmenterAudit:
    def __init__(self, data: Path, images: Path | None, sample: Sample) -> None:
        self._warnings: list[str] = []
        self._file = _labels_file(data, self._warnings) if data.is_dir() else data
        self._labels = PanopticFiles(self._file, None, self._warnings.append)
        part, folder = self._file.stem.removeprefix("panoptic_"), self._file.absolute().parent
        usual = [root / name for root in (folder.parent, folder) for name in (part, f"images/{part}", "images")]
        stems, masks = self._labels.photo_stems, self._file.with_suffix("")
        found = photos_by_stem(stems, [images] if images else usual, self._file, self._warnings, masks)
        self._photos = {name: found[name] for name in sample.choose(found)}

    def run(self, loaded: LoadedExtractor) -> Findings:
        def segment(name: str, image: Image) -> list[Any]:
            [scene] = blind_extractor(loaded).segment({self._photos[name].stem: image})
            masks = (Rle.from_mask(resize_mask(found.mask, image.size)).model_dump() for found in scene.segments)
            return [image.size, [[found.label, mask] for found, mask in zip(scene.segments, masks, strict=True)]]

        cache = ReplyCache("segments", loaded.signature)
        done = audit_images(self._photos, segment, cache, lambda name: name if loaded.settings.depends_on_ids else None)
        tallies, counts = [], {"images": len(self._photos), "things": 0, "stuff": 0}
        for name in self._photos:
            # What a failed photo holds counts as missed, or failing on hard photos would raise the figures.
            size, stored = done.results.get(name, (None, []))
            truth, crowds = self._labels.read_truth(name, size and tuple(size))
            predicted = [Segment(label, Rle.model_validate(mask).to_mask(), 1) for label, mask in stored]
            tallies.append(tally(predicted, truth, crowds))
            for true in truth:
                counts["things" if true.label in THINGS else "stuff"] += 1
        return Findings(
            audit="segmenter",
            signature=sign([digest_file(self._file), list(self._photos)], {"extractor": loaded.signature}),
            models=segmenting_models(loaded),
            counts=counts,
            metrics=estimate_quality(tallies),
            seconds=done.seconds,
            warnings=self._warnings + _training_warning(self._file) + warn_of_few(len(self._photos), "image"),
            failures=done.failures,
        )


def segmenting_models(loaded: LoadedExtractor) -> dict[str, dict[str, str]]:
    return {role: model for role, model in loaded.models.items() if role not in ("vlm", "relations", "locator")}


def _labels_file(folder: Path, warnings: list[str]) -> Path:
    files = [file for place in (folder, folder / "annotations") for file in listed(place, "panoptic*.json")]
    chosen = [file for file in files if "val" in file.stem.lower()] or files
    if len(chosen) != 1:
        found = f"holds {some_of([file.name for file in files])}" if files else "holds no panoptic_*.json"
        raise InputError(f"{folder}: {found}. Pass the one annotation file to audit on.")
    if len(files) > 1:
        warnings.append(f"of {len(files)} annotation files, {chosen[0].name} is used")
    return chosen[0]


def _training_warning(file: Path) -> list[str]:
    return ["most segmenters were trained on these photos, so the figures flatter them"] * (
        "train" in file.stem.lower()
    )
