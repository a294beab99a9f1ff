"""Joining the shards of one job. A gap is refused, and a shard that is given twice counts once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import cast

import pandas as pd
from pydantic import JsonValue

from benchmarks.protocol import Scored
from benchmarks.scenegraph.outputs import ANSWERS, DRAWINGS, IMAGES
from sgcore.atomic import atomic_write
from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import relinked
from sgcore.hashing import digest_json
from sgcore.images import find_images
from sgcore.journal import read_journal
from sgcore.json_files import read_bytes, read_record, read_records, write_records
from sgcore.locking import exclusive
from sgcore.match import Match
from sgcore.run import JudgeReply, RunFolder, RunRecord
from sgcore.suite import DrawingRecord, ModelAnswer, scene_of
from sgcore.wording import some_of
from sgeval.console import note
from sgeval.evaluation import add_native
from sgeval.runs import summary_of, write_run
from sgeval.scaling.shards import ShardRecord, record_path, stored_shard

Shards = list[tuple[Path, ShardRecord]]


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
    if not force and output.exists() and (output.is_file() or any(output.glob("[!.]*"))):
        raise InputError(f"{output}: is not empty. Choose another output, or pass --force to replace it.")
    joiners: dict[str, Callable[[Shards, Path], None]] = {"graphs": _graphs, "outputs": _outputs, "run": _runs}
    with exclusive(output, note, first.kind != "graphs"):
        joiners[first.kind]([(path, record) for path, record in shards if record.own_items], output)
        record_path(output, first.kind != "graphs").unlink(missing_ok=True)
    failures = {name: why for _, record in shards for name, why in record.failures.items()}
    return Merged(first.kind, len(shards), len(first.items), warnings, failures)


def _checked(sources: Sequence[Path]) -> tuple[Shards, list[str]]:
    found: dict[int, tuple[Path, ShardRecord]] = {}
    warnings = []
    # A shell pattern for graph files also takes in their records.
    for path in (path for path in sources if path.suffix != ".shard" or path.is_dir()):
        record = stored_shard(path)
        if record is None:
            raise InputError(f"{path}: is not a shard. Pass the outputs of commands that were given --shard I/N.")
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


def _refuse_gaps(path: Path, lacking: set[str]) -> None:
    if lacking:
        raise InputError(f"{path}: lacks {some_of(sorted(lacking), 20)}. Repeat its command to resume it.")


def _graphs(shards: Shards, output: Path) -> None:
    graphs: dict[str, Graph] = {}
    for path, record in shards:
        own = record.own_items
        graphs |= {g.id: relinked(g, path.parent, output.parent) for g in read_journal(path, Graph) if g.id in own}
        _refuse_gaps(path, own - graphs.keys() - record.failures.keys())
    write_records(output, (graphs[item] for item in shards[0][1].items if item in graphs))


def _outputs(shards: Shards, output: Path) -> None:
    answers, drawings, images = list[ModelAnswer](), list[DrawingRecord](), list[Path]()
    for path, record in shards:
        own, drawn = record.own_items, list(read_journal(path / DRAWINGS, DrawingRecord))
        answered = [
            answer for answer in read_journal(path / ANSWERS, ModelAnswer) if scene_of(answer.item or "", own) in own
        ]
        found = find_images([path / IMAGES]) if (path / IMAGES).is_dir() else {}
        _refuse_gaps(path, {drawing.item for drawing in drawn if drawing.image_sha256} - found.keys())
        if len(answered) < record.answers:
            raise InputError(f"{path / ANSWERS}: lacks answers that it once had. Repeat its command to resume it.")
        answers, drawings = answers + answered, drawings + drawn
        images += [
            image
            for name, image in found.items()
            if scene_of(name, own) in own or scene_of(name.lstrip("0"), own) in own
        ]
    for stale in find_images([output / IMAGES]).values() if (output / IMAGES).is_dir() else ():
        stale.unlink()
    for image in images:
        with atomic_write(output / IMAGES / image.name) as file:
            file.write(read_bytes(image))
    for name, records in ((DRAWINGS, drawings), (ANSWERS, answers)):
        (output / name).unlink(missing_ok=True)
        if records:
            write_records(output / name, records)


def _runs(shards: Shards, output: Path) -> None:
    folders = [RunFolder(path) for path, _ in shards]
    records = [read_record(folder.record, RunRecord) for folder in folders]
    signatures = {(r.model, str(r.settings["signature"]).rpartition("|shard:")[0]) for r in records}
    if len(signatures) > 1:
        raise InputError(
            f"the shards were not scored alike: {' against '.join(map(' '.join, signatures))}. Score them again."
        )
    place = {item: position for position, item in enumerate(shards[0][1].items)}
    table = pd.concat([folder.read_facts() for folder in folders])
    scored = Scored(table.sort_values("scene", key=lambda scenes: scenes.map(place), kind="stable", ignore_index=True))
    for folder, (_, shard) in zip(folders, shards, strict=True):
        graphs = (read_records(path, Graph) for path in (folder.reference_graphs, folder.generated_graphs))
        references, generated = ([relinked(graph, folder.path, output) for graph in found] for found in graphs)
        scored.references, scored.generated = [*scored.references, *references], [*scored.generated, *generated]
        scored.matches = [*scored.matches, *read_records(folder.matches, Match)]
        scored.replies = [*scored.replies, *read_records(folder.judge_replies, JudgeReply)]
        scored.warnings += [f"shard {shard.shard}: {warning}" for warning in shard.warnings]
        scored.failures |= shard.failures
    add_native(scored, records[0].benchmark)
    inputs = {name: digest for record in records for name, digest in record.inputs.items()}
    if "answers" in inputs:
        inputs["answers"] = digest_json([record.inputs.get("answers") for record in records])
    seeds = dict(chain.from_iterable(cast(dict[str, JsonValue], r.settings["seeds"]).items() for r in records))
    settings = records[0].settings | {"signature": signatures.pop()[1], "seeds": seeds}
    record = records[0].model_copy(update={"state": "running", "settings": settings, "inputs": inputs})
    write_run(RunFolder(output), record, scored, summary_of(record, scored))
