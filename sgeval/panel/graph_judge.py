"""A judge that answers from the image's scene graph where it can."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.claims.checking import ClaimChecker
from benchmarks.claims.reading import read_claim
from matching.scene import Scene, read_scene
from sgcore.graph import Graph
from sgcore.hashing import digest_file
from sgcore.lexicon import Lexicon
from sgcore.queries import ImageJudge, JudgeAnswer, JudgeQuery
from sgeval.extracting import extract_batch
from sgeval.presets import ReadyExtractor

GRAPH = "graph"


class GraphJudge:
    """An image is extracted only if some claim about it is within the extractor's reach."""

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
        claim = read_claim(query.claim, self._lexicon) if query.claim else None
        if claim is None or not self._checker.is_in_reach(claim):
            return None
        scene = self._scene(query.images[0])
        # A graph with nothing in it says more about the extractor than about the picture.
        return self._checker.check(claim, scene) if scene and scene.objects else None

    def _scene(self, path: Path) -> Scene | None:
        name = digest_file(path)[:16] if path.is_file() else ""
        if name and name not in self.graphs:
            for graph in extract_batch(self._extractor, {name: path}).graphs:
                self.graphs[name] = graph.model_copy(update={"image": str(path.resolve())})
        # Of an image that gave no graph, the fallback says what it can.
        return read_scene(self.graphs[name], self._lexicon) if name in self.graphs else None
