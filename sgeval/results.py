"""Pickles of release 0.1 name this module."""

from sgeval.analysis.results import Run

__all__ = ["Run"]
