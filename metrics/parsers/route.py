"""Where a route on a street grid ends."""

import re

from sgeval.metrics.parsers.text import final_text

_HEADING = re.compile(r"<output>|\b(?:output|path|route) ?:")
_COUNT = r"(\d{1,6})(?:\.0{1,6})?(?!\.?\d)"
_LISTED = re.compile(rf"(?:\d{{1,3}}[.)] ?|- ?)?[\"']?(north|south|east|west|[nsew])[\"']?(?: ?: ?| ){_COUNT}")
_IN_PROSE = re.compile(
    rf"\b(north|south|east|west)(?: ?: ?| by | for | ){_COUNT}"
    rf"|(?<![\w.]){_COUNT} (?:(?:crossroad|block|step)s? )?(north|south|east|west)\b(?![: -]{{1,2}}(?:\d|east|west))"
)


def read_route(reply: str) -> tuple[int, int] | None:
    """Steps north and east in all. Legs that are listed, one a line, hide those that the prose around them repeats."""
    for section in reversed(_HEADING.split(final_text(reply).lower())):
        lines = [line.strip() for line in section.splitlines()]
        listed = [line for line in lines if _LISTED.match(line)]
        if legs := [leg for line in listed or lines for leg in _legs(line)]:
            steps = {way: sum(count for leg, count in legs if leg == way) for way in "nsew"}
            return steps["n"] - steps["s"], steps["e"] - steps["w"]
    return None


def _legs(line: str) -> list[tuple[str, int]]:
    spelled = [((leg[1] or leg[4])[0], int(leg[2] or leg[3])) for leg in _IN_PROSE.finditer(line)]
    pieces = (_LISTED.match(piece.strip()) for piece in line.split(","))
    return spelled or [(leg[1][0], int(leg[2])) for leg in pieces if leg]
