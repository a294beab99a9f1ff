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
@click.option("--matched", is_flag=True, help="Only the facts whose objects are all in the drawing.")
@click.option(
    "--by",
    type=click.Choice(["kind", "task", "label", "key", "predicate", "item", "gold", "flag", "pairing", "g_judge"]),
    help="Give each group's metrics, in place of the facts.",
)
@options.balanced
@click.option("--format", "form", type=click.Choice(["table", "jsonl", "csv"]), default="table", show_default=True)
def command(
    run: Path,
    failed: bool | None,
    side: str | None,
    matched: bool,
    by: str | None,
    balanced: bool,
    form: str,
    **filters: tuple[str, ...],
) -> None:
    """List the facts of a run that failed, or the metrics of groups of facts.

    \b
    Examples:
      sgeval facts run/ --side g --kind attribute
      sgeval facts run/ --by predicate --matched
      sgeval facts run/ --format csv > facts.csv
    """
    from metrics.scores import has_failed, is_matched
    from sgcore.errors import InputError
    from sgcore.exports import as_csv, as_jsonl
    from sgcore.fact_table import SIDES
    from sgcore.wording import count_of, some_of
    from sgeval import slicing
    from sgeval.api import load_run
    from sgeval.console import say
    from sgeval.run_display import show_facts, show_slices

    if side and failed is False:
        raise click.UsageError("--side picks failures, so it cannot go with --all.")
    if balanced and not by:
        raise click.UsageError("--balanced weighs the facts of each group, so it needs --by.")
    loaded = load_run(run)
    whole = loaded.facts
    chosen = whole[is_matched(whole)] if matched else whole
    for column, wanted in filters.items():
        present = sorted(set(whole[column]))
        if unknown := [value for value in wanted if value not in present]:
            raise InputError(f"{run}: no fact has the {column} {unknown[0]!r}. It has {some_of(present)}.")
        chosen = chosen[chosen[column].isin(wanted or present)]
    only_failed = bool(side) or (form == "table" and not by if failed is None else failed)
    shown = chosen[has_failed(chosen, [side] if side else SIDES)] if only_failed else chosen
    if by:
        groups = slicing.slices(shown, by, matched, balanced)
        signature = slicing.view_signature(loaded.signature, matched, balanced)
        picked = filters | {"failed": (side or "either",) if only_failed else ()}
        signature += "".join(f"|{name}:{','.join(values)}" for name, values in picked.items() if values)
        shown = slicing.as_frame(groups, by, signature)
    if form != "table":
        click.echo((as_csv if form == "csv" else as_jsonl)(shown).encode(), nl=False)
        return
    if by:
        show_slices(by, groups)
        say(f"Signature: {signature}", "dim")
        return
    if len(shown):
        show_facts(shown)
    total = count_of(len(chosen), "fact")
    say(f"{len(shown)} of {total} failed. --all lists every fact." if only_failed else f"{total}.")
