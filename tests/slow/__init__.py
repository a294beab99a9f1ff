"""Tests that need real weights, Ray or a browser, that kill processes, or that fuzz."""
