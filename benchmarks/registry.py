"""The benchmarks that sgeval knows. Nothing else outside a benchmark's folder names it."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from sgcore.errors import InputError
from sgcore.plugins import package_of, registered
from sgeval.benchmarks import realunify, table, unig2u, unison, xtc

if TYPE_CHECKING:
    from sgeval.benchmarks.chains import Running
    from sgeval.benchmarks.protocol import BenchmarkResult, BundleFormat, Plugin

BENCHMARKS = {spec.name: spec for spec in (xtc.SPEC, realunify.SPEC, unison.SPEC, unig2u.SPEC, table.SPEC)}
_REGISTERED = registered("sgeval.benchmarks", {*BENCHMARKS, "scenegraph", "geneval"})
BENCHMARKS |= {name: table.spec_of(name, package_of(entry)) for name, entry in _REGISTERED.items()}


def load_plugin(name: str) -> "Plugin":
    if name not in BENCHMARKS:
        raise InputError(f"there is no benchmark {name!r}. Choose from {', '.join(BENCHMARKS)}.")
    if name in _REGISTERED:
        from sgeval.benchmarks.table.benchmark import plugin_of

        return plugin_of(_REGISTERED[name])
    plugin: Plugin = import_module(f"{BENCHMARKS[name].package}.benchmark").PLUGIN
    return plugin


def find_plugin(name: str) -> "Plugin | None":
    """A run's benchmark may be our own suites, or one that is not installed."""
    return load_plugin(name) if name in BENCHMARKS else None


def running_of(name: str) -> "Running":
    running = load_plugin(name).running
    assert running
    return running


def recognise_data(folder: Path) -> str | None:
    found = [name for name, spec in BENCHMARKS.items() if spec.is_run_from_data and running_of(name).recognises(folder)]
    if len(found) > 1:
        raise InputError(f"{folder}: holds data of {' and '.join(found)}. Pick one with --benchmark.")
    return found[0] if found else None


def bundle_format(name: str) -> "BundleFormat | None":
    return load_plugin(name).bundle if name in BENCHMARKS else None


def add_native(name: str, result: "BenchmarkResult") -> None:
    """The figures of the bundle or the prompt set that a suite was made of, if it has its own."""
    from sgeval.benchmarks.prompt_sets.annotations import GENEVAL, add_geneval_score

    if bundle := bundle_format(name):
        bundle.add_native(result)
    elif name == GENEVAL:
        add_geneval_score(result)


def find_bundle(folder: Path) -> "BundleFormat | None":
    formats = (bundle_format(name) for name, spec in BENCHMARKS.items() if spec.has_bundles)
    return next((found for found in formats if found and found.recognises(folder)), None)
