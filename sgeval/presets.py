"""From a preset, a TOML file and flags to a ready extractor."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from extractors.pipeline import REVISION, Extractor
from extractors.relations.proposals import GeometricRelations
from extractors.segmentation.composed import ComposedSegmenter
from extractors.settings import Settings
from sgcore.errors import InputError
from sgcore.hashing import digest_json
from sgcore.tables import packaged_table, read_toml

_ACCELERATED_BATCH = 8


@dataclass(frozen=True)
class ReadyExtractor:
    """`settings` has every automatic choice resolved. Weights load on first use."""

    extractor: Extractor
    settings: Settings
    models: dict[str, dict[str, str]]
    depends_on_ids: bool = False

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes the graphs, beyond rounding."""
        settings = self.settings.model_dump(exclude={"batch_size", "device", *self.models})
        revisions = {role: model["revision"] for role, model in self.models.items()}
        tables = [packaged_table("extractors", name) for name in ("attributes", "relations", "stuff")]
        return digest_json([REVISION, settings, revisions, tables])[:12]


def read_settings(config: Path | None, flags: Mapping[str, JsonValue]) -> Settings:
    """Flags override the file, which overrides the preset."""
    chosen: dict[str, JsonValue] = {}
    if config:
        chosen = read_toml(config)
        if unknown := sorted(chosen.keys() - Settings.model_fields.keys()):
            raise InputError(
                f"{config}: unknown setting {unknown[0]!r}. Use one of: {', '.join(Settings.model_fields)}."
            )
        Settings.parse(chosen, str(config))
    return Settings.parse(chosen | {name: value for name, value in flags.items() if value is not None}, "the options")


def prepare_extractor(settings: Settings, tuned: bool = True) -> ReadyExtractor:
    """`tuned=False` is the yardstick of `perf/`: the libraries' own attention, and one pass a question."""
    from sgeval.backends.checkpoints import find_checkpoint
    from sgeval.backends.detector import BoxDetector
    from sgeval.backends.devices import choose_placement
    from sgeval.backends.sam import Sam
    from sgeval.backends.vlm import LocalVlm

    placement = choose_placement(settings.device, settings.dtype)
    batch_size = settings.batch_size or (_ACCELERATED_BATCH if placement.accelerated else 1)
    settings = settings.model_copy(
        update={"device": str(placement.device), "dtype": placement.dtype_name, "batch_size": batch_size}
    )
    checkpoints = {role: find_checkpoint(getattr(settings, role)) for role in ("detector", "masker", "vlm")}
    vlm = LocalVlm(checkpoints["vlm"], placement, packed=tuned)
    detector, masker = BoxDetector(checkpoints["detector"], placement), Sam(checkpoints["masker"], placement, tuned)
    return ReadyExtractor(
        Extractor(ComposedSegmenter(detector, masker, vlm, settings), GeometricRelations(settings), vlm, settings),
        settings,
        {role: {"name": checkpoint.name, "revision": checkpoint.revision} for role, checkpoint in checkpoints.items()},
    )
