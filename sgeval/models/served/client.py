"""Requests to one endpoint: bounded, retried in one place, and stopped when they cannot succeed."""

import json
import re
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2
import tenacity

from sgcore.errors import ModelError
from sgcore.limits import TOO_LONG
from sgeval.models.served.endpoint import OUR_KEY, Endpoint

_FILTERS = ("content_filter", "content_policy_violation", "invalid_prompt", "moderation_blocked", "flagged_input")
_OUT_OF_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|PerDay")
_BAD_KEY = re.compile(r"API[_ ]key[_ ](?:not valid|invalid)|valid API key", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context[_ ](?:length|size|window)|max_model_len|maximum model length|(?:prompt|input|string) (?:is )?too long"
    r"|input token count",
    re.IGNORECASE,
)
_REFUSED_FIELD = re.compile(r"""(?:"param":\s*"|(?:[Uu]nsupported (?:value|parameter): |Unknown name )[\\'"]+)(\w+)""")
# The option that leaves out or renames a field which a server refuses in every request.
_REMEDIES = {
    "temperature": "temperature=none",
    "max_tokens": "length_field=max_completion_tokens",
    "max_completion_tokens": "length_field=max_tokens",
    "seed": "seeds=false",
}
_UNSUPPORTED = re.compile(r"unsupported|not supported|unknown", re.IGNORECASE)
_JSON = {"Content-Type": "application/json"}
EDITS = "/images/edits"
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_LONGEST_BACKOFF, _LONGEST_WAIT = 16, 120
# After so many calls in a row have used up their retries, the server is taken to be down.
_PATIENCE = 8


class CallError(Exception):
    """One call failed for good; others may succeed."""

    def __init__(self, message: str, status: int | None = None, filtered: bool = False) -> None:
        super().__init__(message)
        self.status, self.filtered = status, filtered


class _PassingError(Exception):
    """Another try may help, after the seconds that the server asks for."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Form(NamedTuple):
    """A multipart body. Each file is its field, and then its name, content and type."""

    data: dict[str, str]
    files: list[tuple[str, tuple[str, bytes, str]]]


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
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=endpoint.timeout,
            follow_redirects=True,
            # Loading the root certificates takes as long as a call, and plain HTTP has no use for them.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if endpoint.url.startswith("http:") else True,
        )

    def post(self, path: str, body: bytes | Form, is_probe: bool = False) -> dict[str, Any]:
        """A probe asks for something that a server may forbid, so its refusal says nothing of the key."""
        backoff = tenacity.wait_exponential(self._endpoint.backoff / 2, _LONGEST_BACKOFF / 2)
        jitter = tenacity.wait_random_exponential(self._endpoint.backoff / 2, _LONGEST_BACKOFF / 2)

        def wait(state: tenacity.RetryCallState) -> float:
            error = state.outcome and state.outcome.exception()
            assert isinstance(error, _PassingError)
            return min(max(error.retry_after, (backoff + jitter)(state)), _LONGEST_WAIT)

        retrying = tenacity.Retrying(
            stop=tenacity.stop_after_attempt(self._endpoint.retries + 1),
            wait=wait,
            retry=tenacity.retry_if_exception_type(_PassingError),
            reraise=True,
        )
        with self._slot() as session:
            try:
                reply: dict[str, Any] = retrying(self._attempt, session, path, body, is_probe)
            except _PassingError as error:
                self._exhausted += 1
                raise CallError(str(error)) from None
        self._exhausted = 0
        return reply

    def _attempt(self, session: httpx2.Client, path: str, body: bytes | Form, is_probe: bool) -> dict[str, Any]:
        if self._fatal:
            raise ModelError(self._fatal)
        if self._exhausted >= _PATIENCE:
            raise CallError("the server is down")
        content = body._asdict() if isinstance(body, Form) else {"content": body, "headers": _JSON}
        try:
            response = session.post(self._endpoint.url + path, **content)
            if is_probe and response.status_code == 403:
                raise CallError(f"HTTP 403: {self._excerpt(response.text)}", 403)
            if path == EDITS and response.status_code in (404, 405, 501):
                raise self._stop(
                    f"HTTP {response.status_code} from {EDITS}", "If it cannot edit, add ,edits=false to its URL"
                )
            if not response.is_success:
                raise self._error(response.status_code, response.text, response.headers)
            reply = response.json()
        except (httpx2.HTTPError, ValueError) as error:
            raise _PassingError(f"no reply from the server ({type(error).__name__})") from None
        if isinstance(reply, dict) and not reply.get("error"):
            return reply
        # OpenRouter has sent its 200 by the time that a provider fails.
        code = reply["error"].get("code") if isinstance(reply, dict) and isinstance(reply["error"], dict) else None
        if code in _FILTERS or str(code).isdecimal():
            raise self._error(400 if code in _FILTERS else int(str(code)), json.dumps(reply), response.headers)
        raise _PassingError(f"the server's reply is no answer: {self._excerpt(str(reply))}")

    def _error(self, status: int, text: str, headers: Mapping[str, str]) -> Exception:
        message = f"HTTP {status}: {self._excerpt(text)}"
        # An outage that mentions the filter is no verdict on the prompt.
        if status in (400, 403, 422) and (any(code in text for code in _FILTERS) or '"reasons"' in text):
            return CallError(message, status, filtered=True)
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(text)):
            return self._stop(message, f"Check the key in {OUR_KEY}, or in the service's own variable")
        field = _REFUSED_FIELD.search(text) if status in (400, 422) else None
        if field and field[1] in _REMEDIES and (field[1] == "temperature" or _UNSUPPORTED.search(text)):
            return self._stop(message, f"Add ,{_REMEDIES[field[1]]} to its URL")
        if status == 402 or (status == 429 and _OUT_OF_QUOTA.search(text)):
            return self._stop(message, "The quota is used up. Repeat the command once it is renewed")
        if status in (404, 405):
            remedy = "Check the model's name, and that the URL ends as the server's does, often in /v1"
            return self._stop(message, remedy)
        if status == 413 or (status in (400, 422) and _OVERFLOW.search(text)):
            return CallError(f"{TOO_LONG}: {message}", status)
        if status < 500 and status not in (408, 409, 429):
            return CallError(message, status)
        stated = _RETRY_DELAY.search(text)
        waits = (_seconds(headers.get("retry-after-ms")) / 1000, _seconds(headers.get("retry-after")))
        return _PassingError(message, max(*waits, _seconds(stated[1] if stated else None)))

    def _stop(self, message: str, remedy: str) -> ModelError:
        self._fatal = f"{self._endpoint}: {message}. {remedy}; the replies so far are kept."
        return ModelError(self._fatal)

    def _excerpt(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:200]


def _seconds(text: str | None) -> float:
    return float(text) if text and re.fullmatch(r"\d+(?:\.\d+)?", text) else 0
