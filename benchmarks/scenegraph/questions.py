"""One question a fact: about exactly one object or pair, and without its answer in it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from sgcore.lexicon import Lexicon
from sgcore.suite import Unasked
from sgcore.words import contains, words
from sgeval.benchmarks.scenegraph import english
from sgeval.benchmarks.scenegraph.clues import Clue, Clues
from sgeval.benchmarks.scenegraph.statements import COLOR, Statement
from sgeval.matching.scene import Scene

_MOST_WORDINGS = 12


def _holds(text: str, answers: Iterable[str]) -> bool:
    return any(contains(words(text), words(answer)) for answer in answers)


class Questioner:
    def __init__(self, scene: Scene, statements: Sequence[Statement], lexicon: Lexicon) -> None:
        self._objects = scene.objects
        self._lexicon = lexicon
        self._clues = Clues(scene, statements, lexicon)

    def ask(self, statement: Statement) -> tuple[str, None] | tuple[None, Unasked]:
        """The question, or the reason why there is none."""
        wordings = {"object": self._object, "attribute": self._attribute, "relation": self._relation}[statement.kind]
        reason: Unasked = "ambiguous"
        for question in wordings(statement):
            if not self._gives_away(question, statement):
                return question, None
            reason = "gives_answer_away"
        return None, reason

    def _object(self, statement: Statement) -> Iterator[str]:
        owner = statement.subject
        is_scenery = self._clues.is_scenery(owner)
        others = self._clues.all_but(owner)
        clues = [clue for clue in self._clues.of(owner) if not self._clues.betrays_class(clue)]
        if others:
            for chosen in islice(self._clues.distinguishing(clues, others), _MOST_WORDINGS):
                if len(chosen) == 1 and chosen[0].other is not None and chosen[0].statement.subject == owner:
                    # Asked for an "object", a model would pass over a person.
                    yield f"What {self._clause(chosen[0], 'one').removeprefix('that ')}?"
                else:
                    yield f"What is {self._describe('area' if is_scenery else 'object', chosen)}?"
        rest = (other for other in range(len(self._objects)) if other != owner)
        if not others or (not is_scenery and all(map(self._clues.is_scenery, rest))):
            yield "What is the main subject of the picture?"

    def _attribute(self, statement: Statement) -> Iterator[str]:
        if statement.is_loose:
            return
        clues = [clue for clue in self._clues.of(statement.subject) if clue.statement != statement]
        for subject in self._descriptions(statement.subject, clues):
            yield english.attribute_question(statement, subject)

    def _relation(self, statement: Statement) -> Iterator[str]:
        if statement.target is None or statement.target == statement.subject:
            return
        ends = []
        for owner, partner in (statement.about, statement.about[::-1]):
            # A relation to anything like the other end would hint at this one.
            clues = (c for c in self._clues.of(owner) if c.other is None or not self._clues.alike(c.other, partner))
            found = list(self._descriptions(owner, clues))
            # One that holds the answer spoils every pair that it is in. The first stays, to give the reason.
            ends.append(found[:1] + [text for text in found[1:] if not _holds(text, statement.values)])
        for subject, target in product(*ends):
            # One wording for every predicate, so that it does not hint at the sort of answer.
            yield f"What is {subject} doing or where is it, relative to {target}?"

    def _descriptions(self, owner: int, clues: Iterable[Clue]) -> Iterator[str]:
        for chosen in islice(self._clues.distinguishing(clues, self._clues.namesakes(owner)), _MOST_WORDINGS):
            yield self._describe(english.noun(self._objects[owner]), chosen)

    def _describe(self, noun: str, clues: Sequence[Clue]) -> str:
        colors = [english.listed(clue.statement.values) for clue in clues if clue.statement.key_concept == COLOR]
        clauses = [self._clause(clue, noun) for clue in clues if clue.statement.key_concept != COLOR]
        return " ".join(["the", *colors, noun, *([english.listed(clauses)] if clauses else [])])

    def _clause(self, clue: Clue, noun: str) -> str:
        if clue.other is None:
            return f"that {english.agreeing(english.attribute_clause(clue.statement), noun)}"
        other = english.noun(self._objects[clue.other])
        named = english.indefinite(other) if self._clues.namesakes(clue.other) else f"the {other}"
        verb = english.relation_verb(clue.statement)
        if clue.statement.subject == clue.owner:
            return f"that {english.agreeing(verb, noun)} {named}"
        return f"that {named} {english.agreeing(verb, other)}"

    def _gives_away(self, question: str, statement: Statement) -> bool:
        """Whether echoing some words of the question would earn credit."""
        lexicon = self._lexicon
        concepts = {"object": lexicon.labels, "attribute": lexicon.values, "relation": lexicon.predicates}[
            statement.kind
        ]
        asked = words(question)
        spoken = [english.noun(self._objects[statement.subject])] if statement.kind == "object" else statement.values
        sought = [general for concept in statement.concepts for general in concepts.lineage(concept)]
        return _holds(question, spoken) or any(
            concepts.overlap(gold, mention.concept)
            for mention in concepts.mentions(asked, sought)
            for gold in statement.concepts
        )
