"""From the name of a judge of images to a ready one."""

from collections.abc import Sequence
from dataclasses import dataclass

from sgcore.lexicon import default_lexicon
from sgcore.queries import ImageJudge, JudgeAnswer, JudgeQuery
from sgeval import presets
from sgeval.extractors.settings import Settings
from sgeval.models import ReadyVlm, open_vlm
from sgeval.panel.graph_judge import GRAPH, GraphJudge
from sgeval.panel.vlm_judge import VlmJudge
from sgeval.served.endpoint import is_served


@dataclass(frozen=True)
class ReadyImageJudge:
    judge: ImageJudge
    signature: str
    models: dict[str, dict[str, str]]
    threads: int = 1

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        return self.judge.ask(queries)


def prepare_image_judge(name: str, settings: Settings) -> ReadyImageJudge:
    if name != GRAPH:
        return _vlm_judge(open_vlm(name, settings.device, settings.dtype))
    extractor, lexicon = presets.prepare_extractor(settings), default_lexicon()
    fallback = _vlm_judge(_vlm_of(extractor))
    parts = extractor.fingerprint, lexicon.digest[:12], extractor.extraction
    return ReadyImageJudge(
        GraphJudge(extractor, fallback.judge, lexicon),
        f"{GRAPH}({','.join(filter(None, parts))})+{fallback.signature}",
        extractor.models | fallback.models,
    )


def _vlm_judge(ready: ReadyVlm) -> ReadyImageJudge:
    judge = VlmJudge(ready.vlm, ready.signature, not is_served(ready.name))
    return ReadyImageJudge(judge, ready.signature, {"judge": ready.record}, ready.concurrency)


def _vlm_of(ready: presets.ReadyExtractor) -> ReadyVlm:
    """A local one is shared, so that it is loaded once. The extractor's served one would end the run on a fault."""
    settings, model = ready.settings, ready.models["vlm"]
    if is_served(settings.vlm):
        return open_vlm(settings.vlm, settings.device, settings.dtype)
    return ReadyVlm(ready.extractor.vlm, model["name"], model["revision"], ready.vlm_settings)
