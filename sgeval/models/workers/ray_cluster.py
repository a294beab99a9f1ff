"""Workers as Ray actors: one for each free GPU or, where there is none, one for each node."""

import os
import pickle
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic

from sgcore.errors import DeviceError, InputError, SgevalError
from sgeval.models.workers.host import is_device_fault, told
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
        except Exception as error:
            if not is_device_fault(error):
                raise
            return None, DeviceError(told(error))


def actor_needs(
    nodes: Sequence[Mapping[str, float]], free: Mapping[str, float], count: int | None
) -> tuple[dict[str, Any], int]:
    """What each actor asks for, and how many there are. Ray gives an actor as many threads as it has CPUs."""
    if with_gpus := [node for node in nodes if node.get("GPU")]:
        gpus = int(free.get("GPU", 0))
        if not gpus or (count or 0) > gpus:
            raise InputError(f"the Ray cluster has {gpus} free GPUs. Wait for more, or pass a smaller --workers.")
        share = min(*(node.get("CPU", 0) // node["GPU"] for node in with_gpus), free.get("CPU", 0) // gpus)
        return {"num_gpus": 1, "num_cpus": int(share)}, count or gpus
    cpus = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
    if not cpus:
        raise InputError("the Ray cluster has no GPU and no CPU to give. Start its nodes with --num-cpus.")
    count = count or len(cpus)
    return {"num_cpus": min(cpus) // -(-count // len(cpus)), "scheduling_strategy": "SPREAD"}, count


class RayCluster:
    def __init__(self, ray: Any, count: int | None = None) -> None:
        self.ray = ray
        needs, seats = actor_needs(
            [node["Resources"] for node in ray.nodes() if node["Alive"]], ray.available_resources(), count
        )
        self._holder = ray.remote(max_restarts=0, **needs)(_Holder)
        self.actors = [self.start() for _ in range(seats)]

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
                if outcome and isinstance(outcome[1], DeviceError):
                    raise outcome[1]  # its actor would fail every further job, and so take them all
            except ray.exceptions.RayTaskError:
                raise
            except (ray.exceptions.RayError, DeviceError) as error:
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
def connected(address: str | None, workers: int | None = None) -> Iterator[None]:
    if address is None:
        if workers:
            raise InputError("--workers counts Ray's workers here. Add --ray, or leave it out.")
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
        _CURRENT.set(RayCluster(ray, workers))
        yield
    finally:
        _CURRENT.set(None)
        ray.shutdown()
