"""Answers about how two objects relate. Which of the two comes first matters."""

from collections.abc import Sequence
from functools import partial

from metrics.rules.answers import Answer
from metrics.rules.claims import by_rule, claims_of, weigh
from sgcore.lexicon import Lexicon, Mention
from sgcore.protocols import JudgeRequest, Verdict

_PRONOUNS = frozenset(("it", "him", "her", "them", "this", "that", "each", "other"))
# "In the image" and its like are not relations.
_PICTURE_WORDS = frozenset(("image", "picture", "photo", "photograph", "scene", "foreground", "background", "frame"))


def judge_relation(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> Verdict | None:
    predicates, labels = lexicon.predicates, lexicon.labels
    golds = [predicates.concept(gold) for gold in request.gold]
    said = [
        mention
        for mention in predicates.mentions(answer.words, golds)
        if _PICTURE_WORDS.isdisjoint(answer.rest_of_clause(mention)[:2])
    ]
    names = answer.names(labels, (request.subject, request.object))
    subjects, targets = (
        [name for name in names if label and labels.overlap(labels.concept(label), name.concept)]
        for label in (request.subject, request.object)
    )
    linking = [(mention, _direction(mention, subjects, targets, names, answer)) for mention in said]
    claims = [
        claim
        for mention, backwards in linking
        if backwards is not None
        for claim in claims_of([mention], golds, partial(predicates.grade, backwards=backwards), answer)
    ]
    if said and not claims:
        # With the right predicate, a name that we do not know may yet mean our object: that is for the model to say.
        unknown = [mention for mention in said if _next_name(mention, names, answer) is None]
        if any(claim.grade for claim in claims_of(unknown, golds, predicates.grade, answer)):
            return None
        return by_rule(0, "speaks of a relation to something else")
    # Two relations can both hold ("holding and looking at"); a hedge or a longer list earns little.
    asserted = [claim for claim in claims if not claim.denied]
    if len(asserted) == 2 and "or" not in answer.between(asserted[0].mention, asserted[1].mention):
        best, other = sorted(asserted, key=lambda claim: -claim.grade)
        if not predicates.grade(best.mention.concept, other.mention.concept, backwards=True):
            claims.remove(other)
    return weigh(claims, answer)


def _next_name(mention: Mention, names: Sequence[Mention], answer: Answer) -> Mention | None:
    """The name that a predicate leads to; of "orange cat", the cat."""
    end = mention.end + len(answer.rest_of_clause(mention))
    starts = {name.start for name in names}
    return next((name for name in names if mention.end <= name.start < end and name.end not in starts), None)


def _direction(
    mention: Mention, subjects: Sequence[Mention], targets: Sequence[Mention], names: Sequence[Mention], answer: Answer
) -> bool | None:
    """Whether a predicate runs backwards, from the question's object to its subject; None if it joins other things."""
    following = _next_name(mention, names, answer)
    if following is not None:
        return False if following in targets else True if following in subjects else None
    rest = answer.rest_of_clause(mention)
    if rest and rest[0] not in ("and", "or") and not _PRONOUNS.issuperset(rest):
        return None
    speaker = next((name for name in names if name.end <= mention.start), None)
    return speaker in targets and speaker not in subjects
