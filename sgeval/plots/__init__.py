"""Plots of runs. Each function draws on the axis that it is given, or on a new figure, and returns that axis."""

import typing as _typing

if _typing.TYPE_CHECKING:
    from sgeval.plots.functions import (
        breakdown,
        causes,
        confusion,
        consistency,
        correlation,
        hallucination,
        joint,
        outcomes,
        progress,
        save,
        synergy,
        tradeoff,
    )

__all__ = [
    "breakdown",
    "causes",
    "confusion",
    "consistency",
    "correlation",
    "hallucination",
    "joint",
    "outcomes",
    "progress",
    "save",
    "synergy",
    "tradeoff",
]


def __getattr__(name: str) -> _typing.Any:
    """Loaded on first use, so that `sgeval --help` can list the kinds without matplotlib."""
    if name not in __all__:
        raise AttributeError(f"module 'sgeval.plots' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("sgeval.plots.functions"), name)


def __dir__() -> list[str]:
    return __all__
