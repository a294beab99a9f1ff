"""The question behind each attribute key."""

from dataclasses import dataclass
from functools import cache

from sgcore.lexicon import default_lexicon
from sgcore.protocols import Choice
from sgcore.tables import packaged_table
from sgcore.vocabulary import attribute_keys, plain_name
from sgcore.words import NEGATIONS, words

COLORS: tuple[str, ...] = (*packaged_table("sgcore", "lexicon")["values"]["colors"], "silver")
COLOR_KEY = "primary_color"
KEYS = packaged_table("sgeval.extractors", "attributes")
TEXT_TOKENS = 12
_SURE = 0.6


@dataclass(frozen=True)
class KeyQuestion:
    """Each choice lists `values`, then the replies that mean "none". With no choice, the value is text to read out."""

    key: str
    ask: str
    values: tuple[str, ...]
    choices: tuple[Choice, ...]
    visible: Choice | None
    sure: float
    least_confidence: float


@cache
def questions_for(label: str) -> list[KeyQuestion]:
    keys = [key for key in attribute_keys(label) if label in KEYS[key].get("labels", [label])]
    return [question_about(key, plain_name(label)) for key in keys]


def question_about(key: str, name: str, further: tuple[str, ...] = ()) -> KeyQuestion:
    """`further` values join the key's own."""
    entry = KEYS[key]
    lead = entry.get("lead", "").format(name=name)
    values = (*(COLORS if entry.get("options") == "colors" else entry.get("options", ())), *further)
    options = tuple(option if lead else option.capitalize() for option in (*values, *entry.get("absent", ())))
    # A small VLM leans to whichever option a question names first, so such a question is put both ways.
    asks = list(dict.fromkeys(entry["ask"].format(name=name, options=" or ".join(values[::step])) for step in (1, -1)))
    choices = tuple(Choice(ask if lead else f"{ask} Answer in one word.", options, lead) for ask in asks if values)
    visible = Choice(entry["visible"].format(name=name)) if "visible" in entry else None
    return KeyQuestion(key, asks[0], values, choices, visible, entry.get("sure", _SURE), entry.get("sure", 0))


def text_in(reply: str, name: str) -> str | None:
    """The text that a VLM read on an object, unless it says that there is none or just names the object."""
    text = reply.strip(' ."')
    read = words(text)
    is_text = read and read != words(name) and read[0] not in {*NEGATIONS, "none", "nothing"}
    return text if is_text and default_lexicon().values.is_evidence(text) else None
