"""Joining the files of shards that belong together."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import cast

import pandas as pd
from pydantic import JsonValue

from sgcore.atomic import atomic_write
from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import relinked
from sgcore.hashing import digest_json
from sgcore.ids import item_finder
from sgcore.images import find_images
from sgcore.journal import read_journal
from sgcore.json_files import read_record, read_records, write_records
from sgcore.makers import Settings, distinct
from sgcore.match import Match
from sgcore.responses import DrawingRecord, ModelAnswer
from sgcore.run import JudgeReply, RunFolder, RunRecord
from sgcore.suite import scene_of
from sgcore.text_files import read_bytes
from sgcore.traces import read_traces
from sgcore.wording import some_of
from sgeval.benchmarks.protocol import Scored
from sgeval.benchmarks.scenegraph.outputs import ANSWERS, DRAWINGS, IMAGES
from sgeval.evaluation import add_native
from sgeval.runs import summary_of, write_run
from sgeval.scaling.shards import ShardRecord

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
    for name, parts in ((DRAWINGS, drawings), (ANSWERS, answers)):
        (output / name).unlink(missing_ok=True)
        if any((path / name).exists() for path, _ in shards):
            write_records(output / name, chain.from_iterable(parts))


def _common_settings(records: list[RunRecord]) -> dict[str, JsonValue]:
    signed = [f"{r.model} {str(r.settings['signature']).rpartition('|shard:')[0]}" for r in records]
    # A shard that has no answers cannot know which image the others' are about.
    telling = [n for n, record in enumerate(records) if record.inputs.get("answers") != digest_json({})] or [0]
    signatures = {signed[n] for n in telling}
    if len(signatures) > 1 or len({re.sub(r"\|ask:\w+", "", signature) for signature in signed}) > 1:
        raise InputError(
            f"the shards were not scored alike: {' against '.join(sorted(set(signed)))}. Score them again."
        )
    first = records[telling[0]]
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
    scored = Scored(table.sort_values("scene", key=lambda scenes: scenes.map(place), kind="stable", ignore_index=True))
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
    add_native(scored, records[0].benchmark)
    inputs = {name: digest for record in records for name, digest in record.inputs.items()}
    if "answers" in inputs:
        inputs["answers"] = digest_json([record.inputs.get("answers") for record in records])
    record = records[0].model_copy(update={"state": "running", "settings": settings, "inputs": inputs})
    write_run(RunFolder(output), record, scored, summary_of(record, scored))
