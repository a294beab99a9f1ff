"""Local models behind the cache. A reply that is there loads no weights."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from PIL.Image import Image

from sgcore.images import digest_pixels
from sgcore.protocols import Choice, Floats, Judge, JudgeRequest, Reply, Verdict, View, Vlm
from sgeval.cache import ReplyCache


class CachedVlm:
    def __init__(self, vlm: Vlm, cache: ReplyCache) -> None:
        self._vlm, self._cache = vlm, cache

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        """Not kept: only extraction asks this, and its whole graphs are."""
        return self._vlm.score(views)

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        shared = [*map(digest_pixels, images), max_tokens]
        known = {prompt: self._cache.get([shared, prompt]) for prompt in prompts}
        if lacking := [prompt for prompt, reply in known.items() if reply is None]:
            for prompt, reply in zip(lacking, self._vlm.chat(images, lacking, max_tokens), strict=True):
                known[prompt] = {name: value for name, value in asdict(reply).items() if name != "cached"}
                self._cache.put([shared, prompt], known[prompt])
        return [Reply(**known[prompt], cached=prompt not in lacking) for prompt in prompts]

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
