"""Text reduced to comparable words: no case, accents, punctuation, articles or plurals, and numbers as digits."""

import re
import unicodedata
from functools import lru_cache

import inflection

from sgcore.io.text_files import packaged_table

Phrase = tuple[str, ...]

NEGATIONS = frozenset(("not", "no", "non", "never", "neither", "nor", "without"))

_TABLE = packaged_table("sgcore", "lexicon")["words"]
_ARTICLES = frozenset(_TABLE["articles"])
_KEEP = frozenset(_TABLE["keep_final_s"])
_SPELLINGS: dict[str, str] = _TABLE["spellings"]
_TENS = {word: 10 * index for index, word in enumerate(_TABLE["tens"], 2)}
_NUMBERS = {word: index for index, word in enumerate(_TABLE["units"])} | _TENS
_WORD = re.compile(r"\d+(?:\.\d+)?(?![^\W_])|[^\W_]+")
_LATIN_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")


@lru_cache(maxsize=65536)
def words(text: str) -> Phrase:
    plain = unicodedata.normalize("NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()))
    plain = re.sub(r"n['\u2019]t\b", " not", plain.replace("cannot", "can not"))
    plain = re.sub(r"['\u2019]s\b|(?<=\d),(?=\d{3}\b)", "", plain)
    found = _WORD.findall(plain)
    # A text made only of articles or symbols ("A", "+") is still something to compare.
    kept = [word for word in found if word not in _ARTICLES] or found or plain.split()
    result: list[str] = []
    for previous, word in zip(["", *kept], kept, strict=False):
        if previous in _TENS and 0 < _NUMBERS.get(word, 0) < 10:
            result[-1] = str(_TENS[previous] + _NUMBERS[word])
        else:
            result.append(str(_NUMBERS[word]) if word in _NUMBERS else _singular(word))
    return tuple(result)


def _singular(word: str) -> str:
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    # The library would also "singularise" Latin-looking words such as "pasta", so it only sees a final s.
    if len(word) <= 3 or word in _KEEP or not word.endswith("s") or word.endswith(("ss", "us")):
        return word
    greek_looking = word.endswith(("ases", "oses", "eses")) and word != "gases"  # it would make "bases" a basis
    singular = word[:-1] if greek_looking else inflection.singularize(word)
    return _SPELLINGS.get(singular, singular)


def contains(phrase: Phrase, part: Phrase) -> bool:
    return any(phrase[start : start + len(part)] == part for start in range(len(phrase) - len(part) + 1))
