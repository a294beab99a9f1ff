from pathlib import Path

import click

from sgeval.cli import options


@click.command("facts")
@click.argument("run", type=options.EXISTING_FOLDER)
@click.option(
    "--failed/--all",
    default=None,
    help="Facts with g or u under 0.6, or every fact. The table shows the failed ones by default; exports hold all.",
)
@click.option("--side", type=click.Choice(["g", "u"]), help="Only the facts that failed on this side.")
@click.option("--kind", multiple=True, help="object, attribute or relation. Repeat for several.")
@click.option("--item", multiple=True, help="An item's id. Repeat for several.")
@click.option("--format", "form", type=click.Choice(["table", "jsonl", "csv"]), default="table", show_default=True)
def command(run: Path, failed: bool | None, side: str | None, form: str, **filters: tuple[str, ...]) -> None:
    """List the facts of a run that failed.

    \b
    Examples:
      sgeval facts run/ --side g --kind attribute
      sgeval facts run/ --format csv > facts.csv
    """
    from metrics.scores import has_failed
    from sgcore.errors import InputError
    from sgcore.fact_table import SIDES
    from sgcore.run import RunFolder
    from sgcore.wording import count_of, some_of
    from sgeval.console import say
    from sgeval.exports import as_csv, as_jsonl
    from sgeval.run_display import show_facts

    if side and failed is False:
        raise click.UsageError("--side picks failures, so it cannot go with --all.")
    whole = chosen = RunFolder(run).read_facts()
    for column, wanted in filters.items():
        present = sorted(set(whole[column]))
        if unknown := [value for value in wanted if value not in present]:
            raise InputError(f"{run}: no fact has the {column} {unknown[0]!r}. It has {some_of(present)}.")
        chosen = chosen[chosen[column].isin(wanted or present)]
    only_failed = bool(side) or (form == "table" if failed is None else failed)
    shown = chosen[has_failed(chosen, [side] if side else SIDES)] if only_failed else chosen
    if form != "table":
        click.echo((as_csv if form == "csv" else as_jsonl)(shown).encode(), nl=False)
        return
    if len(shown):
        show_facts(shown)
    total = count_of(len(chosen), "fact")
    say(f"{len(shown)} of {total} failed. --all lists every fact." if only_failed else f"{total}.")
