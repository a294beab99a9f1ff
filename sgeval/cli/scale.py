"""The options that spread a job out, or only count its calls."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.scaling.shards import Shard


def _read_shard(context: click.Context, option: click.Parameter, text: str | None) -> "Shard | None":
    if text is None:
        return None
    from sgeval.scaling.shards import Shard

    return Shard.read(text)


shard = click.option("--shard", metavar="I/N", callback=_read_shard, help="Do part I of N, from 0; see sgeval merge.")
ray = click.option(
    "--ray",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Run the models on Ray actors, one for each GPU: on this machine, or on the cluster at ADDRESS.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Count what would be asked of models, and write nothing.")


def show_calls(calls: Mapping[str, int], as_json: bool) -> None:
    from sgeval.console import say

    if as_json:
        options.print_json({"calls": calls})
    else:
        counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in calls.items())
        say(f"Left to do: {counts}. What the cache holds will cost nothing.")
