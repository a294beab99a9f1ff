"""Short names for an object, by which a reader of the image finds that one and no other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sgcore.english import indefinite, is_plural, listed, unit_of
from sgcore.lexicon.words import Phrase, words
from sgcore.protocols import Box
from sgeval.benchmarks.scenegraph.sentences import attribute_clause, is_absent, predicates_of, template_of
from sgeval.benchmarks.scenegraph.statements import COLOR, Statement, noun
from sgeval.benchmarks.scenegraph.things import Things
from sgeval.extractors.guided.layouts import area, share_inside
from sgeval.matching.scene import Scene, SceneObject

X, Y = 0, 1
# As shares of the image: a thing too small to be made out, and one so large that it is the one that its name means.
_TINY, _LARGE = 0.0006, 0.04
# How far apart two centres must be, as a share of the image, for one to be plainly further left or higher.
_APART = 0.08
_TOP = words("upper_clothing_color")


class Name(NamedTuple):
    """`axes` are those along which it says where the object is, and `uses` the facts that it states.

    It `needs_reference` if it goes by the reference image's layout, which a prompt does not give.
    """

    text: str
    axes: frozenset[int] = frozenset()
    uses: tuple[Statement, ...] = ()
    needs_reference: bool = False


def centre(box: Box, axis: int) -> float:
    return (box[axis] + box[axis + 2]) / 2


class Referrer:
    """`statements` may describe an object. `unsure` objects are not in the scene, but may be in the image."""

    def __init__(
        self, scene: Scene, statements: Sequence[Statement], unsure: Sequence[SceneObject], things: Things
    ) -> None:
        self.objects, self._scene, self._things = [*scene.objects, *unsure], scene, things
        boxes = [item.node.box for item in self.objects if item.node.box]
        self._size = scene.size or tuple(max([1, *(box[axis + 2] for box in boxes)]) for axis in (X, Y))
        self._knows_size = scene.size is not None or len(boxes) > 2
        self._by_concept = defaultdict[Phrase, list[int]](list)
        for position, item in enumerate(self.objects):
            self._by_concept[item.concept].append(position)
        self.about = defaultdict[int, list[Statement]](list)
        for statement in statements:
            for position in set(statement.about) if statement.kind != "object" else ():
                self.about[position].append(statement)
        self._linked = defaultdict[int, list[int]](list)
        for source, target in scene.links:
            self._linked[source].append(target)
        self.rivals, self.names, self._plain_names = cache(self._rivals), cache(self._names), cache(self._own_names)

    def box(self, position: int) -> Box | None:
        box = self.objects[position].node.box
        return box if box and area(box) > 0 else None

    def share(self, position: int) -> float | None:
        box = self.box(position)
        return area(box) / self._size[X] / self._size[Y] if box else None

    def length(self, axis: int) -> float:
        return self._size[axis]

    def is_tiny(self, position: int) -> bool:
        return (self.share(position) or 1) < _TINY

    def is_large(self, position: int) -> bool:
        return (self.share(position) or 1) >= _LARGE

    def may_have_unlisted_twins(self, position: int) -> bool:
        """A graph without boxes is of a caption or a prompt, and is taken at its word."""
        concept = self.objects[position].concept
        is_many = is_plural(noun(self.objects[position]))
        is_repeated = self._things.is_a(concept, "scattered") or (self._things.is_a(concept, "paired") and not is_many)
        return is_repeated and not self.is_large(position)

    def _rivals(self, position: int) -> list[int]:
        """The other objects that its name could mean. One that is listed twice is not its own rival."""
        own = self.objects[position].concept
        sorts = (found for concept, found in self._by_concept.items() if self._things.alike(own, concept))
        return [other for found in sorts for other in found if other != position and not self._is_same(position, other)]

    def _is_same(self, first: int, second: int) -> bool:
        one, other = self.box(first), self.box(second)
        return bool(one and other and min(share_inside(one, other), share_inside(other, one)) > 0.8)

    def _names(self, position: int) -> list[Name]:
        """The simplest first."""
        own = self._plain_names(position)
        return (
            own
            if own and own[0] == Name(own[0].text)
            else [*self._by_owner(position), *own, *self._by_relation(position)]
        )

    def _own_names(self, position: int) -> list[Name]:
        name, rivals = noun(self.objects[position]), self.rivals(position)
        is_open = self.may_have_unlisted_twins(position)
        if not rivals and not is_open:
            return [Name(f"the {name}")]
        found = (
            []
            if is_open and self._things.is_a(self.objects[position].concept, "scattered")
            else list(self._by_attribute(position, rivals))
        )
        return [*found[:1], *self._by_place(position, rivals), *found[1:], *self._by_size(position, rivals)]

    def _by_attribute(self, position: int, rivals: Sequence[int]) -> Iterator[Name]:
        name = noun(self.objects[position])
        for said in sorted(self.about[position], key=lambda statement: statement.key_concept not in (COLOR, _TOP)):
            if said.kind != "attribute" or is_absent(said) or not all(self._differs(said, rival) for rival in rivals):
                continue
            value, template = listed(said.values), template_of(said)
            if said.key_concept == COLOR or (said.is_loose and " " not in value) or "before" in template:
                yield Name(f"the {value} {name}", uses=(said,))
            elif said.key_concept == _TOP:
                yield Name(f"the {name} in the {value} top", uses=(said,))
            elif not said.is_loose:
                clause = attribute_clause(said, is_plural(name))
                verb, _, rest = clause.partition(" ")
                yield Name(f"the {name} {rest if verb in ('is', 'are') else f'that {clause}'}", uses=(said,))

    def _differs(self, said: Statement, rival: int) -> bool:
        """A value that the graph does not record may well be the same one."""
        values, theirs = self._things.lexicon.values, self.objects[rival].attributes
        if said.key_concept == COLOR:
            held = [a.concept for a in theirs if a.key_concept in (COLOR, ()) and values.is_color(a.concept)]
        elif said.is_loose:
            ours = self._things.value_set(said.concepts[0])
            sets = [found for a in theirs if (found := self._things.value_set(a.concept))]
            others = {found.own for found in sets if ours and found.among == ours.among}
            return bool(ours and others and ours.own not in others)
        else:
            held = [attribute.concept for attribute in theirs if attribute.key_concept == said.key_concept]
        return bool(held) and not any(
            values.lineage(ours)[-1] == values.lineage(other)[-1] or not set(ours).isdisjoint(other)
            for ours in said.concepts
            for other in held
        )

    def region(self, position: int, axis: int = X) -> str | None:
        """Where in the image it plainly is."""
        box, length = self.box(position), self._size[axis]
        if not box or not self._knows_size or box[axis + 2] - box[axis] > 0.6 * length:
            return None
        place = centre(box, axis) / length
        names = ("on the left", "in the middle", "on the right") if axis == X else ("at the top", None, "at the bottom")
        return names[0] if place < 0.36 else names[2] if place > 0.64 else names[1] if 0.4 < place < 0.6 else None

    def _by_place(self, position: int, rivals: Sequence[int]) -> Iterator[Name]:
        name, box = noun(self.objects[position]), self.box(position)
        others = [found for rival in rivals if (found := self.box(rival))]
        if not box or len(others) < len(rivals):
            return
        for axis, ends in ((X, ("leftmost", "rightmost")), (Y, ("upper", "lower"))):
            gaps = [(centre(other, axis) - centre(box, axis)) / self._size[axis] for other in others]
            # A group that holds the object has its centre apart, and is no easier to tell from it.
            is_clear = all(abs(gap) >= _APART for gap in gaps) and all(share_inside(box, o) < 0.7 for o in others)
            region = self.region(position, axis)
            if is_clear and region and all(self.region(rival, axis) != region for rival in rivals):
                yield Name(f"the {name} {region}", frozenset([axis]), needs_reference=True)
            elif is_clear and gaps and (min(gaps) > 0 or max(gaps) < 0) and self._is_ranked(position, axis, len(gaps)):
                yield Name(f"the {ends[max(gaps) < 0]} {name}", frozenset([axis]), needs_reference=True)

    def _is_ranked(self, position: int, axis: int, rivals: int) -> bool:
        """Of two things on the ground, neither is the upper one."""
        item, things = self.objects[position], self._things
        group = things.group(item.concept)
        is_grounded = things.is_being(item.concept) or things.is_scenery(item.concept) or bool(group and group.kind)
        is_one = unit_of(noun(item)) is None and not self.may_have_unlisted_twins(position)
        return is_one and (axis == X or (rivals == 1 and not is_grounded))

    def _by_size(self, position: int, rivals: Sequence[int]) -> Iterator[Name]:
        own, others = self.share(position), [self.share(rival) for rival in rivals]
        is_sure = not self.may_have_unlisted_twins(position) and unit_of(noun(self.objects[position])) is None
        if own and others and is_sure and all(other and own >= 2 * other for other in others):
            yield Name(
                f"the {'largest' if others[1:] else 'larger'} {noun(self.objects[position])}", needs_reference=True
            )

    def owner(self, position: int) -> tuple[int, Statement | None] | None:
        """Who wears it, or what it is a part of, by the graph or else by the boxes."""
        concept, things = self.objects[position].concept, self._things
        if not things.is_worn(concept) and not things.is_part(concept):
            return None
        for said in self.about[position]:
            verb = predicates_of(said, things)[0][0].text if said.target is not None else None
            if said.target == position != said.subject and verb in ("wearing", "have", "with", "in"):
                return said.subject, said
            if said.target is not None and said.subject == position != said.target and verb in ("part of", "worn by"):
                return said.target, said
        box = self.box(position)
        around = [
            other
            for sort, found in self._by_concept.items()
            if (things.is_person(sort) if things.is_worn(concept) else things.is_being(sort))
            for other in found
            if box and (outer := self.box(other)) and share_inside(box, outer) > 0.7
        ]
        return (around[0], None) if len(around) == 1 else None

    def _by_owner(self, position: int) -> Iterator[Name]:
        if not (found := self.owner(position)):
            return
        (owner, said), name = found, noun(self.objects[position])
        if any((theirs := self.owner(rival)) is None or theirs[0] == owner for rival in self.rivals(position)):
            return
        for whose in self._plain_names(owner):
            is_short = whose.text.endswith(noun(self.objects[owner])) and not whose.text.endswith("s")
            link = "worn by" if self._things.is_worn(self.objects[position].concept) else "of"
            text = f"{whose.text}'s {name}" if is_short else f"the {name} {link} {whose.text}"
            uses = (*whose.uses, *filter(None, [said]))
            yield Name(text, whose.axes, uses, whose.needs_reference or said is None)

    def _by_relation(self, position: int) -> Iterator[Name]:
        """Of what is near or behind what, a graph lists too little for that to tell two objects apart."""
        name, things = noun(self.objects[position]), self._things
        # An extractor's relations are too often wrong for that.
        for said in self.about[position] if self.objects[position].node.score is None else ():
            if said.subject != position or said.target in (None, position):
                continue
            assert said.target is not None
            predicate, concept = predicates_of(said, things)[0]
            other = self.objects[said.target]
            general = things.lexicon.predicates.lineage(concept)[-1]
            is_placed = general in (("on",), ("in",)) and not things.is_scenery(other.concept)
            is_done = predicate.has_verb and " " not in predicate.text and not predicate.is_finite
            group = things.group(other.concept)
            is_usual = bool(group and group.name in ("tops", "legwear", "footwear") and self.box(position))
            if (
                (is_placed or is_done)
                and not is_usual
                and not any(self._is_linked(r, other) for r in self.rivals(position))
            ):
                named = (
                    f"the {noun(other)}"
                    if not self.rivals(said.target) and not things.is_worn(other.concept)
                    else indefinite(noun(other))
                )
                yield Name(f"the {name} {predicate.as_modifier} {named}", uses=(said,))

    def _is_linked(self, rival: int, other: SceneObject) -> bool:
        return any(
            self._things.alike(self.objects[end].concept, other.concept)
            and not all(self._things.is_side(link[0]) for link in self._scene.links[rival, end])
            for end in self._linked[rival]
        )
