"""Settling a claim from a scene graph."""

from sgcore.facts import TOP_GRADE
from sgcore.graph import NO_KEY, Edge, Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import NEAR_GRADE
from sgcore.lexicon.vocabulary import SUPERCATEGORIES, THINGS
from sgcore.lexicon.words import Phrase
from sgeval.benchmarks.claims.reading import Claim, Thing
from sgeval.extractors.attributes import COLOR_KEY
from sgeval.extractors.coverage import LEFT_OF, ExtractorCoverage
from sgeval.extractors.guided.plan import Identity, Names, attribute_identity, check_identity, relation_identity
from sgeval.matching.boxes import is_before
from sgeval.matching.scene import Scene, SceneObject


class ClaimChecker:
    """None means that the graph cannot say. It lists the objects of its classes, but only some of their facts."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._coverage = lexicon, ExtractorCoverage(lexicon)
        self._things = [lexicon.labels.concept(label) for label in THINGS]

    def is_covered(self, claim: Claim) -> bool:
        """The extractor has the very classes named: it finds dogs, but cannot tell a poodle."""
        names = [" ".join(thing.name) for thing in (claim.subject, claim.target) if thing]
        return not any(self._coverage.label(name) or self._coverage.is_finer(name) for name in names)

    def check(self, claim: Claim, scene: Scene) -> bool | None:
        subjects = self._candidates(claim.subject, scene, claim.value)
        targets = self._candidates(claim.target, scene) if claim.target else {}
        if claim.kind == "count":
            return self._check_count(claim, subjects, scene)
        if not subjects or (claim.target and not targets):
            absent = claim.target if subjects and claim.target else claim.subject
            return False if self._lists_all(absent, scene) else None
        if claim.target:
            subjects = {
                one: _both(fits, self._has_target(one, claim, targets, scene)) for one, fits in subjects.items()
            }
        if claim.every and len(set(subjects.values())) > 1:
            return None
        return _any(list(subjects.values()))

    def _lists_all(self, thing: Thing, scene: Scene) -> bool:
        """Not of stuff, whose small regions go unnamed; nor of cars beside a truck, which may be a misnamed one."""
        concept = self._lexicon.labels.concept
        wanted = concept(" ".join(thing.name))
        look_alikes = {
            kind for group in SUPERCATEGORIES.values() if wanted in map(concept, group) for kind in map(concept, group)
        }
        return wanted in self._things and (look_alikes - {wanted}).isdisjoint(item.concept for item in scene.objects)

    def _has_target(self, one: int, claim: Claim, targets: dict[int, bool | None], scene: Scene) -> bool | None:
        return _any([_both(fits, self._relates(one, claim, n, scene)) for n, fits in targets.items() if n != one])

    def _candidates(self, thing: Thing, scene: Scene, value: Phrase = ()) -> dict[int, bool | None]:
        """The objects of the class, and whether each has the values."""
        labels, found = self._lexicon.labels, {}
        for position, item in enumerate(scene.objects):
            if labels.grade(labels.concept(" ".join(thing.name)), item.concept) == TOP_GRADE:
                found[position] = _both(*(self._has(item, wanted) for wanted in filter(None, (*thing.values, value))))
        return found

    def _has(self, item: SceneObject, wanted: Phrase) -> bool | None:
        values = self._lexicon.values
        # A person's colours are those of the clothes, and "is the person red" asks something else.
        own = [a.concept for a in item.attributes if not values.is_color(a.concept) or a.key == "primary_color"]
        grade = max((values.grade(wanted, concept) for concept in own), default=0)
        if grade >= NEAR_GRADE:
            return True
        return False if not grade and any(values.are_rivals(wanted, concept) for concept in own) else None

    def _check_count(self, claim: Claim, subjects: dict[int, bool | None], scene: Scene) -> bool | None:
        if None in subjects.values() or self._lexicon.labels.concept(" ".join(claim.subject.name)) not in self._things:
            return None
        found = sum(map(bool, subjects.values()))
        if found < claim.count and not self._lists_all(claim.subject, scene):
            return None
        # "Are there three cups" is read by some as exactly three, and by others as at least three.
        about = None if found > claim.count else found == claim.count
        verdicts = {"exactly": found == claim.count, "at least": found >= claim.count, "at most": found <= claim.count}
        return verdicts.get(claim.bound, about)

    def _relates(self, one: int, claim: Claim, other: int, scene: Scene) -> bool | None:
        predicates = self._lexicon.predicates
        wanted = predicates.oriented(claim.predicate)
        if wanted[0] == predicates.concept(LEFT_OF):
            left, right = (scene.objects[n].node for n in ((other, one) if wanted[1] else (one, other)))
            return True if is_before(left, right) else False if is_before(right, left) else None
        links = scene.links.get((one, other), ())
        if any(predicates.grade_links(wanted, link) >= NEAR_GRADE for link in links):
            return True
        reversals = (predicates.oriented(concept, not backwards) for concept, backwards in links)
        return False if any(predicates.grade_links(wanted, link) == TOP_GRADE for link in reversals) else None


def _both(*verdicts: bool | None) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def _any(verdicts: list[bool | None]) -> bool | None:
    return True if True in verdicts else None if None in verdicts else False


# Settling a claim from a graph that was extracted for that claim.

# More objects than this are not told apart, and the claim is left to the VLM.
MOST_COUNTED = 20


def as_reference(claim: Claim, lexicon: Lexicon) -> Graph:
    """A count has one object too many, or the search would stop at the very number that is claimed."""

    def node(name: str, thing: Thing, value: Phrase = ()) -> Node:
        attributes: dict[str, list[str]] = {}
        for wanted in filter(None, (*thing.values, value)):
            attributes.setdefault(_key(wanted, lexicon), []).append(" ".join(wanted))
        return Node(id=name, label=" ".join(thing.name), attributes=attributes)

    copies = claim.count + 1 if claim.kind == "count" else 1
    nodes = [node(str(number), claim.subject, claim.value) for number in range(max(copies, 1))]
    if claim.target is None:
        return Graph(id="claim", nodes=nodes)
    edge = Edge(source="0", target="target", relation=" ".join(claim.predicate))
    return Graph(id="claim", nodes=[*nodes, node("target", claim.target)], edges=[edge])


def _key(value: Phrase, lexicon: Lexicon) -> str:
    return COLOR_KEY if lexicon.values.is_color(value) else NO_KEY


class GuidedClaimChecker(ClaimChecker):
    def __init__(self, lexicon: Lexicon, graph: Graph) -> None:
        super().__init__(lexicon)
        self._verdicts: dict[Identity, bool | None] = {check_identity(c, lexicon): c.holds for c in graph.checks or ()}

    def _lists_all(self, thing: Thing, scene: Scene) -> bool:
        """Not of a region, nor of a name that may be no object at all, such as "depth"."""
        names, name = Names(self._lexicon), " ".join(thing.name)
        return names.is_known(name) and not names.is_region(name)

    def _has(self, item: SceneObject, wanted: Phrase) -> bool | None:
        key = _key(wanted, self._lexicon)
        return self._verdicts.get(attribute_identity(key, " ".join(wanted), item.node.id, self._lexicon))

    def _relates(self, one: int, claim: Claim, other: int, scene: Scene) -> bool | None:
        ends = (scene.objects[position].node.id for position in (one, other))
        return self._verdicts.get(relation_identity(" ".join(claim.predicate), next(ends), next(ends), self._lexicon))
