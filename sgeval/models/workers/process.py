"""A Python model in processes of its own, which are started again when they die."""

import os
import queue
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from sgcore.errors import InputError, ModelError
from sgcore.io.atomic import reporting_write_errors
from sgeval.models.workers import host

_MOST_DEATHS = 5
# Loading may download the weights.
_LOAD_SECONDS = 3600
_CALL_SECONDS = 1800
_TAIL_BYTES, _TAIL_LINES = 4000, 15


@dataclass(frozen=True)
class WorkerOptions:
    """`python` is an interpreter, or a command that starts one. `timeout` is for one call, and `logs` is a folder."""

    python: str | None = None
    count: int | None = None
    timeout: float | None = None
    logs: Path | None = None

    @property
    def is_asked_for(self) -> bool:
        return bool(self.python or self.count or self.timeout)

    @property
    def command(self) -> list[str]:
        python = self.python or sys.executable
        words = [python] if Path(python).exists() else shlex.split(python)
        if not words or not shutil.which(words[0]) or Path(words[0]).is_dir():
            raise InputError(f"--python {python}: no such program. Name an interpreter, as in envs/bagel/bin/python.")
        return [*words, "-u", host.__file__]


class _DiedError(Exception):
    pass


class _Worker:
    def __init__(self, source: Sequence[object], options: WorkerOptions, number: int, gpu: str | None) -> None:
        self._source, self._command = source, options.command
        self._environment = os.environ | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {})
        self._path = options.logs and options.logs / (f"worker-{number}.log" if number else "worker.log")
        self._process: subprocess.Popen[bytes] | None = None
        self._is_late = self.is_loaded = False
        self._log: IO[bytes] = _open_log(self._path)

    def request(self, action: str, arguments: Sequence[object], seconds: float) -> Any:
        timer = threading.Timer(seconds, self._give_up)
        timer.daemon, self._is_late = True, False
        timer.start()
        try:
            process = self._process or self._start()
            assert process.stdin
            assert process.stdout
            host.send(process.stdin, [self._source, action, arguments])
            reply = host.receive(process.stdout)
        except (OSError, ValueError):
            status = self.stop()
            ending = f"signal {-status}" if status < 0 else f"exit status {status}"
            late = f"the model gave no reply in {seconds:g} s (--timeout)"
            raise _DiedError(late if self._is_late else f"the model's worker died ({ending})") from None
        finally:
            timer.cancel()
        if "unusable" in reply:
            raise host.UnusableError(*reply["unusable"])
        return reply["result"]

    def _start(self) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        self._process = process = subprocess.Popen(
            self._command, stdin=pipe, stdout=pipe, stderr=self._log, env=self._environment, start_new_session=True
        )
        assert process.stdout
        # A command that wraps the interpreter may print first.
        while (line := process.stdout.readline()) and line.strip() != host.GREETING.strip():
            self.log(line.decode(errors="replace").strip())
        return process

    def _give_up(self) -> None:
        self._is_late = True
        self._kill()

    def _kill(self) -> None:
        if process := self._process:
            with suppress(OSError, AttributeError):  # Windows has no groups
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            with suppress(OSError):
                assert process.stdin
                process.stdin.close()

    def stop(self, patience: float = 1) -> int:
        """The exit status. One that is ending by itself gets a moment, so that the status is its own."""
        if (process := self._process) is None:
            return 0
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        self._kill()
        assert process.stdout
        self._process, self.is_loaded = None, False
        process.stdout.close()
        return process.wait()

    def log(self, text: str) -> None:
        self._log.write(f"{text}\n".encode(errors="replace") if text else b"")
        self._log.flush()

    def tail(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = self._log.read().decode(errors="replace").splitlines()[-_TAIL_LINES:]
        where = self._path or "Its log"
        return "\n  ".join([f"{where} ends:", *lines]) if lines else f"{where} is empty."

    def close(self) -> None:
        self.stop(0)
        self._log.close()


class HostInWorkers:
    """Has the methods of `Host`, for any number of threads."""

    def __init__(self, name: str, source: Sequence[object], options: WorkerOptions) -> None:
        self._name, self._timeout, self._deaths = name, options.timeout or _CALL_SECONDS, 0
        count = options.count or 1
        gpus = _visible_gpus() if count > 1 else []
        workers = [_Worker(source, options, n, gpus[n % len(gpus)] if gpus else None) for n in range(count)]
        # The last one used goes first, so that a small job loads the weights once.
        self._idle = queue.LifoQueue[_Worker]()
        for worker in reversed(workers):
            self._idle.put(worker)
            weakref.finalize(self, worker.close)

    def describe(self) -> Any:
        return self._prepare("describe")

    def load(self) -> Any:
        return self._prepare("load")

    def call(self, method: str, calls: list[list[Any]], max_tokens: int | None = None) -> list[dict[str, Any]]:
        worker = self._idle.get()
        try:
            results: list[dict[str, Any]] = self._call(worker, method, calls, max_tokens)
        finally:
            self._idle.put(worker)
        if len(calls) > 1 and any(result.get("died") for result in results):
            self._deaths = max(self._deaths - 1, 0)  # its calls count for themselves
            return until_two_deaths(lambda batch: self.call(method, batch, max_tokens), calls, 1)
        return results

    def _call(self, worker: _Worker, method: str, calls: list[list[Any]], max_tokens: int | None) -> Any:
        try:
            if not worker.is_loaded:
                worker.request("load", (), max(self._timeout, _LOAD_SECONDS))
                worker.is_loaded = True
            results = worker.request("call", (method, calls, max_tokens), self._timeout * len(calls))
        except _DiedError as death:
            self._count_death(worker, str(death))
            return [{"error": str(death), "died": True}] * len(calls)
        except host.UnusableError as error:
            raise ModelError(f"{self._name}: {error} {worker.tail()}") from None
        for result in results:
            worker.log(result.get("trace", ""))
        if faulty := next((result for result in results if result.get("fault")), None):
            worker.stop(0)  # which frees its memory, and resets its GPU
            self._count_death(worker, faulty["error"])
            return [result | {"fault": None, "died": "error" in result} for result in results]
        self._deaths = 0
        return results

    def _count_death(self, worker: _Worker, reason: str) -> None:
        self._deaths += 1
        worker.log(f"sgeval: {reason}")
        if self._deaths >= _MOST_DEATHS:
            raise ModelError(
                f"{self._name}: its worker ended {self._deaths} times in a row. Finished work is kept. {worker.tail()}"
            )

    def _prepare(self, action: str) -> Any:
        worker = self._idle.get()
        try:
            return worker.request(action, (), max(self._timeout, _LOAD_SECONDS))
        except _DiedError as death:
            raise ModelError(
                f"{self._name}: {death} as it started. It needs Python 3.10 or later, and Pillow. {worker.tail()}"
            ) from None
        except host.UnusableError as error:
            raise host.UnusableError(f"{error} {worker.tail()}", error.is_input) from None
        finally:
            self._idle.put(worker)


def until_two_deaths(
    call: Callable[[list[list[Any]]], list[dict[str, Any]]], calls: list[list[Any]], size: int
) -> list[dict[str, Any]]:
    """After two in a row the rest fail untried, so that an image which ends the worker does not end the job."""
    results = list[dict[str, Any]]()
    for start in range(0, len(calls), size):
        batch = calls[start : start + size]
        is_deadly = len(results) > 1 and all(result.get("died") for result in results[-2:])
        results += results[-1:] * len(batch) if is_deadly else call(batch)
    return results


def _open_log(path: Path | None) -> IO[bytes]:
    if path is None:
        return tempfile.TemporaryFile("a+b")
    with reporting_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("a+b")


def _visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu.strip() for gpu in listed.split(",") if gpu.strip()]
    if not shutil.which("nvidia-smi"):
        return []
    found = subprocess.run(["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"], capture_output=True, text=True)
    return found.stdout.split() if found.returncode == 0 else []
