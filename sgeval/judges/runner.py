"""A judge as a job sees it: requests go in batches, each is asked once, and every reply is kept as it comes."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from sgcore.errors import InputError
from sgcore.ids import digest_file, digest_json
from sgcore.io.journal import Journal, read_journal
from sgcore.lexicon import Lexicon
from sgcore.protocols import NO_JUDGE, RECORDED, ImageJudge, Judge, JudgeAnswer, JudgeQuery, JudgeRequest, Verdict
from sgcore.run import StoredReply
from sgcore.wording import count_of
from sgeval.metrics.judging.judge import REVISION, RULES_ONLY, RulesThenModel
from sgeval.models.load import load_model
from sgeval.models.loaded import Loaded, LoadedModel
from sgeval.models.workers.pool import WorkerFailure, resumable_map

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class JudgeRunner(ABC, Generic[Request, Answer]):
    def __init__(self) -> None:
        self._answers: dict[Hashable, Answer] = {}

    @abstractmethod
    def _key(self, request: Request) -> Hashable: ...

    @abstractmethod
    def _failed(self, reason: str) -> Answer: ...

    def has(self, request: Request) -> bool:
        return self._key(request) in self._answers

    def keep(self, batch: Sequence[Request], result: list[Answer] | WorkerFailure) -> None:
        answers = [self._failed(result.reason)] * len(batch) if isinstance(result, WorkerFailure) else result
        self._answers.update(zip(map(self._key, batch), answers, strict=True))

    def _run(
        self,
        judge: Loaded[Any],
        ask: Callable[[Loaded[Any], Sequence[Request]], list[Answer]],
        requests: Iterable[Request],
        together: Callable[[Request], Hashable],
    ) -> None:
        distinct = {self._key(request): request for request in requests}
        resumable_map("Judging", judge.workers, ask, distinct.values(), self, together, most=None)


class TextJudgeRunner(JudgeRunner[JudgeRequest, Verdict]):
    """Remembers failed verdicts too, for the rest of the job. The cache keeps the others for a rerun."""

    def __init__(self, judge: Loaded[Judge]) -> None:
        super().__init__()
        self._judge = judge

    def _key(self, request: JudgeRequest) -> Hashable:
        return request

    def _failed(self, reason: str) -> Verdict:
        return Verdict(None, self._judge.signature, reason)

    def judge_batch(self, requests: Iterable[JudgeRequest]) -> None:
        self._run(self._judge, _grade, requests, self._key)

    def judge(self, request: JudgeRequest) -> Verdict:
        if not self.has(request):
            self.judge_batch([request])
        return self._answers[request]


def _grade(judge: Loaded[Judge], requests: Sequence[JudgeRequest]) -> list[Verdict]:
    return list(map(judge.model.judge, requests))


def judge_signature(model: Loaded[Judge] | None) -> str:
    return f"{RULES_ONLY}-{REVISION}" + (f"+{model.signature}" if model else "")


def load_text_judge(name: str, device: str, lexicon: Lexicon) -> Loaded[RulesThenModel]:
    """A local model's weights load only if some answer is beyond the rules."""
    if name == RULES_ONLY:
        return LoadedModel(RulesThenModel(lexicon, None), name, judge_signature(None), {})
    model = load_model(name, "judge", device=device)
    judge = RulesThenModel(lexicon, TextJudgeRunner(model))
    return LoadedModel(judge, name, judge_signature(model), model.settings, model.models)


class ImageJudgeRunner(JudgeRunner[JudgeQuery, JudgeAnswer]):
    """Keeps a journal, so that a rerun asks only for what is lacking.

    `judge` is None where the user named none. They have then chosen to do without if `is_waived`.
    """

    def __init__(self, judge: Loaded[ImageJudge] | None, is_waived: bool = False, is_dry: bool = False) -> None:
        super().__init__()
        self._judge, self._is_waived, self.is_dry = judge, is_waived, is_dry
        self.signature = judge.signature if judge else NO_JUDGE
        self.pending = set[str]()
        self._digest = cache(_digest)
        self.begin(None, force=False)

    def begin(self, journal: Path | None, force: bool) -> None:
        self.replies: dict[tuple[str | None, ...], StoredReply] = {}
        self._path, self._answers, self._differing = journal, {}, 0
        self._journal: Journal | None = None
        if journal and not (force and self.signature == RECORDED):
            try:
                stored = (reply for reply in read_journal(journal, StoredReply) if reply.reply is not None)
                self._answers = {reply.key: JudgeAnswer(reply.judge, reply.reply) for reply in stored}
            except InputError:
                if not force:
                    raise

    def _key(self, request: JudgeQuery) -> str:
        # Recorded replies may differ on two items with one image; a model's would not.
        names = dict(request.keys) if self.signature == RECORDED else None
        images = map(self._digest, request.images)
        return digest_json([self.signature, request.prompt, request.max_tokens, names, *images])

    def _failed(self, reason: str) -> JudgeAnswer:
        return JudgeAnswer(self.signature, error=reason)

    def has(self, request: JudgeQuery) -> bool:
        answer = self._answers.get(self._key(request))
        return answer is not None and request.is_usable(answer.text or "")

    def keep(self, batch: Sequence[JudgeQuery], result: list[JudgeAnswer] | WorkerFailure) -> None:
        super().keep(batch, result)
        if self._path:
            self._journal = self._journal or Journal(self._path)
            self._journal.append(*(_stored(key := self._key(query), query, self._answers[key]) for query in batch))

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        if self._judge is None:
            return self._without_judge(queries)
        keys, answers = list(map(self._key, queries)), self._answers
        if self.signature == RECORDED or self.is_dry:
            known = {key: answers[key] for key, query in zip(keys, queries, strict=True) if answers and self.has(query)}
            if self.signature == RECORDED:
                answers = dict(zip(keys, self._judge.model.ask(queries), strict=True))
                self._differing += sum(answers[key].text not in (None, kept.text) for key, kept in known.items())
            else:
                # They count as asked, so that the queries that follow them, such as copy controls, are put too.
                self.pending.update(keys - known.keys())
                answers = dict.fromkeys(keys, JudgeAnswer(NO_JUDGE, error="this is a dry run"))
            answers.update(known.items())
        else:
            # The queries on one image go together, so that it is encoded once.
            self._run(self._judge, _ask, sorted(queries, key=lambda q: q.images), lambda q: q.images or self._key(q))
        for key, query in zip(keys, queries, strict=True):
            if answers[key].asked:
                self.replies[key, *query.keys.values()] = _stored(key, query, answers[key])
        return [answers[key] for key in keys]

    def warnings(self) -> list[str]:
        warnings = []
        if self._differing:
            warnings.append(
                f"{count_of(self._differing, 'recorded reply')} differ from those that this run already holds, "
                "which were kept. Pass --force to take the file's"
            )
        if len(judges := Counter(reply.judge for reply in self.replies.values())) > 1:
            warnings.append("queries were answered by " + ", ".join(f"{name} ({n})" for name, n in judges.items()))
        return warnings

    def _without_judge(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        if not self._is_waived and (needed := sum(not query.optional for query in queries)):
            raise InputError(
                f"these results need a judge, for {count_of(needed, 'query')} or more. Pass --judge MODEL or "
                f"--replies FILE, or --judge {NO_JUDGE} to score only what needs none."
            )
        return [JudgeAnswer(NO_JUDGE, error="it takes a judge (--judge MODEL)", asked=False) for _ in queries]


def _ask(judge: Loaded[ImageJudge], queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
    return judge.model.ask(queries)


def _digest(image: Path) -> str | None:
    try:
        return digest_file(image)
    except OSError:
        return None  # the judge will say that it cannot be read


def _stored(key: str, query: JudgeQuery, answer: JudgeAnswer) -> StoredReply:
    return StoredReply(
        key=key, keys=dict(query.keys), prompt=query.prompt, judge=answer.judge, reply=answer.text, error=answer.error
    )
