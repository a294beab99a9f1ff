"""A served image-text model."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from string import ascii_uppercase

import numpy as np
from PIL import Image
from scipy.special import log_softmax, logsumexp

from sgcore.errors import ModelError
from sgcore.hashing import digest_json
from sgcore.protocols import Choice, Floats, Reply, View
from sgeval.cache import ReplyCache
from sgeval.metrics.parsers.choice import read_choice
from sgeval.metrics.parsers.text import final_text
from sgeval.metrics.parsers.yes_no import read_yes_no
from sgeval.served.client import CallError, Client
from sgeval.served.endpoint import Endpoint
from sgeval.served.replies import read_completion
from sgeval.served.requests import Picture, chat_body

_CHOICE_TOKENS = 16
# Log-probabilities: of an option that was not chosen, when only the reply's text is known; and of one beyond the top.
_NOT_CHOSEN, _NOT_LISTED = -5.0, -20.0
_YES_NO = ("Yes", "No")


class ServedVlm:
    """With `strict`, a failed reply is raised: the extractor would take it for a sign that bears no text."""

    def __init__(self, endpoint: Endpoint, cache: ReplyCache, strict: bool, seed: int | None = None) -> None:
        self._endpoint, self._client, self._strict = endpoint, Client(endpoint), strict
        self._cache, self._seed = cache, seed
        # More threads than slots, so that no slot waits while a reply is being stored.
        self._threads = ThreadPoolExecutor(2 * endpoint.concurrency)

    def chat(self, images: Sequence[Image.Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        pictures = self._pictures(images)
        if len(prompts) < 2:
            return [self._ask(pictures, prompt, max_tokens) for prompt in prompts]
        # Encoded here, so that no thread that could be sending waits for it.
        if pictures and not self._cache.get(_key(pictures, prompts[-1], max_tokens)):
            for picture in pictures:
                picture.as_json()
        return list(self._threads.map(lambda prompt: self._ask(pictures, prompt, max_tokens), prompts))

    def choose(self, images: Sequence[Image.Image], choice: Choice) -> Floats:
        return self._choose(self._pictures(images), choice)

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        asked = [(pictures, c) for view in views for pictures in [self._pictures([view.image])] for c in view.choices]
        scores = self._threads.map(lambda pair: self._choose(*pair), asked)
        return [[next(scores) for _ in view.choices] for view in views]

    @cached_property
    def uses_logprobs(self) -> bool:
        """Settled once, by asking, so that the signature can say how options are scored."""
        if self._endpoint.logprobs is not None:
            return self._endpoint.logprobs
        if (known := self._cache.get("offers logprobs")) is None:
            try:
                body = chat_body(
                    self._endpoint, [], "Is ice cold? Reply with one word: yes or no.", _CHOICE_TOKENS, logprobs=True
                )
                reply, candidates = read_completion(self._client.post("/chat/completions", body))
                if reply.error:
                    raise CallError(reply.error)
                known = bool(candidates)
            except CallError as error:
                if error.status is None:
                    raise ModelError(f"{self._endpoint}: {error}. Check that the server is running.") from None
                known = False
            self._cache.put("offers logprobs", known)
        return bool(known)

    def _choose(self, pictures: list[Picture], choice: Choice) -> Floats:
        prompt, labels = _pose(choice)
        logprobs = bool(labels) and self.uses_logprobs
        reply, candidates = self._fetch(
            pictures, prompt, _CHOICE_TOKENS, logprobs, lambda text: _chosen(text, choice.options, labels) is not None
        )
        if reply.fault:
            raise CallError(reply.fault)
        chosen = _chosen(reply.text, choice.options, labels)
        spellings = [
            [p for token, p in candidates.items() if token.strip(" \n*(.").lower() == label.lower()] for label in labels
        ]
        if chosen is None:
            raise CallError(f"the reply {reply.text[:40]!r} names none of the options")
        # The candidates are for the first word, which need not be the choice: "A cat", "No doubt, yes".
        opening = re.findall(r"[^\W_]+", final_text(reply.text).lower())[:1]
        if labels and spellings[chosen] and opening == [labels[chosen].lower()]:
            return np.asarray(log_softmax([logsumexp(found) if found else _NOT_LISTED for found in spellings]))
        return np.asarray(log_softmax(np.where(np.arange(len(choice.options)) == chosen, 0, _NOT_CHOSEN)))

    def _pictures(self, images: Sequence[Image.Image]) -> list[Picture]:
        return [Picture(image, self._endpoint) for image in images]

    def _ask(self, pictures: list[Picture], prompt: str, max_tokens: int) -> Reply:
        reply, _ = self._fetch(pictures, prompt, max_tokens, logprobs=False, is_usable=bool)
        if self._strict and reply.fault:
            raise CallError(reply.fault)
        return reply

    def _fetch(
        self, pictures: list[Picture], prompt: str, max_tokens: int, logprobs: bool, is_usable: Callable[[str], bool]
    ) -> tuple[Reply, dict[str, float]]:
        """A reply of no use is not kept, so that a rerun asks again."""
        key = _key(pictures, prompt, max_tokens, logprobs)
        if (known := self._cache.get(key)) and is_usable(known["text"]):
            return Reply(known["text"], known["truncated"], cached=True, raw=known.get("raw")), known["candidates"]
        # A seed for each request, since with one for all, the replies would be lucky or unlucky together.
        seed = None if self._seed is None else int(digest_json([self._seed, key]), 16) % 2**31
        try:
            body = self._client.post(
                "/chat/completions", chat_body(self._endpoint, pictures, prompt, max_tokens, logprobs, seed)
            )
        except CallError as error:
            return Reply("", withheld="filtered") if error.filtered else Reply("", error=str(error)), {}
        reply, candidates = read_completion(body)
        if logprobs and not candidates and not reply.fault:
            return Reply("", error="the reply has no log-probabilities; add ,logprobs=false to the model's URL"), {}
        if not reply.fault and is_usable(reply.text):
            kept = {"text": reply.text, "truncated": reply.truncated, "raw": reply.raw}
            self._cache.put(key, kept | {"candidates": candidates})
        return reply, candidates


def _key(pictures: list[Picture], prompt: str, max_tokens: int, logprobs: bool = False) -> list[object]:
    return [[picture.digest for picture in pictures], prompt, max_tokens, logprobs]


def _pose(choice: Choice) -> tuple[str, Sequence[str]]:
    """The prompt, and each option's one-token label. More options than letters have none."""
    if choice.options == _YES_NO:
        return f"{choice.question}\nReply with one word: yes or no.", _YES_NO
    question = f"{choice.question}\n{choice.lead} ..." if choice.lead else choice.question
    if len(choice.options) > len(ascii_uppercase):
        return f"{question}\nReply with exactly one of: {', '.join(choice.options)}.", ()
    labels = ascii_uppercase[: len(choice.options)]
    listed = "\n".join(f"{label}. {option}" for label, option in zip(labels, choice.options, strict=True))
    return f"{question}\n{listed}\nReply with one letter.", labels


def _chosen(text: str, options: Sequence[str], labels: Sequence[str]) -> int | None:
    if labels == _YES_NO:
        return None if (said := read_yes_no(text)) is None else int(not said)
    names = list(labels) or [f"#{number}" for number in range(len(options))]
    found = read_choice(text, dict(zip(names, options, strict=True)))
    return None if found is None else names.index(found)
