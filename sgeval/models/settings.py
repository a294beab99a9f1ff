"""From a preset, a TOML file and flags to an extractor's settings."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.io.text_files import read_toml
from sgeval.extractors.settings import BLIND_ONLY, Settings, with_extraction, with_preset
from sgeval.support.console import note, warn
from sgeval.support.final_answers import CONFIG_TABLE

if TYPE_CHECKING:
    from sgeval.models.local.devices import Placement

_ACCELERATED_BATCH = 8
_FAIR_PSG_BATCH = 64
# Its VLM's weights alone take 18 GB.
_GPU_PRESET_BYTES = 23e9


def read_settings(
    config: Path | None,
    flags: Mapping[str, object],
    guided: bool | None = False,
    recorded: Mapping[str, JsonValue] | None = None,
) -> Settings:
    """Flags override the file, then what the output has `recorded`, then the preset.

    What was recorded for another method than the one asked for is dropped.
    `guided` is as in `with_extraction`. The models of `auto` are left to `place`.
    """
    chosen: dict[str, JsonValue] = {}
    if config:
        chosen = {name: value for name, value in read_toml(config).items() if name != CONFIG_TABLE}
        if unknown := sorted(chosen.keys() - Settings.model_fields.keys()):
            raise InputError(
                f"{config}: unknown setting {unknown[0]!r}. Use one of: {', '.join(Settings.model_fields)}."
            )
        Settings.parse(chosen, str(config))
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in flags.items()
        if value not in (None, ())  # flags that were not passed
    }
    named = {**chosen, **given}
    asked = Settings.parse({"preset": "auto", **named}, "the options")
    if guided is not None and asked.extraction not in (None, "guided" if guided else "blind"):
        warn(f"extraction = {asked.extraction!r} is not used here: only a reference guides extraction.")
    settings, recorded = with_extraction(asked, guided), recorded or {}
    is_open = guided is None and asked.extraction is None and settings.extraction == "guided"
    if is_open or recorded.get("extraction") == settings.extraction:
        settings = with_extraction(Settings.parse({"preset": "auto", **recorded, **named}, "the options"), guided)
    if settings.extraction == "guided" and (idle := [name for name in BLIND_ONLY if name in named]):
        warn(f"guided extraction does not use {', '.join(idle)}.")
    return settings if settings.preset == "auto" else with_preset(settings, settings.preset)


def place(settings: Settings) -> tuple[Settings, "Placement"]:
    """Resolves the preset, the device, the precision and the batch size on this machine."""
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.python import is_python
    from sgeval.models.served.endpoint import is_served

    placement = choose_placement(settings.device, settings.dtype)
    settings = with_preset(
        settings, _fitting_preset(settings, placement) if settings.preset == "auto" else settings.preset
    )
    if (
        settings.caption_weight
        and settings.extraction != "guided"
        and (is_served(settings.vlm) or is_python(settings.vlm))
    ):
        raise InputError("a served or Python model cannot score a caption. Leave out caption_weight.")
    usual_batch = _FAIR_PSG_BATCH if settings.fair_psg else _ACCELERATED_BATCH if placement.accelerated else 1
    settings = settings.model_copy(
        update={
            "device": str(placement.device),
            "dtype": placement.dtype_name,
            "batch_size": settings.batch_size or usual_batch,
        }
    )
    return settings, placement


def _fitting_preset(settings: Settings, placement: "Placement") -> str:
    if placement.device.type != "cuda":
        return "cpu"
    if "vlm" in settings.model_fields_set or placement.memory >= _GPU_PRESET_BYTES:
        return "gpu"
    warn(
        f"{placement.device} has {placement.memory / 1e9:.0f} GB, "
        f"and the gpu preset needs {_GPU_PRESET_BYTES / 1e9:.0f}. "
        "The cpu preset's models run on it instead"
    )
    return "cpu"


def announce(given: Settings, placed: Settings, models: Iterable[Mapping[str, str]]) -> None:
    chosen = f"Preset {placed.preset}" + (" (chosen by auto)" if given.preset == "auto" else "")
    chosen += ", guided," * placed.is_guided
    if placed.vlm != Settings().vlm:
        note("This VLM is uncalibrated: its yes is taken at face value. Check it with sgeval audit facts.")
    note(f"{chosen} on {placed.device} in {placed.dtype}: {', '.join(model['name'] for model in models)}")
