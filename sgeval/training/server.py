"""`sgeval serve`: rewards over HTTP. It takes JSON and the bytes of images, and opens nothing that a request names."""

import asyncio
import io
import ipaddress
import secrets
import socket
from base64 import b64decode
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from PIL import Image
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import ClientDisconnect

from sgcore.errors import InputError, SgevalError
from sgcore.graph import Graph
from sgcore.images import decode_image
from sgeval.models.workers.host import told
from sgeval.support.console import note
from sgeval.training import rewards
from sgeval.training.rewards import Mean, OnFailure, RewardOptions
from sgeval.training.scorer import Sample, Scorer

_FORMATS = ("PNG", "JPEG", "WEBP")
_MOST_PIXELS = 4096 * 4096
_LONGEST_PROMPT = 10_000
_PATHS = ("reward", "check", "questions")
# How often a waiting request looks whether its client is still there, and how long an upload may stall, in seconds.
_LOOK, _STALL = 0.2, 30


@dataclass(frozen=True)
class ServerLimits:
    """Of one request, its images and megabytes; and how many requests may wait."""

    images: int
    megabytes: int
    queue: int


class _RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    images: list[str] = []
    prompts: str | dict[str, Any] | list[str | dict[str, Any]]
    answers: list[list[str | None]] | None = None
    soft: bool = False
    allow_collage: bool = False
    mean: Mean = "arithmetic"
    on_failure: OnFailure = "raise"


@dataclass
class _Job:
    path: str
    body: _Body
    reply: Future[dict[str, Any]] = field(default_factory=Future)

    def fail(self, error: BaseException) -> None:
        """A model's own error is not passed on as it is: asyncio hangs on StopIteration, and ends on SystemExit."""
        if not isinstance(error, SgevalError | _RefusedError):
            note(f"failed: {told(error)}", "red")
            error = _RefusedError(500, f"scoring failed ({told(error)}).")
        self.reply.set_exception(error)


class Batcher:
    """One thread holds the models. It takes all the requests that are waiting, up to a batch of images."""

    def __init__(self, scorer: Scorer, size: int) -> None:
        self._scorer, self._size, self._jobs = scorer, size, SimpleQueue[_Job]()
        self.batches = self.images = 0
        with scorer.working():
            self.signature = scorer.signature
        Thread(target=self._work, name="sgeval-batches", daemon=True).start()

    def submit(self, path: str, body: _Body) -> Future[dict[str, Any]]:
        self._jobs.put(job := _Job(path, body))
        return job.reply

    def _work(self) -> None:
        while True:
            jobs = [self._jobs.get()]
            with suppress(Empty):
                while sum(len(job.body.images) for job in jobs) < self._size:
                    jobs.append(self._jobs.get_nowait())
            jobs = [job for job in jobs if job.reply.set_running_or_notify_cancel()]
            try:
                with self._scorer.working():
                    self._do(jobs)
            except BaseException as error:  # without this thread, every later request would wait for ever
                for job in jobs:
                    if not job.reply.done():
                        job.fail(error)

    def _do(self, jobs: Sequence[_Job]) -> None:
        """One request's fault is never another's."""
        read = []
        for job in jobs:
            try:
                if job.path == "questions":
                    targets = self._scorer.targets(_references(job.body, 1))
                    job.reply.set_result({"questions": [list(rewards.questions_of(t).values()) for t in targets]})
                else:
                    read.append((job, self._samples(job.body)))
            except (Exception, SystemExit) as error:
                job.fail(error)
        try:
            results = iter(self._scorer.score_samples([sample for _, own in read for sample in own]))
        except (Exception, SystemExit) as error:
            if len(read) == 1:
                read[0][0].fail(error)
            for job, _ in read if len(read) > 1 else ():
                self._do([job])
            return
        self.batches, self.images = self.batches + bool(read), self.images + sum(len(own) for _, own in read)
        for job, samples in read:
            try:
                job.reply.set_result(self._reply(job, samples, [next(results) for _ in samples]))
            except Exception as error:
                job.fail(error)

    def _samples(self, body: _Body) -> list[Sample]:
        RewardOptions(body.soft, body.mean, body.on_failure).check(self._scorer)
        images = [_decoded(text, f"images[{at}]") for at, text in enumerate(body.images)]
        return rewards.as_samples(
            self._scorer, images, _references(body, len(images)), body.answers, body.allow_collage
        )

    def _reply(self, job: _Job, samples: Sequence[Sample], results: Sequence[Any]) -> dict[str, Any]:
        if job.path == "check":
            found = rewards.facts_of(samples, results, self.signature)
            return {"facts": [[fact.as_dict() for fact in facts] for facts in found]}
        options = RewardOptions(job.body.soft, job.body.mean, job.body.on_failure)
        scores, failures = rewards.rewards_of(samples, results, options)
        given = [None if at in failures else score for at, score in enumerate(scores)]
        return {"rewards": given, "failures": failures, "warnings": rewards.collage_warnings(results)}


def _references(body: _Body, images: int) -> list[str | Graph]:
    """A graph's `image` is a path, and so is dropped."""
    found = rewards.as_references(body.prompts, images)
    if any(isinstance(each, str) and len(each) > _LONGEST_PROMPT for each in found):
        raise _RefusedError(413, f"a prompt is over the limit of {_LONGEST_PROMPT:,} characters. Shorten it.")
    return [each if isinstance(each, str) else each.model_copy(update={"image": None}) for each in found]


def _file_of(text: str, place: str) -> io.BytesIO:
    """With only its header read."""
    try:
        file = io.BytesIO(b64decode(text, validate=True))
        width, height = Image.open(file, formats=_FORMATS).size
    except Image.DecompressionBombError:
        width = height = _MOST_PIXELS
    except (OSError, ValueError):
        raise InputError(f"{place}: is no PNG, JPEG or WebP file in base64. Send the image's own bytes.") from None
    if width * height > _MOST_PIXELS:
        raise _RefusedError(413, f"{place}: is over the limit of {_MOST_PIXELS:,} pixels. Shrink it.")
    return file


def _decoded(text: str, place: str) -> Image.Image:
    return decode_image(_file_of(text, place), place)


def make_app(batcher: Batcher, limits: ServerLimits, token: str | None) -> FastAPI:
    app, waiting = FastAPI(openapi_url=None), set[int]()

    def check_access(request: Request) -> None:
        if token and not secrets.compare_digest(
            request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()
        ):
            raise _RefusedError(401, "the token is missing or wrong. Set SGEVAL_TOKEN as the server has it.")
        # A web page can send to loopback under a name of its own.
        if not token and not is_loopback(request.url.hostname or ""):
            raise _RefusedError(403, "without a token, this server answers only as localhost. Set SGEVAL_TOKEN.")

    @app.exception_handler(_RefusedError)
    async def refuse(request: Request, error: _RefusedError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, error.status)

    @app.get("/health")
    async def health(request: Request) -> dict[str, Any]:
        check_access(request)
        counts = {"waiting": len(waiting), "batches": batcher.batches, "images": batcher.images}
        return {"signature": batcher.signature, **counts}

    @app.post("/{path}")
    async def post(path: str, request: Request) -> JSONResponse:
        check_access(request)
        if path not in _PATHS:
            raise _RefusedError(404, f"there is no such path. Post to /{', /'.join(_PATHS)}.")
        if len(waiting) >= limits.queue:
            raise _RefusedError(503, f"{limits.queue} requests are waiting (--max-queue). Try again.")
        waiting.add(id(request))
        try:
            reply = await _wait(batcher.submit(path, await _read(request, limits)), request)
        except ClientDisconnect:
            raise _RefusedError(400, "the client has gone.") from None
        except SgevalError as error:
            raise _RefusedError(400 if isinstance(error, InputError) else 500, str(error)) from error
        except _RefusedError:
            raise
        except Exception as error:
            note(f"failed: {told(error)}", "red")
            raise _RefusedError(500, f"scoring failed ({told(error)}).") from error
        finally:
            waiting.remove(id(request))
        return JSONResponse({"format": "sgeval-reply/1", "signature": batcher.signature, **reply})

    return app


async def _read(request: Request, limits: ServerLimits) -> _Body:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise _RefusedError(415, "only JSON is taken. Set Content-Type to application/json.")
    most, content = limits.megabytes * 10**6, bytearray()
    too_large = _RefusedError(413, f"the request is over {limits.megabytes} MB (--max-megabytes). Send fewer images.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    chunks = request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(chunks), _STALL):
            content += chunk
            if len(content) > most:
                raise too_large
        body = _Body.model_validate_json(content)
    except TimeoutError:
        raise _RefusedError(408, f"nothing came for {_STALL} seconds. Send the request again.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc'][:1])) or 'the request'}: {first['msg']}.") from None
    if max(len(body.images), len(body.prompts) if isinstance(body.prompts, list) else 1) > limits.images:
        raise _RefusedError(413, f"the request has over {limits.images} images or prompts (--max-images). Split it.")
    for at, text in enumerate(body.images):  # so that a refusal need not wait its turn
        _file_of(text, f"images[{at}]")
    return body


async def _wait(reply: Future[dict[str, Any]], request: Request) -> dict[str, Any]:
    """A request whose client has gone is not scored, unless that has begun."""
    waited = asyncio.wrap_future(reply)
    while not (await asyncio.wait([waited], timeout=_LOOK))[0]:
        if await request.is_disconnected():
            waited.cancel()
            raise ClientDisconnect
    return waited.result()


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def serve(load: Callable[[], Scorer], host: str, port: int, token: str | None, limits: ServerLimits) -> None:
    """The port is taken before the models load, so that a port in use is known at once."""
    if not token and not is_loopback(host):
        raise InputError(f"--host {host}: others could reach this. Set SGEVAL_TOKEN, here and for the clients.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"{host}:{port}: cannot be listened on ({error.strerror}). Choose another --port.") from None
    with listener:
        scorer = load()
        batcher = Batcher(scorer, scorer.settings.batch_size or 1)
        note(f"Listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        config = uvicorn.Config(make_app(batcher, limits, token), log_level="warning", timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])
