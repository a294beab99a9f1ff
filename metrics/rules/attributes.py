"""Answers about a colour, a count, a state or another attribute."""

from collections.abc import Sequence

from metrics.rules.answers import Answer
from metrics.rules.claims import Claim, by_rule, claims_of, weigh
from sgcore.facts import TOP_GRADE
from sgcore.lexicon import Lexicon, Mention, Values
from sgcore.protocols import JudgeRequest, Verdict
from sgcore.words import Phrase, contains, words


def judge_attribute(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> Verdict | None:
    values = lexicon.values
    golds = [values.concept(gold) for gold in request.gold]
    claims = [
        claim
        for claim in claims_of(_values_named(answer, golds, values), golds, values.grade, answer)
        if claim.grade or any(values.are_rivals(gold, claim.mention.concept) for gold in golds)
    ]
    question = words(request.question)
    claims = [
        c for c in claims if c.grade or not contains(question, answer.words[c.mention.start : c.mention.end])
    ] or claims
    if len({bool(claim.grade) for claim in claims}) > 1:
        claims = _said_of(request.subject, claims, answer, lexicon) or claims
    if not claims and golds == [("0",)] and "no" in answer.words and not answer.shrugs:
        return by_rule(TOP_GRADE, "says that there are none")
    if claims and all(claim.denied and values.opposite(claim.mention.concept) in golds for claim in claims):
        return by_rule(TOP_GRADE, "denies the only other answer")
    return weigh(claims, answer)


def _values_named(answer: Answer, golds: Sequence[Phrase], values: Values) -> list[Mention]:
    numbers = [(word,) for word in answer.words if word[0].isdecimal()]
    # An unlisted gold answer such as "dark green" is also looked for by its more general names.
    mentions = values.mentions(answer.words, [*numbers, *(kind for gold in golds for kind in values.lineage(gold))])
    colors = {mention.start for mention in mentions if values.is_color(mention.concept)}

    def only_shades(mention: Mention) -> bool:
        """As "golden" does in "golden brown"."""
        return mention.end in colors and len(values.lineage(mention.concept)) > 1

    def is_preposition(mention: Mention) -> bool:
        return answer.words[mention.start : mention.end] == ("on",) and bool(answer.rest_of_clause(mention))

    return [mention for mention in mentions if not only_shades(mention) and not is_preposition(mention)]


def _said_of(subject: str, claims: Sequence[Claim], answer: Answer, lexicon: Lexicon) -> list[Claim]:
    """ "The cup is blue and the table is red" holds the word red, but says it of something else."""
    labels = lexicon.labels
    spans = {claim.mention[1:] for claim in claims}
    names = [name for name in answer.names(labels, [subject]) if name[1:] not in spans]  # orange is also a fruit

    def is_about_subject(claim: Claim) -> bool:
        following = [name for name in names if name.start == claim.mention.end]
        owners = following or [name for name in names if name.end <= claim.mention.start][-1:]
        return all(labels.overlap(labels.concept(subject), owner.concept) for owner in owners)

    return list(filter(is_about_subject, claims))
