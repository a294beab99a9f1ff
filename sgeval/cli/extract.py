from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options, scale

if TYPE_CHECKING:
    from sgeval.scaling.shards import Shard


@click.command("extract")
@click.argument("images", nargs=-1, required=True, type=options.EXISTING, metavar="IMAGE_OR_DIR...")
@click.option("-o", "--output", required=True, type=options.FILE, help="The graph file, one graph a line.")
@click.option(
    "--reference",
    type=options.EXISTING,
    metavar="GRAPHS",
    help="Look only for the facts of each image's graph in here.",
)
@options.lexicon
@options.overlay
@options.extractor_options
@scale.ray
@scale.shard
@scale.dry_run
@options.force
@options.as_json
def command(
    images: tuple[Path, ...],
    output: Path,
    reference: Path | None,
    lexicon_files: tuple[Path, ...],
    overlay: Path | None,
    config: Path | None,
    ray: str | None,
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
    from sgeval.console import say, warn
    from sgeval.extraction import ExtractionJob, images_to_extract, plans_for
    from sgeval.presets import read_settings
    from sgeval.resuming import recorded_in_graphs
    from sgeval.scaling.ray_cluster import connected
    from sgeval.scaling.shards import ShardMark

    every = images_to_extract(images, overlay)
    own = shard.pick(every) if shard else every
    found = {name: path for name, path in every.items() if name in own}
    plans = plans_for(found, reference, lexicon_files, output)
    settings = read_settings(config, flags, bool(reference), recorded_in_graphs(output))
    with connected(ray):
        ready = options.announced_extractor(settings)
        job = ExtractionJob(found, output, ready, overlay, plans)
        if dry_run:
            scale.show_calls({"images_to_extract": job.count_waiting()}, as_json)
            return
        mark = ShardMark(output, "graphs", shard, every, ready.fingerprint, force)
        report = job.run(force, mark.begin)
    failures = report.unreadable | report.failed
    mark.finish(failures)
    for warning in report.warnings:
        warn(warning)
    if as_json:
        counts = {"images": len(found), "extracted": report.extracted, "skipped": report.skipped}
        options.print_json({"output": str(output), **counts, "empty": report.empty, "failures": failures})
    else:
        say(f"{output}: {report.extracted} extracted, {report.skipped} already there, {len(failures)} failed.")
    options.exit_if_failed(failures)
