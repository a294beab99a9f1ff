"""How well one object's attributes, or one pair's relations, bear out another's."""

from collections import defaultdict
from collections.abc import Iterable

from matching.scene import Attribute, Scene
from sgcore.facts import TOP_GRADE
from sgcore.lexicon import Lexicon
from sgcore.words import Phrase

# A predicate on a pair of objects, and whether it runs from the pair's second object to its first.
Link = tuple[Phrase, bool]
Links = tuple[Link, ...]


def links_by_pair(scene: Scene) -> dict[tuple[int, int], Links]:
    """Every related pair, in both orders."""
    links: dict[tuple[int, int], list[Link]] = defaultdict(list)
    for relation in scene.relations:
        links[relation.source, relation.target].append((relation.concept, False))
        if relation.source != relation.target:
            links[relation.target, relation.source].append((relation.concept, True))
    return {pair: tuple(sorted(found)) for pair, found in links.items()}


def grade_attribute(wanted: Attribute, offered: Iterable[Attribute], lexicon: Lexicon) -> int:
    comparable = (other for other in offered if other.key_concept == wanted.key_concept)
    return max((lexicon.values.grade(wanted.concept, other.concept) for other in comparable), default=0)


def grade_link(wanted: Link, offered: Links, lexicon: Lexicon) -> int:
    concept, backwards = wanted
    grade = max((lexicon.predicates.grade(concept, other, way != backwards) for other, way in offered), default=0)
    # A vaguer "beside" is no credit towards "left of" when the pair is also known to be the other way round.
    return 0 if grade < TOP_GRADE and is_reversed(wanted, offered, lexicon) else grade


def is_reversed(wanted: Link, offered: Links, lexicon: Lexicon) -> bool:
    concept, backwards = wanted
    return any(lexicon.predicates.grade(concept, other, way == backwards) == TOP_GRADE for other, way in offered)
