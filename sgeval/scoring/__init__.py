"""Scoring benchmarks' own files. Each benchmark's module has `open_job(sources, model, **flags)`."""

BENCHMARKS = ("xtc", "realunify", "unison", "unig2u", "table")
WITH_IMAGE_JUDGE = ("realunify", "unison", "unig2u")
