"""What every parser removes first."""

import re

_CLOSINGS = ("</think>", "</analysis>")
_OPENING = re.compile(r"<(?:think|analysis)>")
_MARKUP = str.maketrans({"*": None, "`": None, "$": None, "\u2019": "'", "\uff1a": ":", "\uff08": "(", "\uff09": ")"})


def final_text(reply: str) -> str:
    """Without reasoning blocks and emphasis, on single spaces. A block that was never closed holds no answer."""
    for closing in _CLOSINGS:
        reply = reply.rpartition(closing)[2]
    reply = _OPENING.split(reply, maxsplit=1)[0].translate(_MARKUP)
    return "\n".join(filter(None, (" ".join(line.split()) for line in reply.splitlines())))
