"""Answers about a colour, a count, a state or another attribute."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sgcore.facts import TOP_GRADE
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import DARK_SHADES, LIGHT_SHADES, NEAR_GRADE, Mention, Values
from sgcore.lexicon.vocabulary import THINGS
from sgcore.lexicon.words import NEGATIONS, Phrase, words
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.metrics.judging.rules.claims import NamedAnswer, by_rule, claims_of, weigh
from sgeval.metrics.judging.rules.plain import COPULAS, PRONOUNS, fits, word_classes
from sgeval.metrics.parsers.free_text import BREAK, Answer

# An answer that is a gold answer of several words, said more briefly.

_SMALL_WORDS = frozenset(("of", "to", "for", "at", "in", "on", "about", "around", "approximately"))
_ALWAYS_NEEDED = NEGATIONS | {"left", "right"}


def grade_shortened(said: Phrase, gold: Phrase, question: Phrase, values: Values) -> int:
    """It may leave out small words, the question's words or a middle name; never a value, number, side or negation.

    So "stop" is short for "stop sign" if the question asks what sign it is, and "sign" never is. 0 if it is not short.
    """
    unread = iter(gold)
    if not all(word in unread for word in said) or _SMALL_WORDS.union(question).issuperset(said):
        return 0
    # A last small word is no preposition: "lights on".
    left_out = {word for word in gold if word not in said and (word not in _SMALL_WORDS or word == gold[-1])}
    if any(word in _ALWAYS_NEEDED or word[0].isdecimal() or values.is_listed((word,)) for word in left_out):
        return 0
    # A question that offers a choice holds the wrong answers too.
    if left_out.issubset(() if "or" in question else question):
        return TOP_GRADE
    return NEAR_GRADE if len(gold) == 3 and said == gold[::2] else 0


# Values, perhaps before the thing that has them: "not blue but red", "a yellow school bus".
_PLAIN = r"(?:[&!rc]*V)+ (?:[N?q]?[Oq])?"
_COUNT = r"[V!] [NOV?q]{1,2} (?:P[Vq]*[NOq])?"


def judge_attribute(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> Verdict | None:
    values = lexicon.values
    golds = [values.concept(gold) for gold in request.gold]
    copula = next((place for place, word in enumerate(answer.words) if word in COPULAS), 0)
    subject = answer.words[:copula] if BREAK not in answer.words[:copula] else ()
    said = Answer(answer.words[copula + 1 :], answer.denied[copula + 1 :]) if subject else answer
    classes = word_classes(request, said, lexicon)
    # Four digits are a year, beside which a day is no second guess.
    is_count = all(gold[0].isdecimal() and len(gold[0]) != 4 for gold in golds) and fits(classes, _COUNT)
    if not (
        is_count or fits(classes, _PLAIN) or (not subject and fits(classes, "V?[NOq]") and _ends_like(said, golds))
    ):
        return _shortened(request, values)
    if not _is_asked_about(subject, request, lexicon):
        is_other = _is_thing(request.subject, lexicon) and _is_thing(" ".join(subject), lexicon)
        return (
            by_rule(0, "speaks of something else") if is_other and " ".join(subject) not in request.question else None
        )
    named = _values_named(said, golds, values)
    by_end = {mention.end: mention for mention in named}
    claims = [
        replace(claim, grade=0) if _is_of_another_sort(claim, by_end, golds, values) else claim
        for claim in claims_of(named, golds, values.grade, said)
        if claim.grade or any(values.are_rivals(gold, claim.mention.concept) for gold in golds)
    ]
    if (
        not is_count
        and fits(classes, ".*[Oq]")
        and any(
            not values.is_listed(values.lineage(c.mention.concept)[-1]) and said.rest_of_clause(c.mention)
            for c in claims
        )
    ):
        return None  # a coffee cup need hold no coffee
    if not claims and golds == [("0",)] and said.words[0] == "no":
        return by_rule(TOP_GRADE, "says that there are none")
    if claims and all(claim.denied and values.opposite(claim.mention.concept) in golds for claim in claims):
        return by_rule(TOP_GRADE, "denies the only other answer")
    return weigh(claims, said, values.is_color) if claims else _shortened(request, values)


def _shortened(request: JudgeRequest, values: Values) -> Verdict | None:
    said, question = words(request.answer), words(request.question)
    grade = max(grade_shortened(said, words(gold), question, values) for gold in request.gold)
    return by_rule(grade, "is short for the gold answer") if grade else None


def _ends_like(said: Answer, golds: Sequence[Phrase]) -> bool:
    """As "a blue shirt" does for "red shirt"."""
    return any(gold[-1] == said.words[-2] for gold in golds)


def _is_asked_about(subject: Phrase, request: JudgeRequest, lexicon: Lexicon) -> bool:
    """Whether a sentence's subject is a pronoun, the question's own words, or the object of the question."""
    labels = lexicon.labels
    if {*PRONOUNS, "its", "answer", "color"}.issuperset(subject):
        return True
    places = lexicon.predicates.mentions(subject)
    head = subject[: next((place.start for place in places if place.start), None)]
    names = labels.mentions(head, [labels.concept(request.subject)] if request.subject else ())
    is_ours = bool(request.subject and names) and labels.overlap(labels.concept(request.subject), names[-1].concept)
    if {*words(request.question), "of", "his", "her", "color"}.issuperset(subject):
        return is_ours or not (names and request.subject) or not _is_thing(" ".join(names[-1].concept), lexicon)
    is_simple = len(places) <= 1 and {"that", "which", "who", "and", "not"}.isdisjoint(subject)
    return is_ours and is_simple and names[-1].end == len(head)


def _is_thing(name: str, lexicon: Lexicon) -> bool:
    concept = lexicon.labels.concept(name)
    return lexicon.labels.is_listed(concept) and any(
        lexicon.labels.grade(lexicon.labels.concept(t), concept) == TOP_GRADE for t in THINGS
    )


def _is_of_another_sort(
    claim: NamedAnswer, by_end: Mapping[int, Mention], golds: Sequence[Phrase], values: Values
) -> bool:
    """A shirt is a more general answer than a red shirt, but a blue shirt is a wrong one."""
    sorts = [before.concept] if (before := by_end.get(claim.mention.start)) else []
    wanted = [values.concept(gold[0]) for gold in golds if claim.mention.concept in values.lineage(gold)[1:]]
    rivals = [(one, other) for one in wanted for other in sorts if values.are_rivals(one, other)]
    return claim.grade == NEAR_GRADE and bool(rivals) and not any(values.grade(*pair) for pair in rivals)


def _values_named(answer: Answer, golds: Sequence[Phrase], values: Values) -> list[Mention]:
    numbers = [(word,) for word in answer.words if word[0].isdecimal()]
    # An unlisted gold answer such as "dark green" is also looked for by its more general names.
    mentions = values.mentions(answer.words, [*numbers, *(kind for gold in golds for kind in values.lineage(gold))])
    colors = {mention.start for mention in mentions if values.is_color(mention.concept)}

    def only_shades(mention: Mention) -> bool:
        """As "golden" does in "golden brown"."""
        return mention.end in colors and len(values.lineage(mention.concept)) > 1

    def with_shade(mention: Mention) -> Mention:
        shade = answer.words[max(mention.start - 1, 0) : mention.start]
        if mention.start in colors and (LIGHT_SHADES | DARK_SHADES).intersection(shade):
            return Mention(shade + mention.concept, mention.start - 1, mention.end)
        return mention

    return [with_shade(mention) for mention in mentions if not only_shades(mention)]
