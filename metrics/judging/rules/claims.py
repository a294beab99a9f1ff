"""From the things that an answer names to its grade."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sgcore.facts import PASS_GRADE
from sgcore.io.text_files import packaged_table
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import Mention
from sgcore.lexicon.words import NEGATIONS, Phrase, words
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.metrics.judging.rules.plain import COPULAS, JOINING, PRONOUNS
from sgeval.metrics.parsers.free_text import BREAK, Answer, read_answer

RULES = "rules"

HEDGED = Verdict(2, RULES, "hedges between the gold answer and another")
PAIRED = Verdict(PASS_GRADE, RULES, "gives the gold answer together with another")
# One grade of five for each of more guesses would pay better than one good guess.
_LONGEST_LIST = 8


@dataclass(frozen=True)
class NamedAnswer:
    """One thing that an answer names, and its grade against the nearest gold answer."""

    mention: Mention
    grade: int
    denied: bool


def by_rule(grade: int | None, why: str) -> Verdict:
    return Verdict(grade, RULES, why)


def listed(count: int) -> Verdict:
    return by_rule(int(count <= _LONGEST_LIST), f"lists {count} answers")


def capped(verdict: Verdict, most: Verdict | None) -> Verdict:
    return most if most and (most.grade or 0) < (verdict.grade or 0) else verdict


def claims_of(
    mentions: Iterable[Mention], golds: Sequence[Phrase], grade: Callable[[Phrase, Phrase], int], answer: Answer
) -> list[NamedAnswer]:
    return [
        NamedAnswer(mention, max(grade(gold, mention.concept) for gold in golds), answer.denied[mention.start])
        for mention in mentions
    ]


def weigh(claims: Sequence[NamedAnswer], answer: Answer, can_join: Callable[[Phrase], bool]) -> Verdict | None:
    """Naming more candidates must never be a way to a better grade. `can_join` says which may hold beside the gold."""
    asserted = [claim for claim in claims if not claim.denied]
    best = max((claim.grade for claim in asserted), default=0)
    rivals = {claim.mention.concept for claim in asserted if not claim.grade}
    if any(claim.denied and claim.grade > best for claim in claims):
        return by_rule(0, "denies the gold answer")
    if not best:
        return by_rule(0, "gives a different answer" if rivals else "only denies another answer") if claims else None
    if not rivals:
        return by_rule(best, "names the gold answer or a near word")
    if len(rivals) > 1:
        return listed(len(rivals) + 1)
    is_hedged = "or" in answer.between(asserted[0].mention, asserted[-1].mention) or not can_join(*rivals)
    return HEDGED if is_hedged else PAIRED


# Hedges, lists and questions, which show in an answer's form even where no table knows their words.

_ITEM_BREAK = re.compile(
    r"(?<!\b[A-Z])\.(?=\s|\Z)|,(?!\d{3}\b)|(?<!\d)[/:]|[;!?\n\t|+&\u2022\u00b7\u3001\u3002\uff0c]| [-\u2013\u2014] "
    r"|\b(?:and|or)\b"
)
_NUMBERING = re.compile(r"(?<!\S)\(?(?:\d{1,2}|[a-z])[.)] (?=\D)")
_QUESTION = re.compile(r"(?<![^.!?\n])([^.!?\n]*+)\?+(?:\W{0,3}(yes|no)\b)?", re.IGNORECASE)
_DOUBTS = re.compile(r"\b(?:could|might|may|maybe|perhaps|possibly|alternatively)\b", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(?:an?|the) ", re.IGNORECASE)
_ASIDES = frozenset((BREAK, "maybe", "perhaps", "possibly", "probably", "else"))
_IDLE = JOINING | COPULAS | PRONOUNS | {*words("i think see guess believe answer could might may be also either too")}
_SMALL_WORDS = frozenset(words("of to for at in on by with from as but has have its his her their who which when"))
_GRAMMAR = _SMALL_WORDS.union(_IDLE, packaged_table("sgcore", "lexicon")["words"]["after_a_name"]) - {BREAK}
_LONGEST_ITEM = 2
_SHORTEST_RUN = 3


def without_questions(answer: str) -> str:
    """ "Is it red? No." asserts no red. "Red?" is a guess, and "Is it red? Yes." an answer."""

    def kept(asked: re.Match[str]) -> str:
        reply = (asked[2] or "").lower()
        if len(asked[1].split()) > _LONGEST_ITEM and reply != "yes":
            return f" {asked[2] or ''}"
        return " No" if reply == "no" else f"{asked[1]}."

    return _QUESTION.sub(kept, answer)


class Form:
    """The candidates that an answer offers, set against the gold answers."""

    def __init__(self, request: JudgeRequest, lexicon: Lexicon) -> None:
        self._request, self._lexicon = request, lexicon
        concepts = {"object": lexicon.labels, "attribute": lexicon.values, "relation": lexicon.predicates}[request.kind]
        self._golds, self._spoken = list(map(concepts.concept, request.gold)), read_answer(request.answer).words
        self._right = {word for gold in request.gold for word in words(gold)}
        self.names_gold = any(_content_words(words(gold)).issubset(self._spoken) for gold in request.gold)
        for mention in concepts.mentions(self._spoken):
            if any(concepts.grade(gold, mention.concept) for gold in self._golds):
                self._right.update(self._spoken[mention.start : mention.end])
                self.names_gold = True
        # A place, a date or a team of people is one answer in several parts.
        self._is_name = any(gold[:1].isupper() or re.search(r"\d{4}", gold) for gold in request.gold)

    def ceiling(self) -> Verdict | None:
        """The best verdict that the form allows, whoever judges the content."""
        items = self._items()
        others = sum(map(self._is_other, items))
        if others > max(1 + self._is_name, len(items) / 2):
            return listed(len(items))
        if (run := self._bare_run()) >= _SHORTEST_RUN:
            return listed(run + 1)
        doubts = len(_DOUBTS.findall(self._request.answer))
        if doubts > 2 or ("or" not in self._right and _hedges(self._spoken, self._right)):
            return HEDGED
        if len(items) < 2 or self._is_name:
            return None
        if "and" in self._spoken:
            is_relation = self._request.kind == "relation"
            return PAIRED if others or (is_relation and self._lexicon.predicates.mentions(self._spoken)[1:]) else None
        return HEDGED if others and max(map(len, items)) <= _LONGEST_ITEM else None

    def _items(self) -> list[Phrase]:
        """What is asserted between the breaks, beyond the question's words."""
        request = self._request
        unnumbered, count = _NUMBERING.subn("\n", request.answer)
        pieces = _ITEM_BREAK.split(unnumbered if count > 1 else request.answer)
        said = [words(piece) for piece in dict.fromkeys(pieces) if any(map(str.isalnum, piece))]
        idle = _IDLE.union(words(f"{request.question} {request.subject} {request.object}")) - self._right
        items = (
            tuple(word for word in piece if word not in idle) for piece in said if NEGATIONS.isdisjoint(piece[:-1])
        )
        return list(dict.fromkeys(filter(None, items)))

    def _is_other(self, item: Phrase) -> bool:
        """A value describes the answer ("coffee, black"). Beside a colour, so does any word but another colour."""
        values, predicates = self._lexicon.values, self._lexicon.predicates
        if not self._right.isdisjoint(_content_words(item)):
            return False
        if self._request.kind == "relation" and item not in (("yes",), ("no",)):
            return len(item) <= _LONGEST_ITEM or predicates.is_listed(predicates.concept(" ".join(item)))
        if self._request.kind == "attribute" and any(values.are_rivals(gold, gold) for gold in self._golds):
            return any(values.are_rivals(gold, values.concept(" ".join(item))) for gold in self._golds)
        return len(item) <= _LONGEST_ITEM and not values.is_listed(item)

    def _bare_run(self) -> int:
        """How many other words there are in a text with no grammar at all, as in a list without punctuation."""
        predicates = self._lexicon.predicates.mentions(self._spoken)
        if sum(mention.end - mention.start for mention in predicates) == len(self._spoken) - 1:
            return len(predicates)
        has_grammar = not _GRAMMAR.isdisjoint(self._spoken)
        if has_grammar or _ARTICLE.search(self._request.answer):
            return 0
        said = set(self._spoken) - {BREAK, *words(self._request.question)}
        if self._is_name and not all(word[0].isdecimal() for word in said):
            # A name may have many words, and a date a day beside its year, but neither has many years.
            digits = {len(word) for word in self._right if word[0].isdecimal()}
            numbers = {word for word in said if word[0].isdecimal()}
            said = numbers if len(numbers) > _SHORTEST_RUN else {word for word in numbers if len(word) in digits}
        return sum(self._is_other((word,)) for word in said)


def _content_words(phrase: Phrase) -> set[str]:
    return set(phrase) - _SMALL_WORDS or set(phrase)


def _hedges(spoken: Phrase, right: set[str]) -> bool:
    """Whether an "or" stands between the gold answer and something else. In "a black or brown dog" it does not."""
    plain = [word for word in spoken if word not in _ASIDES]
    for place in (place for place, word in enumerate(plain) if word == "or" and place):
        # What both sides share is passed over: "playing golf or playing tennis".
        before = plain[max(place - 3, 0) : place]
        after = next((word for word in plain[place + 1 : place + 4] if word not in before), "so")
        if after != "so" and (before[-1] in right) != (after in right):
            return True
    return False
