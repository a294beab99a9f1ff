"""Answers to "What is this?"."""

from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import words
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.metrics.judging.rules.claims import claims_of, weigh
from sgeval.metrics.judging.rules.plain import JOINING, fits, word_classes
from sgeval.metrics.parsers.free_text import Answer

# A name beside an unknown word or another name may be a compound: a gummy bear is no bear, and a dirt bike is a bike.
_NAME = "(?:(?:V&?)*[NO])"
_PLAIN = rf"[&!rcqP]* {_NAME} (?:[&!rcqP]+{_NAME})* (?:[cqP][cqPrV]*)?"
# What follows the right name cannot make it wrong, short of a denial or a further name.
_RIGHT_NAME_FIRST = rf"[rcq]* {_NAME} c?g?P [^&!c]*"


def judge_object(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> Verdict | None:
    labels, classes = lexicon.labels, word_classes(request, answer, lexicon)
    is_plain = fits(classes, _PLAIN)
    if not (is_plain or fits(classes, _RIGHT_NAME_FIRST)):
        return None
    asked = {mention.concept for mention in labels.mentions(words(request.question))}
    names = answer.names(labels, request.gold)
    claims = claims_of(names, [labels.concept(gold) for gold in request.gold], labels.grade, answer)
    # In "an orange cat", only the last name is the thing meant.
    starts = {name.start for name in names}
    heads = [claim for claim in claims if claim.mention.end not in starts]
    heads = [claim for claim in heads if claim.grade or claim.mention.concept not in asked] or heads
    # "A cup on a table" names a cup; only a list names several.
    asserted = [claim for claim in heads if not claim.denied]
    named = asserted[:1]
    for claim in asserted[1:]:
        if not JOINING.issuperset(answer.between(named[-1].mention, claim.mention)):
            break
        named.append(claim)
    is_named_later = any(claim.grade and not claim.denied for claim in claims)
    if not any(claim.grade for claim in named) and (is_named_later or not is_plain):
        return None
    # A dirt bike is listed as a motorcycle, which a bike may be too. A hot dog is listed as no dog.
    endings = {words(gold)[-1] for gold in request.gold}
    if any(
        not c.grade and answer.words[c.mention.end - 1] in endings - {labels.lineage(c.mention.concept)[-1][-1]}
        for c in named
    ):
        return None
    # Of a gold answer such as "man in yellow", no table says which word is the thing.
    described = {
        word for gold in request.gold if not labels.is_listed(labels.concept(gold)) for word in words(gold)[:-1]
    }
    if any(not claim.grade and answer.words[claim.mention.end - 1] in described for claim in named):
        return None
    return weigh([*named, *(claim for claim in heads if claim.denied)], answer, bool)
