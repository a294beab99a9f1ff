"""The generation prompt: a caption that states every fact of a scene, and nothing else."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sgcore.english import (
    PREPOSITIONS,
    Predicate,
    as_plural,
    capitalized,
    indefinite,
    is_activity,
    is_one_of_a_kind,
    is_plural,
    is_uncountable,
    listed,
    number_word,
    ordinal,
    unit_of,
    with_a,
)
from sgcore.facts import TOP_GRADE
from sgcore.io.text_files import packaged_table
from sgcore.lexicon.words import Phrase, words
from sgcore.wording import plural
from sgeval.benchmarks.scenegraph.sentences import (
    VAGUE,
    filled,
    is_absent,
    is_quantity,
    lacked,
    numbered,
    predicates_of,
    template_of,
)
from sgeval.benchmarks.scenegraph.statements import Statement, noun
from sgeval.benchmarks.scenegraph.things import Things
from sgeval.matching.scene import Scene

_TABLE = packaged_table("sgeval.benchmarks", "phrasing")
_GARMENTS = {
    "top": (words("upper_clothing_type"), words("upper_clothing_color")),
    "bottoms": (words("lower_clothing_type"), words("lower_clothing_color")),
    "": (words("headwear_eyewear"), ()),
}
_CLOTHING_KEYS = {key for keys in _GARMENTS.values() for key in keys if key}
_WEARING, _HAVING = Predicate("wearing"), Predicate("have", is_finite=True)
_TURNED = {"to the left of": "to the right of", "in front of": "behind", "above": "below", "over": "under"}
_TURNED |= {back: forth for forth, back in _TURNED.items()} | {same: same for same in ("next to", "beside", "near")}
_MOST_ASIDES = 2


@dataclass(eq=False)
class _Entity:
    """An object, or several of which all the same is said. `number` is its place among the namesakes mentioned."""

    name: str
    concept: Phrase
    size: int = 1
    is_counted: bool = False
    quantity: str = ""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    doing: list[str] = field(default_factory=list)
    # What is still to be said of it, from either end.
    unsaid: "list[_Relation]" = field(default_factory=list)
    # What tells it from its namesakes, once that has been said: "in the hat".
    known_by: str = ""
    number: int = 0

    @property
    def is_many(self) -> bool:
        return self.size > 1 or (is_plural(self.name) and not self.quantity)


class _Relation(NamedTuple):
    subject: _Entity
    predicate: Predicate
    concept: Phrase
    target: _Entity

    def told_of(self, entity: _Entity) -> "_Relation | None":
        """With the entity as its subject, if it can be."""
        if entity is self.subject:
            return self
        turned = _TURNED.get(self.predicate.text)
        return _Relation(entity, Predicate(turned), self.concept, self.subject) if turned else None

    def other(self, entity: _Entity) -> _Entity:
        return self.target if entity is self.subject else self.subject


class PromptBuilder:
    """`counts` are the numbers that the graph states."""

    def __init__(
        self, scene: Scene, statements: Sequence[Statement], things: Things, counts: Mapping[str, int]
    ) -> None:
        self._things, self._values, self._counts = things, things.lexicon.values, counts
        about = defaultdict[int, list[Statement]](list)
        for statement in statements:
            for position in set(statement.about):
                about[position].append(statement)
        twins, entity_of = dict[Hashable, _Entity](), dict[int, _Entity]()
        for position in sorted(about):
            item = scene.objects[position]
            said = frozenset(_seen_from(position, s) for s in about[position] if s.kind != "object")
            key = position if any(is_quantity(s) for s in about[position]) else (noun(item), said)
            if key in twins:
                twins[key].size += 1
            else:
                twins[key] = _Entity(noun(item), item.concept)
                self._describe(twins[key], [s for s in about[position] if s.kind == "attribute"])
            entity_of[position] = twins[key]
        self._entities, self._namesakes = list(twins.values()), defaultdict[str, list[_Entity]](list)
        for entity in self._entities:
            self._namesakes[entity.name].append(entity)
        for label, number in counts.items():
            own = [entity for entity in self._entities if entity.concept == things.lexicon.labels.concept(label)]
            if len(own) == 1 and own[0].size == 1 and number > 1:
                own[0].size, own[0].is_counted = number, True
        pairs = defaultdict[frozenset[_Entity], dict[_Relation, None]](dict)
        for statement in (statement for statement in statements if statement.target is not None):
            subject, target = (entity_of[position] for position in statement.about)
            for predicate, concept in predicates_of(statement, things):
                pairs[frozenset((subject, target))][self._plain(_Relation(subject, predicate, concept, target))] = None
        self._sky: _Entity | None = None
        for relation in (relation for found in pairs.values() for relation in self._telling(found)):
            link = things.lexicon.predicates.oriented(relation.concept)
            if link[0] == ("over",) and (upper := relation.target if link[1] else relation.subject).name == "sky":
                self._sky = upper
            else:
                for end in {relation.subject, relation.target}:
                    end.unsaid.append(relation)

    def _plain(self, relation: _Relation) -> _Relation:
        """A person who has a shirt, or on whom it is, wears it. A plate "with" food has it."""
        subject, predicate, _, target = relation
        if (
            self._things.is_being(subject.concept)
            and self._things.is_worn(target.concept)
            and predicate.text in ("have", "with", "in", "wearing")
        ):
            return _Relation(subject, _WEARING, ("wearing",), target)
        if (
            self._things.is_worn(subject.concept)
            and self._things.is_being(target.concept)
            and predicate.text in ("on", "worn by")
        ):
            return _Relation(target, _WEARING, ("wearing",), subject)
        return (
            relation._replace(predicate=_HAVING)
            if predicate.text == "with" and not self._things.is_being(target.concept)
            else relation
        )

    def _telling(self, relations: Iterable[_Relation]) -> list[_Relation]:
        """Of one pair's relations, those that no other implies: a street is under whoever is on it."""
        known, kept = self._things.lexicon.predicates, list[_Relation]()

        def implies(strong: _Relation, weak: _Relation) -> bool:
            is_turned = strong.subject is not weak.subject
            is_vague = (
                weak.predicate.text in VAGUE and strong.predicate.has_verb and not strong.predicate.is_finite
            ) or weak.concept == ("beside",)
            is_borne = (
                is_turned
                and weak.predicate.text in ("carrying", "have", "holding")
                and known.lineage(strong.concept)[-1] == ("on",)
            )
            return is_vague or is_borne or known.grade(weak.concept, strong.concept, is_turned) == TOP_GRADE

        for relation in relations:
            if not any(implies(other, relation) for other in kept):
                kept = [*(other for other in kept if not implies(relation, other)), relation]
        return kept

    def _describe(self, entity: _Entity, attributes: Sequence[Statement]) -> None:
        by_key = {s.key_concept: listed(s.values) for s in attributes if not is_absent(s)}
        worn = [
            indefinite(by_key.get(kind, usual), by_key.get(color, "") if color else "")
            for usual, (kind, color) in _GARMENTS.items()
            if kind in by_key or (color and color in by_key)
        ]
        entity.after += [f"in {listed(worn)}"] if worn else []
        adjectives = []
        for statement in attributes:
            value, template = listed(statement.values), template_of(statement)
            if is_absent(statement):
                entity.after.append(f"with {lacked(statement)}")
            elif is_quantity(statement):
                entity.quantity = value
            elif statement.key_concept in _CLOTHING_KEYS:
                continue
            elif not statement.is_loose and "before" not in template:
                phrase = filled(template["after"], statement, entity.is_many)
                (entity.doing if is_activity(phrase) else entity.after).append(phrase)
            elif is_activity(value) and (" " in value or self._things.is_being(entity.concept)):
                entity.doing.append(value)
            elif not PREPOSITIONS.isdisjoint(value.lower().split()) and value not in ("round", "full", "left", "right"):
                is_phrase = value.lower().split()[0] in PREPOSITIONS and " " in value
                entity.after.append(value if is_phrase else f"that {'are' if entity.is_many else 'is'} {value}")
            else:
                adjectives.append(value)
        colors = [value for value in adjectives if self._is_color(value)]
        others = [value for value in adjectives if value not in colors] + ([listed(colors)] if colors else [])
        entity.before = [_TABLE["adjectives"].get(value, value) for value in sorted(others, key=self._place)]

    def _is_color(self, value: str) -> bool:
        return self._values.is_color(self._values.concept(value.rpartition(" and ")[2]))

    def _place(self, adjective: str) -> int:
        """Size, age, any other quality, colour, and then what the thing is made of or for."""
        ranks = [adjective in ordered for ordered in _TABLE["order"].values()]
        found = self._things.value_set(self._values.concept(adjective))
        is_noun = bool(found and "material" in (found.asks or "")) or is_uncountable(adjective)
        is_noun |= self._things.lexicon.labels.is_listed(words(adjective))
        return ranks.index(True) if any(ranks) else 3 if self._is_color(adjective) else 4 if is_noun else 2

    def prompt(self) -> str:
        """Those who act come first, and then whatever is related to something that has been mentioned."""
        sentences, waiting = list[str](), sorted(self._entities, key=self._rank)
        while waiting := [entity for entity in waiting if entity.unsaid or entity.doing]:
            entity = next((each for each in waiting if self._is_ready(each, bool(sentences))), None)
            entity = entity or next(each for each in waiting if each.doing or self._own(each))
            sentences.append(self._sentence(entity, is_first=not sentences))
        if rest := [
            entity for entity in sorted(self._entities, key=self._rank) if not entity.number and entity is not self._sky
        ]:
            be = "are" if rest[1:] or rest[0].is_many else "is"
            sentences.append(f"{self._list(rest)} {be} also in view" if sentences else self._list(rest).rstrip(","))
        if self._sky:
            sentences.append(f"{self._mention(self._sky)} is overhead")
        return " ".join(
            f"{capitalized(sentence.replace(',,', ',').rstrip(','))}." for sentence in [*sentences, *self._numbers()]
        )

    def _rank(self, entity: _Entity) -> tuple[bool, bool, bool]:
        acts = bool(entity.doing) or any(r.subject is entity and r.predicate.has_verb for r in entity.unsaid)
        return not self._things.is_being(entity.concept), not acts, self._things.is_scenery(entity.concept)

    def _own(self, entity: _Entity) -> list[_Relation]:
        return [relation for relation in entity.unsaid if relation.subject is entity]

    def _is_ready(self, entity: _Entity, is_later: bool) -> bool:
        is_linked = entity.number or any(relation.target.number for relation in self._own(entity))
        return bool(entity.doing or self._own(entity)) and bool(is_linked or not is_later)

    def _said(self, relation: _Relation) -> _Relation:
        for end in {relation.subject, relation.target}:
            end.unsaid.remove(relation)
        return relation

    def _sentence(self, entity: _Entity, is_first: bool) -> str:
        own = self._own(entity)
        if len(own) == 1 and not own[0].predicate.has_verb and not entity.doing and own[0].target is not entity:
            peers = [
                r
                for r in own[0].target.unsaid
                if r[1:] == own[0][1:] and not r.subject.doing and len(self._own(r.subject)) == 1
            ]
            if peers[1:] or (own[0].target.number and not entity.number):
                return self._placed([self._said(relation) for relation in peers], is_first)
        # What is new and merely beside it goes into an aside: "with trees behind it".
        asides = [
            r
            for r in entity.unsaid
            if self._is_aside(r, entity) and (r.subject is not entity or (own[1:] and self._things.is_side(r.concept)))
        ]
        asides = asides[
            : min(_MOST_ASIDES, len(own) - 1 + sum(r.subject is not entity for r in asides) + bool(entity.doing))
        ]
        own = [self._said(relation) for relation in own if relation not in asides]
        asides = [self._said(relation) for relation in asides]
        text = self._clause(entity, own, is_first)
        parts = defaultdict[str, list[_Entity]](list)
        for relation in asides:
            parts[(relation.told_of(relation.other(entity)) or relation).predicate.text].append(relation.other(entity))
        them = self._things.them(entity.concept, entity.is_many)
        them = (
            "them"
            if entity.is_many
            else them
            if self._things.is_person(entity.concept)
            else f"the {entity.name}"
            if own and len(self._namesakes[entity.name]) == 1
            else "it"
        )
        return text + (
            f", with {listed([f'{self._list(found)} {place} {them}' for place, found in parts.items()])}"
            if parts
            else ""
        )

    def _is_aside(self, relation: _Relation, entity: _Entity) -> bool:
        other = relation.other(entity)
        told = relation.told_of(other)
        return bool(
            told
            and not told.predicate.has_verb
            and not other.number
            and len(other.unsaid) == 1
            and not other.doing
            and other is not entity
        )

    def _placed(self, relations: Sequence[_Relation], is_first: bool) -> str:
        """ "A cup and a pen on a desk", or "On the desk is a cup"."""
        place, target, subjects = relations[0].predicate.text, relations[0].target, [r.subject for r in relations]
        be = "are" if subjects[1:] or subjects[0].is_many else "is"
        if (
            target.number
            and not any(subject.number for subject in subjects)
            and place not in ("with", "for", "part of")
        ):
            return f"{place} {self._mention(target)} {be} {self._list(subjects)}"
        return f"{self._list(subjects)} {'' if is_first else f'{be} '}{place} {self._mention(target)}"

    def _clause(self, entity: _Entity, relations: Sequence[_Relation], is_first: bool) -> str:
        is_new, subject = not entity.number, self._mention(entity)
        # "A second pair of skis" is one.
        is_many = entity.is_many and f"{ordinal(entity.number)} {unit_of(entity.name)} of " not in subject
        targets = defaultdict[Predicate, list[_Entity]](list)
        for relation in relations:
            targets[relation.predicate].append(relation.target)
        doing = [value for value in entity.doing if not any(p.text.split()[0] == value for p in targets)]
        entity.doing = []
        if _WEARING in targets and len(self._namesakes[entity.name]) > 1:
            entity.known_by = entity.known_by or f"in the {targets[_WEARING][0].name}"
        # "A man in a hat is riding a bike."
        for predicate in (_WEARING, _HAVING):
            if (
                predicate in targets
                and is_new
                and not entity.after
                and (len(targets) + len(doing) > 1 or (is_first and predicate == _HAVING))
            ):
                subject += f" {'wearing' if predicate == _WEARING else 'with'} {self._list(targets.pop(predicate))}"
                break
        verbs, places, finite = list(doing), list[str](), list[str]()
        is_apart = False
        ordered = sorted(targets, key=lambda p: (p.is_finite, not p.has_verb, p.text not in ("on", "in")))
        for before, predicate in zip([None, *ordered], ordered, strict=False):
            named = self._list(targets[predicate], entity)
            is_again = before is not None and targets[before] == targets[predicate]
            if is_again:
                named = self._things.them(
                    targets[predicate][0].concept, len(targets[predicate]) > 1 or targets[predicate][0].is_many
                )
            elif predicate == ordered[-1] and len(targets[predicate]) == 1 and not self._is_sideways(predicate):
                named += self._resting_place(targets[predicate][0], entity)
            phrase = f"{predicate.said_of(is_many) if predicate.is_finite else predicate.text} {named}"
            (finite if predicate.is_finite else verbs if predicate.has_verb else places).append(phrase)
            is_apart |= is_again or self._is_sideways(predicate) or len(targets[predicate]) > 1
        # "Standing on the grass behind a camera". Without a comma, "to the left of" would be said of the grass.
        being = (", " if is_apart else " ").join(listed(phrases) for phrases in (verbs, places) if phrases)
        is_fragment = is_first and not verbs and not finite
        clauses = [being if is_fragment else f"{'are' if is_many else 'is'} {being}"] * bool(being) + finite
        return f"{subject} {(', and ' if ' and ' in being else ' and ').join(clauses)}".strip()

    def _is_sideways(self, predicate: Predicate) -> bool:
        return self._things.is_side(self._things.lexicon.predicates.concept(predicate.text))

    def _resting_place(self, entity: _Entity, speaker: _Entity) -> str:
        """As in "in a bowl on the counter"."""
        own = self._own(entity)
        is_plain = (
            len(own) == 1
            and own[0].predicate.text in ("on", "in", "on top of")
            and own[0].target not in (entity, speaker)
        )
        if not is_plain or self._things.is_being(entity.concept) or self._things.is_worn(entity.concept):
            return ""
        return f" {self._said(own[0]).predicate.text} {self._mention(own[0].target)}"

    def _list(self, entities: Sequence[_Entity], speaker: _Entity | None = None) -> str:
        """New namesakes are named together: "three people, one of them in a suit"."""
        parts, by_name = [], defaultdict[Hashable, list[_Entity]](list)
        for entity in entities:
            is_plain = not entity.number and not entity.unsaid and not entity.is_counted and not unit_of(entity.name)
            by_name[entity.name if is_plain else entity].append(entity)
        for found in by_name.values():
            if found[1:] and any(not entity.before + entity.after for entity in found):
                parts.append(self._together(found))
            else:
                parts += [
                    ("each other" if e.is_many else "itself") if e is speaker else self._mention(e) for e in found
                ]
        return listed(parts)

    def _together(self, entities: Sequence[_Entity]) -> str:
        name, first = entities[0].name, max(other.number for other in self._namesakes[entities[0].name])
        for number, entity in enumerate(entities, first + 1):
            entity.number = number
        told = [
            f"{number_word(e.size)} of them {' '.join([*e.before, *e.after])}" for e in entities if e.before + e.after
        ]
        whole = f"{number_word(sum(entity.size for entity in entities))} {'other ' * bool(first)}{as_plural(name)}"
        return f"{whole}, {listed(told)}," if told else whole

    def _mention(self, entity: _Entity) -> str:
        """In full the first time, and then as briefly as tells it from the namesakes that have been mentioned."""
        others = [other for other in self._namesakes[entity.name] if other is not entity and other.number]
        before, name = " ".join(entity.before), as_plural(entity.name) if entity.size > 1 else entity.name
        is_distinct = bool(before) and not any({*entity.before} <= {*other.before} for other in others)
        if entity.number:
            if not others or is_distinct:
                return f"the {before} {name}" if others else f"the {name}"
            if entity.known_by and all(other.known_by != entity.known_by for other in others):
                return f"the {name} {entity.known_by}"
            if entity.size > 1 and all(other.size != entity.size for other in others):
                return f"the {number_word(entity.size)} {name}"
            return (
                f"the other {name}"
                if (entity.number, len(others)) == (2, 1)
                else f"the {numbered(name, entity.number)}"
            )
        entity.number = 1 + max((other.number for other in others), default=0)
        entity.known_by = next((text for text in entity.after if text.startswith("in ")), "")
        is_further = (
            bool(others) and not is_distinct and not (self._things.is_worn(entity.concept) and not entity.unsaid)
        )
        if entity.quantity:
            phrase = f"{with_a(entity.quantity)} {before} {name}"
        elif entity.size > 1:
            unit = None if entity.is_counted else unit_of(entity.name)
            counted = f"{plural(unit)} of {before} {entity.name}" if unit else f"{before} {name}"
            phrase = f"{number_word(entity.size)} {'other' * is_further} {counted}"
        elif is_further and (entity.number == 2 or not entity.unsaid):
            phrase = f"{'more' if unit_of(name) else 'another'} {before} {name}"
        elif is_further:
            phrase = with_a(numbered(name, entity.number, before))
        elif is_one_of_a_kind(name) and not others:
            phrase = with_a(f"{before} {name}") if before and name != "ground" else f"the {before} {name}"
        else:
            phrase = indefinite(name, before)
        return " ".join([*phrase.split(), *entity.after])

    def _numbers(self) -> list[str]:
        """The stated counts that no phrase has said."""
        said = {(entity.concept, entity.size) for entity in self._entities if entity.size > 1}
        labels = self._things.lexicon.labels
        return [
            count_sentence(name, number)[:-1]
            for name, number in self._counts.items()
            if (labels.concept(name), number) not in said
        ]


def count_sentence(name: str, number: int) -> str:
    if number == 0:
        return (
            f"There {'is' if is_uncountable(name) else 'are'} no {name if is_uncountable(name) else as_plural(name)}."
        )
    return (
        f"There is exactly one {name}."
        if number == 1
        else f"There are exactly {number_word(number)} {as_plural(name)}."
    )


def _seen_from(position: int, statement: Statement) -> Hashable:
    other = next((end for end in statement.about if end != position), None)
    return statement.key_concept, statement.concepts, statement.subject == position, other, statement.kind
