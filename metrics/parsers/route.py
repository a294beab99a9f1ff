"""Moves and routes on a grid."""

import re

from sgeval.metrics.parsers.text import final_text

# A list of moves on a grid.

MOVES = ("up", "down", "left", "right")

_OPENING, _CLOSING = "<answer_json>", "</answer_json>"
_LIST = re.compile(r"\[([^\[\]]*+)\]")
_SEPARATOR = re.compile(r"[\s,;\"'.>\u2192-]+")


def read_moves(reply: str) -> list[str] | None:
    """The last tagged answer; else the last list that has a move; else a reply of nothing but moves."""
    _, tag, text = final_text(reply).lower().rpartition(_OPENING)
    if tag:
        text = text.partition(_CLOSING)[0]
    for listed in reversed(_LIST.findall(text)):
        # An entry that is no move keeps its place, so that the moves after it keep theirs.
        moves = [entry.strip("\"' \n") for entry in listed.strip(", \n").split(",")]
        if set(moves) & set(MOVES):
            return moves
    moves = list(filter(None, _SEPARATOR.split(text.strip("[]\n "))))
    return moves if moves and set(moves) <= set(MOVES) else None


# Where a route on a street grid ends.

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
