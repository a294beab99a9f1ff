"""Workers hold a model and do jobs with it, here or elsewhere."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

from sgeval.support.console import progress

Model = TypeVar("Model")
Held = TypeVar("Held", covariant=True)
Job = TypeVar("Job")
Result = TypeVar("Result")
Item = TypeVar("Item", contravariant=True)
Kept = TypeVar("Kept", contravariant=True)


@dataclass(frozen=True)
class WorkerFailure:
    """In place of the result of a job that ended its worker every time."""

    reason: str


class Workers(Protocol[Held]):
    def ask(self, question: Callable[[Held], Result]) -> Result:
        """What any one worker says of its model."""

    def map(
        self, work: Callable[[Held, Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[Job, Result | WorkerFailure]]:
        """Each job with its result, as they finish."""


@dataclass(frozen=True)
class InProcess(Generic[Model]):
    model: Model
    threads: int = 1

    def ask(self, question: Callable[[Model], Result]) -> Result:
        return question(self.model)

    def map(
        self, work: Callable[[Model, Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[Job, Result | WorkerFailure]]:
        if self.threads == 1:
            yield from ((job, work(self.model, job)) for job in jobs)
            return
        waiting, running = iter(jobs), dict[Future[Any], Job]()
        pool = ThreadPoolExecutor(self.threads)
        try:
            # Only a few jobs are queued, so that an error or Ctrl-C ends the work soon.
            while running := running | {
                pool.submit(work, self.model, job): job for job in islice(waiting, 2 * self.threads - len(running))
            }:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except Exception:
            pool.shutdown(cancel_futures=True)  # the replies under way reach the cache
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class Cluster(Protocol):
    def workers(self, make: Callable[[], Model]) -> Workers[Model]:
        """Each worker makes its own model."""


class ResultStore(Protocol[Item, Kept]):
    """A journal or a cache."""

    def has(self, item: Item, /) -> bool: ...

    def keep(self, batch: Sequence[Item], result: Kept | WorkerFailure, /) -> None: ...


def resumable_map(
    activity: str,
    workers: Workers[Model],
    work: Callable[[Model, Sequence[Job]], Result],
    items: Iterable[Job],
    store: ResultStore[Job, Result],
    together: Callable[[Job], Hashable] = lambda _: None,
    most: int | None = 1,
) -> None:
    """Does the items that the store lacks, and gives it each batch's result as that comes.

    A batch has at `most` so many items, which agree in `together`.
    """
    groups: dict[Hashable, list[Job]] = {}
    for item in items:
        if not store.has(item):
            groups.setdefault(together(item), []).append(item)
    total = sum(map(len, groups.values()))
    batches = [
        group[at : at + (most or total)] for group in groups.values() for at in range(0, len(group), most or total)
    ]
    with progress(activity, total, quiet=total == 1) as advance:
        while batches:
            alone = []
            for batch, result in workers.map(work, batches):
                # An item that ends its worker must not take its batch with it.
                if isinstance(result, WorkerFailure) and len(batch) > 1:
                    alone += [[item] for item in batch]
                    continue
                store.keep(batch, result)
                for _ in batch:
                    advance()
            batches = alone
