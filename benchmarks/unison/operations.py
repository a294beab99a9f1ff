"""The edits that an item's `operation` stands for."""

import re
from typing import NamedTuple

from sgeval.benchmarks.unison.native_parsers import numbers
from sgeval.benchmarks.unison.regions import Size, rescaled

_LIST = re.compile(r"\[[\d\s,.-]++\]")
_NUMBERED = re.compile(r"\d\s*+[:\uff1a]")
_LEADING_NUMBER = re.compile(r"\A\s*+\d++\s*+[:\uff1a]\s*+")
_TYPES = {
    "remove": re.compile(r"\bremov"),
    "add": re.compile(r"\badd\b"),
    "replace": re.compile(r"\breplace\b"),
    "background": re.compile(r"\b(?:background|bg)\b"),
    "adjust": re.compile(r"\b(?:change|adjust|alter|colou?r|texture|scale|rotate)\b"),
}


class Edit(NamedTuple):
    """`verb` is the annotation's own word, which Unison keeps from its judge."""

    type: str
    text: str
    region: tuple[float, ...] | None = None
    verb: str = ""


def rescale_boxes(operation: str, size: Size | None) -> str:
    return _LIST.sub(lambda found: rescaled(found[0], size), operation)


def region_in(text: str) -> tuple[float, ...] | None:
    return tuple(corners) if len(corners := numbers(text)[:4]) == 4 else None


def edit_type(operation: str) -> str:
    return next((name for name, pattern in _TYPES.items() if pattern.search(operation.lower())), "compose")


def sub_operations(operation: str) -> list[Edit]:
    parts = filter(None, map(str.strip, operation.split(";"))) if _NUMBERED.search(operation) else ()
    return list(map(_sub_operation, parts))


def _sub_operation(part: str) -> Edit:
    region, opening = None, part.rfind("[")
    if opening >= 0 and _LIST.fullmatch(part, opening):
        region, part = region_in(part[opening:]), part[:opening].rstrip().removesuffix(",").strip()
    part = _LEADING_NUMBER.sub("", part)
    verb, comma, description = part.partition(",")
    is_split = bool(verb and comma)
    verb = (verb if is_split else part).strip().lower()
    kind = verb if verb in ("add", "remove", "replace") else "adjust"
    return Edit(kind, description.strip(), region, verb) if is_split else Edit(kind, part.strip(), region)


def native_edits(operation: str, instruction: str, region: tuple[float, ...] | None = None) -> list[Edit]:
    return sub_operations(operation) or [Edit(edit_type(operation), instruction, region)]


def is_list(operation: str) -> bool:
    """A time such as 10:30 does not make one."""
    return bool(_LEADING_NUMBER.match(operation) or _LEADING_NUMBER.match(operation.partition(";")[2]))


def careful_edits(operation: str, instruction: str, region: tuple[float, ...] | None = None) -> list[Edit]:
    """Removals have an empty operation, so their type comes from the instruction."""
    if is_list(operation):
        return sub_operations(operation)
    return [Edit(edit_type(operation or instruction), instruction, region)]
