"""How a command ends when sgeval itself is at fault."""

import pytest
from click.testing import CliRunner

from sgeval.cli import main
from tests.support.fakes import raising


@pytest.mark.parametrize(("error", "message"), [(KeyError("x"), "(KeyError: 'x')"), (MemoryError(), "out of memory")])
def test_only_debug_shows_a_traceback(tmp_path, monkeypatch, error, message):
    monkeypatch.setattr("sgeval.pipeline.convert.convert", raising(error))
    command = ["convert", str(tmp_path), "-o", str(tmp_path / "out")]
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert (result.exit_code, message in result.stderr, result.stderr.count("\n")) == (1, True, 1)
    with pytest.raises(type(error)):
        CliRunner().invoke(main, ["--debug", *command], catch_exceptions=False)
