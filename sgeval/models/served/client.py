"""Requests to one endpoint: bounded, retried in one place, and stopped when they cannot succeed."""

import random
import re
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2

from sgcore.errors import ModelError
from sgcore.limits import TOO_LONG
from sgeval.models.served.endpoint import OUR_KEY, Endpoint

_FILTERS = ("content_filter", "content_policy_violation", "invalid_prompt", "moderation_blocked")
_OUT_OF_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|PerDay")
_BAD_KEY = re.compile(r"API[_ ]key[_ ](?:not valid|invalid)|valid API key", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context[_ ](?:length|size|window)|max_model_len|maximum model length|(?:prompt|input|string) (?:is )?too long"
    r"|input token count",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_LONGEST_BACKOFF, _LONGEST_WAIT = 16, 120
# After so many calls in a row have used up their retries, the server is taken to be down.
_PATIENCE = 8


class CallError(Exception):
    """One call failed for good; others may succeed."""

    def __init__(self, message: str, status: int | None = None, filtered: bool = False) -> None:
        super().__init__(message)
        self.status, self.filtered = status, filtered


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._key = endpoint, endpoint.key()
        self._slots = threading.BoundedSemaphore(endpoint.concurrency)
        self._idle: list[httpx2.Client] = []
        self._fatal: str | None = None
        self._exhausted = 0

    @contextmanager
    def _slot(self) -> Iterator[httpx2.Client]:
        """Each slot has a session of its own: a shared one checks all its connections for each request."""
        with self._slots:
            try:
                session = self._idle.pop()
            except IndexError:
                session = self._open_session()
            try:
                yield session
            finally:
                self._idle.append(session)

    def _open_session(self) -> httpx2.Client:
        """Not OpenAI's client, which spends as long again on each request and has a retry layer of its own."""
        endpoint = self._endpoint
        return httpx2.Client(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=endpoint.timeout,
            follow_redirects=True,
            # Loading the root certificates takes as long as a call, and plain HTTP has no use for them.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if endpoint.url.startswith("http:") else True,
        )

    def post(self, path: str, body: bytes) -> dict[str, Any]:
        with self._slot() as session:
            for attempt in range(self._endpoint.retries + 1):
                if self._fatal:
                    raise ModelError(self._fatal)
                if self._exhausted >= _PATIENCE:
                    raise CallError("the server is down")
                outcome = self._attempt(session, path, body)
                if isinstance(outcome, dict):
                    self._exhausted = 0
                    return outcome
                message, wait = outcome
                if attempt < self._endpoint.retries:
                    backoff = min(self._endpoint.backoff * 2**attempt, _LONGEST_BACKOFF) * random.uniform(0.5, 1)
                    time.sleep(min(max(wait, backoff), _LONGEST_WAIT))
            self._exhausted += 1
            raise CallError(message)

    def _attempt(self, session: httpx2.Client, path: str, body: bytes) -> dict[str, Any] | tuple[str, float]:
        """The reply or, where another try may help, what went wrong and how long the server asks us to wait."""
        try:
            response = session.post(self._endpoint.url + path, content=body)
            if not response.is_success:
                return self._classify(response.status_code, response.text, response.headers)
            reply = response.json()
        except (httpx2.HTTPError, ValueError) as error:
            return f"no reply from the server ({type(error).__name__})", 0
        if isinstance(reply, dict) and not reply.get("error"):
            return reply
        return f"the server's reply is no answer: {self._excerpt(str(reply))}", 0

    def _classify(self, status: int, text: str, headers: Mapping[str, str]) -> tuple[str, float]:
        message = f"HTTP {status}: {self._excerpt(text)}"
        # An outage that mentions the filter is no verdict on the prompt.
        if status in (400, 403, 422) and any(code in text for code in _FILTERS):
            raise CallError(message, status, filtered=True)
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(text)):
            self._stop(message, f"Check the key in {OUR_KEY}, or in the service's own variable")
        if status == 402 or (status == 429 and _OUT_OF_QUOTA.search(text)):
            self._stop(message, "The quota is used up. Repeat the command once it is renewed")
        if status in (404, 405):
            self._stop(message, "Check the model's name, and that the URL ends as the server's does, often in /v1")
        if status == 413 or (status in (400, 422) and _OVERFLOW.search(text)):
            raise CallError(f"{TOO_LONG}: {message}", status)
        if status < 500 and status not in (408, 409, 429):
            raise CallError(message, status)
        stated = _RETRY_DELAY.search(text)
        waits = (_seconds(headers.get("retry-after-ms")) / 1000, _seconds(headers.get("retry-after")))
        return message, max(*waits, _seconds(stated[1] if stated else None))

    def _stop(self, message: str, remedy: str) -> None:
        self._fatal = f"{self._endpoint}: {message}. {remedy}; the replies so far are kept."
        raise ModelError(self._fatal) from None

    def _excerpt(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:200]


def _seconds(text: str | None) -> float:
    return float(text) if text and re.fullmatch(r"\d+(?:\.\d+)?", text) else 0
