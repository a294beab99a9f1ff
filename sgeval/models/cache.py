"""Models' replies, kept on disk under a hash of everything that decides them."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from PIL.Image import Image
from platformdirs import user_cache_path

from sgcore.errors import SgevalError
from sgcore.ids import digest_json
from sgcore.images import digest_pixels
from sgcore.protocols import Choice, Floats, Judge, JudgeRequest, Reply, TextGenerator, Verdict, View, Vlm
from sgeval.extractors.views import shrunk
from sgeval.support.switches import Switch

OFF = "off"
# The version is in the name, so that releases with different layouts can share a cache folder.
_REPLIES = "replies-1.sqlite"
_ROUND = "round"


# For the models that are loaded inside it.
without_cache = Switch("cache is off")


def cache_folder() -> Path | None:
    if without_cache.is_on:
        return None
    if chosen := os.environ.get("SGEVAL_CACHE"):
        return None if chosen == OFF else Path(chosen)
    # Release 0.1 put it here on every system.
    earlier = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sgeval"
    return earlier if earlier.is_dir() else user_cache_path("sgeval", appauthor=False)


class Store:
    """One SQLite file, opened on first use, for any number of threads and processes."""

    def __init__(self, name: str, schema: str) -> None:
        folder = cache_folder()
        self.path, self._schema = folder / name if folder else None, schema
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                self._connection = self._connection or self._connect()
                with self._connection:
                    yield self._connection
        except (sqlite3.Error, OSError) as error:
            raise SgevalError(
                f"{self.path}: cannot be used ({error}). Delete it, or set SGEVAL_CACHE to another folder."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path or ":memory:", timeout=60, check_same_thread=False)
        # Not WAL, which network file systems cannot hold. Without syncs it is still safe from a killed process.
        connection.executescript(f"PRAGMA journal_mode=TRUNCATE; PRAGMA synchronous=OFF; {self._schema}")
        return connection

    def __del__(self) -> None:
        if self._connection:
            self._connection.close()


class ReplyCache:
    """`scope` names the model and its settings; a key names one request."""

    def __init__(self, *scope: object) -> None:
        self._scope = digest_json(scope)
        self._store = Store(_REPLIES, "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")
        self._round: list[str] = []

    def start_afresh(self) -> None:
        """Gives up all earlier replies at once, so that a job which is stopped and resumed meets none of them."""
        self._round = []
        self.put(_ROUND, fresh := [uuid4().hex])
        self._round = fresh

    def follow_fresh_start(self) -> None:
        """Only the model under test does: where it is a judge too, its verdicts stay."""
        self._round = []
        self._round = self.get(_ROUND) or []

    def get(self, key: object) -> Any:
        with self._store.transaction() as store:
            row = store.execute("SELECT reply FROM replies WHERE key = ?", (self._hash(key),)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: object, reply: object) -> None:
        if self._store.path:
            with self._store.transaction() as store:
                store.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (self._hash(key), json.dumps(reply)))

    def _hash(self, key: object) -> str:
        return digest_json([self._scope, key, *self._round])


# Local models behind the cache. A reply that is there loads no weights.

# Releases share a cache, and an earlier one fails on any other field. So the raw text has a key of its own.
_KEPT_FIELDS = ("text", "truncated", "withheld", "error")


class CachedChat:
    def __init__(self, model: TextGenerator, cache: ReplyCache) -> None:
        self._model, self._cache = model, cache

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        shared = [*map(digest_pixels, images), max_tokens]
        known = {prompt: reply for prompt in prompts if (reply := self._recall([shared, prompt]))}
        if lacking := [prompt for prompt in dict.fromkeys(prompts) if prompt not in known]:
            for prompt, reply in zip(lacking, self._model.chat(images, lacking, max_tokens), strict=True):
                known[prompt] = reply
                self._keep([shared, prompt], reply)
        return [known[prompt] for prompt in prompts]

    def _recall(self, key: list[object]) -> Reply | None:
        fields = self._cache.get(key)
        return Reply(**fields, raw=self._cache.get([*key, "raw"]), cached=True) if fields else None

    def _keep(self, key: list[object], reply: Reply) -> None:
        if reply.raw:
            self._cache.put([*key, "raw"], reply.raw)
        self._cache.put(key, {name: getattr(reply, name) for name in _KEPT_FIELDS})


class CachedVlm(CachedChat):
    """Images are shrunk here, since a processor may ignore its own limit, and Qwen-VL's is 16,384 tokens an image."""

    def __init__(self, vlm: Vlm, cache: ReplyCache, longest_side: int) -> None:
        super().__init__(vlm, cache)
        self.vlm, self.longest_side = vlm, longest_side

    def load(self) -> None:
        getattr(self.vlm, "load", lambda: None)()

    def chat(self, images: Sequence[Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        return super().chat([shrunk(image, self.longest_side) for image in images], prompts, max_tokens)

    def score(self, views: Sequence[View]) -> list[list[Floats]]:
        """Not kept: only extraction asks this, and its whole graphs are."""
        return self.vlm.score(views)

    def choose(self, images: Sequence[Image], choice: Choice) -> Floats:
        images = [shrunk(image, self.longest_side) for image in images]
        key = [*map(digest_pixels, images), asdict(choice)]
        if (known := self._cache.get(key)) is None:
            known = self.vlm.choose(images, choice).tolist()
            self._cache.put(key, known)
        return np.array(known)


class CachedJudge:
    def __init__(self, judge: Judge, cache: ReplyCache) -> None:
        self._judge, self._cache = judge, cache

    def judge(self, request: JudgeRequest) -> Verdict:
        if known := self._cache.get(asdict(request)):
            return Verdict(**known)
        verdict = self._judge.judge(request)
        self._cache.put(asdict(request), asdict(verdict))
        return verdict
