import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from sgcore.images import digest_pixels, load_image
from tests.pipeline.test_generation import toy_server
from tests.support.forked import ROOT, last_words, needs_posix, start
from tests.support.graphs import read_lines, write_lines
from tests.support.mock_server import serving
from tests.support.scenes import assert_same_run, build_suite

SCENES = 24


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("mode", ["kill", "twice"])
def test_twenty_kills_or_two_writers_lose_and_double_nothing(sgeval, segmenter, mode, tmp_path):
    """Rules out that a stopped job starts again from nothing."""
    build_suite(sgeval, SCENES)
    with serving(lambda body: time.sleep(0.02) or toy_server(body)) as server:
        model = f"{server.model},concurrency=1"
        environment = os.environ | {"PYTHONPATH": str(ROOT), "SGEVAL_CACHE": str(tmp_path / "their-cache")}
        driver = subprocess.run(
            [sys.executable, "-m", "tests.support.kill_driver", mode, model],
            env=environment,
            capture_output=True,
            text=True,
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


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_two_nodes_of_two_workers_do_each_image_once_though_one_dies(sgeval, segmenter):
    """Rules out that nodes repeat one another's work, or a dead worker hangs the job."""
    build_suite(sgeval, 8)
    Path("poison").write_text(digest_pixels(load_image(Path("photos/6.png"))))

    def worker(node, local_rank):
        rank, cache = 2 * node + local_rank, f"cache{node}"
        command = ("extract", "photos", "-o", f"part{rank}", "--shard", f"{rank}/4")
        prelude = "from tests.support import slow_fakes; slow_fakes.install()"
        return start(*command, prelude=prelude, SGEVAL_CACHE=cache, LOCAL_RANK=str(local_rank))

    def status(process):
        process.communicate(timeout=240)
        return process.returncode

    workers = [worker(node, local_rank) for node in range(2) for local_rank in range(2)]
    assert list(map(status, workers)) == [0, 0, -signal.SIGKILL, 0]
    merge = ("merge", *(f"part{rank}" for rank in range(4)), "-o", "merged.jsonl")
    assert "shard 2/4 did not finish" in sgeval(*merge, status=2).stderr
    # What two nodes give if each numbers its workers from 0.
    assert "2, 3 are missing" in sgeval("merge", *["part0", "part1"] * 2, "-o", "x", status=2).stderr
    Path("poison").unlink()
    assert status(worker(1, 0)) == 0
    sgeval(*merge)
    seen = [line.split()[0] for line in Path("extracted.log").read_text().splitlines()]
    assert (len(seen), len(set(seen))) == (8, 8)
    assert Path("merged.jsonl").read_text() == Path("graphs.jsonl").read_text()


@needs_posix
def test_ctrl_c_does_not_wait_for_a_server_and_keeps_the_answers(sgeval, segmenter):
    build_suite(sgeval, 2)
    stuck, released = threading.Event(), threading.Event()

    def respond(body):
        if "stall" in vars(server):
            stuck.set()
            released.wait()
        return "red"

    with serving(respond) as server:
        command = ("run", "suite", "--model", server.model, "-o", "outputs")
        sgeval(*command)
        whole = read_lines(Path("outputs/answers.jsonl"))
        write_lines(Path("outputs/answers.jsonl"), whole[:3])
        server.stall = True
        process = start(*command, SGEVAL_CACHE="off")
        try:
            assert stuck.wait(240)
            process.send_signal(signal.SIGINT)
            assert last_words(process, 1).startswith("Interrupted. Finished work is kept")
        finally:
            released.set()
            process.kill()
        assert read_lines(Path("outputs/answers.jsonl")) == whole[:3]
        assert "3 already" in sgeval(*command).stdout
