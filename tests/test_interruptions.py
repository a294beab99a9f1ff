import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.graphs import read_lines
from tests.mock_server import serving
from tests.scenes import assert_same_run, build_suite
from tests.test_drawing_models import toy_server

ROOT = Path(__file__).resolve().parents[1]
SCENES = 24


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("mode", ["kill", "twice"])
def test_twenty_kills_or_two_writers_lose_and_double_nothing(sgeval, segmenter, mode, tmp_path):
    build_suite(sgeval, SCENES)
    with serving(lambda body: time.sleep(0.02) or toy_server(body)) as server:
        model = f"{server.model},concurrency=1"
        environment = os.environ | {"PYTHONPATH": str(ROOT), "SGEVAL_CACHE": str(tmp_path / "their-cache")}
        driver = subprocess.run(
            [sys.executable, "-m", "tests.kill_driver", mode, model], env=environment, capture_output=True, text=True
        )
        assert driver.returncode == 0, driver.stderr
        calls = len(server.requests)
        sgeval("run", "suite", "--model", model, "--draw", model, "-o", "outputs")
        sgeval("eval", "suite", "outputs", "--judge", model, "-o", "whole")
    kills = int(driver.stdout.split()[-1])
    assert kills == (20 if mode == "kill" else 0)
    assert_same_run("whole", "killed")
    # A kill may waste the call that was under way, and one that was being stored.
    assert calls <= len(server.requests) - calls + 2 * kills
    assert SCENES <= len(Path("extracted.log").read_text().splitlines()) <= SCENES + kills // 2
    for name in ("answers", "drawings"):
        assert read_lines(Path(f"killed-outputs/{name}.jsonl")) == read_lines(Path(f"outputs/{name}.jsonl"))
