"""From one graph format to another."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from sgcore.errors import InputError
from sgcore.formats import graphml, node_link, openpsg, visual_genome, vrd, xtc_writing
from sgcore.graph import Graph
from sgcore.graph_files import folder_of, image_path, image_reference, iter_with_formats
from sgcore.io.atomic import atomic_write, draft_of, reporting_write_errors
from sgcore.io.json_files import as_line
from sgcore.io.paths import can_name_a_file, is_absolute
from sgcore.wording import Notes

# Writing graphs in any format, to one file or to a folder with a file a graph.

_FILE_NAMES = {"xtc": "scene-graph_{}.json", "node-link": "{}.json", "graphml": "{}.graphml"}


def is_folder_output(path: Path, form: str) -> bool:
    return form in _FILE_NAMES and (path.is_dir() or not (path.suffix or path.exists()))


def write_graphs(path: Path, graphs: Iterator[Graph], form: str, notes: Notes, force: bool) -> None:
    if is_folder_output(path, form):
        _write_folder(path, graphs, form, notes)
        return
    if path.is_dir():
        raise InputError(f"{path}: is a folder, and {form} is written as one file. Name the file.")
    with atomic_write(path, force) as file:
        file.writelines(_pieces(path, graphs, form, notes))


def _pieces(path: Path, graphs: Iterator[Graph], form: str, notes: Notes) -> Iterator[bytes]:
    if form == "openpsg":
        yield from map(str.encode, openpsg.write(graphs, notes))
        return
    first = list(islice(graphs, 2))
    if form == "graphml" and len(first) > 1:
        raise InputError(f"{path}: a GraphML file holds one graph, and there are several. Name a folder instead.")
    documents = (_document(graph, form, notes) for graph in chain(first, graphs))
    if len(first) == 1 or path.suffix.lower() != ".json":
        yield from documents
        return
    yield b"[\n"
    for number, document in enumerate(documents):
        yield (b",\n" if number else b"") + document.rstrip()
    yield b"\n]\n"


def _document(graph: Graph, form: str, notes: Notes) -> bytes:
    if form == "sgeval":
        return as_line(graph)
    if form == "graphml":
        return graphml.write(graph, notes)
    return json.dumps(xtc_writing.write(graph, notes) if form == "xtc" else node_link.write(graph)).encode() + b"\n"


def _write_folder(path: Path, graphs: Iterator[Graph], form: str, notes: Notes) -> None:
    with reporting_write_errors(path):
        # Files left from other graphs would be read back with these.
        if path.exists() and any(path.iterdir()):
            raise InputError(f"{path}: is not an empty folder. Choose another, or remove it first.")
        target = path.resolve()
        draft = draft_of(target)
        draft.mkdir(parents=True)
        try:
            for graph in graphs:
                if not can_name_a_file(graph.id):
                    raise InputError(
                        f"{path}: graph id {graph.id!r} cannot be part of a file name. "
                        "Use ids with no slash and no leading dot."
                    )
                # Exclusive, since ids that differ in case alone are one file on some systems.
                with (draft / _FILE_NAMES[form].format(graph.id)).open("xb") as file:
                    file.write(_document(graph, form, notes))
            if target.exists():
                target.rmdir()
            draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


# These give a path from the graph file. The others give a name in an image folder that they do not name.
_WITH_PATHS = ("sgeval", "node-link")


@dataclass
class Conversion:
    formats: list[str] = field(default_factory=list)
    graphs: int = 0
    nodes: int = 0
    edges: int = 0
    warnings: list[str] = field(default_factory=list)


def convert(
    source: Path, output: Path, form: str | None, target: str, root: Path | None = None, force: bool = False
) -> Conversion:
    """Image paths are relative to `root`, or else to the input."""
    _check_apart(source, output)
    report, notes = Conversion(), Notes()
    start = root or folder_of(source)
    folder = output if is_folder_output(output, target) else output.parent

    def graphs() -> Iterator[Graph]:
        for found, graph in iter_with_formats(source, form, notes, seeks_images=root is None):
            if found not in report.formats:
                _check_side_files(source, output, found)
                report.formats.append(found)
            report.graphs += 1
            report.nodes += len(graph.nodes)
            report.edges += len(graph.edges)
            yield _moved(graph, start, folder, bool(root) or found in _WITH_PATHS, notes)
        if not report.graphs:
            raise InputError(f"{source}: holds no graph. Check the file.")

    write_graphs(output, graphs(), target, notes, force)
    report.warnings = notes.messages()
    return report


def _moved(graph: Graph, start: Path, folder: Path, is_path: bool, notes: Notes) -> Graph:
    image = image_path(graph, start)
    if image is None or is_absolute(str(graph.image)) or "://" in str(graph.image):
        return graph
    if is_path or image.is_file():
        return graph.model_copy(update={"image": image_reference(image, folder)})
    notes.add(f"images not found under {start} keep their bare names; --root DIR says where they are", graph.id)
    return graph


def _check_apart(source: Path, output: Path) -> None:
    if output.exists() and output.samefile(source):
        raise InputError(f"{output}: is the input. Write to another file.")
    if source.is_dir() and output.resolve().parent == source.resolve() and output.suffix:
        raise InputError(f"{output}: is in the input folder, where it would be read as input. Write it elsewhere.")
    if source.is_dir() and output.is_file() and any(output.resolve() == file.resolve() for file in source.iterdir()):
        raise InputError(f"{output}: is one of the inputs. Write to another file.")


def _check_side_files(source: Path, output: Path, form: str) -> None:
    patterns = {"vrd": (*vrd.WORD_FILES, vrd.SIZE_FILES), "vg": (visual_genome.SIZE_FILE,)}.get(form, ())
    if output.parent.resolve() == source.parent.resolve() and any(map(output.match, patterns)):
        raise InputError(f"{output}: is read together with {source.name}. Write to another file.")
