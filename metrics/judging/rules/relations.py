"""Answers about how two objects relate. Which of the two comes first matters."""

from bisect import bisect_left, bisect_right
from functools import partial
from itertools import islice
from operator import attrgetter

from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import Mention
from sgcore.lexicon.words import words
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.metrics.judging.rules.claims import by_rule, claims_of, weigh
from sgeval.metrics.judging.rules.plain import IMAGE_WORDS, PRONOUNS, fits, word_classes
from sgeval.metrics.parsers.free_text import Answer

_NAME = "(?:[Vq?g]{0,2}[NO])"
# An optional subject with its place, one predicate or several joined, and an optional object with its place.
_PLAIN = rf"""(?:P{_NAME}&?)? (?:(?:r|{_NAME}(?:P{_NAME})?)c|r|{_NAME})? !?[gV]?P (?:&+!?[gV]?P)*
    (?:r+|{_NAME}(?:&{_NAME})?|[Vq?g]{{0,2}}OP[^&!crP]+)? (?:&P{_NAME})?"""
_START, _END = attrgetter("start"), attrgetter("end")


def judge_relation(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> Verdict | None:
    classes = word_classes(request, answer, lexicon)
    verdict = _weigh_predicates(request, answer, lexicon) if fits(classes, _PLAIN) else None
    # An unknown verb ("nibbling on"), or "has", may say the gold relation in other words.
    is_open = fits(classes, ".*gP.*") or not {"has", "have"}.isdisjoint(answer.words)
    return None if is_open and verdict and not verdict.grade else verdict


def _weigh_predicates(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> Verdict | None:
    predicates = lexicon.predicates
    golds = [predicates.concept(gold) for gold in request.gold]
    sentence = _Sentence(request, answer, lexicon)
    claims = [
        claim
        for mention in sentence.predicates
        if (backwards := sentence.direction(mention)) is not None
        for claim in claims_of([mention], golds, partial(predicates.grade, backwards=backwards), answer)
    ]
    if sentence.predicates and not claims:
        # With the right predicate, a name that we do not know may yet mean our object: that is for the model to say.
        unknown = [mention for mention in sentence.predicates if not sentence.names_after(mention)]
        # So may one that ends in our word, as "laptop computer" does.
        doubtful = sentence.predicates if sentence.has_compound else unknown
        if any(claim.grade for claim in claims_of(doubtful, golds, predicates.grade, answer)):
            return None
        return by_rule(0, "speaks of a relation between other things")
    # Two relations can both hold, unless one is the other reversed.
    return weigh(claims, answer, lambda other: not any(predicates.grade(g, other, backwards=True) for g in golds))


class _Sentence:
    """The predicates of an answer, and the names on either side of each."""

    def __init__(self, request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> None:
        labels = lexicon.labels
        self._answer, self._lexicon = answer, lexicon
        spoken = [words(gold) for gold in request.gold]
        self.predicates = [
            self._with_verb(mention)
            for mention in lexicon.predicates.mentions(answer.words, spoken)
            if IMAGE_WORDS.isdisjoint(answer.rest_of_clause(mention)[:2])
        ]
        names = answer.names(labels, (request.subject, request.object))
        # Of "orange cat", the cat.
        starts = {name.start for name in names}
        self._names = [name for name in names if name.end not in starts]
        self._subjects, self._targets = (
            {name for name in self._names if label and labels.overlap(labels.concept(label), name.concept)}
            for label in (request.subject, request.object)
        )
        endings = {words(label)[-1:] for label in (request.subject, request.object) if label}
        others = set(self._names) - self._subjects - self._targets
        self.has_compound = any(answer.words[name.end - 1 : name.end] in endings for name in others)
        # A name that a predicate or "relative to" leads to is not what a later predicate is said of.
        led_to = {name for mention in self.predicates for name in self.names_after(mention)[:1]}
        self._speakers = [
            name
            for name in self._names
            if name not in led_to and answer.words[max(name.start - 2, 0) : name.start] != ("relative", "to")
        ]
        self._our_speakers = [name for name in self._speakers if name in self._subjects or name in self._targets]

    def _with_verb(self, mention: Mention) -> Mention:
        """ "Lying down on" and "lying on top of" are "lying on"."""
        predicates = self._lexicon.predicates
        before = (self._answer.words[place] for place in reversed(range(mention.start)))
        verb = islice((word for word in before if word not in ("down", "up")), 1)
        whole = predicates.concept(" ".join((*verb, *mention.concept)))
        if predicates.is_listed(whole):
            return mention._replace(concept=whole)
        return mention._replace(concept=predicates.concept(" ".join(mention.concept)))

    def names_after(self, mention: Mention) -> list[Mention]:
        following = bisect_left(self.predicates, mention.end, key=_START)
        end = min([self._answer.clause_end(mention), *map(_START, self.predicates[following : following + 1])])
        return self._names[
            bisect_left(self._names, mention.end, key=_START) : bisect_left(self._names, end, key=_START)
        ]

    def _last_before(self, mention: Mention, names: list[Mention]) -> Mention | None:
        """Within the predicate's clause."""
        count = bisect_right(names, mention.start, key=_END)
        return names[count - 1] if count and self._answer.clause_end(names[count - 1]) >= mention.start else None

    def direction(self, mention: Mention) -> bool | None:
        """Whether a predicate runs backwards, from the question's object to its subject; None if it joins others."""
        ours = self._last_before(mention, self._our_speakers)
        if not ours and self._last_before(mention, self._speakers):
            return None
        if following := set(self.names_after(mention)):
            return False if following & self._targets else True if following & self._subjects else None
        rest = self._answer.rest_of_clause(mention)
        if rest and rest[0] not in ("and", "or") and not PRONOUNS.issuperset(rest):
            return None
        return ours is not None and ours not in self._subjects
