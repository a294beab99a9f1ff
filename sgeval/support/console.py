"""The terminal: results on stdout; progress and warnings on stderr. Users' text is never read as markup."""

import os
import re
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from sgeval.support.switches import Switch

if TYPE_CHECKING:
    from PIL.Image import Image

# The last two ranges would turn the rest of a row, figures and all, right to left.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 160
_NARROW = 100
_THUMBNAIL = 32

_errors = Console(stderr=True)


def _literal(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(" ", text), style)


def say(text: str = "", style: str = "") -> None:
    Console().print(_literal(text, style), soft_wrap=True)


def emit(document: str) -> None:
    """A file or a pipe gets every character as it is, in UTF-8. A terminal gets none that it would obey."""
    sys.stdout.flush()
    sys.stdout.buffer.write((_CONTROL.sub(" ", document) if sys.stdout.isatty() else document).encode())
    sys.stdout.buffer.flush()


def note(text: str, style: str = "") -> None:
    _errors.print(_literal(text, style), soft_wrap=True)


@contextmanager
def stdout_kept_clean() -> Iterator[None]:
    """What a model prints meanwhile goes to stderr, also from C, so that it cannot get into --json."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def warn(*texts: str) -> None:
    for text in texts:
        note(f"warning: {text}", "yellow")


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str]], unbroken: Container[str] = ()) -> None:
    """The columns named in `unbroken` hold what a reader may copy, and so are never wrapped."""
    console = Console()
    if not console.is_terminal:
        console.width = max(console.width, _PIPED_WIDTH)
    # Less space between columns keeps numbers whole in a narrow window.
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=console.width < _NARROW)
    for header in headers:
        table.add_column(_literal(header), overflow="fold", no_wrap=header in unbroken)
    for row in rows:
        table.add_row(*map(_literal, row))
    console.print(table)


def show_image(image: "Image") -> None:
    """A thumbnail, two pixels to a character, where the terminal has colours."""
    if (console := Console()).color_system is None:
        return
    small = image.resize((_THUMBNAIL, 2 * max(_THUMBNAIL * image.height // image.width // 2, 1)))
    for y in range(0, small.height, 2):
        pairs = ((small.getpixel((x, y)), small.getpixel((x, y + 1))) for x in range(small.width))
        cells = (("\u2580", "{} on {}".format(*(f"rgb{color}".replace(" ", "") for color in pair))) for pair in pairs)
        console.print(Text.assemble("  ", *cells))


without_progress = Switch("progress is hidden")


@contextmanager
def progress(activity: str, total: int, quiet: bool = False) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. A log file gets a line a step, where a terminal gets a bar."""
    quiet |= without_progress.is_on
    columns = TextColumn(activity), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    shown = _errors.is_terminal and total > 0 and not quiet
    # Steps can take a minute, longer than the default window of the estimate.
    with Progress(
        *columns, console=_errors, disable=not shown, speed_estimate_period=1800, refresh_per_second=2
    ) as bar:
        task = bar.add_task(activity, total=total)

        def advance() -> None:
            bar.advance(task)
            # A hundred lines tell a log all that it needs.
            if not shown and not quiet and (total - bar.tasks[0].completed) % -(-total // 100) == 0:
                note(f"{activity} {bar.tasks[0].completed:.0f}/{total}")

        yield advance
