"""`sgeval build --rewrite`: asking a language model to reword a suite."""

from collections.abc import Sequence

from sgcore.errors import ModelError
from sgcore.lexicon import Lexicon
from sgcore.protocols import Reply, TextGenerator
from sgcore.suite import Suite
from sgcore.wording import count_of
from sgeval.benchmarks.scenegraph.rewriting import Rewritten, rewrite_suite
from sgeval.metrics.parsers.reply import read_reply
from sgeval.models.loaded import Loaded
from sgeval.models.workers.pool import WorkerFailure, resumable_map

_TOKENS_A_WORD = 2


def rewrite(suite: Suite, model: Loaded[TextGenerator], lexicon: Lexicon) -> Rewritten:
    replies = _Rewrites()

    def ask(requests: Sequence[str]) -> dict[str, str]:
        resumable_map("Rewriting", model.workers, _ask, dict.fromkeys(requests), replies, most=1)
        if replies.errors:
            raise ModelError(
                f"{model.name}: {count_of(len(replies.errors), 'request')} failed ({replies.errors[0]}). "
                "Build again: its other replies are in the cache."
            )
        return replies.texts

    return rewrite_suite(suite, lexicon, ask, model.signature)


def _ask(model: Loaded[TextGenerator], requests: Sequence[str]) -> list[Reply]:
    return model.model.chat([], requests, _TOKENS_A_WORD * len(requests[0].split()))


class _Rewrites:
    def __init__(self) -> None:
        self.texts, self.errors = dict[str, str](), list[str]()

    def has(self, request: str) -> bool:
        return request in self.texts

    def keep(self, requests: Sequence[str], replies: list[Reply] | WorkerFailure) -> None:
        assert not isinstance(replies, WorkerFailure)
        self.errors += [reply.error for reply in replies if reply.error]
        self.texts |= {
            request: "" if reply.truncated else read_reply(reply.text).text
            for request, reply in zip(requests, replies, strict=True)
        }
