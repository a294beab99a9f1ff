"""Asking a language model for texts: the parses and the rewrites of `sgeval build`."""

from collections.abc import Sequence
from functools import partial

from sgcore.errors import ModelError
from sgcore.protocols import Reply, TextGenerator
from sgcore.wording import count_of
from sgeval.metrics.parsers.reply import read_reply
from sgeval.models.loaded import Loaded
from sgeval.models.workers.pool import WorkerFailure, resumable_map


def ask_writer(model: Loaded[TextGenerator], activity: str, requests: Sequence[str], room: int) -> dict[str, str]:
    """Each request's final answer, which is empty if it took more than `room` tokens for each word of the request."""
    replies = _Replies()
    resumable_map(activity, model.workers, partial(_ask, room), dict.fromkeys(requests), replies)
    if replies.errors:
        raise ModelError(
            f"{model.name}: {count_of(len(replies.errors), 'request')} failed ({replies.errors[0]}). "
            "Repeat the command: its other replies are in the cache."
        )
    return replies.texts


def _ask(room: int, model: Loaded[TextGenerator], requests: Sequence[str]) -> list[Reply]:
    return model.model.chat([], requests, room * len(requests[0].split()))


class _Replies:
    def __init__(self) -> None:
        self.texts, self.errors = dict[str, str](), list[str]()

    def has(self, request: str) -> bool:
        return request in self.texts

    def keep(self, requests: Sequence[str], replies: list[Reply] | WorkerFailure) -> None:
        assert not isinstance(replies, WorkerFailure)
        self.errors += [reply.error for reply in replies if reply.error]
        for request, reply in zip(requests, replies, strict=True):
            self.texts[request] = "" if reply.truncated else read_reply(reply.text).text
