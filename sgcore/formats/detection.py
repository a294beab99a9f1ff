"""Telling a file's format, from its first entry alone."""

from collections.abc import Callable, Container, Sequence
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from sgcore.errors import InputError
from sgcore.formats import coco_panoptic, factual, gqa, native, node_link, openpsg, visual_genome, vrd, xtc
from sgcore.formats.names import READABLE
from sgcore.formats.reading import Drafts, Fields, FormatSource
from sgcore.graph import Graph
from sgcore.io.json_files import read_entries
from sgcore.io.paths import listed
from sgcore.wording import Notes, some_of

_JSON_FORMATS: dict[str, tuple[Callable[[Fields], bool], Callable[[FormatSource], Drafts]]] = {
    "sgeval": (native.recognises, native.read),
    "xtc": (xtc.recognises, xtc.read),
    "openpsg": (openpsg.recognises, openpsg.read),
    "vg": (visual_genome.recognises, visual_genome.read),
    "gqa": (gqa.recognises, gqa.read),
    "vrd": (vrd.recognises, vrd.read),
    "coco-panoptic": (coco_panoptic.recognises, coco_panoptic.read),
    "node-link": (node_link.recognises, node_link.read),
}


def open_files(
    files: Sequence[Path], form: str | None, notes: Notes, seeks_images: bool, masks_of: Container[str] | None
) -> tuple[str, Drafts]:
    """The format and the graphs of one file, or of several that tell parts of the same graphs."""
    path = files[0]
    if form == "factual" or (form is None and path.suffix.lower() in factual.SUFFIXES):
        return "factual", factual.read(FormatSource(path, (), notes, seeks_images))
    if path.suffix.lower() == ".graphml":
        raise InputError(f"{path}: sgeval writes GraphML but does not read it. Save the graph as node-link JSON.")
    entries = chain.from_iterable(map(read_entries, files))
    first = next(entries, None)
    if first is None:
        return form or "sgeval", iter(())
    form = form or _detect(FormatSource(path, [first], notes), *first)
    return form, _JSON_FORMATS[form][1](FormatSource(path, chain([first], entries), notes, seeks_images, masks_of))


def _detect(source: FormatSource, place: str, entry: object) -> str:
    fits = [name for name, (recognises, _) in _JSON_FORMATS.items() if isinstance(entry, dict) and recognises(entry)]
    if len(fits) > 1:
        raise InputError(f"{place}: could be {' or '.join(fits)}. Say which with --from.")
    if fits:
        return fits[0]
    # Most likely it is meant to be ours, and what is wrong with it as ours is the most useful thing to say.
    try:
        Graph.parse(next(native.read(source))[1], place)
    except InputError as error:
        others = ", ".join(name for name in READABLE if name != "sgeval")
        raise InputError(f"{error} If the file is in another format, name it with --from: {others}.") from None
    return "sgeval"


# Which files of a folder hold its graphs.

_XTC_COPIES = ("anno_merged", "merged_graphs", "clean_relations")
_HEAD_BYTES = 4096


def graph_files(path: Path, form: str | None, notes: Notes) -> list[list[Path]]:
    """Each inner list is read as one: it has several files only where they tell parts of the same graphs."""
    if not path.is_dir():
        return [[path]]
    visible = [file for file in listed(path) if not file.is_dir()]
    files = [file for file in visible if file.suffix.lower() in (".json", ".jsonl")]
    if form == "factual" or (form is None and not files):
        files = [file for file in visible if file.suffix.lower() in factual.SUFFIXES]
    named = {file.name.lower(): file for file in files}
    if form in (None, "xtc") and any(fnmatch(name, "scene-graph*_*.json") for name in named):
        files = [file for file in files if not file.name.startswith(_XTC_COPIES)]
        _note_unread(path, [file for file in files if file.suffix.lower() == ".jsonl"], notes)
        files = [file for file in files if file.suffix.lower() != ".jsonl"]
    elif form == "vrd" or (form is None and named.keys() >= set(vrd.WORD_FILES)):
        files = [file for file in files if file.name.lower() not in vrd.WORD_FILES]
        files = [file for file in files if not fnmatch(file.name.lower(), vrd.SIZE_FILES)]
    elif parts := _visual_genome_parts(named, form):
        _note_unread(
            path, [file for file in files if file not in parts and file.name.lower() != visual_genome.SIZE_FILE], notes
        )
        return [parts]
    if not files:
        wanted = ".csv or .tsv file" if form == "factual" else ".json or .jsonl file"
        raise InputError(f"{path}: this folder holds no {wanted}{' with graphs' if named else ''}. Pass a graph file.")
    return [[file] for file in files]


def _visual_genome_parts(named: dict[str, Path], form: str | None) -> list[Path]:
    names = [name for name in visual_genome.PARTS if name in named]
    # The regions repeat the whole image's relationships, under ids that later releases dropped.
    if {"scene_graphs.json", "relationships.json"}.intersection(names):
        names = [name for name in names if name != "region_graphs.json"]
    parts = [named[name] for name in names]
    return parts if form == "vg" or (form is None and any(map(_looks_like_visual_genome, parts))) else []


def _looks_like_visual_genome(path: Path) -> bool:
    """By its start, as these files run to gigabytes, and a name like scene_graphs.json could be anyone's."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).replace(b"\0", b"")
    except OSError:
        return False  # reading it will say why
    return b'"object_id"' in head and b'"nodes"' not in head and b'"boxes"' not in head


def _note_unread(folder: Path, files: list[Path], notes: Notes) -> None:
    if files:
        notes.add(f"{folder}: passed over {some_of([file.name for file in files])}; name a file to read it")
