"""Tests, corrections and correlations, on top of the metrics."""
