"""Settling a claim from a graph that was extracted for that claim."""

from sgcore.graph import NO_KEY, Edge, Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.words import Phrase
from sgeval.benchmarks.claims.checking import ClaimChecker
from sgeval.benchmarks.claims.reading import Claim, Thing
from sgeval.extractors.attribute_keys import COLOR_KEY
from sgeval.extractors.guided.names import Names
from sgeval.extractors.guided.plan import Identity, attribute_identity, check_identity, relation_identity
from sgeval.matching.scene import Scene, SceneObject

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
