"""The question behind each attribute key."""

from dataclasses import dataclass
from functools import cache

from sgcore.protocols import Choice
from sgcore.tables import packaged_table
from sgcore.vocabulary import attribute_keys, plain_name

COLORS: tuple[str, ...] = (*packaged_table("sgcore", "lexicon")["values"]["colors"], "silver")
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
    name = plain_name(label)
    questions = []
    for key in attribute_keys(label):
        entry = packaged_table("extractors", "attributes")[key]
        if label not in entry.get("labels", [label]):
            continue
        lead = entry.get("lead", "").format(name=name)
        values = COLORS if entry.get("options") == "colors" else tuple(entry.get("options", ()))
        options = tuple(option if lead else option.capitalize() for option in (*values, *entry.get("absent", ())))
        # A small VLM leans to whichever option a question names first, so such a question is put both ways.
        asks = list(
            dict.fromkeys(entry["ask"].format(name=name, options=" or ".join(values[::step])) for step in (1, -1))
        )
        choices = tuple(Choice(ask if lead else f"{ask} Answer in one word.", options, lead) for ask in asks if values)
        visible = Choice(entry["visible"].format(name=name)) if "visible" in entry else None
        questions.append(
            KeyQuestion(key, asks[0], values, choices, visible, entry.get("sure", _SURE), entry.get("sure", 0))
        )
    return questions
