"""One question a fact: it says what kind of answer it wants, and a truthful reader of the image gets it right.

A graph lists some of what is true. So a question is open only where the world allows one answer, and otherwise names
answers that exclude each other.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from random import Random

from sgcore.english import Predicate, as_plural, indefinite, is_activity, is_plural, listed, number_word, unit_of
from sgcore.facts import TOP_GRADE
from sgcore.lexicon.words import Phrase, contains, words
from sgcore.suite import Unasked
from sgeval.benchmarks.scenegraph.referring import Name, Referrer, X, Y, centre
from sgeval.benchmarks.scenegraph.sentences import is_absent, predicates_of, spoken_key, template_of
from sgeval.benchmarks.scenegraph.statements import Statement, noun
from sgeval.benchmarks.scenegraph.things import Group, Things
from sgeval.extractors.guided.layouts import share_inside
from sgeval.matching.scene import Scene, SceneObject


@dataclass(frozen=True)
class Question:
    """Its forms. `open` names no answer, `either` names some in words, and `stem` goes before lettered options.

    `wrong` are plausible and false, of which `either` names `named`. `accepted` are right as well as the gold answers.
    `opposite` is the same question from the other end, with its predicate.
    """

    stem: str
    right: str
    wrong: Sequence[str] = ()
    open: str | None = None
    either: Callable[[Sequence[str]], str] | None = None
    named: int = 1
    accepted: Sequence[str] = ()
    names: Sequence[Name] = ()
    needs_reference: bool = False
    opposite: "tuple[Question, str] | None" = field(default=None, repr=False)


@dataclass(frozen=True)
class _Direction:
    """Two predicates, each the other told from its other end. `options` are how an answer says them."""

    predicates: tuple[str, str]
    options: tuple[str, str]
    wording: str
    axis: int | None


_DIRECTIONS = (
    _Direction(("to the left of", "to the right of"), ("left", "right"), "to the left or to the right of", X),
    _Direction(("in front of", "behind"), ("in front", "behind"), "in front of or behind", None),
    _Direction(("above", "below"), ("above", "below"), "above or below", Y),
)
_POSTURES = ("sitting", "standing", "lying")
_COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray")
# People disagree on which of two neighbours a thing is.
_NEIGHBOURS = (
    *("red orange pink brown", "orange yellow brown", "pink purple", "blue purple", "blue green", "yellow green"),
    *("gray white", "gray black", "gray blue", "gray brown", "black brown", "black blue", "white yellow"),
)
_MOST_NAMES = 4


def _is(name: str) -> str:
    return "are" if is_plural(name) else "is"


def _or(options: Sequence[str]) -> str:
    return listed(options, "or")


class QuestionBuilder:
    """`statements` are those that are scored. The `scene` may hold more, and the image the `unsure` objects too."""

    def __init__(
        self, scene: Scene, statements: Sequence[Statement], unsure: Sequence[SceneObject], things: Things
    ) -> None:
        self._things, self._lexicon, self._scene = things, things.lexicon, scene
        self._referrer = Referrer(scene, statements, unsure, things)
        self._objects = self._referrer.objects
        self._sorts = {item.concept for item in self._objects}
        self._sorts |= {self._lexicon.labels.concept(a.value) for item in self._objects for a in item.attributes}
        self._setting = things.setting(item.concept for item in self._objects)

    def ask(self, statement: Statement, random: Random) -> Iterator[Question | Unasked]:
        """The fair questions, best first, and the reasons why there are no more."""
        if any(map(self._referrer.is_tiny, statement.about)):
            yield "too_small"
            return
        wordings = {"object": self._object, "attribute": self._attribute, "relation": self._relation}[statement.kind]
        for question in wordings(statement, random):
            if not isinstance(question, Question):
                yield question
            elif self._gives_away(question, statement):
                yield "gives_answer_away"
            elif (fair := self._without_true_options(question, statement)).open or fair.wrong:
                yield fair

    def _without_true_options(self, question: Question, statement: Statement) -> Question:
        """A pair may have several predicates, told from either end."""
        if statement.target is None:
            return question
        known, links = self._lexicon.predicates, self._scene.links[statement.subject, statement.target]

        def holds(option: str) -> bool:
            wordings = (option, *(f"{option} {ending}" for ending in ("of", "on", "in")))
            return any(
                known.grade_links(known.oriented(known.concept(w)), link) == TOP_GRADE
                for w in wordings
                for link in links
            )

        return replace(question, wrong=[option for option in question.wrong if not holds(option)])

    def _names(self, position: int, statement: Statement, axis: int | None = None) -> list[Name]:
        usable = (n for n in self._referrer.names(position) if statement not in n.uses and axis not in n.axes)
        return list(usable)[:_MOST_NAMES]

    def _gives_away(self, question: Question, statement: Statement) -> bool:
        """Whether echoing some words of the question would earn credit."""
        lexicon = self._lexicon
        concepts = {"object": lexicon.labels, "attribute": lexicon.values, "relation": lexicon.predicates}[
            statement.kind
        ]
        sought = [general for concept in statement.concepts for general in concepts.lineage(concept)]
        texts = [name.text for name in question.names] + ([question.open] if question.open else [])
        if statement.kind == "relation" and not question.open:
            # "On the left" of the image is no hint that one thing is on another.
            texts = [name.text for name in question.names if not name.axes]
        return any(
            any(contains(words(text), words(value)) for value in (question.right, *statement.values))
            or any(
                concepts.overlap(g, m.concept)
                for m in concepts.mentions(words(text), sought)
                for g in statement.concepts
            )
            for text in texts
        )

    # Objects.

    def _object(self, statement: Statement, random: Random) -> Iterator[Question | Unasked]:
        position, things, referrer = statement.subject, self._things, self._referrer
        item = self._objects[position]
        name, group = noun(item), things.group(item.concept)
        if things.is_part(item.concept) or (things.is_a(item.concept, "surroundings") and not group):
            yield "obvious"
            return
        # A box vouches that an unlisted name is that of a thing.
        setting = (
            self._setting
            if referrer.box(position) and not unit_of(name) and name.replace(" ", "", 1).isalpha()
            else None
        )
        wrong = self._absent(group, random) if group else []
        wrong = wrong or (self._absent(setting, random) if setting else [])
        right = indefinite(name)
        yield from self._object_by_its_user(statement, group, right, wrong)
        rivals = referrer.rivals(position)
        regions = [referrer.region(position, axis) for axis in (X, Y)]
        # Each of several namesakes is asked for by its place.
        places = [f" {region}" for region in regions if region and rivals] or [""] * (not rivals)
        if group and group.name == "people":
            yield from self._person(statement, places, random)
            return
        if group and group.kind and not is_plural(name) and (group.kind != "vehicle" or referrer.is_large(position)):
            kin = [at for at, other in enumerate(self._objects) if at != position and self._kind(other) == group.kind]
            differing = [at for at in kin if not self._lexicon.labels.overlap(item.concept, self._objects[at].concept)]
            for axis, region in enumerate(regions):
                if region and kin and all(referrer.region(at, axis) not in (region, None) for at in differing):
                    text = f"What kind of {group.kind} is {region}?"
                    yield Question(text, right, wrong, text, needs_reference=True)
            if not differing:
                text = f"What kind of {group.kind} is shown?"
                yield Question(text, right, wrong, text)
        for support, where in self._supports(position) if wrong else ():
            either = _filling(f"Which is {where}, {{}}?")
            yield Question(f"Which of these is {where}?", right, wrong, either=either, names=[support])
        for place in (*places, "") if wrong else ():
            yield self._which(place, right, wrong)

    def _supports(self, position: int) -> Iterator[tuple[Name, str]]:
        """What it is on or in, where a wrong answer is less likely to be than anywhere in the image."""
        for said in self._referrer.about[position]:
            if said.subject == position and said.target is not None and said.target != position:
                general = " ".join(self._lexicon.predicates.lineage(predicates_of(said, self._things)[0][1])[-1])
                if general in ("on", "in") and not self._things.is_being(self._objects[said.target].concept):
                    general = "on" if self._things.is_a(self._objects[said.target].concept, "shallow") else general
                    yield from ((name, f"{general} {name.text}") for name in self._names(said.target, said)[:1])

    def _which(self, place: str, right: str, wrong: Sequence[str]) -> Question:
        where = place or " in the image"
        return Question(
            f"Which of these can you see{where}?",
            right,
            wrong,
            either=lambda options: f"Which can you see{where}, {_or(options)}?",
            needs_reference=bool(place),
        )

    def _kind(self, item: SceneObject) -> str | None:
        group = self._things.group(item.concept)
        return group.kind if group else None

    def _absent(self, group: Group, random: Random) -> list[str]:
        labels = self._lexicon.labels
        lacking = [n for n in group.names if not any(labels.overlap(labels.concept(n), sort) for sort in self._sorts)]
        return [indefinite(name) for name in random.sample(lacking, len(lacking))]

    def _person(self, statement: Statement, places: Sequence[str], random: Random) -> Iterator[Question]:
        position, things = statement.subject, self._things
        item = self._objects[position]
        name = noun(item)
        others = [other for other in self._objects if other is not item and things.is_person(other.concept)]
        other_sex = {"man": "woman", "woman": "man", "boy": "girl", "girl": "boy"}.get(" ".join(item.concept))
        if other_sex and not is_plural(name) and self._referrer.is_large(position):
            region = self._referrer.region(position)
            boxed = [at for at, other in enumerate(self._objects) if any(other is each for each in others)]
            if not others or (region and all(self._referrer.region(at) not in (region, None) for at in boxed)):
                who = f"the person {region}" if others else "the person"
                right, wrong = indefinite(" ".join(item.concept)), [indefinite(other_sex)]
                either = _filling(f"Is {who} {{}}?")
                yield Question(f"Which describes {who}?", right, wrong, either=either, needs_reference=bool(others))
        animals = self._absent(Group("animals", ["dog", "horse", "cow", "cat", "sheep"]), random)
        for place in (*places, "") if animals else ():
            yield self._which(place, indefinite(name), animals)

    def _object_by_its_user(
        self, statement: Statement, group: Group | None, right: str, wrong: Sequence[str]
    ) -> Iterator[Question]:
        position, things, referrer = statement.subject, self._things, self._referrer
        if group and things.is_worn(self._objects[position].concept) and (found := referrer.owner(position)):
            wearer = self._objects[found[0]]
            others = (
                at for at, item in enumerate(self._objects) if at != position and things.group(item.concept) == group
            )
            is_only = all((referrer.owner(at) or [None])[0] != found[0] for at in others)
            verb = _is(noun(wearer))
            for name in referrer.names(found[0]) if things.is_person(wearer.concept) else ():
                if " wearing " in name.text or any(position in used.about for used in name.uses):
                    continue
                asked = f"{verb} {name.text} wearing"
                if group.worn and is_only:
                    where = as_plural(group.worn) if verb == "are" else group.worn
                    text = f"What {asked} on {things.their(wearer.concept, verb == 'are')} {where}?"
                    yield Question(text, right, wrong, text, names=[name], needs_reference=found[1] is None)
                elif wrong:
                    either = f"What {asked}, {{}}?"
                    yield Question(f"Which of these {asked}?", right, wrong, either=_filling(either), names=[name])
        for said in referrer.about[position]:
            user = self._objects[said.subject]
            if said.target != position or said.subject == position or not things.is_being(user.concept):
                continue
            predicate, concept = predicates_of(said, things)[0]
            alike = [
                other for other in self._scene.relations if other.source == said.subject and other.concept == concept
            ]
            # People ride one thing at a time, and hold or eat few.
            if (
                concept in map(self._lexicon.predicates.concept, ("riding", "holding", "eating", "flying", "driving"))
                and not alike[1:]
            ):
                for name in self._names(said.subject, said):
                    text = f"What {_is(noun(user))} {name.text} {predicate.text}?"
                    yield Question(text, right, wrong, text, names=[name])

    # Attributes.

    def _attribute(self, statement: Statement, random: Random) -> Iterator[Question | Unasked]:
        item = self._objects[statement.subject]
        own = noun(item)
        if is_absent(statement):
            return
        for name in self._names(statement.subject, statement):
            verb = _is(own)
            fields = {"subject": name.text, "is": verb, "Is": verb.capitalize(), "key": spoken_key(statement)}
            fields |= {"their": self._things.their(item.concept, verb == "are")}
            if question := self._about_value(statement, fields, name, random):
                yield question

    def _about_value(self, statement: Statement, fields: dict[str, str], name: Name, random: Random) -> Question | None:
        values, template = self._lexicon.values, {} if statement.is_loose else template_of(statement)
        value, held = statement.values[0], [a.concept for a in self._objects[statement.subject].attributes]
        asks, accepted, right = template.get("asks"), list[str](), value
        either, stem = template.get("either", "{Is} {subject} {options}?"), template.get("stem")
        if values.is_color(statement.concepts[0]) and "among" not in template:
            colors = [values.lineage(concept)[-1][0] for concept in held if values.is_color(concept)]
            near = {each for color in colors for row in _NEIGHBOURS if color in row.split() for each in row.split()}
            wrong = [color for color in _COLORS if color not in near and color not in colors]
            if statement.is_loose:  # one of several colours
                either, stem = (
                    "Which color can you see on {subject}, {options}?",
                    "Which color can you see on {subject}?",
                )
        elif "among" in template:
            wrong = [w for w in template["among"] if not any(self._are_near(values.concept(w), c) for c in held)]
            if "{a_value}" in template["says"]:
                right, wrong = indefinite(value), list(map(indefinite, wrong))
        elif found := self._things.value_set(statement.concepts[0]):
            others = {each.own for concept in held if (each := self._things.value_set(concept))}
            wrong = [each for each in found.among if each not in others]
            is_alone = len(others.intersection(found.among)) == 1
            asks = (asks if "before" not in template else None) or (found.asks if is_alone else None)
            right, accepted = (value if asks else found.own), [found.own, *found.also]
        elif statement.concepts[0][0].isdecimal() and statement.key_concept[-1:] == ("count",):
            wrong = [str(number) for number in range(1, 7) if str(number) not in statement.values]
        else:
            wrong = []
        if not asks and not wrong:
            return None
        stem = stem or asks or ("What {is} {subject} doing?" if is_activity(right) else "Which describes {subject}?")
        return Question(
            stem.format(**fields),
            right,
            random.sample(wrong, len(wrong)),
            asks and asks.format(**fields),
            lambda options: str(either.format(**fields, options=_or(options))),
            named=2 if right in (*_POSTURES, "front", "side", "rear") else 1,
            accepted=accepted,
            names=[name],
        )

    def _are_near(self, first: Phrase, second: Phrase) -> bool:
        values = self._lexicon.values
        tops = {values.concept("suit"), values.concept("sweater"), values.concept("jacket"), values.concept("shirt")}
        roots = {values.lineage(first)[-1], values.lineage(second)[-1]}
        return len(roots) == 1 or not set(first).isdisjoint(second) or (roots <= tops and ("shirt",) not in roots)

    # Relations.

    def _relation(self, statement: Statement, random: Random) -> Iterator[Question | Unasked]:
        if statement.target is None or statement.target == statement.subject:
            return
        for predicate, concept in predicates_of(statement, self._things):
            lineage = self._lexicon.predicates.lineage(concept)
            found = [
                (direction, side)
                for direction in _DIRECTIONS
                for side, text in enumerate(direction.predicates)
                if self._lexicon.predicates.concept(text) in lineage
            ]
            if found:
                yield from self._direction(statement, *found[0])
            else:
                yield from self._contact(statement, predicate, concept, random)

    def _pairs(self, statement: Statement, axis: int | None = None) -> Iterator[tuple[Name, Name]]:
        subject, target = statement.about
        for first, second in product(self._names(subject, statement, axis), self._names(target, statement, axis)):
            # A name that speaks of the other end would hint at how the two relate.
            if not any(end in used.about for name, end in ((first, target), (second, subject)) for used in name.uses):
                yield first, second

    def _direction(self, statement: Statement, direction: _Direction, side: int) -> Iterator[Question | Unasked]:
        subject, target = statement.about
        concepts = [self._objects[end].concept for end in statement.about]
        if any(self._things.is_a(concept, "surroundings") for concept in concepts) and direction.axis is not None:
            yield "obvious"
            return
        if all(self._things.is_scenery(concept) for concept in concepts):
            return  # two regions seldom keep to their sides
        if direction.axis is not None and not self._is_plain(subject, target, direction.axis, side):
            return

        def asked(ends: Sequence[int], names: Sequence[Name], side: int, **rest: object) -> Question:
            verb = _is(noun(self._objects[ends[0]]))
            text = f"{verb.capitalize()} {names[0].text} {direction.wording} {names[1].text}?"
            right, wrong = direction.options[side], direction.options[1 - side]
            return Question(text, right, [wrong], either=lambda _: text, names=names, **rest)  # type: ignore[arg-type]

        for names in self._pairs(statement, direction.axis):
            opposite = asked((target, subject), names[::-1], 1 - side), direction.predicates[1 - side]
            yield asked(statement.about, names, side, opposite=opposite if len(statement.values) == 1 else None)

    def _is_plain(self, subject: int, target: int, axis: int, side: int) -> bool:
        """Whether the boxes, if any, leave no doubt that the subject is on that side."""
        first, second = map(self._referrer.box, (target, subject) if side else (subject, target))
        if not first or not second:
            return True
        shortest = min(first[axis + 2] - first[axis], second[axis + 2] - second[axis])
        overlap, gap = first[axis + 2] - second[axis], centre(second, axis) - centre(first, axis)
        is_within = max(share_inside(first, second), share_inside(second, first)) > 0.7
        return overlap <= 0.5 * shortest and gap >= 0.03 * self._referrer.length(axis) and not is_within

    def _contact(
        self, statement: Statement, predicate: Predicate, concept: Phrase, random: Random
    ) -> Iterator[Question | Unasked]:
        things, known = self._things, self._lexicon.predicates
        subject, target = (self._objects[end] for end in statement.about)
        group = things.group(target.concept)
        is_clothing = bool(group and group.name in ("tops", "legwear", "footwear"))
        is_of_part = predicate.text == "part of" or things.is_part(target.concept) or things.is_part(subject.concept)
        if predicate.is_finite or is_clothing or is_of_part:
            yield "obvious"
            return
        is_being, general = things.is_being(subject.concept), " ".join(known.lineage(concept)[-1])
        (verb, _, rest), be = predicate.text.partition(" "), _is(noun(subject))
        is_riding, action = concept == known.concept("riding"), things.action(concept)
        is_action = is_activity(verb) and (is_riding or not rest) and verb not in action.get("vague", ())
        is_action &= not things.is_scenery(target.concept) and (is_being or "vague" not in action)
        for names in self._pairs(statement):
            if all(name.axes for name in names):
                continue  # two places and a preposition are hard to follow
            first, second = (name.text for name in names)
            start = f"{be.capitalize()} {first} {{}}"
            if is_being and rest and verb in (*_POSTURES, "walking", "running"):
                wrong = [other for other in _POSTURES if other != verb and (verb in _POSTURES or other != "standing")]
                stem, either = f"What {be} {first} doing {rest} {second}?", _filling(f"{start} {rest} {second}?")
                yield Question(stem, verb, wrong, either=either, named=2, names=names)
            elif is_action:
                wrong = [other for other in action["wrong"] if not known.grade(concept, known.concept(other))]
                link = "to" if things.is_being(target.concept) and not is_riding else "with"
                text, either = f"What {be} {first} doing {link} {second}?", _filling(f"{start} {second}?")
                # Nobody is said to do something with a hat.
                asked = None if verb == "wearing" else text
                accepted = [verb, *action.get("right", [])]
                yield Question(text, verb, random.sample(wrong, len(wrong)), asked, either, 1, accepted, names)
            elif general in ("on", "in", "beside") and (options := self._places(subject, target, general)):
                stem, either = f"Where {be} {first} in relation to {second}?", _filling(f"{start} {second}?")
                accepted = (
                    ["on", "in"] if things.is_a(target.concept, "places", "shallow") and general != "beside" else []
                )
                yield Question(stem, options[0], options[1:], either=either, named=2, accepted=accepted, names=names)

    def _places(self, subject: SceneObject, target: SceneObject, general: str) -> list[str]:
        """The right preposition, and then those that it excludes."""
        things, right = self._things, {"beside": "next to"}.get(general, general)
        if (
            things.is_a(target.concept, "surroundings")
            or things.is_worn(subject.concept)
            or things.is_worn(target.concept)
        ):
            return []
        if things.is_a(target.concept, "places"):
            is_water = self._lexicon.labels.grade(("water",), target.concept) == TOP_GRADE
            return (
                []
                if things.is_scenery(subject.concept)
                else [right, "next to" if general != "beside" else "in" if is_water else "on"]
            )
        if things.is_being(target.concept) or things.is_scenery(subject.concept):
            return []
        if things.is_a(target.concept, "shallow") and general != "beside":
            return ["on", "under", "next to"]
        group = things.group(target.concept)
        is_hollow = bool(group and (group.kind == "vehicle" or group.name in ("buildings", "tableware")))
        is_hollow &= not things.is_a(target.concept, "shallow") and target.concept[-1] not in ("motorcycle", "bicycle")
        if general == "in":
            return ["in", "under", "next to"] if not things.is_being(subject.concept) else ["in", "next to"]
        third = (
            "under" if things.is_a(target.concept, "raised") or general == "on" else "inside" if is_hollow else "under"
        )
        return [right, "next to" if general == "on" else "on top of", third]


def count_question(label: str, number: int, random: Random) -> Question:
    """The wrong numbers lie on either side at random, so that the right one is no likelier to be in the middle."""
    start = max(number - random.randrange(4), 0)
    wrong = [number_word(other) for other in range(start, start + 4) if other != number]
    text = f"How many {as_plural(label)} are there?"
    return Question(text, number_word(number), random.sample(wrong, len(wrong)), text)


def _filling(template: str) -> Callable[[Sequence[str]], str]:
    """A name may hold braces, so the template is not formatted."""
    return lambda options: _or(options).join(template.rsplit("{}", 1))
