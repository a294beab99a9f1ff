"""Reading a chat completion. HTTP 200 is not yet an answer."""

from typing import Any

from pydantic import AliasPath, Field

from sgcore.errors import InputError
from sgcore.protocols import Reply
from sgcore.records import Row, whole_characters
from sgeval.metrics.parsers.reply import read_reply, without_thoughts
from sgeval.metrics.parsers.text import final_text


class _Candidate(Row):
    token: str
    logprob: float | None = Field(None, allow_inf_nan=True)


class _Token(_Candidate):
    top_logprobs: list[_Candidate] | None = None


class _Completion(Row):
    message: dict[str, Any] | None = Field(None, validation_alias=AliasPath("choices", 0, "message"))
    refusal: object = Field(None, validation_alias=AliasPath("choices", 0, "message", "refusal"))
    finish_reason: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))
    tokens: list[_Token] | None = Field(None, validation_alias=AliasPath("choices", 0, "logprobs", "content"))


def read_completion(body: dict[str, Any]) -> tuple[Reply, dict[str, float]]:
    """The reply, and the log-probabilities of the candidates for its first word, where the server gives them."""
    try:
        completion = _Completion.parse(body, "the server's reply")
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


def _is_blocked(body: dict[str, Any]) -> bool:
    """Gemini and Azure give no choice for a prompt that they block, but say why or count its tokens."""
    return body.get("choices") == [] and any(map(body.get, ("usage", "prompt_filter_results", "promptFeedback")))


def _content(completion: _Completion) -> str | None:
    """None unless the server says what the model wrote, or that it ended with nothing written."""
    content = (completion.message or {}).get("content")
    if content is None:
        return "" if completion.finish_reason else None
    parts = content if isinstance(content, list) else [{"text": content}]
    if not all(isinstance(part, dict) and isinstance(part.get("text") or "", str) for part in parts):
        return None
    return whole_characters("".join(part.get("text") or "" for part in parts)).strip()
