"""The whole evaluator against human graphs: each photo is taken for a drawing of its own graph, and of false ones."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from sgcore.errors import InputError
from sgcore.facts import PASS_GRADE, PASS_MARK, Side
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.lexicon import Lexicon
from sgcore.protocols import KINDS
from sgcore.suite import SuiteFact
from sgeval.audit.controls import colors_in, swapped, without_sides
from sgeval.audit.findings import Findings, sign, warn_of_few
from sgeval.audit.passes import work_through
from sgeval.audit.photos import photos_by_path
from sgeval.audit.sampling import Sample
from sgeval.benchmarks.scenegraph.build import build_suite
from sgeval.benchmarks.scenegraph.generation import DrawnFacts
from sgeval.benchmarks.scenegraph.sides import is_about_sides
from sgeval.cache import ReplyCache
from sgeval.extractors import views
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import make_plan
from sgeval.extractors.reach import Reach
from sgeval.matching.refined import RefinedMatcher
from sgeval.metrics.bootstrap import estimate_ratios
from sgeval.metrics.means import ratio
from sgeval.presets import ReadyExtractor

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

    def run(self, ready: ReadyExtractor) -> Findings:
        def asked(name: str) -> object:
            return [_content(graph) for graph in self._references(name).values()], self._lexicon.digest

        cache = ReplyCache("facts", ready.fingerprint)
        done = work_through(self._photos, lambda name, image: self._extract(ready, name, image), cache, asked)
        reach = None if ready.extraction == "guided" else Reach(self._lexicon, ready.settings.vocabulary)
        drawn = DrawnFacts(self._lexicon, reach)
        # What a failed photo holds counts as missed, or failing on hard photos would raise the figures.
        tallies = [self._tally(name, done.results.get(name, {}), drawn) for name in self._photos]
        sums = np.array([[[sum(tally[key]), len(tally[key])] for key in TITLES] for tally in tallies], dtype=float)
        metrics = estimate_ratios(
            sums, lambda totals: dict(zip(TITLES, ratio(totals[..., 0], totals[..., 1]).T, strict=True))
        )
        sizes = dict(zip(TITLES, sums[..., 1].sum(axis=0).astype(int).tolist(), strict=True))
        parts = {"extractor": ready.fingerprint, "matcher": RefinedMatcher.name, "lexicon": self._lexicon.digest[:12]}
        return Findings(
            audit="facts",
            signature=sign(
                list(map(_content, self._graphs.values())), parts | {"extraction": ready.extraction or "blind"}
            ),
            models=ready.models,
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

    def _extract(self, ready: ReadyExtractor, name: str, image: Image) -> dict[str, Any]:
        references, extractor = self._references(name), ready.extractor
        images = dict.fromkeys(references, image) | {"grey": views.blank(image.size)}
        if not isinstance(extractor, GuidedExtractor):
            # Stored segments are of the photo, so there is nothing that they would say of a grey image.
            [seen], blank = extractor.extract({name: image}), {} if ready.depends_on_ids else {"grey": images["grey"]}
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

    def _tally(self, name: str, stored: Mapping[str, Any], drawn: DrawnFacts) -> dict[str, list[float]]:
        references = self._references(name)

        def outcomes(use: str, reference: Graph | None = None) -> list[Outcome]:
            if use not in stored and use != "own":
                return []
            suite = build_suite([reference or references[use]], self._lexicon)
            drawing = Graph.model_validate(stored[use]) if stored else Side.no_output("unreadable_image")
            findings, _ = drawn.find(suite.graphs[0], suite.facts, drawing)
            return [(fact, found.side, found.confidence) for fact, found in zip(suite.facts, findings, strict=True)]

        def is_color(fact: SuiteFact) -> bool:
            return fact.kind == "attribute" and bool(colors_in(fact.gold, self._lexicon))

        def is_relation(fact: SuiteFact) -> bool:
            return fact.kind == "relation"

        own, false = outcomes("own", references["grey"]), outcomes("swapped")
        sides = [o for o in outcomes("own") if all(is_about_sides(gold, self._lexicon) for gold in o[0].gold)]
        verdicts = [
            (confidence >= _SURE, ((g.score or 0) >= PASS_MARK) == is_true)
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
    return [(g.score or 0) >= PASS_MARK for fact, g, _ in outcomes if concerns(fact) and g.status == "scored"]
