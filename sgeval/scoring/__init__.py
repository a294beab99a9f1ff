"""Scoring benchmarks' own files. Each benchmark's module has `open_job(sources, model, **flags)`."""

BENCHMARKS = ("xtc", "realunify", "unison", "unig2u", "table")
