"""A tracking question without its steps. A judge that saw them would apply them to the edit a second time."""

import re

_SENTENCE_END = re.compile(r"(?<=[.?!;:])\s+|\n")
_ASKING = r"(?:what|which|how|where|who)\b"
_CLAUSE = re.compile(rf"(?:^|(?<=,) |(?<=\bthen) )(?={_ASKING})", re.IGNORECASE)
_CLOSING_STEP = re.compile(r",? (?:after|once|following)\b", re.IGNORECASE)
_STEP = re.compile(
    r"\b(?:after\w*|before|if|once|then|when|suppos\w+|would|were|was|original\w*|initial\w*|steps?|operations?"
    r"|add(?:s|ed|ing)?|(?:turn|swap|switch|flip|shift|convert|transform|recolou?r|mirror|fold)\w*"
    r"|(?:chang|replac|remov|mov|rotat|exchang|eras|delet|revers)(?:e[sd]?|ing|ions?))\b",
    re.IGNORECASE,
)
_LONGEST = 400
_FEWEST_WORDS = 4


def read_out(question: str) -> str | None:
    """The closing "what ...?" or "how many ...?", or None if it cannot be told from the steps."""
    asked = [sentence for sentence in _SENTENCE_END.split(question) if sentence.rstrip().endswith("?")]
    if len(asked) != 1 or len(sentence := asked[0].strip()) > _LONGEST:
        return None
    if not (clause := _CLAUSE.search(sentence)):
        return None
    rest = _CLOSING_STEP.split(sentence[clause.end() :], maxsplit=1)[0].rstrip("? ")
    if _STEP.search(rest) or len(rest.split()) < _FEWEST_WORDS:
        return None
    return f"{rest[0].upper()}{rest[1:]}?"
