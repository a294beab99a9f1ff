"""The judge as a benchmark sees it: every reply is kept as it comes, and a rerun asks only for what is lacking."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from sgcore.errors import InputError
from sgcore.ids import digest_file, digest_json
from sgcore.io.journal import Journal, read_journal
from sgcore.protocols import NO_JUDGE, ImageJudge, JudgeAnswer, JudgeQuery
from sgcore.records import Record
from sgcore.wording import count_of
from sgeval.judges.recorded import RECORDED
from sgeval.models.workers.pool import WorkerFailure, Workers
from sgeval.support.console import progress


class StoredReply(Record):
    """`key` is a hash of the judge, the prompt and the images' bytes."""

    format: str = "sgeval-query-reply/1"
    key: str
    keys: dict[str, str | None]
    prompt: str
    judge: str
    reply: str | None = None
    error: str | None = None


class Bench:
    """`judge` is None where the user named none, and `signature` is NO_JUDGE where they chose to do without."""

    def __init__(self, judge: Workers[ImageJudge] | None, signature: str | None, is_dry: bool = False) -> None:
        self._judge, self.signature = judge, signature
        self.is_dry, self._put_off = is_dry, set[str]()
        self._digest = cache(_digest)
        self.begin(None, force=False)

    @property
    def put_off(self) -> int:
        return len(self._put_off)

    def begin(self, journal: Path | None, force: bool) -> None:
        self.replies: dict[tuple[str | None, ...], StoredReply] = {}
        self._path = journal
        self._journal: Journal | None = None
        self._stored = dict[str, StoredReply]()
        self._differing = 0
        if journal and not (force and self.signature == RECORDED):
            try:
                self._stored = {
                    reply.key: reply for reply in read_journal(journal, StoredReply) if reply.reply is not None
                }
            except InputError:
                if not force:
                    raise

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        if self._judge is None:
            return self._without_judge(queries)
        keys = list(map(self._key, queries))
        answers = {
            key: JudgeAnswer(stored.judge, stored.reply)
            for key, query in zip(keys, queries, strict=True)
            if (stored := self._stored.get(key)) and query.is_usable(stored.reply or "")
        }
        waiting = {key: query for key, query in zip(keys, queries, strict=True) if key not in answers}
        if self.signature == RECORDED:
            replayed = dict(zip(keys, self._judge.ask(lambda judge: judge.ask(queries)), strict=True))
            self._differing += sum(replayed[key].text not in (None, kept.text) for key, kept in answers.items())
            answers = replayed | answers
        elif self.is_dry:
            # They count as asked, so that the queries that follow them, such as copy controls, are put too.
            self._put_off.update(waiting)
            answers |= dict.fromkeys(waiting, JudgeAnswer(NO_JUDGE, error="this is a dry run"))
        else:
            answers |= self._ask_in_batches(self._judge, waiting)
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
        if self.signature is None and (needed := sum(not query.optional for query in queries)):
            raise InputError(
                f"these results need a judge, for {count_of(needed, 'query')} or more. Pass --judge MODEL or "
                f"--replies FILE, or --judge {NO_JUDGE} to score only what needs none."
            )
        return [JudgeAnswer(NO_JUDGE, error="it takes a judge (--judge MODEL)", asked=False) for _ in queries]

    def _ask_in_batches(self, judge: Workers[ImageJudge], waiting: dict[str, JudgeQuery]) -> dict[str, JudgeAnswer]:
        """The queries on one image go together, so that it is encoded once."""
        ordered = sorted(waiting, key=lambda key: waiting[key].images)
        batches = [
            {key: waiting[key] for key in keys} for _, keys in groupby(ordered, lambda key: waiting[key].images or key)
        ]
        answers = {}
        with progress("Judging", len(batches)) as advance:
            for batch, found in judge.map(_ask, batches):
                given = (
                    [JudgeAnswer(str(self.signature), error=found.reason)] * len(batch)
                    if isinstance(found, WorkerFailure)
                    else found
                )
                for key, answer in zip(batch, given, strict=True):
                    answers[key] = answer
                    self._keep(_stored(key, waiting[key], answer))
                advance()
        return answers

    def _keep(self, reply: StoredReply) -> None:
        self._stored[reply.key] = reply
        if self._path:
            self._journal = self._journal or Journal(self._path)
            self._journal.append(reply)

    def _key(self, query: JudgeQuery) -> str:
        # Recorded replies may differ on two items with one image; a model's would not.
        names = dict(query.keys) if self.signature == RECORDED else None
        return digest_json([self.signature, query.prompt, query.max_tokens, names, *map(self._digest, query.images)])


def _ask(judge: ImageJudge, batch: dict[str, JudgeQuery]) -> list[JudgeAnswer]:
    return judge.ask(list(batch.values()))


def _digest(image: Path) -> str | None:
    try:
        return digest_file(image)
    except OSError:
        return None  # the judge will say that it cannot be read


def _stored(key: str, query: JudgeQuery, answer: JudgeAnswer) -> StoredReply:
    return StoredReply(
        key=key, keys=dict(query.keys), prompt=query.prompt, judge=answer.judge, reply=answer.text, error=answer.error
    )
