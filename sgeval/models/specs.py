"""The options that follow a model's name: `NAME,option=value,...`."""

import json
import re
from typing import Any

from sgcore.errors import InputError

_OPTION = re.compile(r"\s*([^,=]*)=?")


def split_options(spec: str, shown: str | None = None) -> tuple[str, dict[str, Any]]:
    """A value is text, or a JSON object or list, which may hold commas. Messages name the model as `shown`."""
    name, _, rest = spec.partition(",")
    options = dict[str, Any]()
    while rest and (found := _OPTION.match(rest)):
        option, rest = found[1].strip(), rest[found.end() :]
        if rest.startswith(("{", "[")):
            try:
                options[option], end = json.JSONDecoder().raw_decode(rest)
            except ValueError:
                raise InputError(
                    f"{shown or name}: the value of {option} is not valid JSON. Put the whole name in single quotes."
                ) from None
            rest = rest[end:].removeprefix(",")
        else:
            value, _, rest = rest.partition(",")
            options[option] = value.strip()
    return name, options


def as_values(options: dict[str, Any]) -> dict[str, Any]:
    """With numbers, true and false for their texts."""
    plain = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false")
    return {name: json.loads(v) if isinstance(v, str) and plain.fullmatch(v) else v for name, v in options.items()}
