"""Local models behind the cache. A reply that is there loads no weights."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from PIL.Image import Image

from sgcore.images import digest_pixels
from sgcore.protocols import Choice, Floats, Judge, JudgeRequest, Reply, Verdict, View, Vlm
from sgeval.cache import ReplyCache

# Releases share a cache, and an earlier one fails on any other field. So the raw text has a key of its own.
_KEPT_FIELDS = ("text", "truncated", "withheld", "error")


class CachedVlm:
    def __init__(self, vlm: Vlm, cache: ReplyCache) -> None:
        self._vlm, self._cache = vlm, cache

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        """Not kept: only extraction asks this, and its whole graphs are."""
        return self._vlm.score(views)

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        shared = [*map(digest_pixels, images), max_tokens]
        known = {prompt: reply for prompt in prompts if (reply := self._recall([shared, prompt]))}
        if lacking := [prompt for prompt in dict.fromkeys(prompts) if prompt not in known]:
            for prompt, reply in zip(lacking, self._vlm.chat(images, lacking, max_tokens), strict=True):
                known[prompt] = reply
                self._keep([shared, prompt], reply)
        return [known[prompt] for prompt in prompts]

    def _recall(self, key: list[object]) -> Reply | None:
        fields = self._cache.get(key)
        return Reply(**fields, raw=self._cache.get([*key, "raw"]), cached=True) if fields else None

    def _keep(self, key: list[object], reply: Reply) -> None:
        if reply.raw:
            self._cache.put([*key, "raw"], reply.raw)
        self._cache.put(key, {name: getattr(reply, name) for name in _KEPT_FIELDS})

    def choose(self, images: Sequence[Image], choice: Choice) -> Floats:
        key = [*map(digest_pixels, images), asdict(choice)]
        if (known := self._cache.get(key)) is None:
            known = self._vlm.choose(images, choice).tolist()
            self._cache.put(key, known)
        return np.array(known)


class CachedJudge:
    def __init__(self, judge: Judge, cache: ReplyCache) -> None:
        self._judge, self._cache = judge, cache

    def judge(self, request: JudgeRequest) -> Verdict:
        if known := self._cache.get(asdict(request)):
            return Verdict(**known)
        verdict = self._judge.judge(request)
        self._cache.put(asdict(request), asdict(verdict))
        return verdict
