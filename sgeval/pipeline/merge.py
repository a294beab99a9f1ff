"""Joining the shards of one job. A gap is refused, and a shard that is given twice counts once."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import cast

import pandas as pd
from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import relinked
from sgcore.ids import digest_json, item_finder
from sgcore.images import find_images
from sgcore.io.atomic import atomic_write, exclusive
from sgcore.io.journal import read_journal
from sgcore.io.json_files import read_record, read_records, write_record, write_records
from sgcore.io.paths import listed
from sgcore.io.text_files import read_bytes
from sgcore.match import Match
from sgcore.responses import EDITED_BY, CallRecord, DrawingRecord, ModelAnswer, Settings, distinct
from sgcore.run import JudgeReply, RunFolder, RunRecord
from sgcore.suite import scene_of
from sgcore.traces import read_traces
from sgcore.wording import some_of
from sgeval.benchmarks.protocol import BenchmarkResult
from sgeval.benchmarks.registry import add_native, running_of
from sgeval.benchmarks.scenegraph.outputs import ANSWERS, DRAWINGS, EDITS, IMAGES
from sgeval.pipeline.benchmark import BenchmarkJob, BenchmarkOptions
from sgeval.pipeline.calls import CALLS
from sgeval.pipeline.results import RECORD, stored_results
from sgeval.pipeline.score import summary_of, write_run
from sgeval.pipeline.shards import ShardRecord, record_path, stored_shard
from sgeval.support.console import note

# Joining the files of shards that belong together.

Shards = list[tuple[Path, ShardRecord]]


def _refuse_gaps(path: Path, lacking: set[str]) -> None:
    if lacking:
        raise InputError(f"{path}: lacks {some_of(sorted(lacking), 20)}. Repeat its command to resume it.")


def join_graphs(shards: Shards, output: Path) -> None:
    graphs: dict[str, Graph] = {}
    for path, record in shards:
        own = record.own_items
        graphs |= {g.id: relinked(g, path.parent, output.parent) for g in read_journal(path, Graph) if g.id in own}
        _refuse_gaps(path, own - graphs.keys() - record.failures.keys())
    write_records(output, (graphs[item] for item in shards[0][1].items if item in graphs))


def _refuse_mixture(what: str, makers: Iterable[Iterable[Settings]]) -> None:
    """`makers` are each shard's own. A shard that mixes them already is the user's doing."""
    if len(found := distinct(own[0] for own in map(distinct, makers) if len(own) == 1)) > 1:
        raise InputError(
            f"the shards' {what} come from different models or settings: "
            f"{' against '.join(sorted(map(_as_text, found)))}. Merge one job's shards."
        )


def _as_text(settings: object) -> str:
    return json.dumps(settings, sort_keys=True)


def _own_outputs(path: Path, record: ShardRecord) -> tuple[list[ModelAnswer], list[DrawingRecord], list[Path]]:
    own, every = record.own_items, set(record.items)
    find_item = item_finder(every)

    def is_own(name: str | None) -> bool:
        return scene_of(find_item(name or "") or "", every) in own

    answers = [answer for answer in read_journal(path / ANSWERS, ModelAnswer) if is_own(answer.item)]
    drawings = list(read_journal(path / DRAWINGS, DrawingRecord))
    for name, lost in ((ANSWERS, len(answers) < record.answers), (DRAWINGS, len(drawings) < record.drawings)):
        if lost:
            raise InputError(f"{path / name}: lacks records that it once had. Repeat its command to resume it.")
    drawings = [drawing for drawing in drawings if is_own(drawing.item)]
    found = find_images([path / IMAGES]) if (path / IMAGES).is_dir() else {}
    _refuse_gaps(path, {drawing.item for drawing in drawings if drawing.image_sha256} - found.keys())
    return answers, drawings, [image for name, image in found.items() if is_own(name)]


def join_outputs(shards: Shards, output: Path, begin: Callable[[], None]) -> None:
    """`begin` is called once the shards are found to fit, before anything in `output` changes."""
    answers, drawings, images = zip(*(_own_outputs(*shard) for shard in shards), strict=True)
    # A shard's record knows only its last command, and drawing and answering may have been two.
    _refuse_mixture("answers", ([answer.maker for answer in part] for part in answers))
    _refuse_mixture("drawings", ([drawing.maker for drawing in part] for part in drawings))
    begin()
    # An absent side is not measured and an empty one scores 0, so neither may turn into the other.
    if (output / IMAGES).is_dir():
        for stale in find_images([output / IMAGES]).values():
            stale.unlink()
        with suppress(OSError):  # it holds other files, which are the user's
            (output / IMAGES).rmdir()
    if any((path / IMAGES).is_dir() for path, _ in shards):
        (output / IMAGES).mkdir(exist_ok=True)
    for image in chain.from_iterable(images):
        with atomic_write(output / IMAGES / image.name) as file:
            file.write(read_bytes(image))
    for (path, _), own in zip(shards, answers, strict=True):
        for name in (answer.answer for answer in own if answer.answer and EDITED_BY in answer.settings):
            with atomic_write(output / EDITS / Path(name).name) as file:
                file.write(read_bytes(path / name))
    for name, parts in ((DRAWINGS, drawings), (ANSWERS, answers)):
        (output / name).unlink(missing_ok=True)
        if any((path / name).exists() for path, _ in shards):
            write_records(output / name, chain.from_iterable(parts))


def join_results(shards: Shards, output: Path) -> None:
    """The shards' calls go into one folder, from which the authors' files are written again."""
    calls = {}
    for path, _ in shards:
        for call in read_journal(path / CALLS, CallRecord):
            calls[call.key] = call
            if call.image and (path / call.image).is_file():
                with atomic_write(output / call.image) as file:
                    file.write(read_bytes(path / call.image))
    write_records(output / CALLS, calls.values())
    record = stored_results(shards[0][0])
    if record is None:
        raise InputError(f"{shards[0][0]}: has lost its {RECORD}. Repeat its command.")
    baseline = running_of(record.benchmark).baseline
    job = BenchmarkJob(record.benchmark, Path(record.data), output, BenchmarkOptions(), record.is_baseline)
    job.complete(record.model_copy(update={"complete": False}), None, force=True)
    if baseline and not record.is_baseline and any(stored_shard(path / baseline) for path, _ in shards):
        join_results(_checked([path / baseline for path, _ in shards])[0], output / baseline)


def _common_settings(records: list[RunRecord]) -> dict[str, JsonValue]:
    signed = [f"{r.model} {str(r.settings['signature']).rpartition('|shard:')[0]}" for r in records]
    # A shard that has no answers cannot know which image the others' are about.
    answered = [n for n, record in enumerate(records) if record.inputs.get("answers") != digest_json({})] or [0]
    signatures = {signed[n] for n in answered}
    if len(signatures) > 1 or len({re.sub(r"\|ask:\w+", "", signature) for signature in signed}) > 1:
        raise InputError(
            f"the shards were not scored alike: {' against '.join(sorted(set(signed)))}. Score them again."
        )
    first = records[answered[0]]
    settings = first.settings | {"signature": signatures.pop().removeprefix(f"{first.model} ")}
    for name, what in (("answering", "answers"), ("drawing", "drawings")):
        used = [cast(list[dict[str, JsonValue]], r.settings[name]) for r in records]
        _refuse_mixture(what, used)
        settings[name] = list({_as_text(entry): entry for own in used for entry in own}.values())
    seeds = chain.from_iterable(cast(dict[str, JsonValue], r.settings["seeds"]).items() for r in records)
    return settings | {"seeds": dict(seeds)}


def join_runs(shards: Shards, output: Path) -> None:
    folders = [RunFolder(path) for path, _ in shards]
    records = [read_record(folder.record, RunRecord) for folder in folders]
    settings = _common_settings(records)
    place = {item: position for position, item in enumerate(shards[0][1].items)}
    table = pd.concat([folder.read_facts() for folder in folders])
    scored = BenchmarkResult(
        table.sort_values("scene", key=lambda scenes: scenes.map(place), kind="stable", ignore_index=True)
    )
    for folder, (_, shard) in zip(folders, shards, strict=True):
        graphs = (read_records(path, Graph) for path in (folder.reference_graphs, folder.generated_graphs))
        references, generated = ([relinked(graph, folder.path, output) for graph in found] for found in graphs)
        scored.references, scored.generated = [*scored.references, *references], [*scored.generated, *generated]
        scored.matches = [*scored.matches, *read_records(folder.matches, Match)]
        scored.replies = [*scored.replies, *read_records(folder.judge_replies, JudgeReply)]
        scored.warnings += [f"shard {shard.shard}: {warning}" for warning in shard.warnings]
        scored.failures |= shard.failures
        scored.traces |= read_traces(folder.traces) if folder.traces.exists() else {}
    scored.traces = {fact: scored.traces[fact] for fact in scored.table["fact"] if fact in scored.traces}
    add_native(records[0].benchmark, scored)
    inputs = {name: digest for record in records for name, digest in record.inputs.items()}
    for name in inputs.keys() & {"answers", "floor"}:
        inputs[name] = digest_json([record.inputs.get(name) for record in records])
    record = records[0].model_copy(update={"state": "running", "settings": settings, "inputs": inputs})
    write_run(RunFolder(output), record, scored, summary_of(record, scored))


@dataclass(frozen=True)
class Merged:
    kind: str
    shards: int
    items: int
    warnings: list[str]
    failures: dict[str, str]


def merge(sources: Sequence[Path], output: Path, force: bool) -> Merged:
    shards, warnings = _checked(sources)
    first = shards[0][1]
    if output.resolve() in {path.resolve() for path in sources}:
        raise InputError(f"{output}: is one of the shards. Choose another output.")
    mark = record_path(output, first.kind != "graphs")
    unfinished = ShardRecord(kind=first.kind, number=0, of=1, items=first.items, job=first.job, merging=True)
    if not force and _is_taken(output) and stored_shard(output) != unfinished:
        raise InputError(f"{output}: is not empty. Choose another output, or pass --force to replace it.")
    filled = [(path, record) for path, record in shards if record.own_items]
    with exclusive(output, note, first.kind != "graphs"):
        if first.kind == "outputs":
            # A part of the outputs would be scored as a model that gave nothing for the rest.
            join_outputs(filled, output, lambda: write_record(mark, unfinished))
        elif first.kind == "results":
            join_results(shards, output)
        else:
            (join_graphs if first.kind == "graphs" else join_runs)(filled, output)
        mark.unlink(missing_ok=True)
    failures = {name: why for _, record in shards for name, why in record.failures.items()}
    return Merged(first.kind, len(shards), len(first.items), warnings, failures)


def _is_taken(output: Path) -> bool:
    return output.is_file() or bool(listed(output))


def _checked(sources: Sequence[Path]) -> tuple[Shards, list[str]]:
    found: dict[int, tuple[Path, ShardRecord]] = {}
    warnings = []
    # A shell pattern for graph files also takes in their records.
    for path in (path for path in sources if path.suffix != ".shard" or path.is_dir()):
        record = stored_shard(path)
        if record is None:
            raise InputError(f"{path}: is not a shard. Pass the outputs of commands that were given --shard I/N.")
        record.refuse_half_merged(path)
        if not record.complete:
            raise InputError(f"{path}: shard {record.shard} did not finish. Repeat its command to resume it.")
        other, first = next(iter(found.values()), (path, record))
        if (record.kind, record.of, record.items, record.job) != (first.kind, first.of, first.items, first.job):
            raise InputError(
                f"{other} and {path}: differ in their inputs, models, settings or N. Merge one job's shards."
            )
        if found.setdefault(record.number, (path, record))[1] is not record:
            warnings.append(f"shard {record.shard} is given twice; {found[record.number][0]} counts, not {path}")
    if not found:
        raise InputError("these are the shards' records. Pass the graph files beside them.")
    if absent := [number for number in range(first.of) if number not in found]:
        lost = sorted(chain.from_iterable(first.shard._replace(number=n).pick(first.items) for n in absent))
        raise InputError(
            f"of {first.of} shards, {some_of(list(map(str, absent)), 20)} are missing, and with them the items "
            f"{some_of(lost, 20)}. Run them, and pass every shard."
        )
    return [found[number] for number in sorted(found)], warnings
