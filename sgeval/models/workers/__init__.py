"""Spreading a model's calls over threads or a Ray cluster."""
