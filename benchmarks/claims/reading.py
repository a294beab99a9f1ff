"""From a question to its claim. A question is read whole or not at all: a word passed over could reverse it."""

import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from sgcore.lexicon import Lexicon, default_lexicon
from sgcore.lexicon.words import NEGATIONS, Phrase, words

ClaimKind = Literal["object", "count", "attribute", "relation"]
Bound = Literal["exactly", "at least", "at most", "about"]

_LONGEST_QUESTION = 300
_LONGEST_NAME = 4
_IN_THE_IMAGE = re.compile(r",? (?:in|within) (?:the|this) (?:image|picture|photo|photograph|scene|drawing)\b")
_SEEN = r"(?: (?:shown|visible|present|depicted|pictured|drawn))"
_EXISTS = re.compile(
    rf"(?:(?:is|are) there|can you see|(?:does|do) (?:the|this) (?:image|picture|photo|scene) "
    rf"(?:show|contain|depict|include|have|feature)) (?P<a>.+?){_SEEN}?|(?:is|are) (?P<b>.+?){_SEEN}"
    r"|can (?P<c>.+) be seen"
)
_STATES = re.compile(r"(?:is|are) (.+)")
_BOUNDS: dict[Phrase, tuple[Bound, int]] = {
    ("exactly",): ("exactly", 0),
    ("only",): ("exactly", 0),
    ("at", "least"): ("at least", 0),
    ("more", "than"): ("at least", 1),
    ("at", "most"): ("at most", 0),
    ("fewer", "than"): ("at most", -1),
    ("less", "than"): ("at most", -1),
}
# With one of these, a phrase is more than a name.
_NOT_IN_A_NAME = NEGATIONS | {
    *("and", "or", "of", "with", "that", "which", "than", "as", "all", "both", "each", "every", "other", "another"),
    *("it", "its", "they", "their", "his", "her", "this", "these", "those", "is", "are", "by", "for", "from", "to"),
    *("image", "picture", "photo", "scene", "background", "foreground", "left", "right", "only", "same", "there"),
}
# Before a name these say which one, or that there is none.
_NOT_A_QUALITY = NEGATIONS | {"top", "front", "side", "back", "rear", "on", "off", "yes"}
_PLACED = frozenset(("located", "placed", "positioned", "situated"))


@dataclass(frozen=True)
class Thing:
    """`name` may hold words that the lexicon lacks, as in "vintage kettle". `values` are the known ones before it."""

    name: Phrase
    values: tuple[Phrase, ...] = ()


@dataclass(frozen=True)
class Claim:
    """`every` is set for "are the cups red", which one red cup among several does not settle."""

    kind: ClaimKind
    subject: Thing
    value: Phrase = ()
    predicate: Phrase = ()
    target: Thing | None = None
    count: int = 1
    bound: Bound = "at least"
    every: bool = False


def read_claim(question: str, lexicon: Lexicon) -> Claim | None:
    text = _IN_THE_IMAGE.sub("", " ".join(question[: _LONGEST_QUESTION + 1].lower().split()).rstrip("?. "))
    if len(question) > _LONGEST_QUESTION or re.search(r"[?.,;:\"]|'s\b", text):
        return None
    if exists := _EXISTS.fullmatch(text):
        return _existence(words(exists["a"] or exists["b"] or exists["c"]), lexicon)
    if states := _STATES.fullmatch(text):
        claim = _relation(words(states[1]), lexicon) or _attribute(words(states[1]), lexicon)
        return claim and replace(claim, every=text.startswith("are"))
    return None


def _existence(phrase: Phrase, lexicon: Lexicon) -> Claim | None:
    phrase = phrase[phrase[:1] == ("any",) :]
    lead = next((lead for lead in _BOUNDS if phrase[: len(lead)] == lead), ())
    number, rest = phrase[len(lead) : len(lead) + 1], phrase[len(lead) + 1 :]
    if number and number[0].isdecimal():
        bound, shift = _BOUNDS.get(lead, ("about", 0))
        thing = _thing(rest, lexicon)
        return Claim("count", thing, count=int(number[0]) + shift, bound=bound) if thing else None
    if relation := _relation(phrase, lexicon):
        return relation
    thing = _thing(phrase, lexicon)
    return Claim("attribute" if thing.values else "object", thing) if thing else None


def _relation(phrase: Phrase, lexicon: Lexicon) -> Claim | None:
    phrase = tuple(word for word in phrase if word not in _PLACED)
    for mention in lexicon.predicates.mentions(phrase):
        # A verb before the preposition belongs to it: "sitting on".
        for start in (mention.start - 1, mention.start):
            if start < 1 or (start < mention.start and not phrase[start].endswith(("ing", "ed"))):
                continue
            subject, target = _thing(phrase[:start], lexicon), _thing(phrase[mention.end :], lexicon)
            if subject and target:
                predicate = lexicon.predicates.concept(" ".join(phrase[start : mention.end]))
                return Claim("relation", subject, predicate=predicate, target=target)
    return None


def _attribute(phrase: Phrase, lexicon: Lexicon) -> Claim | None:
    values = lexicon.values
    phrase = phrase[:-2] if phrase[-2:] in (("in", "color"), ("in", "colour")) else phrase
    splits = range(1, len(phrase))
    known = [
        at
        for at in splits
        if values.is_listed(phrase[at:]) or (len(phrase) - at == 2 and _is_shade(phrase[at:], lexicon))
    ]
    # An unknown last word is an attribute too, where a known name ends just before it.
    after_a_name = [
        at for at in splits[-1:] if _ends_in_a_name(phrase[:at], lexicon) and not _ends_in_a_name(phrase, lexicon)
    ]
    for at in (*known, *after_a_name):
        if (thing := _thing(phrase[:at], lexicon)) and _NOT_IN_A_NAME.isdisjoint(phrase[at:]):
            return Claim("attribute", thing, value=values.concept(" ".join(phrase[at:])))
    return None


def _is_shade(phrase: Phrase, lexicon: Lexicon) -> bool:
    return phrase[0] in ("light", "pale", "dark", "deep") and lexicon.values.is_color(phrase)


def _ends_in_a_name(phrase: Phrase, lexicon: Lexicon) -> bool:
    return any(mention.end == len(phrase) for mention in lexicon.labels.mentions(phrase))


def _thing(phrase: Phrase, lexicon: Lexicon) -> Thing | None:
    values = []
    while len(phrase) > 1 and not lexicon.labels.is_listed(phrase) and phrase[0] not in _NOT_A_QUALITY:
        size = 2 if len(phrase) > 2 and _is_shade(phrase[:2], lexicon) else int(lexicon.values.is_listed(phrase[:1]))
        if not size:
            break
        values.append(lexicon.values.concept(" ".join(phrase[:size])))
        phrase = phrase[size:]
    if not lexicon.labels.is_listed(phrase) and (
        not 0 < len(phrase) <= _LONGEST_NAME
        or not _NOT_IN_A_NAME.isdisjoint(phrase)
        or any(word[0].isdecimal() for word in phrase)
        or lexicon.predicates.mentions(phrase)
        or (len(phrase) > 1 and phrase[-1].endswith(("ly", "ing", "ed")) and not _ends_in_a_name(phrase, lexicon))
    ):
        return None
    return Thing(phrase, tuple(values))


# What a question is about, for the fact table.


class Typed(NamedTuple):
    """`kind` is object, count, attribute, relation or other. `cause` is what to blame if the drawing fails it."""

    kind: str
    label: str | None = None
    predicate: str | None = None
    cause: str = "wrong_drawing"


def type_question(question: str, gold: bool = True) -> Typed:
    claim = read_claim(question, default_lexicon())
    if claim is None:
        return Typed("other")
    cause = f"wrong_{claim.kind}" if claim.kind != "object" else "missing_object" if gold else "extra_object"
    return Typed(claim.kind, " ".join(claim.subject.name), " ".join(claim.predicate) or None, cause)
