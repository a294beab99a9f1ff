"""Runs a study in forked processes, which start at once, and kills or doubles them. Takes kill|twice and a model."""

import os
import random
import signal
import sys
import time
from pathlib import Path

import sgeval.models.served.chat
import sgeval.pipeline.evaluate
import sgeval.pipeline.run  # noqa: F401
from sgeval.cli import main
from tests.support import slow_fakes


def start(*arguments):
    if child := os.fork():
        return child
    status = 1
    try:
        main(list(arguments))
    except SystemExit as ending:
        status = ending.code
    finally:
        os._exit(status)


def ended_well(child):
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), status
    return status == 0


def size_of_work():
    return sum(file.stat().st_size for file in Path().glob("killed*/*.jsonl"))


if __name__ == "__main__":
    mode, model = sys.argv[1:]
    slow_fakes.install()
    dice, kills = random.Random(0), 0
    for command in (
        ("run", "suite", "--model", model, "--draw", model, "-o", "killed-outputs"),
        ("eval", "suite", "killed-outputs", "--judge", model, "-o", "killed"),
    ):
        for _ in range(10 if mode == "kill" else 0):
            before, child, deadline = size_of_work(), start(*command), time.monotonic() + dice.uniform(0, 1.5)
            # At a random moment, or just after it next writes, which is where a fault would be.
            while time.monotonic() < deadline and size_of_work() <= before:
                time.sleep(0.001)
            time.sleep(dice.uniform(0, 0.02))
            os.kill(child, signal.SIGKILL)
            kills += not ended_well(child)
        assert all(map(ended_well, [start(*command) for _ in range(1 if mode == "kill" else 2)]))
    print(f"kills: {kills}")
