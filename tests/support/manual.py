"""The manual's pages, and the commands in them."""

import re
import shlex
from pathlib import Path
from unittest.mock import patch

import click

from sgeval.cli import main

ROOT = Path(__file__).resolve().parents[2]
INDEX = "docs/README.md"
PAGES = {page.name: page for page in sorted(ROOT.glob("docs/*.md"))}
PAGES |= {"README.md": ROOT / "README.md", INDEX: ROOT / INDEX}
GENERATED = ("commands.md", "api.md")
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return [code for kind, code in FENCE.findall(text_of(page)) if kind == language]


def commands_in(script):
    """The arguments of each sgeval command, without variables set before it or a pipe after it."""
    lines = re.findall(r"^\s*(?:\w+=\S+ )*sgeval (.*?)(?: [|>] .*)?$", script.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def commands_of(page):
    return commands_in("".join(blocks(page, "sh")))


def parse(arguments):
    """Checks the names, types and choices as the real command line does, but not that the files exist."""
    command, context, rest = main, None, list(arguments)
    with patch.object(click.Path, "convert", lambda self, value, *_: value):
        while True:
            if not isinstance(command, click.Group):
                return command.make_context(command.name, rest, parent=context)
            place = next(place for place, word in enumerate(rest) if not word.startswith("-"))
            context = click.Context(command, parent=context)
            command.make_parser(context).parse_args(rest[:place])
            _, command, rest = command.resolve_command(context, rest[place:])
