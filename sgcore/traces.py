"""What lies behind each fact of a run: its images, nodes and queries to the judge. Stored as `traces.parquet`."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sgcore.errors import InputError
from sgcore.fact_table import read_versioned, with_optional
from sgcore.graph_files import image_reference
from sgcore.io.atomic import atomic_write
from sgcore.protocols import Box

FORMAT = "sgeval-traces/1"
REGION_SCALE = 1000

Keys = Mapping[str, str | None]


class SideImages(NamedTuple):
    """One side's images. One that is given as text lies inside the run folder.

    `graph_file` holds the scene graph where the run does not, and `segments` is the panoptic PNG of its masks.
    `regions` are named boxes, from 0 to REGION_SCALE. All three concern the last image.
    """

    images: tuple[Path | str, ...] = ()
    graph_file: Path | None = None
    segments: Path | None = None
    regions: tuple[tuple[str, Box], ...] = ()

    @classmethod
    def of(
        cls, *images: Path | str | None, regions: Mapping[str, Sequence[float] | None] | None = None
    ) -> "SideImages":
        boxes = tuple((name, (box[0], box[1], box[2], box[3])) for name, box in (regions or {}).items() if box)
        return cls(tuple(filter(None, images)), regions=boxes)


class Trace(NamedTuple):
    """`graph` is the id of the run's own graphs. `partners` are the generated nodes that were matched to `nodes`.

    A count has no `nodes`, and its `partners` are those that were counted.

    A judge's reply is this fact's if its keys include those of one of the `queries`. `check` is a position in the
    generated graph's checks.
    """

    reference: SideImages = SideImages()
    generated: SideImages = SideImages()
    queries: tuple[Keys, ...] = ()
    graph: str | None = None
    nodes: tuple[str, ...] = ()
    partners: tuple[str | None, ...] = ()
    check: int | None = None


_TEXT, _TEXTS = pa.string(), pa.list_(pa.string())
# The views and the queries are JSON. A scene's facts share theirs, which Parquet then stores once.
_SCHEMA = pa.schema(
    zip(("fact", *Trace._fields), (_TEXT, _TEXT, _TEXT, _TEXT, _TEXT, _TEXTS, _TEXTS, pa.int32()), strict=True),
    metadata={"format": FORMAT},
)
_ROWS_AT_ONCE = 8192


def write_traces(path: Path, traces: Mapping[str, Trace]) -> None:
    folder = cache(lambda parent: image_reference(parent / "_", path.parent)[:-1])

    def named(file: Path | str | None) -> str | None:
        return folder(file.parent) + file.name if isinstance(file, Path) else file

    @cache
    def as_text(view: SideImages) -> str:
        fields = (list(map(named, view.images)), named(view.graph_file), named(view.segments), view.regions)
        return json.dumps({name: value for name, value in zip(SideImages._fields, fields, strict=True) if value})

    facts = list(traces)
    with atomic_write(path) as file, pq.ParquetWriter(file, _SCHEMA) as writer:
        for start in range(0, len(facts), _ROWS_AT_ONCE):
            some = facts[start : start + _ROWS_AT_ONCE]
            references, generated, queries, *rest = zip(*map(traces.__getitem__, some), strict=True)
            views = (list(map(as_text, side)) for side in (references, generated))
            asked = [json.dumps(keys) if keys else None for keys in queries]
            writer.write_table(pa.table([some, *views, asked, *rest], schema=_SCHEMA))


def read_traces(path: Path, facts: Collection[str] | None = None) -> dict[str, Trace]:
    """Of `facts`, or else of all. Paths come back joined to the run folder."""
    stored = with_optional(read_versioned(path, FORMAT), _SCHEMA.field("check"))

    @cache
    def as_view(text: str) -> SideImages:
        found: dict[str, Any] = json.loads(text)
        files = (path.parent / found[name] if name in found else None for name in ("graph_file", "segments"))
        regions = tuple((name, tuple(box)) for name, box in found.get("regions", ()))
        return SideImages(
            tuple(path.parent / name for name in found.get("images", ())), next(files), next(files), regions
        )

    try:
        if facts is not None:
            stored = stored.filter(pc.is_in(stored["fact"], pa.array(facts, _TEXT)))
        rows = zip(*(stored[name].to_pylist() for name in _SCHEMA.names), strict=True)
        return {
            fact: Trace(
                as_view(one), as_view(other), tuple(json.loads(asked or "[]")), graph, (*nodes,), (*partners,), check
            )
            for fact, one, other, asked, graph, nodes, partners, check in rows
        }
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: {error}. Score the run again, or remove this file.") from None
