"""From the name of an image-text model to a ready one."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from sgcore.ids import digest_json
from sgcore.protocols import Vlm
from sgcore.responses import SAMPLING_SEED
from sgeval.models.cache import CachedVlm, ReplyCache
from sgeval.models.served.endpoint import Endpoint, is_served


@dataclass(frozen=True)
class ReadyVlm:
    """`settings` are those that change its replies, and `concurrency` is how many callers it takes at once."""

    vlm: Vlm
    name: str
    revision: str
    settings: dict[str, JsonValue] = field(default_factory=dict)
    concurrency: int = 1
    cache: ReplyCache | None = None

    @property
    def record(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision}

    @property
    def signature(self) -> str:
        """Without the place: a model that moves to another server is the same model."""
        identity = self.revision if is_served(self.name) else f"{self.name}@{self.revision[:12]}"
        return f"{identity}/{digest_json(self.settings)[:6]}" if self.settings else identity


def open_vlm(
    name: str,
    device: str,
    dtype: str,
    *,
    tiling: bool = False,
    packed: bool = True,
    scores: bool = False,
    seed: int | None = None,
) -> ReadyVlm:
    """Weights load on first use. `scores` is for the extractor: log-probabilities if any, and no failed replies.

    `seed` counts only for a served model that samples: local ones never do.
    """
    if is_served(name):
        from sgeval.models.served.chat import ServedVlm

        endpoint = Endpoint.read(name)
        seed = seed if endpoint.is_sampled else None
        # Replies that were kept with no seed are those of the default, 0.
        cache = ReplyCache(str(endpoint), endpoint.revision, endpoint.reply_settings, *([seed] if seed else []))
        served = ServedVlm(endpoint, cache, strict=scores, seed=seed)
        chosen = endpoint.reply_settings | ({"logprobs": served.uses_logprobs} if scores else {})
        chosen |= {} if seed is None else {SAMPLING_SEED: seed}
        revision = "/".join(filter(None, ("served", endpoint.model, endpoint.revision)))
        return ReadyVlm(served, str(endpoint), revision, chosen, endpoint.concurrency, cache)
    from sgeval.models.local.checkpoints import find_checkpoint
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.local.vlm import LocalVlm

    placement, checkpoint = choose_placement(device, dtype), find_checkpoint(name)
    settings: dict[str, JsonValue] = {"dtype": placement.dtype_name, "tiling": tiling}
    cache = ReplyCache(checkpoint.revision, settings)
    vlm = CachedVlm(LocalVlm(checkpoint, placement, tiling, packed), cache)
    return ReadyVlm(vlm, checkpoint.name, checkpoint.revision, settings, cache=cache)
