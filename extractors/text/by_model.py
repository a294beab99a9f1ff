"""A language model as parser: the request, and the checks on its reply."""

import json
import re

from pydantic import NonNegativeInt, ValidationError

from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import words
from sgcore.records import Row, Text
from sgeval.extractors.text.description import Description, Thing

_REQUEST = """List what an image must show to fit the prompt below, as one JSON object and nothing else:
{"objects": [{"name": "dog", "attributes": ["black"], "number": 2}, {"name": "bench"}],
 "relations": [{"subject": 0, "predicate": "sitting on", "object": 1}]}
Use the prompt's own words. "subject" and "object" are positions in "objects". Give "number" only where the prompt
states one, and 0 for what must be absent. Leave out words of style, such as "4k" or "a photo of".

Prompt: """
_IDLE = frozenset(words("is are and or there of that which it its they them his her their with no without"))


class _Object(Row):
    name: Text
    attributes: list[Text] = []
    number: NonNegativeInt | None = None


class _Relation(Row):
    subject: NonNegativeInt
    predicate: Text
    object: NonNegativeInt


class _Reply(Row):
    objects: list[_Object]
    relations: list[_Relation] = []


def request_for(prompt: str) -> str:
    return _REQUEST + json.dumps(prompt, ensure_ascii=False)


def read_parse(reply: str, prompt: str, lexicon: Lexicon) -> Description:
    """Raises ValueError for a reply of another form, or one that states what the prompt does not."""
    try:
        found = _Reply.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError:
        raise ValueError("its reply is not the JSON that was asked for") from None
    said, things = words(prompt), [Thing(o.name.lower(), list(o.attributes), o.number) for o in found.objects]
    named = {mention.concept for mention in lexicon.labels.mentions(said)}
    for thing in things:
        if words(thing.label)[-1] not in said and lexicon.labels.concept(thing.label) not in named:
            raise ValueError(f"it names {thing.label!r}, which the prompt does not")
        if foreign := [value for value in thing.attributes if _stems(value).isdisjoint(_stems(prompt))]:
            raise ValueError(f"it says {foreign[0]!r}, which the prompt does not")
        if thing.number == 1 and "1" not in said:  # models count every "a"
            thing.number = None
        stated = {"no", "without", "not", "0"} if thing.number == 0 else {str(thing.number), "pair", "couple", "dozen"}
        if thing.number is not None and stated.isdisjoint(said):
            raise ValueError(f"it counts {thing.number} of {thing.label!r}, which the prompt does not")
    if any(max(relation.subject, relation.object) >= len(things) for relation in found.relations):
        raise ValueError("it relates an object that it does not list")
    relations = [(things[r.subject], r.predicate.lower(), things[r.object]) for r in found.relations]
    used = _stems(
        " ".join([*(f"{t.label} {t.number} {' '.join(t.attributes)}" for t in things), *(r[1] for r in relations)])
    )
    rest = [
        word
        for word in re.findall(r"\w+", prompt)
        if not _stems(word) <= used and word.lower() not in ("a", "an", "the")
    ]
    return Description(things, relations, [word for word in rest if _IDLE.isdisjoint(words(word))])


def _stems(text: str) -> set[str]:
    return {word[:4] for word in words(text)}
