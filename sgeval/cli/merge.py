from pathlib import Path

import click

from sgeval.cli import options


@click.command("merge")
@click.argument("shards", nargs=-1, required=True, type=options.EXISTING, metavar="SHARD...")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The joined file or folder.")
@options.force
@options.as_json
def command(shards: tuple[Path, ...], output: Path, force: bool, as_json: bool) -> None:
    """Join what extract, run or eval wrote with --shard I/N.

    A missing or unfinished shard is an error, and one that is given twice counts once.

    \b
    Example:
      sgeval merge shards/run-* -o run/
    """
    from sgcore.json_files import read_record
    from sgcore.run import RunFolder, Summary
    from sgcore.wording import count_of
    from sgeval.console import say, warn
    from sgeval.run_display import show_summary
    from sgeval.scaling.merging import merge

    merged = merge(shards, output, force)
    summary = read_record(RunFolder(output).summary, Summary) if merged.kind == "run" else None
    for warning in merged.warnings + (summary.warnings if summary else []):
        warn(warning)
    if as_json:
        options.print_json(summary.model_dump(mode="json") if summary else {"output": str(output), **vars(merged)})
    else:
        say(f"{output}: {count_of(merged.items, 'item')} from {count_of(merged.shards, 'shard')}.")
        if summary:
            show_summary(summary)
    options.exit_if_failed(merged.failures)
