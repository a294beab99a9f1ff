"""One question a fact: about exactly one object or pair, and without its answer in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations, islice, product
from operator import and_, or_

from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import Link
from sgcore.lexicon.vocabulary import CLASSES, SUPERCATEGORIES, attribute_keys
from sgcore.lexicon.words import Phrase, contains, words
from sgcore.suite import Unasked
from sgeval.benchmarks.scenegraph import prompts
from sgeval.benchmarks.scenegraph.prompts import COLOR, Statement
from sgeval.matching.scene import Scene

# Picking one object out of a scene by what the graph says about it.

# A longer description tests reading more than seeing.
_MOST_EXPRESSIONS = 3
_MOST_CANDIDATES = 16
_SCENERY = [
    "playingfield",
    *(
        label
        for group in ("surfaces", "room_surfaces", "natural_environment", "landscape_vegetation")
        for label in SUPERCATEGORIES[group]
    ),
]


@dataclass(frozen=True)
class ReferringExpression:
    """A statement used to describe the object `owner`, which may be either end of a relation."""

    statement: Statement
    owner: int

    @property
    def other(self) -> int | None:
        return self.statement.target if self.statement.subject == self.owner else self.statement.subject


def _as_bits(positions: Iterable[int]) -> int:
    return sum(1 << position for position in positions)


class ReferringExpressions:
    """A set of objects is an integer's bits, since each question tries hundreds of sets of descriptors."""

    def __init__(self, scene: Scene, statements: Sequence[Statement], lexicon: Lexicon) -> None:
        self._objects = scene.objects
        self._lexicon = lexicon
        self._scenery = {lexicon.labels.concept(label) for label in _SCENERY}
        self._keys = {
            lexicon.labels.concept(label): {lexicon.keys.concept(key) for key in attribute_keys(label)}
            for label in CLASSES
        }
        self._overlap, self._of_sort = cache(lexicon.labels.overlap), cache(self._find_sort)
        self._linked: dict[Link, dict[Phrase, int]] = defaultdict(lambda: defaultdict(int))
        for (source, target), links in scene.links.items():
            for link in links:
                self._linked[self._general(*link)][self._objects[target].concept] |= 1 << source
        self._expressions: dict[int, list[ReferringExpression]] = defaultdict(list)
        for statement in sorted(statements, key=lambda s: (s.kind, s.key_concept != COLOR)):
            if statement.kind != "object" and statement.subject != statement.target and not statement.is_loose:
                for owner in statement.about:
                    self._expressions[owner].append(ReferringExpression(statement, owner))
        self._fitting: dict[object, int] = {}

    def of(self, owner: int) -> list[ReferringExpression]:
        """Colour first, then other attributes, then relations."""
        return self._expressions[owner]

    def is_scenery(self, position: int) -> bool:
        return not self._scenery.isdisjoint(self._lineage(position))

    def alike(self, first: int, second: int) -> bool:
        return self._overlap(self._objects[first].concept, self._objects[second].concept)

    def namesakes(self, owner: int) -> int:
        """The other objects that the owner's name could mean."""
        return self._of_sort(self._objects[owner].concept) & ~(1 << owner)

    def all_but(self, owner: int) -> int:
        return (1 << len(self._objects)) - 1 - (1 << owner)

    def _find_sort(self, concept: Phrase) -> int:
        return _as_bits(at for at, other in enumerate(self._objects) if self._overlap(concept, other.concept))

    def betrays_class(self, expression: ReferringExpression) -> bool:
        """A key that one class alone has, such as clothing, names that class."""
        return sum(expression.statement.key_concept in keys for keys in self._keys.values()) == 1

    def distinguishing(
        self, expressions: Iterable[ReferringExpression], rivals: int
    ) -> Iterator[tuple[ReferringExpression, ...]]:
        """Sets of descriptors that no rival fits, shortest first."""
        if not rivals:
            yield ()
            return
        fitted = ((expression, rivals & self._fitted_by(expression)) for expression in expressions)
        useful = list(islice((pair for pair in fitted if pair[1] != rivals), _MOST_CANDIDATES))
        if reduce(and_, (fits for _, fits in useful), rivals):
            return
        for size in range(1, _MOST_EXPRESSIONS + 1):
            each = (combinations(column, size) for column in zip(*useful, strict=True))
            yield from (chosen for chosen, fits in zip(*each, strict=True) if not reduce(and_, fits))

    def _fitted_by(self, expression: ReferringExpression) -> int:
        """Remembered by what the descriptor says, which many have in common."""
        said, other = expression.statement, expression.other
        about = self._objects[expression.owner if other is None else other].concept
        key = said.kind, said.key_concept, said.concepts, said.subject == expression.owner, about
        if key not in self._fitting:
            self._fitting[key] = (
                _as_bits(rival for rival in range(len(self._objects)) if self._fits_attribute(expression, rival))
                if other is None
                else self._related(expression, about)
            )
        return self._fitting[key]

    def _fits_attribute(self, expression: ReferringExpression, rival: int) -> bool:
        key, values = expression.statement.key_concept, self._lexicon.values
        held = [
            attribute.concept
            for attribute in self._objects[rival].attributes
            # A person dressed in red could be taken for "the red object".
            if attribute.key_concept == key
            or (key == COLOR and (attribute.key_concept[-1:] == ("color",) or values.is_color(attribute.concept)))
        ]
        if held:
            return any(self._confusable(ours, theirs) for ours in expression.statement.concepts for theirs in held)
        # A value that the graph does not record may well be the same one.
        return self.alike(expression.owner, rival) or (
            self.is_scenery(expression.owner) == self.is_scenery(rival) and self._could_have(rival, key)
        )

    def _confusable(self, first: Phrase, second: Phrase) -> bool:
        values = self._lexicon.values
        return values.lineage(first)[-1] == values.lineage(second)[-1] or not set(first).isdisjoint(second)

    def _could_have(self, position: int, key: Phrase) -> bool:
        keys = next((self._keys[concept] for concept in self._lineage(position) if concept in self._keys), None)
        return keys is None or key in keys or not any(key in known for known in self._keys.values())

    def _related(self, expression: ReferringExpression, other: Phrase) -> int:
        ours = {
            self._general(concept, expression.statement.subject != expression.owner)
            for concept in expression.statement.concepts
        }
        found = (owners for link in ours for sort, owners in self._linked[link].items() if self._overlap(other, sort))
        return reduce(or_, found, 0)

    def _general(self, predicate: Phrase, backwards: bool) -> Link:
        """Standing on and walking on the same grass are too close to tell two objects apart."""
        return self._lexicon.predicates.oriented(self._lexicon.predicates.lineage(predicate)[-1], backwards)

    def _lineage(self, position: int) -> tuple[Phrase, ...]:
        return self._lexicon.labels.lineage(self._objects[position].concept)


_MOST_WORDINGS = 12


def _holds(text: str, answers: Iterable[str]) -> bool:
    return any(contains(words(text), words(answer)) for answer in answers)


class QuestionBuilder:
    def __init__(self, scene: Scene, statements: Sequence[Statement], lexicon: Lexicon) -> None:
        self._objects = scene.objects
        self._lexicon = lexicon
        self._expressions = ReferringExpressions(scene, statements, lexicon)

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
        is_scenery = self._expressions.is_scenery(owner)
        others = self._expressions.all_but(owner)
        expressions = [
            expression for expression in self._expressions.of(owner) if not self._expressions.betrays_class(expression)
        ]
        if others:
            for chosen in islice(self._expressions.distinguishing(expressions, others), _MOST_WORDINGS):
                if len(chosen) == 1 and chosen[0].other is not None and chosen[0].statement.subject == owner:
                    # Asked for an "object", a model would pass over a person.
                    yield f"What {self._clause(chosen[0], 'one').removeprefix('that ')}?"
                else:
                    yield f"What is {self._describe('area' if is_scenery else 'object', chosen)}?"
        rest = (other for other in range(len(self._objects)) if other != owner)
        if not others or (not is_scenery and all(map(self._expressions.is_scenery, rest))):
            yield "What is the main subject of the picture?"

    def _attribute(self, statement: Statement) -> Iterator[str]:
        if statement.is_loose:
            return
        expressions = [
            expression for expression in self._expressions.of(statement.subject) if expression.statement != statement
        ]
        for subject in self._descriptions(statement.subject, expressions):
            yield prompts.attribute_question(statement, subject)

    def _relation(self, statement: Statement) -> Iterator[str]:
        if statement.target is None or statement.target == statement.subject:
            return
        ends = []
        for owner, partner in (statement.about, statement.about[::-1]):
            # A relation to anything like the other end would hint at this one.
            expressions = (
                c
                for c in self._expressions.of(owner)
                if c.other is None or not self._expressions.alike(c.other, partner)
            )
            found = list(self._descriptions(owner, expressions))
            # One that holds the answer spoils every pair that it is in. The first stays, to give the reason.
            ends.append(found[:1] + [text for text in found[1:] if not _holds(text, statement.values)])
        for subject, target in product(*ends):
            # One wording for every predicate, so that it does not hint at the sort of answer.
            yield f"What is {subject} doing or where is it, relative to {target}?"

    def _descriptions(self, owner: int, expressions: Iterable[ReferringExpression]) -> Iterator[str]:
        for chosen in islice(
            self._expressions.distinguishing(expressions, self._expressions.namesakes(owner)), _MOST_WORDINGS
        ):
            yield self._describe(prompts.noun(self._objects[owner]), chosen)

    def _describe(self, noun: str, expressions: Sequence[ReferringExpression]) -> str:
        colors = [
            prompts.listed(expression.statement.values)
            for expression in expressions
            if expression.statement.key_concept == COLOR
        ]
        clauses = [
            self._clause(expression, noun) for expression in expressions if expression.statement.key_concept != COLOR
        ]
        return " ".join(["the", *colors, noun, *([prompts.listed(clauses)] if clauses else [])])

    def _clause(self, expression: ReferringExpression, noun: str) -> str:
        if expression.other is None:
            return f"that {prompts.agreeing(prompts.attribute_clause(expression.statement), noun)}"
        other = prompts.noun(self._objects[expression.other])
        named = prompts.indefinite(other) if self._expressions.namesakes(expression.other) else f"the {other}"
        verb = prompts.relation_verb(expression.statement)
        if expression.statement.subject == expression.owner:
            return f"that {prompts.agreeing(verb, noun)} {named}"
        return f"that {named} {prompts.agreeing(verb, other)}"

    def _gives_away(self, question: str, statement: Statement) -> bool:
        """Whether echoing some words of the question would earn credit."""
        lexicon = self._lexicon
        concepts = {"object": lexicon.labels, "attribute": lexicon.values, "relation": lexicon.predicates}[
            statement.kind
        ]
        asked = words(question)
        spoken = [prompts.noun(self._objects[statement.subject])] if statement.kind == "object" else statement.values
        sought = [general for concept in statement.concepts for general in concepts.lineage(concept)]
        return _holds(question, spoken) or any(
            concepts.overlap(gold, mention.concept)
            for mention in concepts.mentions(asked, sought)
            for gold in statement.concepts
        )
