"""Opening a SUITE, whoever made it."""

from pathlib import Path

from benchmarks.xtc.bundle import read_bundle
from benchmarks.xtc.directory import is_bundle
from sgcore.suite import Suite, read_suite


def open_suite(folder: Path) -> Suite:
    return read_bundle(folder) if is_bundle(folder) and not (folder / "suite.json").exists() else read_suite(folder)
