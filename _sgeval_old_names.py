"""Answers to the import names of sgeval 0.1, but is asked last, so that a user's own `metrics` always wins.

Python runs this at every start, so it imports nothing until one of the names is asked for.
"""

import sys

_MOVED = {name: f"sgeval.{name}" for name in ("benchmarks", "extractors", "matching", "metrics")}
_MOVED |= {"sgeval.panel": "sgeval.judges", "sgeval.panel.panel": "sgeval.pipeline.context"}
_MOVED |= {"benchmarks.pictures": "sgeval.benchmarks.images"}


class _OldNames:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in _MOVED:
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self)

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: object) -> None:
        from importlib import import_module
        from pkgutil import walk_packages
        from warnings import warn

        old = module.__name__
        new = _MOVED[old]
        warn(f"{old} is now {new}. Import it by that name.", DeprecationWarning, stacklevel=2)
        sys.modules[old] = found = import_module(new)
        # Or each submodule would be run again under its old name, and define its classes twice.
        for inner in walk_packages(getattr(found, "__path__", ()), f"{new}."):
            sys.modules[old + inner.name.removeprefix(new)] = import_module(inner.name)


sys.meta_path.append(_OldNames())
