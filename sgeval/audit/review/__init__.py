"""Correcting a run with a sample that a person labels."""
