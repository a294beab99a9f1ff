"""The parts of an extractor that the settings name, each with the records of its models."""

from pathlib import Path

from sgcore.errors import InputError
from sgcore.ids import digest_file
from sgcore.protocols import RelationModel, Segmenter
from sgeval.extractors.relations.fair_psg import FairPsg, StoredRelations
from sgeval.extractors.relations.proposals import GeometricRelations
from sgeval.extractors.scenes import BatchRelationModel, StoredSegments
from sgeval.extractors.segmentation.composed import ComposedSegmenter
from sgeval.extractors.segmentation.panoptic import PanopticFiles
from sgeval.extractors.segmentation.things import Detector, Locator, SegmentBoxes
from sgeval.extractors.settings import Settings
from sgeval.models.local.checkpoints import find_checkpoint
from sgeval.models.local.devices import Placement
from sgeval.models.python import is_python
from sgeval.models.python_parts import PythonSegmenter
from sgeval.support.console import warn

Records = dict[str, dict[str, str]]


def load_segmenter(settings: Settings, placement: Placement, tuned: bool) -> tuple[Segmenter | StoredSegments, Records]:
    if settings.panoptic:
        masks = Path(settings.panoptic_masks) if settings.panoptic_masks else None
        files = PanopticFiles(Path(settings.panoptic), masks, warn)
        return files, _record("segmenter", settings.panoptic, files.find_revision())
    if settings.detectron2_config and settings.detectron2_weights:
        from sgeval.models.local.detectron import Detectron2Model

        model = Detectron2Model(Path(settings.detectron2_config), Path(settings.detectron2_weights), settings)
        return model, _record("segmenter", settings.detectron2_weights, model.revision)
    if settings.segmenter:
        return _named_segmenter(settings.segmenter, settings, placement)
    from sgeval.models.local.detectors import BoxDetector
    from sgeval.models.local.sam import Sam
    from sgeval.models.local.siglip import Siglip

    parts = {role: find_checkpoint(getattr(settings, role)) for role in ("detector", "masker", "namer")}
    detector, masker, namer = parts.values()
    return (
        ComposedSegmenter(
            BoxDetector(detector, placement, settings.detector_side),
            Sam(masker, placement, tuned),
            Siglip(namer, placement),
            settings,
        ),
        {role: part.record for role, part in parts.items()},
    )


def _named_segmenter(name: str, settings: Settings, placement: Placement) -> tuple[Segmenter, Records]:
    if is_python(name):
        own = PythonSegmenter(name)
        return own, {"segmenter": own.part.record}
    from sgeval.models.local.panoptic import PanopticModel

    found = find_checkpoint(name)
    return PanopticModel(found, placement, settings), {"segmenter": found.record}


def load_detector(settings: Settings, placement: Placement) -> tuple[Detector, Records]:
    if settings.segmenter:
        segmenter, records = _named_segmenter(settings.segmenter, settings, placement)
        return SegmentBoxes(segmenter), records
    from sgeval.models.local.detectors import BoxDetector

    found = find_checkpoint(settings.detector)
    return BoxDetector(found, placement, settings.detector_side), {"detector": found.record}


def load_locator(settings: Settings, placement: Placement) -> tuple[Locator, Records]:
    from sgeval.models.local.detectors import OwlLocator

    found = find_checkpoint(settings.locator)
    return OwlLocator(found, placement), {"locator": found.record}


def load_relation_model(settings: Settings) -> tuple[RelationModel | BatchRelationModel, Records]:
    if settings.fair_psg:
        model = FairPsg(Path(settings.fair_psg), settings)
        return model, _record("relations", settings.fair_psg, model.find_revision())
    if settings.relation_scores:
        path = Path(settings.relation_scores)
        if not path.is_file():
            raise InputError(f"{path}: no such file. Pass --relation-scores the scene-graph.pkl that Fair-PSG wrote.")
        return StoredRelations(path, settings), _record("relations", settings.relation_scores, digest_file(path))
    return GeometricRelations(settings), {}


def _record(role: str, name: str, revision: str) -> Records:
    return {role: {"name": name, "revision": revision}}
