"""Text embeddings, each computed once and kept on disk."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sgcore.errors import SgevalError
from sgcore.protocols import Embedder
from sgeval.models.cache import Store
from sgeval.models.local.checkpoints import Checkpoint, find_checkpoint

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
# The version is in the name, so that releases with different layouts can share a cache folder.
_FILE = "embeddings-1.sqlite"


class CachedEmbedder:
    """The model is looked up on first use, and loaded (with torch) only for a text that the cache lacks."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._store = Store(
            _FILE, "CREATE TABLE IF NOT EXISTS vectors (model, text, vector, PRIMARY KEY (model, text))"
        )

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        try:
            return find_checkpoint(self._name)
        except SgevalError as error:
            raise type(error)(f"{error} To match by the lexicon alone, pass --embedder none.") from error

    @cached_property
    def _model(self) -> Embedder:
        from sgeval.models.local.embedder import SentenceEmbedder

        return SentenceEmbedder(self._checkpoint)

    @property
    def signature(self) -> str:
        return str(self._checkpoint) if "_checkpoint" in vars(self) else "unused"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        revision, query = self._checkpoint.revision, "SELECT text, vector FROM vectors WHERE model = ? AND text = ?"
        with self._store.transaction() as store:
            known = dict(row for text in set(texts) for row in store.execute(query, (revision, text)))
        if new := sorted(set(texts) - known.keys()):
            known.update(zip(new, (row.astype("<f4").tobytes() for row in self._model.embed(new)), strict=True))
            with self._store.transaction() as store:
                store.executemany(
                    "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", [(revision, t, known[t]) for t in new]
                )
        return np.array([np.frombuffer(known[text], dtype="<f4") for text in texts], dtype=np.float32)


def embedder_named(name: str | None) -> CachedEmbedder | None:
    return None if name == "none" else CachedEmbedder(name or DEFAULT_EMBEDDER)
