"""The whole evaluator against human graphs: each photo is scored against its own graph, and against false ones."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from sgcore.errors import InputError
from sgcore.facts import PASS_GRADE, PASS_SCORE, Side
from sgcore.graph import Edge, Graph
from sgcore.graph_files import read_graphs
from sgcore.ids import digest_json
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import Phrase
from sgcore.protocols import KINDS
from sgcore.suite import SuiteFact
from sgeval.audit.findings import Findings, Sample, sign, warn_of_few
from sgeval.audit.images import audit_images, photos_by_path
from sgeval.benchmarks.scenegraph.build import facts_of
from sgeval.benchmarks.scenegraph.generation import GenerationScorer
from sgeval.extractors import views
from sgeval.extractors.attributes import COLORS
from sgeval.extractors.coverage import ExtractorCoverage
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import make_plan
from sgeval.extractors.guided.relations import read_rule
from sgeval.matching.boxes import LEFT_OF, is_about
from sgeval.matching.refined import RefinedMatcher
from sgeval.metrics.bootstrap import estimate_ratios, ratio
from sgeval.models.cache import ReplyCache
from sgeval.models.extractor import LoadedExtractor

# Human graphs made false on purpose. An evaluator that accepts them is led by its reference.


def without_sides(graph: Graph, lexicon: Lexicon) -> Graph:
    """Data sets derive left and right from their boxes, and list so many that they would outweigh the rest."""
    return graph.model_copy(update={"edges": [e for e in graph.edges if not is_about(LEFT_OF, e.relation, lexicon)]})


def colors_in(texts: list[str], lexicon: Lexicon) -> list[str]:
    values = lexicon.values
    return [value for text in texts for value in values.stated(text) if values.is_color(values.concept(value))]


def swapped(graph: Graph, lexicon: Lexicon) -> Graph:
    """Its only attributes are wrong colours, and its only relations run the wrong way."""
    names = {node.id: lexicon.labels.lineage(lexicon.labels.concept(node.label))[-1] for node in graph.nodes}

    def hue(color: str) -> Phrase:
        return lexicon.values.lineage(lexicon.values.concept(color))[-1]

    hues = defaultdict[Phrase, set[Phrase]](set)
    for node in graph.nodes:
        hues[names[node.id]] |= {hue(c) for texts in node.attributes.values() for c in colors_in(texts, lexicon)}
    in_photo, nodes = set().union(*hues.values()), []
    for node in graph.nodes:
        # Another object's colour is the harder test. A namesake's would be true.
        wrong = [color for color in COLORS if hue(color) not in hues[names[node.id]]]
        wrong.sort(key=lambda color: (hue(color) not in in_photo, digest_json([graph.id, node.id, color])))
        counts = {key: len(colors_in(texts, lexicon)) for key, texts in node.attributes.items()}
        attributes = {key: wrong[:count] for key, count in counts.items() if count}
        nodes.append(node.model_copy(update={"attributes": attributes, "attribute_scores": {}}))
    predicates, edges = lexicon.predicates, without_sides(graph, lexicon).edges
    true = {(names[e.source], predicates.concept(e.relation), names[e.target]) for e in edges}
    backwards = [
        Edge(source=edge.target, target=edge.source, relation=edge.relation)
        for edge in edges
        if _has_direction(edge.relation, lexicon)
        and (names[edge.target], predicates.concept(edge.relation), names[edge.source]) not in true
    ]
    return graph.model_copy(update={"nodes": nodes, "edges": backwards})


def _has_direction(predicate: str, lexicon: Lexicon) -> bool:
    """ "Near" and "against" are as true either way round."""
    rule, predicates = read_rule(predicate, lexicon), lexicon.predicates
    is_mutual = any(map(predicates.is_symmetric, predicates.lineage(predicates.concept(predicate))))
    return not is_mutual and bool(rule.options or rule.layout.predicate)


# The whole evaluator against human graphs: each photo is taken for a drawing of its own graph, and of false ones.

TITLES = {
    "scored": "Facts that get a score",
    "g": "G of a photo against its own graph",
    **{f"g_{kind}": f"  {kind}s" for kind in KINDS},
    "g_sides": "Left and right, which the other rows leave out",
    "g_other_photo": "Control: G of another photo",
    "g_grey": "Control: G of a grey image",
    "true_colors": "True colours accepted, of objects found",
    "swapped_colors": "Control: swapped colours accepted",
    "true_relations": "True relations accepted, of objects found",
    "swapped_roles": "Control: swapped roles accepted",
    "color_on_box": "Colour on a human box",
    "right_when_sure": "Colour and relation verdicts right, confidence from 0.8",
    "right_when_unsure": "Colour and relation verdicts right, confidence under 0.8",
}
_SURE = 0.8

Outcome = tuple[SuiteFact, Side, float | None]


class FactsAudit:
    def __init__(self, data: Path, images: Path | None, sample: Sample, lexicon: Lexicon) -> None:
        graphs = {graph.id: graph for graph in read_graphs(data) if graph.nodes}
        if not graphs:
            raise InputError(f"{data}: holds no graph with a node. Pass human graphs of photos, such as GQA's.")
        paths = photos_by_path(graphs.values(), data, images)
        present = [name for name, path in paths.items() if path.is_file()]
        self._warnings = [f"{len(paths) - len(present)} of {len(paths)} photos were not found"] * (
            len(present) < len(paths)
        )
        self._photos = {name: paths[name] for name in sample.choose(present)}
        self._graphs, self._lexicon = {name: graphs[name] for name in self._photos}, lexicon
        names = list(self._photos)
        self._other = dict(zip(names, names[1:] + names[:1], strict=True))

    def run(self, loaded: LoadedExtractor) -> Findings:
        def asked(name: str) -> object:
            return [_content(graph) for graph in self._references(name).values()], self._lexicon.digest

        cache = ReplyCache("facts", loaded.signature)
        done = audit_images(self._photos, lambda name, image: self._extract(loaded, name, image), cache, asked)
        coverage = (
            None if loaded.settings.method == "guided" else ExtractorCoverage(self._lexicon, loaded.settings.vocabulary)
        )
        drawn = GenerationScorer(self._lexicon, coverage)
        # What a failed photo holds counts as missed, or failing on hard photos would raise the figures.
        tallies = [self._tally(name, done.results.get(name, {}), drawn) for name in self._photos]
        sums = np.array([[[sum(tally[key]), len(tally[key])] for key in TITLES] for tally in tallies], dtype=float)
        metrics = estimate_ratios(
            sums, lambda totals: dict(zip(TITLES, ratio(totals[..., 0], totals[..., 1]).T, strict=True))
        )
        sizes = dict(zip(TITLES, sums[..., 1].sum(axis=0).astype(int).tolist(), strict=True))
        parts = {"extractor": loaded.signature, "matcher": RefinedMatcher.name, "lexicon": self._lexicon.digest[:12]}
        return Findings(
            audit="facts",
            signature=sign(
                list(map(_content, self._graphs.values())), parts | {"extraction": loaded.settings.method or "blind"}
            ),
            models=loaded.models,
            counts={"images": len(tallies), "facts": sizes["g"]}
            | {key: sizes[key] for key in ("swapped_colors", "swapped_roles", "color_on_box")},
            metrics={key: value for key, value in metrics.items() if sizes[key]},
            warnings=self._warnings + warn_of_few(len(tallies), "image"),
            failures=done.failures,
        )

    def _references(self, name: str) -> dict[str, Graph]:
        own = self._graphs[name]
        plain = without_sides(own, self._lexicon)
        others = (
            {"other": without_sides(self._graphs[self._other[name]], self._lexicon)} if len(self._other) > 1 else {}
        )
        return {"own": own, "swapped": swapped(own, self._lexicon), "grey": plain} | others

    def _extract(self, loaded: LoadedExtractor, name: str, image: Image) -> dict[str, Any]:
        references, extractor = self._references(name), loaded.model
        images = dict.fromkeys(references, image) | {"grey": views.blank(image.size)}
        if not isinstance(extractor, GuidedExtractor):
            # Stored segments are of the photo, so there is nothing that they would say of a grey image.
            [seen], blank = (
                extractor.extract({name: image}),
                {} if loaded.settings.depends_on_ids else {"grey": images["grey"]},
            )
            graphs = {use: seen for use in references if use != "grey"} | {g.id: g for g in extractor.extract(blank)}
            return {use: graph.model_dump(mode="json", exclude_none=True) for use, graph in graphs.items()}
        plans = {use: make_plan(graph, self._lexicon) for use, graph in references.items()}
        found = {g.id: g.model_dump(mode="json", exclude_none=True) for g in extractor.extract(images, plans)}
        return found | {"boxes": self._colors_on_boxes(extractor, references["own"], image)}

    def _colors_on_boxes(self, extractor: GuidedExtractor, graph: Graph, image: Image) -> list[bool]:
        """Whether the one colour that is read is among an object's own."""
        values = self._lexicon.values
        colors = {
            n.id: colors_in([t for texts in n.attributes.values() for t in texts], self._lexicon) for n in graph.nodes
        }
        boxed = graph.model_copy(update={"nodes": [node for node in graph.nodes if node.box and colors[node.id]]})
        return [
            any(values.grade(values.concept(color), values.concept(read)) >= PASS_GRADE for color in colors[node])
            for node, read in extractor.read_colors(image, boxed).items()
        ]

    def _tally(self, name: str, stored: Mapping[str, Any], drawn: GenerationScorer) -> dict[str, list[float]]:
        references = self._references(name)

        def outcomes(use: str, reference: Graph | None = None) -> list[Outcome]:
            if use not in stored and use != "own":
                return []
            graph = reference or references[use]
            facts = facts_of(graph, self._lexicon)
            drawing = Graph.model_validate(stored[use]) if stored else Side.no_output("unreadable_image")
            findings, _ = drawn.find(graph, facts, drawing)
            return [(fact, found.side, found.confidence) for fact, found in zip(facts, findings, strict=True)]

        def is_color(fact: SuiteFact) -> bool:
            return fact.kind == "attribute" and bool(colors_in(fact.gold, self._lexicon))

        def is_relation(fact: SuiteFact) -> bool:
            return fact.kind == "relation"

        own, false = outcomes("own", references["grey"]), outcomes("swapped")
        sides = [o for o in outcomes("own") if all(is_about(LEFT_OF, gold, self._lexicon) for gold in o[0].gold)]
        verdicts = [
            (confidence >= _SURE, ((g.score or 0) >= PASS_SCORE) == is_true)
            for found, is_true in ((own, True), (false, False))
            for fact, g, confidence in found
            if g.status == "scored" and confidence is not None and (is_color(fact) or is_relation(fact))
        ]
        return {
            "scored": [g.score is not None for _, g, _ in own],
            "g": _scores(own),
            **{f"g_{kind}": _scores([o for o in own if o[0].kind == kind]) for kind in KINDS},
            "g_sides": _scores([outcome for outcome in sides if is_relation(outcome[0])]),
            "g_other_photo": _scores(outcomes("other")),
            "g_grey": _scores(outcomes("grey")),
            "true_colors": _accepted(own, is_color),
            "swapped_colors": _accepted(false, is_color),
            "true_relations": _accepted(own, is_relation),
            "swapped_roles": _accepted(false, is_relation),
            "color_on_box": stored.get("boxes", []),
            "right_when_sure": [right for sure, right in verdicts if sure],
            "right_when_unsure": [right for sure, right in verdicts if not sure],
        }


def _content(graph: Graph) -> object:
    return graph.model_dump(mode="json", exclude_none=True, exclude={"image"})


def _scores(outcomes: list[Outcome]) -> list[float]:
    """A fact with no score counts as 0, or declining the hard ones would raise G."""
    return [g.score or 0 for _, g, _ in outcomes]


def _accepted(outcomes: list[Outcome], concerns: Callable[[SuiteFact], bool]) -> list[float]:
    """Of the scored facts whose objects were found: a missing object rejects true and false facts alike."""
    return [(g.score or 0) >= PASS_SCORE for fact, g, _ in outcomes if concerns(fact) and g.status == "scored"]
