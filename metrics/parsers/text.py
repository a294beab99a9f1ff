"""What every parser removes first."""

from sgcore.limits import ANSWER
from sgeval.metrics.parsers.free_text import read_answer
from sgeval.metrics.parsers.reply import read_reply

_MARKUP = str.maketrans({"*": None, "`": None, "$": None, "\u2019": "'", "\uff1a": ":", "\uff08": "(", "\uff09": ")"})
_REACH = 2000


def final_text(reply: str, question: str = "", in_parts: bool = False) -> str:
    """The final answer without emphasis, on single spaces. A reply over the limit holds no answer.

    An answer `in_parts` may have a box for each, so it is the whole turn.
    """
    if len(reply) > ANSWER.value:
        return ""
    answer = read_reply(reply, question)
    text = (answer.turn if in_parts else answer.text).translate(_MARKUP)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def shrugs_near(text: str, position: int) -> bool:
    """Whether the answer at `position` is disowned. Reading all of a runaway reply word by word would take seconds."""
    return read_answer(text[max(0, position - _REACH) : position + _REACH]).shrugs
