"""Scene-graph consistency analysis for models that both read and draw images."""

from sgeval.shadowing import refuse_shadowed_packages as _refuse_shadowed_packages

__version__ = "0.1.0"
__all__ = ["__version__"]

_refuse_shadowed_packages()
