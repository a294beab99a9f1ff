"""Our internal packages have common names, which a user's own `metrics.py` can take over."""

from importlib.util import find_spec
from pathlib import Path

_INTERNAL = ("sgcore", "extractors", "matching", "metrics", "benchmarks")


def refuse_shadowed_packages() -> None:
    home = Path(__file__).resolve().parent.parent
    for name in _INTERNAL:
        spec = find_spec(name)
        if spec is None:
            raise ImportError(f"sgeval's own package {name!r} is missing. Install sgeval again.")
        found = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), name)).resolve()
        if found != (home / name / "__init__.py").resolve():
            raise ImportError(
                f"{found} hides sgeval's own package {name!r}. Rename it, or run from another folder.", name=name
            )
