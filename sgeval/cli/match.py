from pathlib import Path

import click

from sgeval.cli import options


@click.command("match")
@click.argument("reference", type=options.EXISTING)
@click.argument("generated", type=options.EXISTING)
@click.option("-o", "--output", type=options.FILE, help="Write the matches here, one reference graph a line.")
@options.as_json
def command(reference: Path, generated: Path, output: Path | None, as_json: bool) -> None:
    """Align graphs, and show what was matched, missed and invented.

    Graphs are paired by id; two single graphs are a pair whatever their ids.

    \b
    Example:
      sgeval match reference.jsonl generated.jsonl -o matches.jsonl
    """
    from sgcore.errors import InputError
    from sgcore.json_files import write_records
    from sgeval.comparison import compare_files, show_comparison
    from sgeval.console import warn

    if output and output.resolve() in (reference.resolve(), generated.resolve()):
        raise InputError(f"{output}: is one of the inputs. Write the matches to another file.")
    comparison = compare_files(reference, generated)
    if output:
        write_records(output, comparison.matches)
    for warning in comparison.warnings:
        warn(warning)
    if as_json:
        options.print_json(comparison.model_dump(mode="json"))
    else:
        show_comparison(comparison)
