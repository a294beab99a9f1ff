"""The default parser: noun phrases, and the verbs and prepositions between them."""

from dataclasses import dataclass, field

from sgcore.english import as_singular, is_past_participle, is_plural, read_predicate, verb_lemma
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import DARK_SHADES, LIGHT_SHADES
from sgcore.lexicon.words import words
from sgeval.extractors.text.description import Description, Thing
from sgeval.extractors.text.tagging import TABLE, Word, number_in, sentences

# Raise this with any change that alters a parse. It keys the cache, and is in a suite's record.
REVISION = 3
_STARTS = ("article", "number", "adjective", "noun", "its", "no", "pronoun")
_FILLERS = ("colored", "coloured", "color", "colour")
_PLACED = ("locate", "place", "position", "situate", "see", "show", "display", "arrange", "set", "find")


def parse(prompt: str, lexicon: Lexicon) -> Description:
    reader = _Reader(lexicon)
    for sentence in sentences(prompt, lexicon, reader.found.unused):
        reader.read(sentence)
    return reader.found


def _is_concrete(thing: Thing) -> bool:
    """As a store front and a red top are."""
    head = thing.label.rpartition(" ")[2]
    return (head in ("front", "top", "side", "bottom") and head != thing.label) or (
        head == "top" and bool(thing.attributes)
    )


@dataclass
class _Clause:
    """`last` are the things of the latest noun phrase, which `link` joined to `holders`."""

    subjects: list[Thing] = field(default_factory=list)
    last: list[Thing] = field(default_factory=list)
    holders: list[Thing] = field(default_factory=list)
    link: str = ""
    has_verb: bool = False
    # "Behind it, a dog sleeps."
    fronted: list[tuple[str, Thing]] = field(default_factory=list)


class _Reader:
    def __init__(self, lexicon: Lexicon) -> None:
        self.found, self._lexicon = Description(), lexicon
        self._words, self._at = list[Word](), 0
        self._clause, self._topics, self._earlier = _Clause(), list[Thing](), list[Thing]()
        self._divided: Thing | None = None

    def read(self, sentence: list[Word]) -> None:
        self._words, self._at, self._earlier = sentence, 0, list(self.found.things)
        self._start_clause()
        while self._at < len(sentence):
            tag, start = self._tag(), self._at
            if tag in ("verb", "be", "who", "preposition", "not"):
                self._predicate()
            elif tag in _STARTS:
                self._further_phrase()
            elif tag == "quote":
                self._says(self._clause.last, self._take())
            if self._at == start and (word := self._take()) and tag in ("other", "adjective") and word.endswith("ly"):
                self.found.unused.append(word)

    def _tag(self, ahead: int = 0) -> str:
        return self._words[self._at + ahead].tag if 0 <= self._at + ahead < len(self._words) else ""

    def _text(self, ahead: int = 0) -> str:
        return self._words[self._at + ahead].text if 0 <= self._at + ahead < len(self._words) else ""

    def _take(self) -> str:
        self._at += 1
        return self._text(-1)

    def _start_clause(self) -> None:
        self._topics, self._clause = self._clause.subjects or self._topics, _Clause()

    # Noun phrases.

    def _further_phrase(self) -> None:
        """A subject, or one more of a list."""
        if member := self._member():
            self._start_clause()
            self._clause.subjects = self._clause.last = [member]
            return
        clause, things = self._clause, self._phrase()
        if not things:
            return
        starts_clause = self._tag() == "be" or (self._tag() == "verb" and not self._text().endswith(("ing", "ed")))
        are_peers = any(map(self._is_being, things)) and not any(map(self._is_being, clause.last))
        is_listing = clause.link == "between" or (clause.link in ("with", "wearing", "has") and not are_peers)
        is_parallel = (self._tag() in ("preposition", "verb") and not is_listing) or (
            clause.link == "wearing" and are_peers
        )
        if clause.link and not is_parallel and not (starts_clause and clause.has_verb):
            self._relate(clause.holders, clause.link, things)
            clause.last = things
            return
        if clause.link or (clause.has_verb and clause.subjects):
            self._start_clause()
        clause = self._clause
        clause.subjects, clause.last = clause.subjects + things, things
        for predicate, target in clause.fronted:
            self._relate(things, predicate, [target])

    def _member(self) -> Thing | None:
        """Of a group that was counted before: "two of the cats", "one is black", "the other"."""
        labels = self._lexicon.labels
        group = self._divided or next((t for t in reversed(self.found.things) if (t.number or 0) > 1), None)
        is_rest = self._text() == "the" and self._text(1) in ("other", "others")
        if not (group and group.number and (is_rest or self._tag() == "number")):
            return None
        at, size, said = 1 + is_rest, group.number if is_rest else number_in(self._text()), list[str]()
        if is_of := self._text(at) == "of":
            at += 1 + (self._tag(at + 1) in ("article", "pronoun"))
        while self._tag(at) == "adjective":
            said, at = [*said, self._text(at)], at + 1
        is_named = self._tag(at) == "noun"
        if (
            is_named
            and self._text(at) != "one"
            and labels.concept(self._text(at))[-1:] != labels.concept(group.label)[-1:]
        ):
            return None
        at += is_named
        is_described = self._tag(at) == "be" and (not is_named or group in self._earlier or group is self._divided)
        is_apposed = not is_named and (self._tag(-1) == "comma" or group is self._divided)
        if not (is_rest or is_of or is_described or is_apposed) or not 0 < size <= group.number:
            return None
        self._at, self._divided, member = self._at + at, None, group
        if size < group.number:
            member, group.number, self._divided = (
                Thing(group.label, list(group.attributes), size),
                group.number - size,
                group,
            )
            self.found.things.insert(self.found.things.index(group), member)
            self.found.relations += [
                (member if s is group else s, predicate, member if t is group else t)
                for s, predicate, t in self.found.relations
                if group in (s, t)
            ]
        self._describe([member], said)
        return member

    def _phrase(self) -> list[Thing]:
        """With what it is "of", and whose it is."""
        if self._tag() == "pronoun":
            return self._meant(self._take())
        if (self._text(), self._text(1)) in (("each", "other"), ("one", "another")):
            self._at += 2
            return self._clause.subjects[::-1]
        owners = self._meant(self._take(), is_owner=True) if self._tag() == "its" else []
        thing, is_definite = self._simple_phrase()
        while thing and self._tag() == "'s":
            self._take()
            owners, (thing, is_definite) = self._kept(thing, is_definite), self._simple_phrase()
            if not thing:
                return owners
        if thing is None:
            return []
        head = words(thing.label)[-1]
        if self._text() == "of" and self._tag(1) in _STARTS:
            self._take()
            return self._of(thing, head, is_definite)
        things = self._kept(thing, is_definite and not owners)
        self._relate(owners, "has", things)
        return things

    def _of(self, thing: Thing, head: str, is_definite: bool) -> list[Thing]:
        if head in TABLE["amounts"] or head in TABLE["abstract"] or head in TABLE["media"]:
            self.found.unused.append(" ".join([*map(str, filter(None, [thing.number])), thing.label, "of"]))
            inner = self._phrase()
            for each in inner if head in TABLE["amounts"] else ():
                each.attributes += thing.attributes
            return inner
        things, inner = self._kept(thing, is_definite), self._phrase()
        if head in TABLE["containers"]:
            self._relate(things, "with", inner)
        else:
            self._relate(inner, "has", things)
        return things

    def _simple_phrase(self) -> tuple[Thing | None, bool]:
        number, articles, parts = None, list[str](), list[Word]()
        while self._tag() in ("article", "number", "no"):
            tag, text = self._tag(), self._take()
            articles.append(text)
            number = 0 if tag == "no" else number_in(text) if tag == "number" else number
        while self._tag() in ("adjective", "noun") or self._joins_adjectives(parts):
            if parts and parts[-1].tag == "noun" and self._tag() == "adjective" and self._tag(1) != "noun":
                break
            parts += [self._words[self._at]] if self._tag() in ("adjective", "noun") else []
            self._at += 1
        if not parts or parts[-1].tag != "noun":
            self._describe(self._clause.last, [part.text for part in parts])
            return None, False
        if all(part.is_name for part in parts) and self._tag(-len(parts) - len(articles) - 1) == "preposition":
            self.found.unused.append(" ".join(part.text for part in parts))  # a place or a month
            return None, False
        start = len(parts) - 1
        while (
            start and parts[start - 1].tag == "noun" and parts[start - 1].text not in (*TABLE["materials"], *_FILLERS)
        ):
            start -= 1
        label = " ".join(part.text for part in parts[start:])
        if label in ("one", "ones") and self.found.things:
            label = as_singular(self.found.things[-1].label) if label == "one" else self.found.things[-1].label
        if number == 0 and self._text() in ("or", "and") and self._tag(1) == "noun":
            self._words[self._at].tag = "no"  # "no cats or dogs"
        thing = Thing(label, self._values([part.text for part in parts[:start]]), number)
        is_other = any(word in ("another", "other", "second") for word in (*articles, *thing.attributes))
        thing.attributes = [value for value in thing.attributes if value not in ("first", "second", "single")]
        return thing, "the" in articles and not is_other

    def _joins_adjectives(self, parts: list[Word]) -> bool:
        is_between = bool(parts) and parts[-1].tag == "adjective" and self._tag(1) == "adjective"
        return (self._tag() in ("and", "comma") and is_between) or (
            self._tag() == "other" and self._tag(1) == "adjective"
        )

    def _values(self, said: list[str]) -> list[str]:
        values = list[str]()
        for word in said:
            if (values and values[-1] in LIGHT_SHADES | DARK_SHADES and self._lexicon.values.is_color(words(word))) or (
                values and word in ("covered", "shaped", "filled", "topped", "haired", "sleeved")
            ):
                values[-1] += f" {word}"
            elif word not in _FILLERS:
                values.append(word.removesuffix("-colored"))
        return values

    def _describe(self, things: list[Thing], said: list[str], prefix: str = "") -> None:
        for thing in things:
            thing.attributes += [prefix + value for value in self._values(said)]
        self.found.unused += [] if things else said

    def _kept(self, thing: Thing, is_definite: bool) -> list[Thing]:
        """ "The dog" is the one that was named before. So is "a dog" in a sentence that says the same again."""
        labels, values = self._lexicon.labels, self._lexicon.values
        if words(thing.label)[-1] in TABLE["abstract"] and not _is_concrete(thing):
            self.found.unused.append(" ".join([*thing.attributes, thing.label]))
            return []
        colors = {value for value in thing.attributes if values.is_color(values.concept(value))}
        for other in reversed(self.found.things):
            is_same = labels.grade(labels.concept(thing.label), labels.concept(other.label)) and other.number != 0
            is_repeat = (
                other in self._earlier and other.label == thing.label and bool(colors) and thing.number == other.number
            )
            is_subject = other in self._clause.subjects and other not in self._earlier and self._tag(-2) != "its"
            if is_same and colors <= set(other.attributes) and ((is_definite and not is_subject) or is_repeat):
                other.attributes += thing.attributes
                return [other]
        self.found.things.append(thing)
        return [thing]

    def _meant(self, pronoun: str, is_owner: bool = False) -> list[Thing]:
        clause, is_many = self._clause, pronoun in ("they", "them", "their")
        is_person = pronoun in ("he", "she", "him", "her", "his")
        own = clause.subjects if is_owner or clause.last != clause.subjects or pronoun == "itself" else []
        for group in (own, self._topics, *([thing] for thing in reversed(self.found.things)), clause.subjects):
            fitting = group if is_many else [t for t in group if not is_person or self._is_being(t)][-1:]
            is_self = not is_owner and pronoun != "itself" and self._tag(-2) == "verb" and group == clause.subjects
            if fitting and not is_self and (is_owner or group is own or group != clause.last):
                return fitting
        return []

    def _is_being(self, thing: Thing) -> bool:
        labels = self._lexicon.labels
        return any(labels.grade((sort,), labels.concept(thing.label)) for sort in ("person", "animal"))

    # What is said of them.

    def _predicate(self) -> None:
        clause = self._clause
        is_relative, follows_and = self._tag() == "who", self._tag(-1) in ("and", "comma")
        is_denied = is_finite = False
        while self._tag() in ("who", "be", "not", "other"):
            is_denied |= self._tag() == "not"
            is_finite |= self._tag() == "be" and not is_relative
            self._take()
        verb = self._take() if self._tag() == "verb" else ""
        while self._tag() == "other":
            self._take()
        prepositions = []
        while self._tag() == "preposition":
            prepositions.append(self._take())
        is_finite |= (
            bool(verb)
            and not is_relative
            and verb_lemma(verb) in (verb, verb[:-1], verb[:-2], verb[:-3] + "y", "have")
            and not verb.endswith("ed")
        )
        holders = self._holders(verb, " ".join(prepositions), is_finite or follows_and, is_relative)
        clause.has_verb |= is_finite and bool(clause.subjects)
        is_indefinite = self._text() in ("a", "an", "any") or self._tag() == "noun"
        if is_denied and not verb and not prepositions and is_indefinite and self._text() not in TABLE["materials"]:
            self._words[self._at : self._at + (self._tag() == "article")] = [Word("no", "no")]
            self._start_clause()
        elif not verb and not prepositions:
            self._complement(holders, is_denied)
        elif self._tag() == "quote":
            self._says(holders, self._take())
        else:
            self._link(holders, verb, " ".join(prepositions), is_denied)

    def _holders(self, verb: str, preposition: str, is_of_subject: bool, is_relative: bool) -> list[Thing]:
        clause = self._clause
        if is_of_subject or not clause.link:
            return clause.last if preposition == "with" and not verb and not is_of_subject else clause.subjects
        is_being = any(map(self._is_being, clause.last))
        if is_relative or (preposition in ("with", "without", "full of") and not verb):
            return clause.last
        if verb:
            is_active = verb.endswith("ing") and any(map(self._is_being, clause.subjects))
            return clause.subjects if (is_active and not is_being) or clause.link == "wearing" else clause.last
        return clause.holders if read_predicate(clause.link).has_verb or clause.link == "with" else clause.last

    def _complement(self, holders: list[Thing], is_denied: bool) -> None:
        """ "Is red and round". After "there is", the noun phrase is read as a subject."""
        said = list[str]()
        while self._tag() == "adjective" or (said and self._tag() in ("and", "comma") and self._tag(1) == "adjective"):
            said += [self._text()] * (self._tag() == "adjective")
            self._at += 1
        if self._tag() == "noun" and self._text() in TABLE["materials"] and self._tag(1) != "noun":
            said.append(self._take())
        elif self._tag() == "noun":
            self._at -= len(said)
            return
        self._describe(holders, said, "not " * is_denied)

    def _link(self, holders: list[Thing], verb: str, preposition: str, is_denied: bool) -> None:
        clause, lemma, start = self._clause, verb_lemma(verb) if verb else None, self._at
        if lemma == "make" and preposition.endswith(("of", "from")):
            while self._tag() in ("noun", "adjective"):
                self._at += 1
            self._describe(
                holders, [" ".join(word.text for word in self._words[start : self._at])] * (self._at > start)
            )
            return
        if preposition == "without" and self._tag() in _STARTS:
            self._at += self._tag() == "article"
            self._words.insert(self._at, Word("no", "no"))
        if preposition == "in" and self._text(1) == "shape" and self._text(2) == "of":
            self._at += 3
            shape, _ = self._simple_phrase()
            self._describe(holders, [f"shaped like a {shape.label}"] if shape else [])
            return
        if preposition == "in" and self._tag() == "adjective" and self._tag(1) not in ("noun", "adjective", "and"):
            self._describe(holders, [f"in {self._take()}" if any(map(self._is_being, holders)) else self._take()])
            return
        known, is_indefinite = (
            len(self.found.things),
            self._text() in ("a", "an", "any") or self._tag() in ("noun", "adjective"),
        )
        targets = self._phrase() if self._tag() in _STARTS else []
        if is_denied and is_indefinite and targets:
            # "Not wearing a hat" asks for no hat, and yet allows one elsewhere.
            gone, self.found.things = self.found.things[known:], self.found.things[:known]
            self.found.relations = [(s, p, t) for s, p, t in self.found.relations if s not in gone and t not in gone]
            said = ["not", verb, preposition, *(word.text for word in self._words[start : self._at])]
            self.found.unused.append(" ".join(filter(None, said)))
            return
        is_plain = lemma in _PLACED and bool(preposition)
        if not targets:
            if verb and not is_plain and lemma != "have":
                is_whole = self._at == start and preposition in ("up", "down")
                activity = read_predicate(verb, False).text
                self._describe(holders, [f"{activity} {preposition}" if is_whole else activity], "not " * is_denied)
            return
        link = "not " * is_denied + self._spoken("" if is_plain else verb, preposition, holders, targets)
        if not holders:
            clause.fronted += [(link, target) for target in targets]
            return
        self._relate(holders, link, targets)
        clause.holders, clause.link, clause.last = holders, link, targets

    def _spoken(self, verb: str, preposition: str, holders: list[Thing], targets: list[Thing]) -> str:
        lineage = self._lexicon.labels.lineage(self._lexicon.labels.concept(targets[0].label))
        is_worn = any(kind[-1] in TABLE["worn"] for kind in lineage) and any(map(self._is_being, holders))
        if is_worn and (verb, preposition) in (("", "in"), ("", "with"), ("dressed", "in")):
            return "wearing"
        if verb_lemma(verb) == "have" and not preposition:
            return "has"
        # "Filled the room" and "sat on" are active. "Tied to" is not.
        lemma = verb_lemma(verb) or verb
        is_passive = preposition and is_past_participle(verb) and lemma not in TABLE["intransitive"]
        verb = verb if is_passive or verb.endswith("ing") else lemma
        predicate = read_predicate(f"{verb} {preposition}".strip(), False if verb else None)
        return predicate.said_of(False) if predicate.is_finite else predicate.text

    def _says(self, things: list[Thing], quote: str) -> None:
        self._describe(things, [f"marked {quote}"])

    def _relate(self, subjects: list[Thing], predicate: str, targets: list[Thing]) -> None:
        """What must be absent is related to nothing."""
        for subject in (thing for thing in subjects if thing.number != 0):
            for target in (thing for thing in targets if thing.number != 0):
                is_mutual = subject is target and len(targets) == 1 and is_plural(subject.label)
                is_repeat = (target, predicate, subject) in self.found.relations and subjects == targets[::-1]
                if (subject is not target or is_mutual) and not is_repeat:
                    self.found.relations.append((subject, predicate, target))
