"""Labelled scene graphs, cut down to what our vocabulary can say."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sgcore.errors import InputError
from sgcore.formats import openpsg
from sgcore.graph import Graph, Node
from sgcore.graph_files import iter_with_formats
from sgcore.io.text_files import packaged_table
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.concepts import Concepts
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES
from sgcore.lexicon.words import Phrase
from sgcore.wording import Notes, count_of, some_of
from sgeval.audit.findings import Sample

# Other data sets' labels and predicates as ours: the nearest of our words that the word is, or is a kind of.

TABLE = packaged_table("sgeval.audit", "label_mapping")

_LEXICON = default_lexicon()


def _ours(concepts: Concepts, names: tuple[str, ...], others: dict[str, str]) -> dict[Phrase, str]:
    return {concepts.concept(word): name for word, name in ({name: name for name in names} | others).items()}


_CLASSES = _ours(_LEXICON.labels, CLASSES, TABLE["labels"])
_PREDICATES = _ours(_LEXICON.predicates, PREDICATES, TABLE["predicates"])


@cache
def our_label(label: str) -> str | None:
    if label in CLASSES:
        return label
    lineage = _LEXICON.labels.lineage(_LEXICON.labels.concept(label))
    return next((_CLASSES[kind] for kind in lineage if kind in _CLASSES), None)


@cache
def our_predicate(predicate: str) -> tuple[str, bool] | None:
    """Also whether the two objects change places, as they do when "behind" becomes "in front of"."""
    for kind in _LEXICON.predicates.lineage(_LEXICON.predicates.concept(predicate)):
        for concept, backwards in ((kind, False), _LEXICON.predicates.oriented(kind)):
            if concept in _PREDICATES:
                return _PREDICATES[concept], backwards
    return None


def is_symmetric(predicate: str) -> bool:
    return _LEXICON.predicates.is_symmetric(_LEXICON.predicates.concept(predicate))


def is_kind_of(predicate: str, general: str) -> bool:
    """Every predicate is a kind of itself. What it only implies, as "on" implies "over", does not count."""
    predicates = _LEXICON.predicates
    return predicates.concept(general) in predicates.lineage(predicates.concept(predicate))


def are_alike(label: str, other: str) -> bool:
    """One is a kind of the other, as a house is of a building."""
    return _LEXICON.labels.overlap(_LEXICON.labels.concept(label), _LEXICON.labels.concept(other))


class Triple(NamedTuple):
    """The ends are positions among the scene's objects."""

    source: int
    target: int
    predicate: str

    def spelled_once(self) -> "Triple":
        turned = is_symmetric(self.predicate) and self.source > self.target
        return Triple(self.target, self.source, self.predicate) if turned else self


@dataclass(frozen=True)
class LabelledScene:
    graph: Graph
    objects: list[Node]
    triples: list[Triple]


@dataclass
class RelationLabels:
    """`exact` says that the labellers had our predicates to choose from, so that only the same one is right."""

    scenes: list[LabelledScene] = field(default_factory=list)
    exact: bool = True
    images: int = 0
    relations: int = 0
    unmapped_labels: Counter[str] = field(default_factory=Counter)
    unmapped_predicates: Counter[str] = field(default_factory=Counter)
    unplaced: int = 0
    notes: Notes = field(default_factory=Notes)

    def add(self, graph: Graph) -> None:
        """A relation that is left out is counted once, under the first reason that holds."""
        nodes = {node.id: node for node in graph.nodes}
        objects = [
            node.model_copy(update={"label": label})
            for node in graph.nodes
            if (label := our_label(node.label)) and (node.box or node.mask)
        ]
        places = {node.id: place for place, node in enumerate(objects)}
        triples: list[Triple] = []
        for edge in graph.edges:
            ends = edge.source, edge.target
            if foreign := [nodes[end].label for end in ends if not our_label(nodes[end].label)]:
                self.unmapped_labels[foreign[0]] += 1
            elif not (mapped := our_predicate(edge.relation)):
                self.unmapped_predicates[edge.relation] += 1
            elif edge.source == edge.target or not places.keys() >= set(ends):
                self.unplaced += 1
            else:
                source, target = ends[::-1] if mapped[1] else ends
                triples.append(Triple(places[source], places[target], mapped[0]))
        self.images += 1
        self.relations += len(graph.edges)
        if distinct := list({triple.spelled_once(): triple for triple in triples}.values()):
            self.scenes.append(LabelledScene(graph, objects, distinct))

    def counts(self) -> dict[str, int]:
        left_out = {
            "label_unmapped": self.unmapped_labels.total(),
            "predicate_unmapped": self.unmapped_predicates.total(),
            "without_two_boxes": self.unplaced,
        }
        used = sum(len(scene.triples) for scene in self.scenes)
        return {
            "images_read": self.images,
            "images": len(self.scenes),
            "relations_read": self.relations,
            **left_out,
            "repeated": self.relations - sum(left_out.values()) - used,
            "relations": used,
        }

    def warnings(self) -> list[str]:
        return self.notes.messages() + [
            f"left out {count_of(words.total(), 'relation')} with a {kind} that maps to none of ours: "
            + some_of([f"{word} ({count})" for word, count in words.most_common()], 8)
            for kind, words in (("label", self.unmapped_labels), ("predicate", self.unmapped_predicates))
            if words
        ]


def read_labels(path: Path, form: str | None, sample: Sample) -> RelationLabels:
    """Read twice, so that only the chosen images are held, and only their masks decoded."""
    labels = RelationLabels()
    forms = {graph.id: found for found, graph in iter_with_formats(path, form, Notes(), masks_of=()) if graph.edges}
    if not forms:
        raise InputError(f"{path}: holds no relations. Pass OpenPSG, GQA or VRD annotations.")
    labels.exact = set(forms.values()) == {"openpsg"}
    # A trained relation model has seen the other images.
    if labels.exact and path.is_file() and (held_out := forms.keys() & openpsg.test_image_ids(path)):
        labels.notes.add(f"{path}: only the {count_of(len(held_out), 'image')} in its test_image_ids can be chosen")
        forms = {name: forms[name] for name in held_out}
    chosen = set(sample.choose(forms))
    for _, graph in iter_with_formats(path, form, labels.notes, masks_of=chosen):
        if graph.id in chosen:
            labels.add(graph)
    if not labels.scenes:
        raise InputError(
            f"{path}: none of the {count_of(labels.relations, 'relation')} read is in our vocabulary and between two "
            "objects with boxes. Pass other annotations, or raise --limit."
        )
    labels.scenes.sort(key=lambda scene: scene.graph.id)
    return labels
