"""From the name of an image-text model to a ready one."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from sgcore.protocols import Vlm


@dataclass(frozen=True)
class ReadyVlm:
    """`settings` are those that change its replies. Weights load on first use."""

    vlm: Vlm
    name: str
    revision: str
    settings: dict[str, JsonValue] = field(default_factory=dict)

    @property
    def record(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision}


def is_served(name: str) -> bool:
    return "@http://" in name or "@https://" in name


def open_vlm(
    name: str, device: str, dtype: str, *, tiling: bool = False, packed: bool = True, scores: bool = False
) -> ReadyVlm:
    """`scores` says that options will be scored, for which a served model must first settle on log-probabilities."""
    from sgeval.backends.checkpoints import find_checkpoint
    from sgeval.backends.devices import choose_placement
    from sgeval.backends.vlm import LocalVlm

    placement, checkpoint = choose_placement(device, dtype), find_checkpoint(name)
    settings: dict[str, JsonValue] = {"dtype": placement.dtype_name, "tiling": tiling}
    return ReadyVlm(LocalVlm(checkpoint, placement, tiling, packed), checkpoint.name, checkpoint.revision, settings)
