"""Alignment of a generated graph with its reference. Internal."""
