"""A judge that answers from the image's scene graph where it can."""

from collections.abc import Sequence
from pathlib import Path

from sgcore.graph import Graph
from sgcore.hashing import digest_file
from sgcore.lexicon import Lexicon
from sgcore.queries import ImageJudge, JudgeAnswer, JudgeQuery
from sgeval.benchmarks.claims.checking import ClaimChecker
from sgeval.benchmarks.claims.guided import MOST_COUNTED, GuidedClaimChecker, as_reference
from sgeval.benchmarks.claims.reading import Claim, read_claim
from sgeval.extracting import Source, extract_batch
from sgeval.extractors.guided.plan import Plan, make_plan
from sgeval.matching.scene import read_scene
from sgeval.presets import ReadyExtractor

GRAPH = "graph"


class GraphJudge:
    """Guided, it extracts a graph for each claim, so that no answer depends on which other queries were put.

    Blind, it extracts an image once, and only if some claim about it is within the extractor's reach.
    """

    def __init__(self, extractor: ReadyExtractor, fallback: ImageJudge, lexicon: Lexicon) -> None:
        self._extractor, self._fallback, self._lexicon = extractor, fallback, lexicon
        self._checker = ClaimChecker(lexicon)
        self.graphs: dict[str, Graph] = {}

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        verdicts = list(map(self._settle, queries))
        rest = iter(self._fallback.ask([q for q, verdict in zip(queries, verdicts, strict=True) if verdict is None]))
        return [
            next(rest) if verdict is None else JudgeAnswer(GRAPH, "yes" if verdict else "no") for verdict in verdicts
        ]

    def _settle(self, query: JudgeQuery) -> bool | None:
        if (claim := read_claim(query.claim, self._lexicon) if query.claim else None) is None:
            return None
        if self._extractor.extraction == "guided":
            return self._settle_guided(claim, query.images[0]) if claim.count <= MOST_COUNTED else None
        graph = self._graph(query.images[0]) if self._checker.is_in_reach(claim) else None
        # A graph with nothing in it says more about the extractor than about the picture.
        return self._checker.check(claim, read_scene(graph, self._lexicon)) if graph and graph.nodes else None

    def _settle_guided(self, claim: Claim, path: Path) -> bool | None:
        graph = self._graph(path, make_plan(as_reference(claim, self._lexicon), self._lexicon))
        if graph is None:
            return None
        return GuidedClaimChecker(self._lexicon, graph).check(claim, read_scene(graph, self._lexicon))

    def _graph(self, path: Path, plan: Plan | None = None) -> Graph | None:
        """Of an image that gives no graph, the fallback says what it can."""
        name = digest_file(path)[:16] + (f"-{plan.digest}" if plan else "") if path.is_file() else ""
        if name and name not in self.graphs:
            for graph in extract_batch(self._extractor, {name: Source(path, plan)}).graphs:
                self.graphs[name] = graph.model_copy(update={"image": str(path.resolve())})
        return self.graphs.get(name)
