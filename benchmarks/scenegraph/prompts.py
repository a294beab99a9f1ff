"""The generation prompt: a caption that states every fact of a scene, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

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
    read_predicate,
    unit_of,
    with_a,
)
from sgcore.facts import TOP_GRADE
from sgcore.io.text_files import packaged_table
from sgcore.lexicon.words import Phrase, words
from sgcore.wording import plural
from sgeval.benchmarks.scenegraph.statements import Statement, noun
from sgeval.benchmarks.scenegraph.things import Things
from sgeval.matching.scene import Scene

_TABLE = packaged_table("sgeval.benchmarks", "phrasing")
_TEMPLATES = {words(key): entry for key, entry in _TABLE["keys"].items()}
_GARMENTS = {
    "top": (words("upper_clothing_type"), words("upper_clothing_color")),
    "bottoms": (words("lower_clothing_type"), words("lower_clothing_color")),
    "": (words("headwear_eyewear"), ()),
}
_CLOTHING_KEYS = {key for keys in _GARMENTS.values() for key in keys if key}
# Beside a verb on the same pair, these add nothing.
_VAGUE = frozenset(("on", "in", "with", "at", "near", "by", "have", "next to", "beside"))


# One fact in words.


def template_of(statement: Statement) -> dict[str, Any]:
    template = dict(_TEMPLATES.get(statement.key_concept, _TABLE["other_key"]))
    return {**template, **template.get("when", {}).get(listed(statement.values), {})}


def spoken_key(statement: Statement) -> str:
    return (statement.key or "").replace("_", " ")


def is_absent(statement: Statement) -> bool:
    return not statement.is_loose and [value.lower() for value in statement.values] in (["none"], ["no"], ["nothing"])


def _filled(template: str, statement: Statement, is_many: bool) -> str:
    value = listed(statement.values)
    a_value = listed([indefinite(each) for each in statement.values])
    fields = {"value": value, "a_value": a_value, "a_value_top": with_a(f"{value} top"), "key": spoken_key(statement)}
    return template.format(**fields, it="them" if is_many else "it")


def _lacked(statement: Statement) -> str:
    key = spoken_key(statement).removesuffix(" type").removesuffix(" visible").removesuffix(" count")
    return f"no {key.replace('headwear eyewear', 'headwear or eyewear')}"


def _is_quantity(statement: Statement) -> bool:
    """As in "a pair of"."""
    return statement.is_loose and statement.values[0].lower().endswith(" of")


def attribute_clause(statement: Statement, is_many: bool) -> str:
    if is_absent(statement):
        clause = f"has {_lacked(statement)}"
    else:
        clause = _filled("is {value}" if statement.is_loose else template_of(statement)["says"], statement, is_many)
    verb, _, rest = clause.partition(" ")
    return f"{'are' if verb == 'is' else 'have'} {rest.replace('its ', 'their ')}" if is_many else clause


def predicates_of(statement: Statement, things: Things) -> list[tuple[Predicate, Phrase]]:
    """Without those that another implies. The one that says most comes first."""
    known = things.lexicon.predicates
    read = [
        (read_predicate(value), concept) for value, concept in zip(statement.values, statement.concepts, strict=True)
    ]
    read.sort(key=lambda pair: (things.is_side(pair[1]), pair[0].text in _VAGUE, not pair[0].has_verb))
    kept: list[tuple[Predicate, Phrase]] = []
    for predicate, concept in read:
        is_vague = predicate.text in _VAGUE and any(other.has_verb or concept == ("beside",) for other, _ in kept)
        if not is_vague and not any(known.grade(concept, other) == TOP_GRADE for _, other in kept):
            kept = [pair for pair in kept if known.grade(pair[1], concept) < TOP_GRADE] + [(predicate, concept)]
    return kept


def _numbered(name: str, number: int, before: str = "") -> str:
    """Without its article: "second pair of black skis"."""
    unit = unit_of(name)
    return " ".join(filter(None, (ordinal(number), unit and f"{unit} of", before, name)))


class Sentences:
    """Each fact alone, as tables of facts show it."""

    def __init__(self, scene: Scene, statements: Sequence[Statement], things: Things) -> None:
        self._scene, self._things = scene, things
        self._nouns = {s.subject: noun(scene.objects[s.subject]) for s in statements if s.kind == "object"}
        counts, seen = Counter(self._nouns.values()), Counter[str]()
        self._names = {}
        for position, name in self._nouns.items():
            seen[name] += 1
            self._names[position] = _numbered(name, seen[name]) if counts[name] > 1 else name

    def nodes(self, statement: Statement) -> list[str]:
        return [self._scene.objects[position].node.id for position in statement.about]

    def of(self, statement: Statement) -> str:
        own, name = self._nouns[statement.subject], self._names[statement.subject]
        is_many = name == own and is_plural(own)
        if statement.kind == "object":
            return f"There {'are' if is_many else 'is'} {indefinite(own) if name == own else with_a(name)}."
        if statement.count:
            return f"There are {number_word(statement.count)} {as_plural(own)}."
        if _is_quantity(statement):
            return f"There is {with_a(statement.values[0])} {own}."
        if statement.target is None:
            return f"The {name} {attribute_clause(statement, is_many)}."
        target = f"the {self._names[statement.target]}"
        if statement.target == statement.subject:
            target = "each other" if is_plural(own) else "itself"
        verbs = [predicate.said_of(is_many) for predicate, _ in predicates_of(statement, self._things)]
        return f"The {name} {listed(verbs)} {target}."


# The whole scene in words.


@dataclass(eq=False)
class _Entity:
    """An object, or several of which all the same is said."""

    name: str
    concept: Phrase
    size: int = 1
    is_counted: bool = False
    quantity: str = ""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    doing: list[str] = field(default_factory=list)
    relations: list[tuple[Predicate, Phrase, "_Entity"]] = field(default_factory=list)
    # Its place among its namesakes, once it has been mentioned; and how often it will be.
    number: int = 0
    mentions: int = 0

    @property
    def is_many(self) -> bool:
        return self.size > 1 or (is_plural(self.name) and not self.quantity)


class PromptBuilder:
    def __init__(self, scene: Scene, statements: Sequence[Statement], things: Things) -> None:
        self._things, self._values = things, things.lexicon.values
        about = defaultdict[int, list[Statement]](list)
        for statement in statements:
            for position in set(statement.about):
                about[position].append(statement)
        twins, entity_of = dict[Hashable, _Entity](), dict[int, _Entity]()
        for position in sorted(about):
            item = scene.objects[position]
            said = frozenset(
                _seen_from(position, statement) for statement in about[position] if statement.kind != "object"
            )
            is_counted = any(statement.count or _is_quantity(statement) for statement in about[position])
            key = position if is_counted else (noun(item), said)
            if key in twins:
                twins[key].size += 1
            else:
                twins[key] = _Entity(noun(item), item.concept)
                self._describe(twins[key], [s for s in about[position] if s.kind == "attribute"])
            entity_of[position] = twins[key]
        for statement in statements:
            if statement.target is not None:
                subject, target = entity_of[statement.subject], entity_of[statement.target]
                subject.relations += [(*pair, target) for pair in predicates_of(statement, things)]
        self._entities = list(twins.values())
        self._namesakes = defaultdict[str, list[_Entity]](list)
        for entity in self._entities:
            entity.relations = list(dict.fromkeys(entity.relations))
            self._namesakes[entity.name].append(entity)
            entity.mentions += len({things.is_side(concept) for _, concept, _ in entity.relations}) or bool(
                entity.doing
            )
            for _, _, target in entity.relations:
                target.mentions += 1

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
                entity.after.append(f"with {_lacked(statement)}")
            elif statement.count:
                entity.size, entity.is_counted = statement.count, True
            elif _is_quantity(statement):
                entity.quantity = value
            elif statement.key_concept in _CLOTHING_KEYS:
                continue
            elif not statement.is_loose and "before" not in template:
                phrase = _filled(template["after"], statement, entity.is_many)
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
        """Those who act come first. Left and right, which data sets list for every pair, come last."""
        things, sentences = self._things, []
        ordered = sorted(self._entities, key=lambda entity: not things.is_being(entity.concept))
        alike = defaultdict[Hashable, list[_Entity]](list)
        for entity in ordered:
            is_simple = entity.mentions == 1 and len(entity.relations) == 1 and not entity.doing + entity.after
            alike[entity.relations[0] if is_simple and not entity.relations[0][0].has_verb else entity].append(entity)
        for entity, *others in alike.values():
            relations = [relation for relation in entity.relations if not things.is_side(relation[1])]
            if others and relations:
                subjects = listed([self._mention(each) for each in (entity, *others)])
                sentences.append(f"{subjects} {relations[0][0].said_of(True)} {self._mention(relations[0][2])}")
            elif relations or entity.doing:
                sentences.append(self._sentence(entity, relations, entity.doing))
        for entity in ordered:
            if relations := [relation for relation in entity.relations if things.is_side(relation[1])]:
                sentences.append(self._sentence(entity, relations, []))
        if rest := [entity for entity in ordered if not entity.number]:
            named = listed([self._mention(entity) for entity in rest])
            sentences.append(f"There {'are' if rest[0].is_many else 'is'} also {named}" if sentences else named)
        return " ".join(f"{capitalized(sentence)}." for sentence in sentences)

    def _sentence(self, entity: _Entity, relations: list[tuple[Predicate, Phrase, _Entity]], doing: list[str]) -> str:
        is_new = not entity.number
        subject = self._mention(entity)
        # "A second pair of skis" is one.
        is_many = entity.is_many and f"{ordinal(entity.number)} {unit_of(entity.name)} of " not in subject
        targets = defaultdict[Predicate, list[_Entity]](list)
        for predicate, _, target in relations:
            targets[Predicate("have", True) if self._owns(predicate, target) else predicate].append(target)
        # "A man wearing a hat is riding a bike."
        asides = [p for p in targets if p.text in ("wearing", "have") and is_new and not entity.after]
        asides = asides[:1] if len(targets) + len(doing) > 1 else []
        for predicate in asides:
            subject += f" {predicate.as_modifier} {listed([self._mention(each) for each in targets.pop(predicate)])}"
        pending = [value for value in doing if not any(p.text.split()[0] == value for p in targets)]
        verbs, places, finite = list(pending), list[str](), list[str]()
        previous = None
        for predicate in sorted(targets, key=lambda p: (p.is_finite, not p.has_verb)):
            own = targets[predicate]
            if own == previous and len(own) == 1 and not self._things.is_being(own[0].concept):
                named = "them" if own[0].is_many else "it"
            else:
                named = listed([self._reflexive(each) if each is entity else self._mention(each) for each in own])
            phrase = f"{predicate.said_of(is_many) if predicate.is_finite else predicate.text} {named}"
            (finite if predicate.is_finite else verbs if predicate.has_verb else places).append(phrase)
            previous = own
        # "Standing on the grass behind a camera", but "on a table, behind a cup".
        where = ", ".join(places) if any(" and " in place for place in places) or verbs else listed(places or [""])
        gap = ", " if verbs and (" and " in verbs[-1] or places[1:]) else " "
        being = gap.join(filter(None, (listed(verbs or [""]), where)))
        clauses = [f"{'are' if is_many else 'is'} {being}"] * bool(being) + finite
        return f"{subject} {(', and ' if ' and ' in being else ' and ').join(clauses)}"

    def _owns(self, predicate: Predicate, target: _Entity) -> bool:
        """A plate "with" food has it. A man with a dog does not."""
        return predicate.text == "with" and not self._things.is_being(target.concept)

    def _reflexive(self, entity: _Entity) -> str:
        return "each other" if entity.is_many else "itself"

    def _mention(self, entity: _Entity) -> str:
        """In full the first time, and then as briefly as tells it from its namesakes."""
        namesakes = self._namesakes[entity.name]
        before, name = " ".join(entity.before), as_plural(entity.name) if entity.size > 1 else entity.name
        is_distinct = bool(before) and not any(o is not entity and {*entity.before} <= {*o.before} for o in namesakes)
        if entity.number:
            if len(namesakes) == 1 or is_distinct:
                return f"the {before} {name}" if len(namesakes) > 1 else f"the {name}"
            if entity.size > 1 and not any(other.size == entity.size for other in namesakes if other is not entity):
                return f"the {number_word(entity.size)} {name}"
            return f"the {_numbered(name, entity.number)}"
        entity.number = 1 + max(other.number for other in namesakes)
        is_further = entity.number > 1 and not is_distinct
        if entity.quantity:
            phrase = f"{with_a(entity.quantity)} {before} {name}"
        elif entity.size > 1:
            unit = None if entity.is_counted else unit_of(entity.name)
            counted = f"{plural(unit)} of {before} {entity.name}" if unit else f"{before} {name}"
            phrase = f"{number_word(entity.size)} {'more' * is_further} {counted}"
        elif is_further and entity.mentions < 2 and self._things.is_worn(entity.concept) and entity.mentions:
            phrase = indefinite(name, before)  # each wearer has their own
        elif is_further and entity.mentions < 2 and not unit_of(name):
            phrase = f"another {before} {name}"
        elif is_further:
            phrase = with_a(_numbered(name, entity.number, before))
        elif is_one_of_a_kind(name) and len(namesakes) == 1:
            phrase = with_a(f"{before} {name}") if before and name != "ground" else f"the {before} {name}"
        else:
            phrase = indefinite(name, before)
        return " ".join([*phrase.split(), *entity.after])


def _seen_from(position: int, statement: Statement) -> Hashable:
    other = next((end for end in statement.about if end != position), None)
    return statement.key_concept, statement.concepts, statement.subject == position, other, statement.kind
