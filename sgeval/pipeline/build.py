"""Writing a suite folder, with copies of the reference images so that it can be moved."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sgcore.errors import ImageError, InputError, ModelError
from sgcore.formats.names import PROMPTS
from sgcore.graph import Graph
from sgcore.graph_files import folder_of, image_path, iter_with_formats
from sgcore.ids import digest_file
from sgcore.images import load_image
from sgcore.io.atomic import atomic_write, written_together
from sgcore.io.json_files import read_record
from sgcore.io.paths import can_name_a_file, listed
from sgcore.io.text_files import read_bytes
from sgcore.lexicon import Lexicon
from sgcore.suite import OWN_BENCHMARK, Suite, SuiteRecord, is_query_suite, read_suite, write_suite
from sgcore.wording import Notes, as_score, count_of, some_of
from sgeval.benchmarks.prompt_sets.reading import holds_prompts
from sgeval.benchmarks.registry import bundle_format, find_bundle
from sgeval.benchmarks.scenegraph.build import BuildOptions, build_suite
from sgeval.benchmarks.scenegraph.generation import count_scorable
from sgeval.benchmarks.scenegraph.references import confident_part, count_claims, visible_part
from sgeval.benchmarks.scenegraph.rewriting import rewrite_suite
from sgeval.extractors.attributes import is_monochrome
from sgeval.extractors.settings import Settings
from sgeval.models.load import load_model
from sgeval.pipeline.parse import ParsedSet, parse_set
from sgeval.pipeline.writing import ask_writer

# CLIP's text encoder, which most image generators use, reads 77 tokens, of which two are its own.
_MOST_TOKENS = 75
_TOKEN = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True)
class Built:
    """`scorable` is how many facts the extractor could give a g, and `rewrites` what became of a model's wording."""

    suite: Suite
    warnings: list[str]
    scorable: int = 0
    rewrites: dict[str, int] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    path: Path = Path()

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Suite in {self.path}: {describe_suite(self).splitlines()[0]}>"

    def as_json(self) -> dict[str, Any]:
        counts = {"scorable": self.scorable, "chance": _chance(self.suite), "rewrites": self.rewrites}
        return self.suite.record.model_dump() | counts | {"warnings": self.warnings, "failures": self.failures}


@dataclass(frozen=True)
class BuildModels:
    """The names of the language models, if any, and where local ones run. `extraction` will score the suite."""

    parser: str | None = None
    rewriter: str | None = None
    device: str | None = None
    extraction: Settings | None = None


def build_folder(
    source: Path,
    folder: Path,
    root: Path | None,
    force: bool,
    lexicon: Lexicon,
    form: str | None = None,
    min_confidence: float | None = None,
    options: BuildOptions | None = None,
    models: BuildModels | None = None,
) -> Built:
    """`source` holds graphs or prompts. Image paths are relative to `root`, or else to the graph file."""
    models = models or BuildModels()
    _check_place(folder, source, force)  # before any call is paid for
    if found := find_bundle(source):
        if models.rewriter or models.parser or options not in (None, BuildOptions()):
            raise InputError(
                f"{source}: a benchmark's own prompts and questions are never reworded. "
                "Leave out --questions, --max-facts, --seed, --parser and --rewrite."
            )
        bundle = found.read(source)
        images = {graph.id: path for graph in bundle.graphs if (path := image_path(graph, source))}
        suite = replace(bundle, graphs=[_with_own_image(graph, images.get(graph.id)) for graph in bundle.graphs])
        built = Built(suite, bundle.warnings)
    else:
        read = _read(source, form, root, lexicon, models)
        suite, images, warnings = suite_of_graphs(read.graphs, source, root, lexicon, min_confidence, options)
        suite = replace(suite, benchmark=read.name, parsed_by=read.parsed_by)
        built = Built(suite, read.warnings + warnings, failures=read.failures)
        if models.rewriter:
            model = load_model(models.rewriter, "write", device=models.device or "auto")
            rewritten = rewrite_suite(
                suite, lexicon, lambda texts: ask_writer(model, "Rewriting", texts, 2), model.signature
            )
            built = replace(built, suite=rewritten.suite, rewrites=dict(sorted(rewritten.counts.items())))
        built = replace(built, warnings=built.warnings + _too_long(built.suite))
    _write(folder, source, built.suite, images, force)
    return replace(built, path=folder, scorable=count_scorable(built.suite, lexicon, models.extraction))


def _read(source: Path, form: str | None, root: Path | None, lexicon: Lexicon, models: BuildModels) -> ParsedSet:
    if form == PROMPTS or (form is None and holds_prompts(source)):
        read = parse_set(source, lexicon, models.parser, models.device)
        if not read.graphs:
            item, reason = next(iter(read.failures.items()))
            raise ModelError(f"{models.parser}: no prompt was parsed. For {item!r}, {reason}. Name a larger model.")
        return read
    if models.parser:
        raise InputError(
            f"{source}: holds graphs, so --parser has nothing to read. Leave it out, or pass --from prompts."
        )
    notes = Notes()
    graphs = [graph for _, graph in iter_with_formats(source, form, notes, seeks_images=root is None)]
    return ParsedSet(_set_of(source), graphs, warnings=notes.messages())


def _set_of(graphs: Path) -> str:
    """A suite's own graphs, once corrected, are still those of its prompt set."""
    record = graphs.with_name("suite.json")
    name = read_record(record, SuiteRecord).benchmark if graphs.name == "graphs.jsonl" and record.is_file() else ""
    return name if name and not bundle_format(name) else OWN_BENCHMARK


def suite_of_graphs(
    whole: Sequence[Graph],
    source: Path,
    root: Path | None,
    lexicon: Lexicon,
    min_confidence: float | None,
    options: BuildOptions | None,
) -> tuple[Suite, dict[str, Path], list[str]]:
    graphs, root = [_as_reference(graph, min_confidence) for graph in whole], root or folder_of(source)
    doubted = sum(map(count_claims, whole)) - sum(map(count_claims, graphs))
    doubts = [f"left out {count_of(doubted, 'fact')} of low confidence; --min-confidence 0 keeps all"] * bool(doubted)
    usable = [graph for graph in graphs if graph.nodes or graph.counts]
    if not usable:
        if any(graph.prompt for graph in graphs):
            raise InputError(
                f"{source}: no prompt states a fact that an image could be checked for. Name some objects."
            )
        remedy = "Lower --min-confidence." if doubted else "Check the file."
        raise InputError(f"{source}: holds no graph with a node, so there is nothing to draw or ask. {remedy}")
    if unfit := [graph.id for graph in usable if not can_name_a_file(graph.id)]:
        raise InputError(
            f"{source}: graph id {unfit[0]!r} cannot be the name of its generated image. "
            "Use ids with no slash and no leading dot."
        )
    images = {graph.id: path for graph in usable if (path := image_path(graph, root)) and path.is_file()}
    visible = [
        visible_part(graph, _is_monochrome(images.get(graph.id)), lexicon) if graph.provenance else graph
        for graph in usable
    ]
    if unseen := sum(map(count_claims, usable)) - sum(map(count_claims, visible)):
        doubts.append(
            f"left out {count_of(unseen, 'extracted fact')} that a photo cannot show: "
            "the weather, and colours in black-and-white images"
        )
    unsure = {
        every.id: Graph(id=every.id, nodes=[node for node in every.nodes if node.id not in sure])
        for every, graph in zip(whole, graphs, strict=True)
        if len(sure := {node.id for node in graph.nodes}) < len(every.nodes)
    }
    suite = build_suite([_with_own_image(graph, images.get(graph.id)) for graph in visible], lexicon, options, unsure)
    suite = replace(suite, image_digests={item: digest_file(path) for item, path in images.items()})
    return suite, images, doubts + _warnings(graphs, images, root)


def _as_reference(graph: Graph, min_confidence: float | None) -> Graph:
    if min_confidence is None and graph.provenance:
        min_confidence = graph.provenance.min_confidence
    return confident_part(graph, min_confidence) if min_confidence else graph


def _is_monochrome(image: Path | None) -> bool:
    """An image that cannot be read is reported by the command that needs it."""
    with suppress(ImageError):
        return image is not None and is_monochrome(load_image(image))
    return False


def _too_long(suite: Suite) -> list[str]:
    given = {graph.id for graph in suite.graphs if graph.prompt}
    long = [
        prompt.item
        for prompt in suite.prompts
        if prompt.item not in given and len(_TOKEN.findall(prompt.prompt)) > _MOST_TOKENS
    ]
    warning = (
        f"{len(long)} of {len(suite.prompts)} prompts are longer than the 77 tokens that CLIP's text encoder reads, so "
        f"many generators never see their last facts: {some_of(long)}. Shorten them with --max-facts 8"
    )
    return [warning] if long else []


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
    _check_place(folder, source, force)
    if not force and (folder / "suite.json").exists() and read_suite(folder).digest != suite.digest:
        raise InputError(f"{folder}: holds a different suite. Choose another folder, or pass --force to replace it.")


def _check_place(folder: Path, source: Path, force: bool) -> None:
    if folder.resolve() in (source.resolve(), source.resolve().parent):
        raise InputError(f"{folder}: holds the graphs, which the suite's files could overwrite. Choose another folder.")
    if force or not folder.exists() or (folder / "suite.json").exists():
        return
    if not folder.is_dir() or any(map(_is_in_the_way, listed(folder))):
        raise InputError(f"{folder}: is not an empty folder. Choose another, or pass --force to write into it.")


def _is_in_the_way(path: Path) -> bool:
    """A build that was stopped leaves an empty images folder."""
    return path.name != "images" or path.is_file() or bool(listed(path))


def _warnings(graphs: Sequence[Graph], images: dict[str, Path], root: Path) -> list[str]:
    warnings = []
    factless = [graph for graph in graphs if not graph.nodes and not graph.counts]
    if wordy := [f"{graph.id} ({graph.prompt!r:.60})" for graph in factless if graph.prompt is not None]:
        warnings.append(
            f"left out {count_of(len(wordy), 'prompt')} with no fact, which cannot be scored: {some_of(wordy)}"
        )
    if empty := [graph.id for graph in factless if graph.prompt is None]:
        warnings.append(f"left out {count_of(len(empty), 'graph')} with no node: {some_of(empty)}")
    if lost := [graph.image for graph in graphs if graph.nodes and graph.image and graph.id not in images]:
        warnings.append(
            f"{count_of(len(lost), 'reference image')} not found under {root} ({some_of(lost)}); "
            "sgeval run needs them, so pass --root DIR"
        )
    return warnings


def _chance(suite: Suite) -> float | None:
    chances = [fact.chance for fact in suite.facts if fact.question]
    return sum(filter(None, chances)) / len(chances) if any(chances) else None


def describe_suite(built: Built) -> str:
    record = built.suite.record
    sizes = {"prompt": record.items, "fact": record.facts, "question": record.questions}
    lines = [", ".join(count_of(size, noun) for noun, size in sizes.items()) + "."]
    if record.unasked:
        reasons = ", ".join(f"{count} {reason.replace('_', ' ')}" for reason, count in record.unasked.items())
        lines[0] += f" Scored for generation only, having no fair question: {reasons}."
    if record.left_out:
        lines.append(f"Left out by --max-facts, and not scored: {count_of(record.left_out, 'fact')}.")
    lines.append(f"The extractor will be able to score {built.scorable} of the {count_of(record.facts, 'fact')}.")
    if chance := _chance(built.suite):
        lines.append(f"Guessing among the options that questions name would give a U of {as_score(chance)}.")
    if built.rewrites:
        outcomes = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in built.rewrites.items())
        lines.append(f"Rewriting: {outcomes}. A rewrite is dropped if it may have lost, added or given away a fact.")
    return "\n".join(lines)


# Opening a SUITE, whoever made it.


def is_suite(path: Path) -> bool:
    """As against prompts or graphs, from which one must be built."""
    return path.is_dir() and (bool(listed(path, "suite.json") or find_bundle(path)) or not holds_prompts(path))


def load_suite(folder: Path) -> Suite:
    if is_query_suite(folder):
        raise InputError(f"{folder}: holds a benchmark's extra queries. Pass their answers to sgeval score --answers.")
    bundle = None if (folder / "suite.json").exists() else find_bundle(folder)
    return bundle.read(folder) if bundle else read_suite(folder)
