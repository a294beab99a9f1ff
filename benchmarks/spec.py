"""How a benchmark declares itself. This imports little, so that `sgeval --help` is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import click

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
IMAGE_ROLES = click.Choice(["reference", "generated"])

ROOT = click.Option(["--root"], type=EXISTING_FOLDER, help="Where relative image paths start from.")
MODEL_NAME = click.Option(["--model"], metavar="NAME", help="The model's name; by default, the folder's.")


@dataclass(frozen=True)
class BenchmarkSpec:
    """`help` and `params` make `sgeval score NAME`, which adds the flags of its kind of `judge`.

    Its argument, if any, is called `sources`. The work is in `PLUGIN` of the package's `benchmark.py`.
    `run_params` are flags that `sgeval run` has for it alone.
    """

    name: str
    package: str
    help: str
    params: Sequence[click.Parameter]
    judge: Literal["answers", "images"]
    holds_several_models: bool = False
    runs_on_ray: bool = True
    has_bundles: bool = False
    is_run_from_data: bool = False
    run_params: Sequence[click.Option] = ()

    @property
    def run_options(self) -> tuple[str, ...]:
        return tuple(str(option.name) for option in self.run_params)
