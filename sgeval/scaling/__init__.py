"""Spreading a job over threads, a Ray cluster or the shards of a job array."""
