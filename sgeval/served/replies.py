"""Reading a chat completion. HTTP 200 is not yet an answer."""

from typing import Any

from pydantic import AliasPath, Field

from metrics.parsers.text import final_text, without_reasoning
from sgcore.errors import InputError
from sgcore.protocols import Reply
from sgcore.records import Row, whole_characters


class _Candidate(Row):
    token: str
    logprob: float | None = Field(None, allow_inf_nan=True)


class _Token(_Candidate):
    top_logprobs: list[_Candidate] | None = None


class _Completion(Row):
    content: object = Field(None, validation_alias=AliasPath("choices", 0, "message", "content"))
    refusal: object = Field(None, validation_alias=AliasPath("choices", 0, "message", "refusal"))
    finish_reason: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))
    tokens: list[_Token] | None = Field(None, validation_alias=AliasPath("choices", 0, "logprobs", "content"))


def read_completion(body: dict[str, Any]) -> tuple[Reply, dict[str, float]]:
    """The reply, and the log-probabilities of the candidates for its first word, where the server gives them."""
    try:
        completion = _Completion.parse(body, "the server's reply")
    except InputError as error:
        return Reply("", error=str(error)), {}
    if not isinstance(body.get("choices"), list):
        return Reply("", error="the server's reply is no chat completion"), {}
    if completion.finish_reason in ("abort", "error"):
        return Reply("", error=f"the server broke off its reply ({completion.finish_reason})"), {}
    parts = completion.content if isinstance(completion.content, list) else [{"text": completion.content}]
    whole = "".join(str(part.get("text") or "") for part in parts if isinstance(part, dict))
    text, truncated = whole_characters(without_reasoning(whole)).strip(), completion.finish_reason == "length"
    if completion.refusal:
        return Reply("", withheld="refused"), {}
    if (completion.finish_reason or "").startswith("content_filter") or not body["choices"]:
        return Reply("", withheld="filtered"), {}
    if not text:
        return Reply(
            "",
            truncated,
            withheld="truncated" if truncated or "<think>" in whole.rpartition("</think>")[2] else "empty",
        ), {}
    first = next((token for token in completion.tokens or () if any(map(str.isalnum, token.token))), None)
    # After thoughts, the first token is not the answer's.
    if first is None or not final_text(text).lstrip("([\"'").startswith(first.token.strip(" \n*([\"'")):
        return Reply(text, truncated), {}
    candidates = first.top_logprobs or ()
    return Reply(text, truncated), {
        c.token: c.logprob for c in candidates if c.logprob is not None and c.logprob > -9999
    }
