"""The commands on graphs: extract, match and convert."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgcore.formats.names import READABLE, WRITABLE
from sgeval.benchmarks.spec import EXISTING, EXISTING_FOLDER, FILE
from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.pipeline.shards import Shard


@click.command("extract")
@click.argument("images", nargs=-1, required=True, type=EXISTING, metavar="IMAGE_OR_DIR...")
@click.option("-o", "--output", required=True, type=FILE, help="The graph file, one graph a line.")
@click.option(
    "--reference",
    type=EXISTING,
    metavar="GRAPHS",
    help="Look only for the facts of each image's graph in here.",
)
@options.lexicon
@options.overlay
@options.extractor_options
@options.ray
@options.workers
@options.shard
@options.dry_run
@options.force
@options.as_json
def extract_command(
    images: tuple[Path, ...],
    output: Path,
    reference: Path | None,
    lexicon_files: tuple[Path, ...],
    overlay: Path | None,
    config: Path | None,
    ray: str | None,
    workers: int | None,
    shard: "Shard | None",
    dry_run: bool,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Turn images into scene graphs.

    Graphs are written as they finish, and a rerun skips the finished images.

    \b
    Examples:
      sgeval extract photos/ -o graphs.jsonl --overlay overlays/
      sgeval extract outputs/images/ --reference graphs.jsonl -o drawn.jsonl
    """
    from sgeval.models.settings import announce
    from sgeval.models.workers.ray_cluster import connected
    from sgeval.pipeline.extract import ExtractStep
    from sgeval.render.overlays import graph_overlays
    from sgeval.support.console import say, warn

    with connected(ray, workers):
        step = ExtractStep(images, output, config, flags, reference, lexicon_files, graph_overlays(overlay), shard)
        announce(step.settings, step.job.extractor.settings, step.job.extractor.models.values())
        if dry_run:
            options.show_calls({"images_to_extract": step.job.count_waiting()}, as_json)
            return
        report = step.run(force)
    warn(*report.warnings)
    if as_json:
        counts = {"images": len(step.job.images), "extracted": report.extracted, "skipped": report.skipped}
        options.print_json({"output": str(output), **counts, "empty": report.empty, "failures": report.failures})
    else:
        say(f"{output}: {report.extracted} extracted, {report.skipped} already there, {len(report.failures)} failed.")
    options.exit_if_failed(report.failures)


@click.command("match")
@click.argument("reference", type=EXISTING)
@click.argument("generated", type=EXISTING)
@click.option("-o", "--output", type=FILE, help="Write the matches here, one reference graph a line.")
@click.option(
    "--method",
    type=click.Choice(["refined", "xtc"]),
    default="refined",
    help="refined (the default) preserves the most facts; xtc is XTC-Bench's matcher as published.",
)
@click.option(
    "--from",
    "forms",
    type=click.Choice(READABLE),
    multiple=True,
    help="The format of both inputs or, given twice, of each. By default it is detected.",
)
@options.lexicon
@click.option(
    "--embedder",
    metavar="MODEL",
    help="For labels that the lexicon lacks (default: sentence-transformers/all-MiniLM-L6-v2), or 'none'.",
)
@click.option("--overlay", type=options.OVERLAY_FOLDER, help="Draw each pair side by side, into this folder.")
@options.force
@options.as_json
def match_command(
    reference: Path,
    generated: Path,
    output: Path | None,
    method: str,
    forms: tuple[str, ...],
    lexicon_files: tuple[Path, ...],
    embedder: str | None,
    overlay: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Align graphs, and show what was matched, missed and invented.

    Graphs are paired by id; two single graphs are a pair whatever their ids.

    \b
    Example:
      sgeval match reference.jsonl generated.jsonl -o matches.jsonl
    """
    from sgcore.lexicon import load_lexicon
    from sgeval.models.embeddings import embedder_named
    from sgeval.pipeline.match import GraphSource, MatchJob
    from sgeval.render.matches import show_matches

    if len(forms) > 2:
        raise click.UsageError("Give --from once for both inputs, or twice.")
    on_pair = None
    if overlay:
        from sgeval.render.overlays import pair_overlays

        on_pair = pair_overlays(overlay)
    sides = GraphSource(reference, forms[0] if forms else None), GraphSource(generated, forms[-1] if forms else None)
    job = MatchJob(*sides, method, load_lexicon(lexicon_files), embedder_named(embedder), on_pair)
    show_matches(job, job.write(output, force), as_json)


@click.command("convert")
@click.argument("source", type=EXISTING, metavar="INPUT")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The file, or folder, to write.")
@click.option("--from", "form", type=click.Choice(READABLE), help="The input's format; by default it is detected.")
@click.option("--to", "target", type=click.Choice(WRITABLE), help="By default sgeval, or graphml for a .graphml file.")
@click.option("--root", type=EXISTING_FOLDER, help="Where image paths start from; by default, the input.")
@options.force
@options.as_json
def convert_command(
    source: Path, output: Path, form: str | None, target: str | None, root: Path | None, force: bool, as_json: bool
) -> None:
    """Convert graphs from one format to another.

    With xtc, node-link and graphml, an output with no extension is a folder that gets a file for each graph.

    \b
    Examples:
      sgeval convert val_sceneGraphs.json -o graphs.jsonl
      sgeval convert graphs.jsonl --to xtc -o scene_graphs/
    """
    from sgcore.wording import count_of
    from sgeval.pipeline.convert import convert
    from sgeval.support.console import say, warn

    target = target or ("graphml" if output.suffix.lower() == ".graphml" else "sgeval")
    report = convert(source, output, form, target, root, force)
    warn(*report.warnings)
    found = ", ".join(report.formats)
    if as_json:
        counts = {"graphs": report.graphs, "nodes": report.nodes, "edges": report.edges}
        options.print_json({"output": str(output), "from": found, "to": target, **counts, "warnings": report.warnings})
    else:
        sizes = count_of(report.graphs, "graph"), count_of(report.nodes, "node"), count_of(report.edges, "edge")
        say(f"{output}: {', '.join(sizes)}, from {found} to {target}.")
