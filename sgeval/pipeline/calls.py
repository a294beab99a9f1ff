"""Runs chains of calls against the model under test. Each finished call is kept, so a rerun repeats none."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sgcore.errors import ImageError
from sgcore.ids import digest_file, digest_json
from sgcore.images import as_png, load_image
from sgcore.io.atomic import atomic_write
from sgcore.io.journal import Journal, read_journal
from sgcore.io.json_files import write_records
from sgcore.protocols import Ability, ImageOutput, ImageRequest, Reply, Withheld
from sgcore.records import whole_characters
from sgcore.responses import OWN_FILES, CallRecord
from sgeval.benchmarks.chains import Call, Chain, Outcome, Steps
from sgeval.models.under_test import EmptyStart, ModelUnderTest
from sgeval.models.workers.pool import WorkerFailure, resumable_map
from sgeval.pipeline.inference import seed_of

CALLS = f"{OWN_FILES}/calls.jsonl"
_ACTIVITIES: dict[Ability, str] = {"answer": "Answering", "draw": "Generating", "edit": "Editing"}
# Still lossless, and several times faster than the default.
_COMPRESSION = 1


class _Request(NamedTuple):
    key: str
    name: str
    call: Call
    seed: int


class _Result(NamedTuple):
    text: str = ""
    png: bytes | None = None
    truncated: bool = False
    withheld: Withheld | None = None
    error: str | None = None


@dataclass
class Progress:
    """`finished` has what each chain returned. `failed` and `waiting` chains stopped at a call that gave no outcome."""

    finished: list[tuple[Chain, Any]] = field(default_factory=list)
    failed: list[tuple[Chain, str]] = field(default_factory=list)
    waiting: Counter[str] = field(default_factory=Counter)


class CallRunner:
    """Chains advance in rounds, so that each round's calls can be batched and spread over workers."""

    def __init__(self, folder: Path, seed: int, fixed_seed: int | None, max_tokens: int | None) -> None:
        self._folder, self._seed, self._fixed_seed, self._max_tokens = folder.absolute(), seed, fixed_seed, max_tokens
        stored = {record.key: record for record in read_journal(folder / CALLS, CallRecord)}
        self._records = {key: record for key, record in stored.items() if _has_its_image(record, folder)}
        self._digests = {self._folder / r.image: r.image_sha256 for r in self._records.values() if r.image}
        self._digest_of_source = cache(digest_file)
        self._errors: dict[str, str] = {}
        self._used: set[str] = set()
        self.made = Counter[str]()

    def forget(self) -> None:
        self._records, self._digests = {}, {}

    @property
    def reused(self) -> int:
        return len(self._used) - self.made.total()

    @property
    def withheld(self) -> Counter[str]:
        return Counter(why for key in self._used if (why := self._records[key].withheld))

    @property
    def truncated(self) -> int:
        return sum(self._records[key].truncated for key in self._used)

    def run(self, chains: Sequence[Chain], model: ModelUnderTest | None, is_dry: bool = False) -> Progress:
        """Without a model, a call that is not stored has failed. A dry run counts it, and goes on."""
        progress, ended = Progress(), dict[int, Any]()
        active = {
            number: (steps, self._advance(steps, None)) for number, c in enumerate(chains) for steps in [c.steps()]
        }
        while active:
            due: dict[str, _Request] = {}
            for number, (steps, calls) in list(active.items()):
                while isinstance(calls, list):
                    requests = [self._request(chains[number], call, is_dry) for call in calls]
                    lacking = [request for request in requests if request.key not in self._records]
                    if lacking and not is_dry:
                        break
                    progress.waiting.update(r.call.kind for r in lacking if r.key not in due)
                    due |= {request.key: request for request in lacking}
                    calls = self._advance(steps, list(map(self._outcome, requests)))
                if isinstance(calls, StopIteration):
                    ended[number] = calls.value
                elif model is None or any(request.key in self._errors for request in lacking):
                    errors = (f"{r.call.step}: {self._errors[r.key]}" for r in lacking if r.key in self._errors)
                    progress.failed.append((chains[number], next(errors, "it has not been run")))
                else:
                    due |= {request.key: request for request in lacking}
                    active[number] = steps, calls
                    continue
                del active[number]
            if model and not is_dry:
                self._make(list(due.values()), model)
        progress.finished = [(chains[number], ended[number]) for number in sorted(ended)]
        return progress

    @staticmethod
    def _advance(steps: Steps, outcomes: Any) -> list[Call] | StopIteration:
        try:
            return list(steps.send(outcomes))
        except StopIteration as end:
            return end

    def _request(self, chain: Chain, call: Call, is_dry: bool) -> _Request:
        if call.kind == "answer":
            call = call._replace(max_tokens=self._max_tokens or call.max_tokens)
        name = f"{chain.scene}/{chain.run}/{call.step}"
        images = [self._digest(image, is_dry) for image in call.images]
        seed = seed_of(self._seed, name) if self._fixed_seed is None else self._fixed_seed
        return _Request(digest_json([name, call.kind, call.prompt, images, call.max_tokens]), name, call, seed)

    def _digest(self, image: Path, is_dry: bool) -> str | None:
        if image in self._digests or (is_dry and not image.exists()):
            return self._digests.get(image)
        return self._digest_of_source(image)

    def _outcome(self, request: _Request) -> Outcome:
        if (record := self._records.get(request.key)) is None:
            # In a dry run: a reply that ends no loop, so that the count is the most that there can be.
            return Outcome("Go on", None if request.call.kind == "answer" else self._folder / request.key)
        self._used.add(request.key)
        return Outcome(record.text, self._folder / record.image if record.image else None, record.truncated)

    def _make(self, requests: Sequence[_Request], model: ModelUnderTest) -> None:
        for kind, activity in _ACTIVITIES.items():
            side, is_text = model.answers if kind == "answer" else model.draws, kind == "answer"
            if not (side and (own := [request for request in requests if request.call.kind == kind])):
                continue
            before = list(self._records.values())
            has_output = any(record.text if is_text else record.image for record in before)
            self._journal = Journal(self._folder / CALLS)
            self._start = EmptyStart(side, "answer" if is_text else "image", has_output)
            with self._start.guarding(lambda before=before: write_records(self._folder / CALLS, before)):  # type: ignore[misc]
                if is_text:
                    resumable_map(activity, model.workers(side), _ask, own, self, _alike, None)
                else:
                    resumable_map(activity, model.workers(side), _draw, own, self, most=model.batch_size)

    def has(self, request: _Request) -> bool:
        return request.key in self._records

    def keep(self, requests: Sequence[_Request], outcome: list[_Result] | WorkerFailure) -> None:
        results = [_Result(error=outcome.reason)] if isinstance(outcome, WorkerFailure) else outcome
        records = []
        for request, result in zip(requests, results, strict=True):
            if result.error:
                self._errors[request.key] = result.error
                continue
            file, digest = request.call.file if result.png else None, None
            if file and result.png:
                with atomic_write(self._folder / file) as image:
                    image.write(result.png)
                digest = self._digests[self._folder / file] = hashlib.sha256(result.png).hexdigest()
            told = {"text": whole_characters(result.text), "truncated": result.truncated, "withheld": result.withheld}
            records.append(CallRecord(key=request.key, name=request.name, image=file, image_sha256=digest, **told))
            self.made[request.call.kind] += 1
        self._journal.append(*records)
        self._records |= {record.key: record for record in records}
        self._used |= {record.key for record in records}
        self._start.see_all([(bool(r.image or (r.text and not r.withheld)), r.withheld) for r in records])


def _has_its_image(record: CallRecord, folder: Path) -> bool:
    """The same step with another prompt or source writes to the same file."""
    if record.image is None:
        return True
    return (path := folder / record.image).is_file() and digest_file(path) == record.image_sha256


def _alike(request: _Request) -> object:
    """Questions about the same images are asked together, so that those are read once."""
    return (request.call.images, request.call.max_tokens) if request.call.images else request.key


def _ask(model: ModelUnderTest, requests: Sequence[_Request]) -> list[_Result]:
    first = requests[0].call
    try:
        replies = model.ask(list(map(load_image, first.images)), [r.call.prompt for r in requests], first.max_tokens)
    except ImageError as error:
        replies = [Reply("", error=str(error))] * len(requests)
    return [_Result(reply.text, None, reply.truncated, reply.withheld, reply.error) for reply in replies]


def _draw(model: ModelUnderTest, requests: Sequence[_Request]) -> list[_Result]:
    try:
        outputs = model.draw(
            [ImageRequest(r.call.prompt, r.seed, list(map(load_image, r.call.images))) for r in requests]
        )
    except ImageError as error:
        if len(requests) > 1:
            return [result for request in requests for result in _draw(model, [request])]
        outputs = [ImageOutput(error=str(error))]
    return [
        _Result("", as_png(o.image, _COMPRESSION) if o.image else None, False, o.withheld, o.error) for o in outputs
    ]
