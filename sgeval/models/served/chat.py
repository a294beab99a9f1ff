"""A served image-text model."""

import base64
import io
import json
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

import numpy as np
from PIL import Image
from pydantic import AliasPath, Field
from scipy.special import log_softmax, logsumexp

from sgcore.errors import InputError, ModelError
from sgcore.ids import digest_json
from sgcore.images import digest_pixels
from sgcore.limits import TOO_LONG
from sgcore.protocols import Choice, Floats, Reply, View
from sgcore.records import Row, whole_characters
from sgeval.metrics.parsers.reply import read_reply, without_thoughts
from sgeval.metrics.parsers.text import final_text
from sgeval.models.cache import ReplyCache
from sgeval.models.choices import CHOICE_TOKENS, as_certain, attempts, chosen_option, pose
from sgeval.models.served.client import CallError, Client
from sgeval.models.served.endpoint import THINKING_ROOM, Endpoint
from sgeval.support.console import note

# The body of a chat request.

CHAT = "/chat/completions"
_TOP_LOGPROBS = 20
_SAVING = {"png": {"compress_level": 1}, "jpeg": {"quality": 95, "subsampling": 0}}


class EncodedUpload:
    """Encoded only if a request about it is really sent, and then once."""

    def __init__(self, image: Image.Image, endpoint: Endpoint) -> None:
        self._image, self._endpoint, self.digest = image, endpoint, digest_pixels(image)
        self._lock, self._part = threading.Lock(), b""

    def as_file(self) -> bytes:
        form, small, file = self._endpoint.image_format, self._image.copy(), io.BytesIO()
        small.thumbnail((self._endpoint.longest_side,) * 2, Image.Resampling.LANCZOS)
        small.save(file, form, **_SAVING[form])
        return file.getvalue()

    def as_json(self) -> bytes:
        with self._lock:
            if not self._part:
                form = self._endpoint.image_format.encode()
                url = b"data:image/%b;base64,%b" % (form, base64.b64encode(self.as_file()))
                self._part = b'{"type":"image_url","image_url":{"url":"%b"}}' % url
        return self._part


def chat_body(
    endpoint: Endpoint,
    images: Sequence[EncodedUpload],
    prompt: str,
    max_tokens: int,
    logprobs: bool,
    seed: int | None = None,
) -> bytes:
    """Some servers refuse any field that they do not know."""
    length = endpoint.length_field or ("max_completion_tokens" if endpoint.is_openai else "max_tokens")
    fields: dict[str, object] = {
        "model": endpoint.model,
        length: max_tokens + endpoint.thinking_tokens,
        "temperature": None if endpoint.temperature == "none" else endpoint.temperature,
        "seed": seed if endpoint.takes_seeds else None,
        "reasoning_effort": endpoint.reasoning_effort,
        "logprobs": logprobs or None,
        "top_logprobs": _TOP_LOGPROBS if logprobs else None,
        "modalities": endpoint.modalities and endpoint.modalities.split("+"),
    }
    return message_body(images, prompt, fields | endpoint.extra)


def message_body(images: Sequence[EncodedUpload], prompt: str, fields: Mapping[str, object]) -> bytes:
    """The images come first, for the server's prefix cache."""
    content = json.dumps({"type": "text", "text": prompt} if images else prompt).encode()
    # Joined as bytes: a JSON encoder would take longer over each image than a fast server does over the answer.
    if images:
        content = b"[%b]" % b",".join([*(image.as_json() for image in images), content])
    return b'{"messages":[{"role":"user","content":%b}],%b' % (content, plain_body(fields)[1:])


def plain_body(fields: Mapping[str, object]) -> bytes:
    return json.dumps({name: value for name, value in fields.items() if value is not None}).encode()


# Reading a chat completion. HTTP 200 is not yet an answer.


class _Candidate(Row):
    token: str
    logprob: float | None = Field(None, allow_inf_nan=True)


class _Token(_Candidate):
    top_logprobs: list[_Candidate] | None = None


class _Completion(Row):
    choice: dict[str, Any] = Field({}, validation_alias=AliasPath("choices", 0))
    message: dict[str, Any] | None = Field(None, validation_alias=AliasPath("choices", 0, "message"))
    refusal: object = Field(None, validation_alias=AliasPath("choices", 0, "message", "refusal"))
    finish_reason: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))
    tokens: list[_Token] | None = Field(None, validation_alias=AliasPath("choices", 0, "logprobs", "content"))


def read_completion(body: dict[str, Any]) -> tuple[Reply, dict[str, float]]:
    """The reply, and the log-probabilities of the candidates for its first word, where the server gives them."""
    try:
        # A model that also draws may put its text in a later choice.
        choices = body["choices"] if isinstance(body.get("choices"), list) and len(body["choices"]) > 1 else []
        others = [_Completion.parse({"choices": [choice]}, "the server's reply") for choice in choices]
        completion = next(filter(_content, others), None) or _Completion.parse(body, "the server's reply")
    except InputError as error:
        return Reply("", error=str(error)), {}
    if completion.finish_reason in ("abort", "error"):
        return Reply("", error=f"the server broke off its reply ({completion.finish_reason})"), {}
    if completion.refusal:
        return Reply("", withheld="refused"), {}
    if (completion.finish_reason or "").startswith("content_filter") or _is_blocked(body):
        return Reply("", withheld="filtered"), {}
    if (whole := _content(completion)) is None:
        return Reply("", error="the server's reply is no chat completion"), {}
    text, truncated = without_thoughts(whole).strip(), completion.finish_reason == "length"
    raw = None if text == whole else whole
    if not text:
        is_cut = truncated or read_reply(whole).is_unfinished
        return Reply("", truncated, withheld="truncated" if is_cut else "empty", raw=raw), {}
    first = next((token for token in completion.tokens or () if any(map(str.isalnum, token.token))), None)
    # After thoughts, the first token is not the answer's.
    if first is None or not final_text(text).lstrip("([\"'").startswith(first.token.strip(" \n*([\"'")):
        return Reply(text, truncated, raw=raw), {}
    candidates = first.top_logprobs or ()
    return Reply(text, truncated, raw=raw), {
        c.token: c.logprob for c in candidates if c.logprob is not None and c.logprob > -9999
    }


def shows_thoughts(body: dict[str, Any], reply: Reply) -> bool:
    """Whether any of the length limit went on thoughts."""
    message = _Completion.model_validate(body).message or {}
    details = body["usage"].get("completion_tokens_details") if isinstance(body.get("usage"), dict) else None
    is_counted = isinstance(details, dict) and details.get("reasoning_tokens")
    is_sent = message.get("reasoning") or message.get("reasoning_content") or reply.raw
    return bool(is_counted or is_sent or reply.withheld == "truncated")


def _is_blocked(body: dict[str, Any]) -> bool:
    """Gemini and Azure give no choice for a prompt that they block, but say why or count its tokens."""
    usage = body.get("usage")
    is_counted = isinstance(usage, dict) and any(usage.values())
    return body.get("choices") == [] and (is_counted or any(map(body.get, ("prompt_filter_results", "promptFeedback"))))


_THOUGHTS = ("reasoning", "reasoning_text", "thinking", "thought")


def _content(completion: _Completion) -> str | None:
    """None unless the server says what the model wrote, or that it ended with nothing written."""
    content = (completion.message or {}).get("content")
    if content is None:
        # Gemini leaves an empty message out. A choice that holds something else is of another protocol.
        is_ours = completion.message is not None or completion.choice.keys().isdisjoint(("text", "delta"))
        return "" if completion.finish_reason and is_ours else None
    parts = content if isinstance(content, list) else [{"text": content}]
    if not all(isinstance(part, dict) and isinstance(part.get("text") or "", str) for part in parts):
        return None
    return whole_characters(
        "".join(part.get("text") or "" for part in parts if part.get("type") not in _THOUGHTS)
    ).strip()


# The log-probability of an option beyond those that the server lists.
_NOT_LISTED = -20.0
Check = Callable[[str], bool]


class ServedVlm:
    """With `strict`, a failed call is raised, so that its image is extracted again on a rerun."""

    def __init__(self, endpoint: Endpoint, cache: ReplyCache, strict: bool, seed: int | None = None) -> None:
        self._endpoint, self._client, self._strict = endpoint, Client(endpoint), strict
        self._cache, self._seed, self._room = cache, seed, 0
        # More threads than slots, so that no slot waits while a reply is being stored.
        self._threads = ThreadPoolExecutor(2 * endpoint.concurrency)

    def chat(
        self, images: Sequence[Image.Image], prompts: Sequence[str], max_tokens: int, checks: Sequence[Check] = ()
    ) -> list[Reply]:
        """`checks` say of each prompt's reply whether it is of any use."""
        uploads = self._images(images)
        ask, checks = partial(self._ask, uploads, max_tokens), checks or [bool] * len(prompts)
        if len(prompts) < 2:
            return list(map(ask, prompts, checks))
        # Encoded here, so that no thread that could be sending waits for it.
        if uploads and not self._cache.get(_key(uploads, prompts[-1], max_tokens)):
            for image in uploads:
                image.as_json()
        return list(self._threads.map(ask, prompts, checks))

    def choose(self, images: Sequence[Image.Image], choice: Choice) -> Floats:
        if np.isnan(scores := self._choose(self._images(images), choice)).any():
            raise CallError("the reply names none of the options")
        return scores

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        asked = [(images, c) for view in views for images in [self._images([view.image])] for c in view.choices]
        scores = self._threads.map(lambda pair: self._choose(*pair), asked)
        return [[next(scores) for _ in view.choices] for view in views]

    @cached_property
    def uses_logprobs(self) -> bool:
        """Settled once, by asking, so that the signature can say how options are scored."""
        if self._endpoint.logprobs is not None:
            return self._endpoint.logprobs
        if (known := self._cache.get("offers logprobs")) is None:
            try:
                known = self._probe(logprobs=True)
            except CallError as error:
                try:
                    if error.status is None:
                        raise
                    known = self._probe(logprobs=False)  # or the refusal was of something else
                except CallError as again:
                    raise ModelError(f"{self._endpoint}: {again}. Check that the server is running.") from None
            self._cache.put("offers logprobs", known)
        return bool(known)

    def _probe(self, logprobs: bool) -> bool:
        body = chat_body(self._endpoint, [], "Is ice cold? Reply with one word: yes or no.", CHOICE_TOKENS, logprobs)
        reply, candidates = read_completion(self._client.post(CHAT, body, is_probe=logprobs))
        if reply.error:
            raise CallError(reply.error)
        return logprobs and bool(candidates)

    def _choose(self, images: list[EncodedUpload], choice: Choice) -> Floats:
        """NaN if no reply names an option, not even one that is told exactly what it may be."""
        prompt, labels = pose(choice)
        logprobs, read = (
            bool(labels) and self.uses_logprobs,
            partial(chosen_option, options=choice.options, labels=labels),
        )
        for text in attempts(prompt, labels or choice.options):
            reply, candidates = self._fetch(images, text, CHOICE_TOKENS, logprobs, lambda said: read(said) is not None)
            if reply.error:
                raise CallError(reply.error)
            if (chosen := read(reply.text)) is not None:
                break
        else:
            return np.full(len(choice.options), np.nan)
        spellings = [
            [p for token, p in candidates.items() if token.strip(" \n*(.").lower() == label.lower()] for label in labels
        ]
        # The candidates are for the first word, which need not be the choice: "A cat", "No doubt, yes".
        opening = re.findall(r"[^\W_]+", final_text(reply.text).lower())[:1]
        if labels and spellings[chosen] and opening == [labels[chosen].lower()]:
            return np.asarray(log_softmax([logsumexp(found) if found else _NOT_LISTED for found in spellings]))
        return as_certain(chosen, choice)

    def _images(self, images: Sequence[Image.Image]) -> list[EncodedUpload]:
        return [EncodedUpload(image, self._endpoint) for image in images]

    def _ask(self, images: list[EncodedUpload], max_tokens: int, prompt: str, is_usable: Check) -> Reply:
        reply, _ = self._fetch(images, prompt, max_tokens, False, is_usable)
        if self._strict and reply.error:
            raise CallError(reply.error)
        return reply

    def _fetch(
        self,
        images: list[EncodedUpload],
        prompt: str,
        max_tokens: int,
        logprobs: bool,
        is_usable: Check,
    ) -> tuple[Reply, dict[str, float]]:
        """A reply of no use is not kept, so that a rerun asks again."""
        key = _key(images, prompt, max_tokens, logprobs)
        if (known := self._cache.get(key)) and is_usable(known["text"]):
            return Reply(known["text"], known["truncated"], cached=True, raw=known.get("raw")), known["candidates"]
        # A seed for each request, since with one for all, the replies would be lucky or unlucky together.
        seed = None if self._seed is None else int(digest_json([self._seed, key]), 16) % 2**31
        try:
            reply, candidates = self._complete(images, prompt, max_tokens, logprobs, seed)
        except CallError as error:
            return Reply("", withheld="filtered") if error.filtered else Reply("", error=str(error)), {}
        if logprobs and not candidates and not reply.fault:
            return Reply("", error="the reply has no log-probabilities; add ,logprobs=false to the model's URL"), {}
        if not reply.fault and is_usable(reply.text):
            kept = {"text": reply.text, "truncated": reply.truncated, "raw": reply.raw}
            self._cache.put(key, kept | {"candidates": candidates})
        return reply, candidates

    def _complete(
        self, images: list[EncodedUpload], prompt: str, max_tokens: int, logprobs: bool, seed: int | None
    ) -> tuple[Reply, dict[str, float]]:
        """A reply that was cut off by its thoughts is asked for once more, with the room that all later ones get."""

        def ask(room: int) -> tuple[Reply, dict[str, float], bool]:
            body = self._client.post(CHAT, chat_body(self._endpoint, images, prompt, max_tokens + room, logprobs, seed))
            reply, candidates = read_completion(body)
            return reply, candidates, reply.truncated and shows_thoughts(body, reply)

        if not self._room:
            reply, candidates, needs_room = ask(0)
            if self._endpoint.thinking_tokens or not needs_room:
                return reply, candidates
            if not self._room:
                self._room = THINKING_ROOM
                note(f"{self._endpoint.model} thinks first, so it gets {THINKING_ROOM} more tokens (thinking_tokens).")
        try:
            return ask(self._room)[:2]
        except CallError as error:
            if not str(error).startswith(TOO_LONG):
                raise
            ask(0)  # which fails too, if it is the request that is too long
            raise ModelError(
                f"{self._endpoint}: has no room for {THINKING_ROOM} tokens of thoughts ({error}). "
                "Add ,thinking_tokens=N to its URL, with an N that fits."
            ) from None


def _key(images: list[EncodedUpload], prompt: str, max_tokens: int, logprobs: bool = False) -> list[object]:
    return [[image.digest for image in images], prompt, max_tokens, logprobs]
