"""A prompt's sentences, as words with their parts of speech: TextBlob's, corrected for how captions are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from sgcore.english import PREPOSITIONS, is_plural, parts_of_speech, verb_lemma
from sgcore.io.text_files import packaged_table
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import words

TABLE = packaged_table("sgeval.extractors", "prompts")
Tag = Literal[
    "article", "number", "adjective", "noun", "verb", "preposition", "and", "comma", "be", "who", "pronoun", "its",
    "'s", "not", "no", "quote", "other",
]  # fmt: skip
_CLOSED: dict[Tag, str] = {
    "article": "a an the this these those some several many few another each every other various multiple both any all",
    "and": "and or & but plus",
    "comma": ", : ( ) while whereas where",
    "be": "is are was were be been being appears appear seems seem",
    "who": "that which who",
    "pronoun": "it them him he she they itself",
    "its": "its his her their",
    "'s": "'s '",
    "not": "not n't never",
    "no": "no",
    "other": "there here also very just only exactly can could will would may does do slightly together nearby too so",
}
_TAG_OF = {word: tag for tag, listed in _CLOSED.items() for word in listed.split()}
_NOT_ALONE = frozenset(
    ("left", "right", "close", "next", "part", "full", "round", "far", "ahead", "adjacent", "not", "like")
)
_PLACE = "top|side|sides|edge|end|back|bottom|middle|corner|base|left|right|center|centre|front|rear|tip|surface"
_LONG_PREPOSITION = re.compile(
    rf"(?:(?:on|in|at|to|near|by|along|from|off) (?:the )?(?:(?:other|left|right|far|both|one) )?"
    rf"(?:{_PLACE})(?: side)? of"
    r"|(?:left|right|out|inside|outside|ahead|off|full) of|(?:next|close|adjacent|up) to"
    r"|(?:across|away|far) from|in between)\b"
)
_TOKEN = re.compile(
    r"\"[^\"\n]{1,200}\"|(?<!\w)'[^'\n]{1,200}'(?!\w)|n't\b|'s\b|\w+(?=n't\b)|\w+(?:[-/]\w+|\.\d+)*|[,:()&']"
)
_SENTENCE = re.compile(r"(?:\"[^\"\n]{1,200}\"|(?<=\d)\.(?=\d)|[^.!?;|\n])+")
_FRAME = re.compile(
    rf"^(?:(?:this is |an? |the )?(?:[\w-]+,? ){{0,4}}?(?:{'|'.join(TABLE['media'])})s? "
    r"(?:of|showing|depicting|featuring|shows|depicts|features|captures) )+",
    re.IGNORECASE,
)
_STYLE = re.compile(
    rf"\b(?:in (?:the|an?) (?:[\w-]+ ){{0,3}}style\b[^,]*|(?<=[, ])(?:art )?by (?-i:[A-Z]\w+(?: [A-Z]\w+)+)"
    r"|\d+k|\d+ ?mm|[23]d|--\w+[^,]*"
    rf"|{'|'.join(sorted(map(re.escape, TABLE['style']), key=len, reverse=True))})\b",
    re.IGNORECASE,
)
_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty)"
# A bound or a range is no count.
_BOUND = re.compile(
    r"\b(?:(?:at (?:least|most)|(?:no )?(?:more|fewer|less) than|up to|roughly|nearly|almost|^about|^over) "
    rf"{_NUMBER}|{_NUMBER}(?: or | to )(?:{_NUMBER}|more|fewer)|\d+-\d+)(?= )",
    re.IGNORECASE,
)
# Before a noun phrase, and outside quotes.
_NEITHER = re.compile(r'("[^"\n]{1,200}")|\b(neither|nor)(?: (?:an?|any)\b|(?= \w+s\b))', re.IGNORECASE)
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_TENS = dict(
    zip(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), range(20, 91, 10), strict=True)
)


@dataclass
class Word:
    text: str
    tag: Tag
    is_name: bool = False


def sentences(prompt: str, lexicon: Lexicon, unused: list[str]) -> Iterator[list[Word]]:
    """Words of style go to `unused`."""
    plain = prompt.translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")).replace("``", "").replace("''", "")
    plain = _NEITHER.sub(lambda found: found[1] or ("and no" if found[2].lower() == "nor" else "no"), plain)
    for sentence in _SENTENCE.findall(re.sub(r"\s+'s\b", "'s", plain)):
        if tokens := _TOKEN.findall(_without_style(sentence.strip(), unused)):
            yield _with_whole_numbers(_tagged(tokens, lexicon))


def _without_style(sentence: str, unused: list[str]) -> str:
    def dropped(found: re.Match[str]) -> str:
        unused.append(found[0].strip())
        return ""

    if (frame := _FRAME.match(sentence)) and PREPOSITIONS.isdisjoint(frame[0].lower().split()[:-1]):
        sentence = _FRAME.sub(dropped, sentence)
    first, *others = sentence.split(",") if '"' not in sentence else [sentence]
    endings = (*TABLE["style_endings"], *TABLE["media"])
    styled = [part for part in others if 0 < len(part.split()) <= 4 and part.split()[-1].lower() in endings]
    unused += map(str.strip, styled)
    kept = ",".join([first, *(part for part in others if part not in styled)])
    return "".join(
        part if number % 2 else _BOUND.sub(dropped, _STYLE.sub(dropped, part))
        for number, part in enumerate(re.split('(".*?")', kept))
    )


def _tagged(tokens: list[str], lexicon: Lexicon) -> list[Word]:
    from textblob.en import parser

    has_case = any(token.islower() and len(token) > 3 for token in tokens) or not all(t[0].isupper() for t in tokens)
    lowered = [token if token[0] in "\"'" else token.lower() for token in tokens]
    proposed = [tag for _, tag in parser.find_tags(lowered)]
    found, place = list[Word](), 0
    while place < len(tokens):
        text, is_name = lowered[place], has_case and place > 0 and tokens[place][0].isupper()
        if phrase := _LONG_PREPOSITION.match(" ".join(lowered[place : place + 6])):
            found.append(Word(phrase[0], "preposition"))
        elif name := _listed_compound(lowered[place : place + 3], lexicon):
            found.append(Word(name, "noun"))
        else:
            found.append(
                Word(text, _tag(text, proposed[place], found, lowered[place + 1 : place + 3], lexicon), is_name)
            )
        place += 1 if found[-1].tag == "quote" else len(found[-1].text.split())
    return found


def number_in(text: str) -> int:
    return int(float(words(text)[0][:6]))


def _with_whole_numbers(sentence: list[Word]) -> list[Word]:
    """ "Twenty five" is one number. In "a five star hotel" and "a no parking sign", there is none."""
    found, rest = list[Word](), list(sentence)
    while rest:
        word, last = rest.pop(0), found[-1] if found else Word("", "comma")
        before = _TENS.get(last.text) or (number_in(last.text) if last.tag == "number" else 0)
        is_age = [each.text.removesuffix("s") for each in rest[:2]] in (["year", "old"], ["month", "old"])
        if word.text in _MULTIPLES and (before or last.text == "a"):
            found[-1] = Word(str((before or 1) * _MULTIPLES[word.text]), "number")
        elif word.tag == "number" and last.text in _TENS and len(digit := words(word.text)[0]) == 1 and not is_age:
            found[-1] = Word(str(before + int(digit)), "number")
        elif word.tag in ("number", "no") and rest[1:] and (last.text in ("a", "an") or before or is_age):
            unit = [rest.pop(0).text for _ in range(1 + is_age)]
            found.append(Word(" ".join([word.text, *unit]), "adjective"))
        else:
            found.append(word)
    return found


def _listed_compound(tokens: list[str], lexicon: Lexicon) -> str | None:
    """A hot dog is not hot. A brick wall is of brick."""
    names = (" ".join(tokens[:size]) for size in range(len(tokens), 1, -1))
    fitting = (
        name for name in names if len(words(name)) == len(name.split()) and lexicon.labels.is_listed(words(name))
    )
    is_described = tokens[0] in TABLE["materials"] or tokens[0] in ("wooden", "tiled")
    return None if is_described else next(fitting, None)


def _tag(text: str, proposed: str, before: list[Word], ahead: list[str], lexicon: Lexicon) -> Tag:
    following = "left of" if ahead[:2] in (["left", "of"], ["right", "of"]) else ahead[0] if ahead else ""
    previous = before[-1] if before else Word("", "comma")
    opens_phrase = previous.tag in ("article", "its", "'s", "number", "no") and previous.text not in (
        "other",
        "another",
    )
    is_last = not following or following in _TAG_OF or following.partition(" ")[0] in PREPOSITIONS
    if len(text) > 2 and text[0] in "\"'" and text[0] == text[-1]:
        return "quote"
    if text in ("can", "cans") and (opens_phrase or previous.tag == "adjective" or is_last) and following != "be":
        return "noun"
    if text in _TAG_OF:
        return "pronoun" if text == "her" and is_last else _TAG_OF[text]
    if text in PREPOSITIONS and text not in _NOT_ALONE and (not opens_phrase or text == "of"):
        return "preposition"
    if words(text)[0].isdecimal() and len(words(text)) == 1:
        return (
            "noun" if text == "one" and previous.tag in ("adjective", "article") and previous.text != "a" else "number"
        )
    known, values = parts_of_speech(text), lexicon.values
    is_label = lexicon.labels.is_listed(words(text))
    if values.is_color(values.concept(text)) and values.is_listed(words(text)) and not is_plural(text):
        is_listing = following in ("and", ",", "&") and _TAG_OF.get(ahead[1] if ahead[1:] else "") != "article"
        is_thing = is_last and not is_listing and previous.tag not in ("be", "not", "and", "comma", "other", "verb")
        return "noun" if is_thing and (is_label or (text in TABLE["also_things"])) else "adjective"
    if is_label and not verb_lemma(text) and text not in ("light", "orange", "stone"):
        return "noun"
    if text.endswith("ly") and proposed == "RB":
        return "other"
    if verb_lemma(text) and (as_verb := _as_verb(text, proposed, before, following)):
        return as_verb
    if (
        (proposed.startswith(("JJ", "RB")) and known != {"NOUN"})
        or text in _NOT_ALONE
        or ("ADJ" in known and not known & {"NOUN"})
    ):
        is_head = (
            is_last
            and following not in ("and", ",")
            and "NOUN" in known
            and previous.tag not in ("be", "not", "other", "and")
        )
        return "noun" if is_head and previous.tag != "verb" else "adjective"
    return "noun"


def _as_verb(text: str, proposed: str, before: list[Word], following: str) -> Tag | None:
    """None for a word that is a noun or an adjective here."""
    lemma, previous = (
        verb_lemma(text),
        next((word for word in reversed(before) if word.tag != "other"), Word("", "comma")),
    )
    is_last = not following or following in _TAG_OF or following.partition(" ")[0] in PREPOSITIONS
    is_subject_there = any(word.tag in ("noun", "pronoun") for word in before)
    follows_subject = previous.tag in ("noun", "pronoun", "who", "be", "not", "quote") or (
        previous.tag in ("and", "comma") and is_subject_there
    )
    takes_object = _TAG_OF.get(following) in ("article", "its", "pronoun", "quote") or (
        following[:1] in "\"'0123456789" and bool(following)
    )
    if text.endswith("ing") and lemma != text:
        if text in TABLE["nouns_in_ing"] and previous.tag != "be" and not takes_object:
            return None
        if not follows_subject:
            return (
                "noun"
                if following in TABLE["compounds"]
                else "verb"
                if takes_object
                else "noun"
                if is_last and previous.tag != "verb"
                else "adjective"
            )
        return "noun" if following in TABLE["compounds"] and previous.tag == "and" else "verb"
    if lemma != text and not text.endswith("s") and (text.endswith("ed") or proposed in ("VBN", "VBD")):
        return (
            "verb"
            if (follows_subject and is_last and previous.tag != "and")
            or (follows_subject and following.partition(" ")[0] in PREPOSITIONS)
            else "adjective"
        )
    if text in ("has", "have"):
        return "verb"
    if not follows_subject or previous.tag == "be":
        return None
    is_likely = proposed.startswith("VB") or lemma in TABLE["verbs"]
    if previous.tag in ("pronoun", "who", "not") or (previous.tag == "quote" and is_likely):
        return "verb"
    clause = list(takewhile(lambda word: word.text not in ("while", "as", "where"), reversed(before)))
    has_verb = any(word.tag == "be" or (word.tag == "verb" and word.text.endswith("s")) for word in clause)
    if previous.tag != "noun":
        return (
            "verb"
            if has_verb
            and (
                takes_object
                or (is_likely and text.endswith("s") and "NOUN" not in parts_of_speech(text))
                or (lemma in TABLE["verbs"] and text.endswith("s"))
            )
            else None
        )
    agrees = text.endswith("s") != is_plural(previous.text) or (
        any(word.tag in ("and", "preposition") for word in before) and lemma in TABLE["verbs"]
    )
    is_only_verb = "NOUN" not in parts_of_speech(text)
    return (
        "verb"
        if is_only_verb
        or (agrees and (takes_object or (is_likely and not has_verb and _TAG_OF.get(following) != "be")))
        else None
    )
