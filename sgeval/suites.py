"""Opening a SUITE, whoever made it."""

from pathlib import Path

from sgcore.errors import InputError
from sgcore.query_suite import is_query_suite
from sgcore.suite import Suite, read_suite
from sgeval.benchmarks.xtc.bundle import read_bundle
from sgeval.benchmarks.xtc.directory import is_bundle


def open_suite(folder: Path) -> Suite:
    if is_query_suite(folder):
        raise InputError(f"{folder}: holds a benchmark's extra queries. Pass their answers to sgeval score --answers.")
    return read_bundle(folder) if is_bundle(folder) and not (folder / "suite.json").exists() else read_suite(folder)
