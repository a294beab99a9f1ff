"""The question behind each attribute key."""

from dataclasses import dataclass
from functools import cache

from sgcore.protocols import Choice
from sgcore.tables import packaged_table
from sgcore.vocabulary import attribute_keys, plain_name

COLORS: tuple[str, ...] = (*packaged_table("sgcore", "lexicon")["values"]["colors"], "silver")
_MIN_VISIBLE = 0.6


@dataclass(frozen=True)
class KeyQuestion:
    """`choice` lists `values`, then the replies that mean "none". Without one, the value is text to be read out."""

    key: str
    ask: str
    values: tuple[str, ...]
    choice: Choice | None
    visible: Choice | None
    min_visible: float


@cache
def questions_for(label: str) -> list[KeyQuestion]:
    name = plain_name(label)
    questions = []
    for key in attribute_keys(label):
        entry = packaged_table("extractors", "attributes")[key]
        if label not in entry.get("labels", [label]):
            continue
        ask, lead = entry["ask"].format(name=name), entry.get("lead", "").format(name=name)
        values = COLORS if entry.get("options") == "colors" else tuple(entry.get("options", ()))
        options = tuple(option if lead else option.capitalize() for option in (*values, *entry.get("absent", ())))
        choice = Choice(ask if lead else f"{ask} Answer in one word.", options, lead) if values else None
        visible = Choice(entry["visible"].format(name=name)) if "visible" in entry else None
        questions.append(KeyQuestion(key, ask, values, choice, visible, entry.get("sure", _MIN_VISIBLE)))
    return questions
