"""Workers hold a model and do jobs with it, here or elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

Model = TypeVar("Model")
Held = TypeVar("Held", covariant=True)
Job = TypeVar("Job")
Result = TypeVar("Result")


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
