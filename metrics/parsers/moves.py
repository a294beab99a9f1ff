"""A list of moves on a grid."""

import re

from sgeval.metrics.parsers.text import final_text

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
