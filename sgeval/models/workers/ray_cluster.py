"""Workers as Ray actors: one for each GPU or, where there is none, one for each node."""

import os
import pickle
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic

from sgcore.errors import InputError, SgevalError
from sgeval.models.workers.pool import Cluster, Job, Model, Result, WorkerFailure

LOCAL = "local"
# A job that has ended this many workers is given up; Ray itself would try for ever.
_ATTEMPTS = 3
_START_SECONDS = 600

_CURRENT = ContextVar[Cluster | None]("cluster", default=None)


def current_cluster() -> Cluster | None:
    """Inside `connected`. A process has one connection to Ray, so it is not passed around."""
    return _CURRENT.get()


class _Holder:
    def __init__(self, folder: str) -> None:
        # Relative paths, as of a model's folder, mean what they meant to the user.
        if os.path.isdir(folder):  # noqa: PTH112
            os.chdir(folder)
        self._models: dict[bytes, Any] = {}

    def ready(self) -> None:
        pass

    def run(self, make: bytes, work: Callable[..., Any], *job: Any) -> tuple[Any, SgevalError | None]:
        """It holds one model at a time, so that a GPU is never shared."""
        try:
            if make not in self._models:
                self._models.clear()
                self._models[make] = pickle.loads(make)()
            return work(self._models[make], *job), None
        except SgevalError as error:
            return None, error


class RayCluster:
    def __init__(self, ray: Any) -> None:
        self.ray = ray
        nodes = [node for node in ray.nodes() if node["Alive"]]
        gpus = int(ray.cluster_resources().get("GPU", 0))
        cpus = [int(node["Resources"]["CPU"]) for node in nodes if node["Resources"].get("CPU", 0) >= 1]
        if not gpus and not cpus:
            raise InputError("the Ray cluster has no GPU and no CPU to give. Start its nodes with --num-cpus.")
        needs = {"num_gpus": 1, "num_cpus": 0} if gpus else {"num_cpus": min(cpus), "scheduling_strategy": "SPREAD"}
        self._holder = ray.remote(max_restarts=0, **needs)(_Holder)
        self.actors = [self.start() for _ in range(gpus or len(cpus))]

    def start(self) -> Any:
        return self._holder.remote(os.getcwd())  # noqa: PTH109

    def workers(self, make: Callable[[], Model]) -> "_OnRay[Model]":
        return _OnRay(self, self.ray.cloudpickle.dumps(make))


class _OnRay(Generic[Model]):
    def __init__(self, cluster: RayCluster, make: bytes) -> None:
        self._cluster, self._make = cluster, make

    def ask(self, question: Callable[[Model], Result]) -> Result:
        [(_, answer)] = self.map(lambda model, _: question(model), [None])
        if isinstance(answer, WorkerFailure):
            raise SgevalError(f"no Ray worker could prepare the model: {answer.reason}. Check the nodes' memory.")
        return answer

    def map(
        self, work: Callable[[Model, Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[Job, Result | WorkerFailure]]:
        """A job goes only to an actor that has answered, so none waits on one whose node is gone."""
        ray, actors = self._cluster.ray, self._cluster.actors
        waiting, deaths, idle = deque(range(len(jobs))), Counter[int | None](), list[int]()
        calls: dict[Any, tuple[int, int | None]] = {actor.ready.remote(): (n, None) for n, actor in enumerate(actors)}
        while True:
            while waiting and idle:
                seat, job = idle.pop(), waiting.popleft()
                calls[actors[seat].run.remote(self._make, work, jobs[job])] = seat, job
            is_working = any(job is not None for _, job in calls.values())
            if not waiting and not is_working:
                return
            done, _ = ray.wait(list(calls), timeout=None if is_working else _START_SECONDS)
            if not done or deaths[None] > _ATTEMPTS * len(actors):
                raise SgevalError("no Ray worker starts. Check that the nodes are free, and have sgeval installed.")
            seat, ended = calls.pop(done[0])
            try:
                outcome = ray.get(done[0])
            except ray.exceptions.RayTaskError:
                raise
            except ray.exceptions.RayError as error:
                ray.kill(actors[seat])
                actors[seat] = self._cluster.start()
                calls[actors[seat].ready.remote()] = seat, None
                deaths[ended] += 1
                if ended is not None and deaths[ended] < _ATTEMPTS:
                    waiting.appendleft(ended)
                elif ended is not None:
                    yield jobs[ended], WorkerFailure(f"its worker died {_ATTEMPTS} times ({type(error).__name__})")
                continue
            idle.append(seat)
            if ended is not None:
                if outcome[1]:
                    raise outcome[1]
                yield jobs[ended], outcome[0]


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray. Install sgeval with its extra: pip install '.[ray]'.") from None
    options: dict[str, Any] = {"include_dashboard": False} if address == LOCAL else {}
    try:
        ray.init(address, logging_level="ERROR", log_to_driver=False, **options)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"no Ray cluster at {address} ({error}). Check the address with ray status.") from None
    try:
        _CURRENT.set(RayCluster(ray))
        yield
    finally:
        _CURRENT.set(None)
        ray.shutdown()
