"""Telling whether one model, under the same settings, made two answers or drawings."""

from collections.abc import Iterable, Mapping

from pydantic import JsonValue

from sgcore.hashing import digest_json

Settings = Mapping[str, JsonValue]

PYTHON_OBJECT, OBJECT_SETTINGS, SAMPLING_SEED = "python_object", "object_settings", "sampling_seed"
# Stored outputs may have none of these, and then fit any value of them.
_OPTIONAL = (PYTHON_OBJECT, OBJECT_SETTINGS, SAMPLING_SEED)


def required_part(settings: Settings) -> dict[str, JsonValue]:
    return {name: value for name, value in settings.items() if name not in _OPTIONAL}


def fits(stored: Settings, wanted: Settings) -> bool:
    return stored == wanted or stored == required_part(wanted)


def distinct(makers: Iterable[Settings]) -> list[Settings]:
    """Each once, and without those that only say less than another."""
    found = {digest_json(maker): maker for maker in makers}
    lesser = {digest_json(part) for maker in found.values() if (part := required_part(maker)) != maker}
    return [maker for digest, maker in found.items() if digest not in lesser]


def differences(makers: Iterable[Settings]) -> list[str]:
    """The names of the settings that are not the same in all."""
    first, *others = makers
    names = {name for maker in (first, *others) for name in maker}
    return sorted(name for name in names if any(other.get(name) != first.get(name) for other in others))
