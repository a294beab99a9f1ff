"""The one handle on a model, whatever its role and wherever it runs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar, cast

from pydantic import JsonValue

from sgcore.errors import DeviceError
from sgcore.protocols import ImageGenerator
from sgeval.models.cache import ReplyCache
from sgeval.models.workers.host import is_device_fault, told
from sgeval.models.workers.pool import InProcess, Workers
from sgeval.models.workers.ray_cluster import current_cluster

T = TypeVar("T", covariant=True)
S = TypeVar("S", covariant=True)


@dataclass(frozen=True)
class LoadedModel(Generic[T, S]):
    """Weights load on first use. `signature` changes with anything that changes the replies, as do the `settings`.

    `models` has the name and revision of its weights, by role. `concurrency` is how many callers it takes at once.
    On a cluster, `model` is only on the `workers`. `generator` is the same model as it draws, if it does.
    """

    model: T
    name: str
    signature: str
    settings: S
    models: dict[str, dict[str, str]] = field(default_factory=dict)
    concurrency: int = 1
    cache: ReplyCache | None = None
    remote: "Workers[LoadedModel[T, S]] | None" = None
    is_served: bool = False
    generator: "Loaded[ImageGenerator] | None" = None

    @property
    def workers(self) -> "Workers[LoadedModel[T, S]]":
        return self.remote or InProcess(self, self.concurrency)


Loaded = LoadedModel[T, dict[str, JsonValue]]


def on_cluster(load: Callable[[], LoadedModel[T, S]]) -> LoadedModel[T, S]:
    """Each worker of the cluster loads its own copy. With no cluster, this process does."""
    if (cluster := current_cluster()) is None:
        return load()
    workers = cluster.workers(load)
    return replace(workers.ask(without_model), remote=workers)


def without_model(loaded: LoadedModel[T, S]) -> LoadedModel[T, S]:
    return replace(loaded, model=cast(T, None), cache=None, generator=None)


def raise_if_device_fault(error: Exception) -> None:
    """Recorded as one item's failure, it would be every later item's too."""
    if is_device_fault(error):
        raise DeviceError(told(error).splitlines()[0]) from error
