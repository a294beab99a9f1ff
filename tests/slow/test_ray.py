import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.graphs import read_lines
from tests.support.scenes import TOY, assert_same_run, build_suite

ROOT = Path(__file__).resolve().parents[2]
# Ray listens on every interface, and may look for cloud metadata. Its processes also end with the namespace.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATED += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.mark.cluster
def test_two_nodes_with_a_worker_killed_give_the_facts_of_one_process(sgeval, segmenter, tmp_path):
    """Rules out that nodes repeat one another's work, or a dead worker hangs the job."""
    pytest.importorskip("ray")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace that has only loopback")
    build_suite(sgeval, 30)
    sgeval("run", "suite", "--model", TOY, "-o", "outputs")
    sgeval("eval", "suite", "outputs", "-o", "whole", "--judge", "rules", status=3)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "SGEVAL_CACHE": "off", "RAY_USAGE_STATS_ENABLED": "0"}
    command = [*ISOLATED, sys.executable, "-m", "tests.support.ray_driver"]
    driver = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert driver.returncode == 0, driver.stderr
    assert_same_run("whole", "on-ray")
    workers = [line.split()[1] for line in Path("eval.log").read_text().splitlines()]
    assert (len(workers), len(set(workers)) > 1, Path("died").exists()) == (30, True, True)
    assert "1.png: its worker died 3 times" in driver.stderr
    assert sorted(graph["id"] for graph in read_lines(Path("poisoned.jsonl"))) == ["0", "2"]
    assert (len(read_lines(Path("mended.jsonl"))), Path("faulted").exists()) == (3, True)
    for name in ("answers.jsonl", "drawings.jsonl"):
        here, there = (sorted(Path(folder, name).read_text().splitlines()) for folder in ("outputs", "ray-outputs"))
        assert here == there
    assert_same_run("guided-here", "guided-on-ray")
    assert any(check["holds"] for check in read_lines(Path("guided-on-ray/generated.jsonl"))[0]["checks"])
