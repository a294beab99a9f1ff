"""Commands in a process of their own, which may be capped, run as another user, or interrupted."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NOBODY = 65534
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, users and caps")


def start(*arguments, prelude="", **variables):
    """`prelude` runs once the libraries are loaded, so that a cap or a new user binds the command alone."""
    program = (
        "import os, resource, signal, sys; from sgeval.cli import main; from tests.support.forked import *\n"
        f"signal.signal(signal.SIGINT, signal.default_int_handler)\n{prelude}\nmain()"
    )
    return subprocess.Popen(
        [sys.executable, "-B", "-c", program, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def last_words(process, status):
    """The one message that a failed command ends with."""
    try:
        errors = process.communicate(timeout=240)[1]
    finally:
        process.kill()
    assert (process.returncode, "Traceback" in errors, "unexpectedly" in errors) == (status, False, False), errors
    assert errors.count("Error: ") <= 1, errors
    return errors.strip().splitlines()[-1]


def cap(megabytes, seconds):
    """Memory and CPU time beyond what is in use."""
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20),) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (int(sum(os.times()[:2])) + 1 + seconds,) * 2)


def fill_disk(room):
    """No file can grow past `room` bytes."""
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def lose_root():
    """Root may write anywhere."""
    if os.geteuid() == 0:
        os.setuid(NOBODY)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and not path.match("*.lock")}
