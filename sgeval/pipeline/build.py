"""Writing a suite folder, with copies of the reference images so that it can be moved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import folder_of, image_path, iter_with_formats
from sgcore.ids import digest_file
from sgcore.io.atomic import atomic_write, written_together
from sgcore.io.paths import can_name_a_file, listed
from sgcore.io.text_files import read_bytes
from sgcore.lexicon import Lexicon
from sgcore.suite import Suite, is_query_suite, read_suite, write_suite
from sgcore.wording import Notes, count_of, some_of
from sgeval.benchmarks.registry import find_bundle
from sgeval.benchmarks.scenegraph.build import build_suite, confident_part, count_claims


@dataclass(frozen=True)
class Built:
    suite: Suite
    warnings: list[str]


def build_folder(
    source: Path,
    folder: Path,
    root: Path | None,
    force: bool,
    lexicon: Lexicon,
    form: str | None = None,
    min_confidence: float | None = None,
) -> Built:
    """Image paths are relative to `root`, or else to the graph file. A benchmark's bundle keeps its own wording."""
    if found := find_bundle(source):
        bundle = found.read(source)
        images = {graph.id: path for graph in bundle.graphs if (path := image_path(graph, source))}
        suite = replace(bundle, graphs=[_with_own_image(graph, images.get(graph.id)) for graph in bundle.graphs])
        _write(folder, source, suite, images, force)
        return Built(suite, bundle.warnings)
    notes = Notes()
    whole = [graph for _, graph in iter_with_formats(source, form, notes, seeks_images=root is None)]
    graphs = [_as_reference(graph, min_confidence) for graph in whole]
    doubted = sum(map(count_claims, whole)) - sum(map(count_claims, graphs))
    doubts = [f"left out {count_of(doubted, 'fact')} of low confidence; --min-confidence 0 keeps all"] * bool(doubted)
    usable = [graph for graph in graphs if graph.nodes]
    if not usable:
        remedy = "Lower --min-confidence." if doubted else "Check the file."
        raise InputError(f"{source}: holds no graph with a node, so there is nothing to draw or ask. {remedy}")
    if unfit := [graph.id for graph in usable if not can_name_a_file(graph.id)]:
        raise InputError(
            f"{source}: graph id {unfit[0]!r} cannot be the name of its generated image. "
            "Use ids with no slash and no leading dot."
        )
    root = root or folder_of(source)
    images = {graph.id: path for graph in usable if (path := image_path(graph, root)) and path.is_file()}
    suite = build_suite([_with_own_image(graph, images.get(graph.id)) for graph in usable], lexicon)
    suite = replace(suite, image_digests={item: digest_file(path) for item, path in images.items()})
    _write(folder, source, suite, images, force)
    return Built(suite, notes.messages() + doubts + _warnings(graphs, images, root))


def _as_reference(graph: Graph, min_confidence: float | None) -> Graph:
    if min_confidence is None and graph.provenance:
        min_confidence = graph.provenance.min_confidence
    return confident_part(graph, min_confidence) if min_confidence else graph


@written_together()
def _write(folder: Path, source: Path, suite: Suite, images: dict[str, Path], force: bool) -> None:
    _check_free(folder, source, suite, force)
    for graph in suite.graphs:
        if graph.image:
            with atomic_write(folder / graph.image) as file:
                file.write(read_bytes(images[graph.id]))
    write_suite(folder, suite)


def _with_own_image(graph: Graph, image: Path | None) -> Graph:
    return graph.model_copy(update={"image": f"images/{graph.id}{image.suffix.lower()}" if image else None})


def _check_free(folder: Path, source: Path, suite: Suite, force: bool) -> None:
    if folder.resolve() in (source.resolve(), source.resolve().parent):
        raise InputError(f"{folder}: holds the graphs, which the suite's files could overwrite. Choose another folder.")
    if force or not folder.exists():
        return
    if (folder / "suite.json").exists():
        if read_suite(folder).digest != suite.digest:
            raise InputError(
                f"{folder}: holds a different suite. Choose another folder, or pass --force to replace it."
            )
    elif not folder.is_dir() or any(map(_is_in_the_way, listed(folder))):
        raise InputError(f"{folder}: is not an empty folder. Choose another, or pass --force to write into it.")


def _is_in_the_way(path: Path) -> bool:
    """A build that was stopped leaves an empty images folder."""
    return path.name != "images" or path.is_file() or bool(listed(path))


def _warnings(graphs: Sequence[Graph], images: dict[str, Path], root: Path) -> list[str]:
    warnings = []
    if empty := [graph.id for graph in graphs if not graph.nodes]:
        warnings.append(f"left out {count_of(len(empty), 'graph')} with no node: {some_of(empty)}")
    if lost := [graph.image for graph in graphs if graph.nodes and graph.image and graph.id not in images]:
        warnings.append(
            f"{count_of(len(lost), 'reference image')} not found under {root} ({some_of(lost)}); "
            "sgeval run needs them, so pass --root DIR"
        )
    return warnings


def describe_suite(suite: Suite) -> str:
    record = suite.record
    sizes = {"prompt": record.items, "fact": record.facts, "question": record.questions}
    text = ", ".join(count_of(size, noun) for noun, size in sizes.items()) + "."
    if record.unasked:
        reasons = ", ".join(f"{count} {reason.replace('_', ' ')}" for reason, count in record.unasked.items())
        text += f" Scored for generation only, having no fair question: {reasons}."
    return text


# Opening a SUITE, whoever made it.


def load_suite(folder: Path) -> Suite:
    if is_query_suite(folder):
        raise InputError(f"{folder}: holds a benchmark's extra queries. Pass their answers to sgeval score --answers.")
    bundle = None if (folder / "suite.json").exists() else find_bundle(folder)
    return bundle.read(folder) if bundle else read_suite(folder)
