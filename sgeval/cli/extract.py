from pathlib import Path
from typing import Any

import click

from sgeval.cli import options


@click.command("extract")
@click.argument("images", nargs=-1, required=True, type=options.EXISTING, metavar="IMAGE_OR_DIR...")
@click.option("-o", "--output", required=True, type=options.FILE, help="The graph file, one graph a line.")
@options.overlay
@options.extractor_options
@options.force
@options.as_json
def command(
    images: tuple[Path, ...],
    output: Path,
    overlay: Path | None,
    config: Path | None,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Turn images into scene graphs.

    Graphs are written as they finish, and a rerun skips the finished images.

    \b
    Example:
      sgeval extract photos/ -o graphs.jsonl --overlay overlays/
    """
    from sgeval.console import say, warn
    from sgeval.extraction import ExtractionJob, images_to_extract
    from sgeval.presets import read_settings

    found = images_to_extract(images, overlay)
    ready = options.announced_extractor(read_settings(config, flags))
    report = ExtractionJob(found, output, ready, overlay).run(force)
    failures = report.unreadable | report.failed
    for warning in report.warnings:
        warn(warning)
    if as_json:
        counts = {"images": len(found), "extracted": report.extracted, "skipped": report.skipped}
        options.print_json({"output": str(output), **counts, "empty": report.empty, "failures": failures})
    else:
        say(f"{output}: {report.extracted} extracted, {report.skipped} already there, {len(failures)} failed.")
    options.exit_if_failed(failures)
