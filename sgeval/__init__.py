"""Scene-graph consistency analysis for models that both read and draw images."""

import typing as _typing

from sgcore import __version__

if _typing.TYPE_CHECKING:
    from collections.abc import Mapping

    import networkx as nx

    from sgcore.errors import SgevalError
    from sgcore.graph import Graph
    from sgeval.analysis.results import Run, load_run
    from sgeval.api import build, evaluate, explain, extract, match, report, run, score
    from sgeval.render.notebook import FactExplanation
    from sgeval.training.callback import ConsistencyCallback
    from sgeval.training.evaluator import Evaluator

__all__ = [
    "ConsistencyCallback",
    "Evaluator",
    "FactExplanation",
    "Graph",
    "Run",
    "SgevalError",
    "__version__",
    "build",
    "evaluate",
    "explain",
    "extract",
    "from_networkx",
    "load_run",
    "match",
    "report",
    "run",
    "score",
    "to_networkx",
]
_HOMES = {
    "ConsistencyCallback": "sgeval.training.callback",
    "Evaluator": "sgeval.training.evaluator",
    "FactExplanation": "sgeval.render.notebook",
    "Graph": "sgcore.graph",
    "SgevalError": "sgcore.errors",
    "load_run": "sgeval.analysis.results",
}


def __getattr__(name: str) -> _typing.Any:
    """Loaded on first use, so that `sgeval --help` need not wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'sgeval' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES.get(name, "sgeval.api")), name)


def __dir__() -> list[str]:
    return __all__


def to_networkx(graph: "Graph | Mapping[str, _typing.Any]") -> "nx.MultiDiGraph":
    """A graph, or its JSON as a dict, with every field as data of the networkx graph, its nodes or its edges."""
    from sgcore.formats import node_link

    return node_link.to_networkx(graph)


def from_networkx(g: "nx.DiGraph") -> "Graph":
    """The graph of a DiGraph or MultiDiGraph whose nodes have a `label` and whose edges have a `relation`."""
    from sgcore.formats import node_link

    return node_link.from_networkx(g)
