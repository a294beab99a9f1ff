"""What a text says of an image, however it was read, and the graph of that."""

from dataclasses import dataclass, field
from itertools import pairwise

from sgcore.english import as_singular, is_plural
from sgcore.facts import TOP_GRADE
from sgcore.graph import NO_KEY, Edge, Graph, Node
from sgcore.lexicon import Lexicon

# More than this cannot be counted in an image, by a detector or by a person at a glance.
MOST_COUNTED = 20


@dataclass(eq=False)
class Thing:
    """`number` is set where the text states one, and is 0 for what must be absent."""

    label: str
    attributes: list[str] = field(default_factory=list)
    number: int | None = None


@dataclass
class Description:
    """`unused` is what the text or its annotations say that became no fact."""

    things: list[Thing] = field(default_factory=list)
    relations: list[tuple[Thing, str, Thing]] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)

    def as_graph(self, item: str, prompt: str, lexicon: Lexicon, category: str | None = None) -> Graph:
        """A stated number gives that many nodes. Each subject is related to one of several objects, in turn."""
        nodes, ids, unused = list[Node](), dict[Thing, list[str]](), list(self.unused)
        for thing in self.things:
            if (thing.number or 0) > MOST_COUNTED:
                unused.append(str(thing.number))
            size = 1 if thing.number is None or thing.number > MOST_COUNTED else thing.number
            label = as_singular(thing.label) if size == thing.number else thing.label
            attributes = {NO_KEY: list(dict.fromkeys(thing.attributes))} if thing.attributes else {}
            ids[thing] = [f"n{len(nodes) + number + 1}" for number in range(size)]
            nodes += [Node(id=name, label=label, attributes=attributes) for name in ids[thing]]
        edges = []
        for subject, predicate, target in self.relations:
            sources, targets = ids[subject], ids[target]
            size = max(len(sources), len(targets)) if sources and targets else 0
            pairs = [(sources[n % len(sources)], targets[n % len(targets)]) for n in range(size)]
            pairs = list(pairwise(sources)) if subject is target else pairs
            edges += [Edge(source=source, target=end, relation=predicate) for source, end in pairs]
            unused += [] if pairs else [predicate]
        counts = self._counts(lexicon, unused)
        return Graph(
            format=Graph.newest_format,
            id=item,
            prompt=prompt,
            category=category,
            nodes=nodes,
            edges=edges,
            counts=counts or None,
            unused=unused or None,
        )

    def _counts(self, lexicon: Lexicon, unused: list[str]) -> dict[str, int]:
        """Of a whole class: two red cars and a blue one are three cars. "No red cars" allows others, so is no count."""
        labels, counts = lexicon.labels, dict[str, int]()
        for thing in (thing for thing in self.things if thing.number is not None and thing.number <= MOST_COUNTED):
            concept = labels.concept(thing.label)
            kin = [other for other in self.things if labels.grade(concept, labels.concept(other.label)) == TOP_GRADE]
            total = sum(1 if other.number is None else other.number for other in kin)
            is_open = any(other.number is None and is_plural(other.label) for other in kin) or total > MOST_COUNTED
            if is_open or (thing.number == 0 and (total or thing.attributes)):
                unused.append(" ".join([str(thing.number or "no"), *thing.attributes, thing.label]))
            elif not any(labels.concept(name) == concept for name in counts):
                counts[as_singular(thing.label)] = total
        return counts
