"""Articles, number and verb forms, for names and predicates as data sets spell them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import inflection

from sgcore.io.text_files import packaged_table
from sgcore.lexicon.words import words
from sgcore.wording import plural

_TABLE = packaged_table("sgcore", "english")
_NUMBERS: list[str] = packaged_table("sgcore", "lexicon")["words"]["units"]
_PLACING = packaged_table("sgcore", "lexicon")["predicates"]["placing"]
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
PREPOSITIONS = frozenset(_TABLE["prepositions"])
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|onc?e\b|uni(?![nmd])|u[bfklrstv][aeiou]|ukr)[aeiou]|hour|honest|honor|heir|8|1[18]\b|x-|(?:suv|lcd|mp3|rv)\b"
)
_BARE_PLACE = re.compile(rf"\b(on|in|at|to|near|by|along|from|off) (?=(?:{'|'.join(_TABLE['places'])}) (?:side )?of\b)")
_REMEMBERED = 1 << 14


def listed(parts: Sequence[str], last: str = "and") -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} {last} {parts[-1]}"


def number_word(number: int) -> str:
    return _NUMBERS[number] if number < len(_NUMBERS) else str(number)


def ordinal(number: int) -> str:
    return _ORDINALS[number - 1] if number <= len(_ORDINALS) else inflection.ordinalize(number)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


# Nouns.


def _head(name: str) -> str:
    """A bunch of bananas is one bunch."""
    return (name.partition(" of ")[0].split() or [name])[-1].lower()


def is_plural(name: str) -> bool:
    head = _head(name)
    if head in _TABLE["plural"] or head in _TABLE["pairs"]:
        return True
    singular = "".join(words(head)[-1:])
    return singular != head and (head.endswith("s") or plural(singular) == head)


def is_uncountable(name: str) -> bool:
    return _head(name) in _TABLE["uncountable"] and name not in _TABLE["countable"]


def is_one_of_a_kind(name: str) -> bool:
    return name in _TABLE["definite"]


def with_a(phrase: str) -> str:
    return f"an {phrase}" if _VOWEL_SOUND.match(phrase.lower()) else f"a {phrase}"


def indefinite(name: str, before: str = "") -> str:
    """`before` holds its adjectives."""
    phrase = f"{before} {name}".strip()
    return phrase if is_plural(name) or is_uncountable(name) else with_a(phrase)


def unit_of(name: str) -> str | None:
    """What a name that is no single thing is counted in."""
    if _head(name) in _TABLE["pairs"]:
        return "pair"
    return "group" if is_plural(name) else "patch" if is_uncountable(name) else None


def as_plural(name: str) -> str:
    head, of, rest = name.partition(" of ")
    start, space, last = head.rpartition(" ")
    return (
        name
        if is_plural(name)
        else start + space + ("people" if last == "person" else _inflected(last, "NNS")) + of + rest
    )


def as_singular(name: str) -> str:
    """A pair of jeans has no singular."""
    head = _head(name)
    if not is_plural(name) or head in _TABLE["no_singular"]:
        return name
    import lemminflect

    lemmas = lemminflect.getAllLemmas(head, "NOUN").get("NOUN", ())
    [usual] = words(head)[-1:]
    return re.sub(
        rf"\b{re.escape(head)}(?= of |\Z)",
        lambda _: usual if usual in lemmas or not lemmas or head == "people" else lemmas[0],
        name,
        count=1,
    )


@lru_cache(_REMEMBERED)
def parts_of_speech(word: str) -> frozenset[str]:
    """Those that the dictionary allows: NOUN, VERB, ADJ and ADV."""
    import lemminflect

    return frozenset(lemminflect.getAllLemmas(word))


# Predicates.


class Predicate(NamedTuple):
    """`text` follows "is", unless it `is_finite`: then it starts with a verb's bare form, as in "have"."""

    text: str
    is_finite: bool = False

    def said_of(self, is_many: bool) -> str:
        if not self.is_finite:
            return f"{'are' if is_many else 'is'} {self.text}"
        verb, space, rest = self.text.partition(" ")
        return self.text if is_many else _inflected(verb, "VBZ") + space + rest

    @property
    def as_modifier(self) -> str:
        """As it follows a noun: a fox "with" a tail."""
        verb, space, rest = self.text.partition(" ")
        if not self.is_finite:
            return self.text
        return "with" if self.text == "have" else _inflected(verb, "VBG") + space + rest

    @property
    def has_verb(self) -> bool:
        return self.text.split()[0] not in PREPOSITIONS


@lru_cache(_REMEMBERED)
def read_predicate(predicate: str, is_passive: bool | None = None) -> Predicate:
    """Data sets write "ride", "rides" and "riding" alike. A bare verb's voice is guessed, unless it is given."""
    text = " ".join(predicate.lower().replace("_", " ").split()) or predicate
    text = re.sub(r"^(?:is|are|be) (?=\w)|(?<=\w) (?:an?|the)$", "", text)
    text = re.sub(
        r"\bnext$", "next to", re.sub(r"^lay(?=(?:ing|s)? (?:on|in|across|under|next|beside)\b)\w*", "lie", text)
    )
    text = _BARE_PLACE.sub(r"\1 the ", _TABLE["predicates"].get(text, text))
    first, space, rest = text.partition(" ")
    verb = None if first in PREPOSITIONS else verb_lemma(first)
    if verb in _TABLE["states"] and not is_passive and not rest.endswith("by") and not first.endswith("ed"):
        return Predicate(f"{verb}{space}{rest}", is_finite=True)
    if verb is None or first not in (verb, _inflected(verb, "VBZ")):
        return Predicate(text)
    if is_passive is None:
        is_by_agent = rest == "by" and verb not in _PLACING
        is_passive = is_by_agent or (verb in _TABLE["passive"] and rest.partition(" ")[0] in PREPOSITIONS)
    return Predicate(_inflected(verb, "VBN" if is_passive else "VBG") + space + rest)


def is_past_participle(word: str) -> bool:
    lemma = verb_lemma(word)
    return lemma not in (None, word) and (word.endswith(("ed", "en")) or _inflected(lemma or word, "VBN") == word)


def is_activity(value: str) -> bool:
    """As "skiing" and "brushing teeth" are, and "ceiling" is not."""
    first = (value.lower().split() or [""])[0]
    return first.endswith("ing") and verb_lemma(first) not in (None, first)


@lru_cache(_REMEMBERED)
def verb_lemma(word: str) -> str | None:
    import lemminflect

    lemmas = lemminflect.getAllLemmas(word, "VERB").get("VERB", ())
    return word if word in lemmas else next(iter(lemmas), None)


def _inflected(word: str, tag: str) -> str:
    import lemminflect

    return str(next(iter(lemminflect.getInflection(word, tag)), word))
