import subprocess
import sys

import pytest

from tests.support.graphs import graph, write_lines


def run_in(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "sgeval", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [["--help"], ["eval", "--help"], ["match", "g.jsonl", "g.jsonl"], ["build", "g.jsonl", "-o", "suite"]]
)
def test_commands_without_models_do_not_import_torch(tmp_path, arguments):
    """Rules out that nothing works without torch."""
    for name in ("torch", "transformers"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    write_lines(tmp_path / "g.jsonl", [graph({"c": "cup"})])
    result = run_in(tmp_path, *arguments)
    assert (result.returncode, result.stderr) == (0, "")
