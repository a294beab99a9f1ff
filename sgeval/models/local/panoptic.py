"""A transformers panoptic model, such as EoMT, Mask2Former or OneFormer."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoImageProcessor, AutoModelForUniversalSegmentation, AutoProcessor

from sgcore.errors import InputError, ModelError
from sgcore.lexicon.vocabulary import CLASSES
from sgcore.protocols import Segment
from sgeval.extractors.segmentation.panoptic import Region, check_classes, segments_of
from sgeval.extractors.settings import Settings
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement
from sgeval.support.console import warn

_LOGITS = ("class_queries_logits", "masks_queries_logits", "logits", "pred_masks")


class PanopticModel:
    """In float32, and unbatched: most processors pad a batch, and then stretch the masks with the padding."""

    def __init__(self, checkpoint: Checkpoint, placement: Placement, settings: Settings) -> None:
        self._checkpoint = checkpoint
        self._device = placement.device
        self._settings = settings

    @cached_property
    def _model(self) -> Any:
        model = self._checkpoint.load_model(AutoModelForUniversalSegmentation, self._device, torch.float32, whole=True)
        for module in model.modules():
            if hasattr(module, "is_training"):  # OneFormer's own switch for dropout, which eval() leaves on
                module.is_training = False
        return model

    @cached_property
    def _takes_task(self) -> bool:
        return "task_inputs" in inspect.signature(self._model.forward).parameters

    @cached_property
    def _processor(self) -> Any:
        return self._checkpoint.load_processor(AutoProcessor if self._takes_task else AutoImageProcessor)

    @cached_property
    def _names(self) -> dict[int, str]:
        names = {int(index): name for index, name in self._model.config.id2label.items()}
        if all(name == f"LABEL_{index}" for index, name in names.items()):
            if self._settings.coco_order and len(names) == len(CLASSES):
                return dict(enumerate(CLASSES))
            raise InputError(
                f"{self._checkpoint.name}: its {len(names)} classes have no names. Name them in id2label of its "
                f"config.json; or, if they are COCO's {len(CLASSES)} in COCO's order, set coco_order = true."
            )
        check_classes(names.values(), self._checkpoint.name, warn)
        return names

    def segment(self, images: Sequence[Image]) -> list[list[Segment]]:
        return [self._segment(image) for image in images]

    @torch.inference_mode()
    def _segment(self, image: Image) -> list[Segment]:
        names = self._names
        task = {"task_inputs": ["panoptic"]} if self._takes_task else {}
        output = self._model(**self._processor(images=image, return_tensors="pt", **task).to(self._device))
        # NaN passes no threshold, and would look like an empty image.
        if not all(output[name].isfinite().all() for name in _LOGITS if name in output):
            raise ModelError(f"{self._checkpoint.name} gave NaN or infinite scores. Check its weights.")
        finish = getattr(self._processor, "image_processor", self._processor).post_process_panoptic_segmentation
        # The library's own joining of stuff can give two segments one id, so it is left to `segments_of`.
        unjoined: dict[str, set[int]] = (
            {"label_ids_to_fuse": set()} if "label_ids_to_fuse" in inspect.signature(finish).parameters else {}
        )
        [found] = finish(
            output, threshold=self._settings.segment_threshold, target_sizes=[(image.height, image.width)], **unjoined
        )
        regions = [Region(info["id"], names[info["label_id"]], info["score"]) for info in found["segments_info"]]
        return segments_of(found["segmentation"].cpu().numpy(), regions)
