"""What every parser removes first."""

import re

_CLOSINGS = ("</think>", "</analysis>")
_OPENING = re.compile(r"<(?:think|analysis)>")
_MARKUP = str.maketrans({"*": None, "`": None, "$": None, "\u2019": "'", "\uff1a": ":", "\uff08": "(", "\uff09": ")"})


def without_reasoning(reply: str) -> str:
    """A block that was never closed holds no answer."""
    for closing in _CLOSINGS:
        reply = reply.rpartition(closing)[2]
    return _OPENING.split(reply, maxsplit=1)[0]


def final_text(reply: str) -> str:
    """Without reasoning and emphasis, on single spaces."""
    reply = without_reasoning(reply).translate(_MARKUP)
    return "\n".join(filter(None, (" ".join(line.split()) for line in reply.splitlines())))
