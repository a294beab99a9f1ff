"""The one handle on a model, whatever its role and wherever it runs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar, cast

from pydantic import JsonValue

from sgeval.models.cache import ReplyCache
from sgeval.models.workers.pool import InProcess, Workers
from sgeval.models.workers.ray_cluster import current_cluster

T = TypeVar("T", covariant=True)
S = TypeVar("S", covariant=True)


@dataclass(frozen=True)
class LoadedModel(Generic[T, S]):
    """Weights load on first use. `signature` changes with anything that changes the replies, as do the `settings`.

    `models` has the name and revision of its weights, by role. `concurrency` is how many callers it takes at once.
    On a cluster, `model` is only on the `workers`.
    """

    model: T
    name: str
    signature: str
    settings: S
    models: dict[str, dict[str, str]] = field(default_factory=dict)
    concurrency: int = 1
    cache: ReplyCache | None = None
    remote: "Workers[LoadedModel[T, S]] | None" = None

    @property
    def workers(self) -> "Workers[LoadedModel[T, S]]":
        return self.remote or InProcess(self, self.concurrency)


Loaded = LoadedModel[T, dict[str, JsonValue]]


def on_cluster(load: Callable[[], LoadedModel[T, S]]) -> LoadedModel[T, S]:
    """Each worker of the cluster loads its own copy. With no cluster, this process does."""
    if (cluster := current_cluster()) is None:
        return load()
    workers = cluster.workers(load)
    return replace(workers.ask(_description), remote=workers)


def _description(loaded: LoadedModel[T, S]) -> LoadedModel[T, S]:
    return replace(loaded, model=cast(T, None), cache=None)
