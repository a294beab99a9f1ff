"""`sgeval serve`."""

import os
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from sgeval.cli import options

_COUNT = click.IntRange(min=1)


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token in SGEVAL_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=8750, show_default=True, help="0 takes a free one.")
@click.option("--max-images", type=_COUNT, default=64, show_default=True, help="In one request.")
@click.option("--max-megabytes", type=_COUNT, default=128, show_default=True, help="Of one request.")
@click.option("--max-queue", type=_COUNT, default=64, show_default=True, help="Requests that may wait.")
@click.option("--no-cache", is_flag=True, help="Keep no graph on disk: in training, few images come twice.")
@click.option("--client", is_flag=True, help="Print the client's one file, and serve nothing.")
@options.answer_judge
@options.parser
@options.lexicon
@options.extraction
@options.extractor_options
def command(
    host: str,
    port: int,
    max_images: int,
    max_megabytes: int,
    max_queue: int,
    no_cache: bool,
    client: bool,
    judge: str | None,
    parser: str | None,
    lexicon_files: tuple[Path, ...],
    config: Path | None,
    **flags: Any,
) -> None:
    """Give rewards over HTTP, to a trainer in another environment.

    \b
    Examples:
      sgeval serve --preset cpu
      sgeval serve --client
    """
    from sgcore.errors import SgevalError

    if client:
        click.echo((files("sgeval.training") / "client.py").read_text(encoding="utf-8"), nl=False)
        return
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise SgevalError("serving needs FastAPI and uvicorn. Install them: pip install 'sgeval[serve]'.")
    from sgeval.training.scorer import Scorer
    from sgeval.training.server import ServerLimits, serve

    limits, token = ServerLimits(max_images, max_megabytes, max_queue), os.environ.get("SGEVAL_TOKEN", "").strip()
    serve(lambda: Scorer(flags, config, lexicon_files, judge, parser, not no_cache), host, port, token, limits)
