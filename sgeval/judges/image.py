"""Judges of images: an image-text model, or the scene graph."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import cast

from PIL.Image import Image

from sgcore.errors import ImageError, SgevalError
from sgcore.graph import Graph
from sgcore.ids import digest_file
from sgcore.images import load_image
from sgcore.lexicon import Lexicon, default_lexicon
from sgcore.protocols import ChatModel, Choice, ImageJudge, JudgeAnswer, JudgeQuery, TextGenerator
from sgeval.benchmarks.claims.checking import MOST_COUNTED, ClaimChecker, GuidedClaimChecker, as_reference
from sgeval.benchmarks.claims.reading import Claim, read_claim
from sgeval.extractors.guided.plan import Plan, make_plan
from sgeval.extractors.settings import Settings
from sgeval.matching.scene import read_scene
from sgeval.models.chat_judge import ask_judge
from sgeval.models.extractor import ImageToExtract, LoadedExtractor, extract_batch
from sgeval.models.load import is_local, load_model
from sgeval.models.loaded import Loaded, LoadedModel, raise_if_device_fault

# An image-text model as judge.


class VlmJudge:
    def __init__(self, vlm: ChatModel, name: str, fills_forms: bool = True) -> None:
        """Only a local model can be held to a form. The others are taken to be large enough to follow the prompt."""
        self._vlm, self._name, self._fills_forms = vlm, name, fills_forms

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        alike = groupby(queries, lambda query: (query.images, query.max_tokens, query.form))
        return [answer for _, batch in alike for answer in self._ask_alike(list(batch))]

    def _ask_alike(self, queries: list[JudgeQuery]) -> list[JudgeAnswer]:
        first, images = queries[0], []
        for path in first.images:
            try:
                images.append(load_image(path))
            except ImageError as error:
                return [JudgeAnswer(self._name, error=str(error), unreadable_image=path)] * len(queries)
        try:
            if first.form and self._fills_forms:
                return [JudgeAnswer(self._name, self._fill_in(query, images)) for query in queries]
            prompts, checks = [query.prompt for query in queries], [query.is_usable for query in queries]
            replies = ask_judge(self._vlm, images, prompts, first.max_tokens, checks)
        except SgevalError:
            raise
        except Exception as error:  # one odd image must not end the run
            raise_if_device_fault(error)
            return [JudgeAnswer(self._name, error=f"the judge failed ({type(error).__name__}: {error})")] * len(queries)
        return [JudgeAnswer(self._name, None if reply.fault else reply.text, reply.fault) for reply in replies]

    def _fill_in(self, query: JudgeQuery, images: list[Image]) -> str:
        lines: list[str] = []
        for start, endings in query.form:
            chances = self._vlm.choose(images, Choice(query.prompt, endings, lead="\n".join([*lines, start])))
            lines.append(f"{start} {endings[int(chances.argmax())]}".strip())
        return "\n".join(lines)


# A judge that answers from the image's scene graph where it can.

GRAPH = "graph"


class GraphJudge:
    """Guided, it extracts a graph for each claim, so that no answer depends on which other queries were put.

    Blind, it extracts an image once, and only if some claim about it is one that the extractor covers.
    """

    def __init__(self, extractor: LoadedExtractor, fallback: ImageJudge, lexicon: Lexicon) -> None:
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
        if self._extractor.settings.is_guided:
            return self._settle_guided(claim, query.images[0]) if claim.count <= MOST_COUNTED else None
        graph = self._graph(query.images[0]) if self._checker.is_covered(claim) else None
        # A graph with nothing in it says more about the extractor than about the image.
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
            for graph in extract_batch(self._extractor, [ImageToExtract(name, path, plan)]).graphs:
                self.graphs[name] = graph.model_copy(update={"image": str(path.resolve())})
        return self.graphs.get(name)


def load_image_judge(name: str, settings: Settings) -> Loaded[ImageJudge]:
    if name != GRAPH:
        return _vlm_judge(load_model(name, "chat", device=settings.device, dtype=settings.dtype))
    extractor, lexicon = load_model(settings, "extract"), default_lexicon()
    settings = extractor.settings
    vlm = load_model(settings.vlm, "vlm", device=settings.device, dtype=settings.dtype)
    # A local one is shared, so that it is loaded once. The extractor's served one would end the run on a fault.
    fallback = _vlm_judge(replace(vlm, model=extractor.model.vlm) if is_local(settings.vlm) else vlm)
    parts = extractor.signature, lexicon.digest[:12], settings.method
    signature = f"{GRAPH}({','.join(filter(None, parts))})+{fallback.signature}"
    judge = GraphJudge(extractor, fallback.model, lexicon)
    return LoadedModel(judge, GRAPH, signature, {}, extractor.models | fallback.models)


def _vlm_judge(vlm: Loaded[TextGenerator]) -> Loaded[ImageJudge]:
    judge = VlmJudge(cast(ChatModel, vlm.model), vlm.signature, fills_forms=is_local(vlm.name))
    return LoadedModel(judge, vlm.name, vlm.signature, vlm.settings, {"judge": vlm.models["vlm"]}, vlm.concurrency)
