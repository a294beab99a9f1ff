"""Every command's --help has an example of that command, which the command line accepts."""

import click
import pytest

from sgeval.cli import main
from tests.support.manual import commands_in, parse


def paths(command, *path):
    yield path
    for name, below in getattr(command, "commands", {}).items():
        yield from paths(below, *path, name)


@pytest.mark.parametrize("path", list(paths(main)), ids=" ".join)
def test_help_has_examples_that_parse(sgeval, path):
    examples = commands_in(sgeval(*path, "--help").stdout.partition("Example")[2].partition("Options:")[0])
    assert any(tuple(example[: len(path)]) == path for example in examples)
    for example in examples:
        parse(example)


@pytest.mark.parametrize(
    "line", ["scores", "score xtc", "score table a.csv --out run", "match a b --method best", "--verbose doctor"]
)
def test_a_wrong_example_does_not_parse(line):
    with pytest.raises(click.UsageError):
        parse(line.split())
