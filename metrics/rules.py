"""Judging by rule. A rule either settles an answer or passes it on; none guesses."""

from collections.abc import Sequence
from dataclasses import dataclass

from metrics.answers import Answer, read_answer
from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.lexicon import Concepts, Lexicon, Mention
from sgcore.protocols import JudgeRequest, Verdict
from sgcore.words import Phrase, contains, words

NAME = "rules"

_HEDGED_GRADE = 2
_LISTED_GRADE = 1
_PRONOUNS = frozenset(("it", "him", "her", "them", "this", "that"))
# "In the image" and its like are not relations.
_PICTURE_WORDS = frozenset(("image", "picture", "photo", "photograph", "scene", "foreground", "background", "frame"))


@dataclass(frozen=True)
class _Claim:
    """One thing that an answer names, and its grade against the nearest gold answer."""

    mention: Mention
    grade: int
    denied: bool


def _verdict(grade: int, why: str) -> Verdict:
    return Verdict(grade, NAME, why)


class Rules:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def settle(self, request: JudgeRequest) -> Verdict | None:
        if words(request.answer) in map(words, request.gold):
            return _verdict(TOP_GRADE, "the same words as the gold answer")
        answer = read_answer(request.answer)
        if not any(map(str.isalnum, "".join(answer.words))):
            return _verdict(0, "the answer has no words")
        rule = {"object": self._object, "attribute": self._attribute, "relation": self._relation}[request.kind]
        verdict = rule(request, answer)
        if answer.shrugs and (verdict is None or verdict.grade):
            # A shrug with a good guess attached is left to the model.
            return None if verdict else _verdict(0, "the answer declines to say")
        return verdict

    def _object(self, request: JudgeRequest, answer: Answer) -> Verdict | None:
        labels = self._lexicon.labels
        golds = [labels.concept(gold) for gold in request.gold]
        asked = {mention.concept for mention in labels.mentions(words(request.question))}
        mentions = labels.mentions(answer.words, golds)
        # In "an orange cat" and "a bus stop sign", only the last name is the thing meant.
        starts = {mention.start for mention in mentions}
        heads = [mention for mention in mentions if mention.end not in starts or mention.concept in golds]
        claims = [c for c in self._claims(labels, golds, heads, answer) if c.grade or c.mention.concept not in asked]
        asserted = [claim for claim in claims if not claim.denied]
        if asserted and any(claim.grade for claim in asserted):
            first = asserted[0]
            if not first.grade or (first.mention.end in starts):
                return None
            # "A cup on a table" names a cup; only a list of candidates is a hedge.
            if not {"or", "and"} & set(answer.words) and not _is_bare_list(asserted, answer):
                return _verdict(first.grade, "names the gold answer or a near word")
            if "or" not in answer.words and len(asserted) > 1 and not _is_bare_list(asserted, answer):
                return None
        return self._weigh(claims, answer)

    def _attribute(self, request: JudgeRequest, answer: Answer) -> Verdict | None:
        values = self._lexicon.values
        golds = [values.concept(gold) for gold in request.gold]
        question = words(request.question)
        numbers = [(word,) for word in answer.words if word[0].isdecimal()]
        # An unlisted gold answer such as "dark green" is also looked for by its more general names.
        sought = [concept for gold in golds for concept in values.lineage(gold)]
        mentions = self._without_shade_words(values.mentions(answer.words, [*sought, *numbers]))
        claims = [
            claim
            for claim in self._claims(values, golds, mentions, answer)
            if claim.grade
            or (
                any(values.are_rivals(gold, claim.mention.concept) for gold in golds)
                and not contains(question, answer.words[claim.mention.start : claim.mention.end])
            )
        ]
        if golds == [("0",)] and not claims and "no" in answer.words and not answer.shrugs:
            return _verdict(TOP_GRADE, "says that there are none")
        asserted = [claim for claim in claims if not claim.denied]
        # "The cup is blue and the table is red" holds the gold word, but says it of something else.
        named = self._lexicon.labels.mentions(answer.words)
        if len(asserted) > 1 and any(
            asserted[0].mention.end <= name.start < asserted[-1].mention.start for name in named
        ):
            subject = self._find(request.subject, answer)
            if any(claim.grade for claim in asserted):
                return self._weigh(asserted[:1], answer) if subject and subject == named[0] else None
        return self._weigh(claims, answer)

    def _without_shade_words(self, mentions: list[Mention]) -> list[Mention]:
        """In "golden brown" and "snow white" the last word is the colour, and the first only shades it."""
        values = self._lexicon.values
        colors = {mention.start for mention in mentions if values.is_color(mention.concept)}
        return [
            mention for mention in mentions if mention.end not in colors or len(values.lineage(mention.concept)) == 1
        ]

    def _relation(self, request: JudgeRequest, answer: Answer) -> Verdict | None:
        predicates = self._lexicon.predicates
        golds = [predicates.concept(gold) for gold in request.gold]
        subject, target = self._find(request.subject, answer), self._find(request.object, answer)
        same_names = subject is not None and subject == target
        if same_names:
            target = self._find(request.object, answer, after=subject)
        mentions = [
            mention
            for mention in predicates.mentions(answer.words, golds)
            if _PICTURE_WORDS.isdisjoint(answer.words[mention.end : mention.end + 2])
        ]
        backwards = False
        if subject and target:
            first, second = sorted((subject, target), key=lambda mention: mention.start)
            between = [mention for mention in mentions if first.end <= mention.start < second.start]
            if between:
                backwards = first is target
                others = [name for name in self._lexicon.labels.mentions(answer.words) if name.start < second.start]
                # In "the man holding a cup is beside the dog", the last predicate is the one about the dog.
                last_other = max((name.end for name in others), default=0)
                mentions = [mention for mention in between if mention.start >= last_other] or between
        elif mentions:
            rest = answer.words[mentions[-1].end :]
            if target is None and rest and not same_names and not _PRONOUNS.issuperset(rest):
                return self._about_another_object(golds, mentions)
            backwards = (target is not None and target.end <= mentions[0].start) or (
                subject is not None and not same_names and subject.start >= mentions[-1].end
            )
        claims = [
            _Claim(m, max(predicates.grade(gold, m.concept, backwards) for gold in golds), answer.denied[m.start])
            for m in mentions
        ]
        # Two relations can both hold ("holding and looking at"), but a hedge or a long list earns little.
        asserted = [claim for claim in claims if not claim.denied]
        if "or" not in answer.words and len(asserted) == 2 and any(claim.grade for claim in asserted):
            claims = [max(asserted, key=lambda claim: claim.grade)]
        return self._weigh(claims, answer)

    def _about_another_object(self, golds: list[Phrase], mentions: list[Mention]) -> Verdict | None:
        """With the right predicate, the other name may yet mean our object: that is for the model to say."""
        if any(self._lexicon.predicates.grade(gold, mention.concept) for gold in golds for mention in mentions):
            return None
        return _verdict(0, "gives another relation, to another object")

    def _find(self, label: str, answer: Answer, after: Mention | None = None) -> Mention | None:
        if not label:
            return None
        labels = self._lexicon.labels
        concept = labels.concept(label)
        mentions = [m for m in labels.mentions(answer.words, [concept]) if after is None or m.start > after.start]
        return next((mention for mention in mentions if labels.grade(concept, mention.concept)), None)

    @staticmethod
    def _claims(concepts: Concepts, golds: list[Phrase], mentions: list[Mention], answer: Answer) -> list[_Claim]:
        return [
            _Claim(mention, max(concepts.grade(gold, mention.concept) for gold in golds), answer.denied[mention.start])
            for mention in mentions
        ]

    @staticmethod
    def _weigh(claims: Sequence[_Claim], answer: Answer) -> Verdict | None:
        best = max((claim.grade for claim in claims if not claim.denied), default=0)
        rivals = {claim.mention.concept for claim in claims if not claim.denied and not claim.grade}
        if any(claim.denied and claim.grade > best for claim in claims):
            return _verdict(0, "denies the gold answer")
        if not best:
            if rivals:
                return _verdict(0, "gives a different answer")
            return _verdict(0, "only denies another answer") if claims else None
        if not rivals:
            return _verdict(best, "names the gold answer or a near word")
        if len(rivals) > 1:
            return _verdict(_LISTED_GRADE, "lists the gold answer among several others")
        if "or" in answer.words:
            return _verdict(_HEDGED_GRADE, "hedges between the gold answer and another")
        return _verdict(PASS_GRADE, "gives the gold answer together with another")


def _is_bare_list(claims: Sequence[_Claim], answer: Answer) -> bool:
    named = sum(claim.mention.end - claim.mention.start for claim in claims)
    return len(claims) > 1 and named >= sum(word not in ("and", "or") for word in answer.words)
