"""Putting requests to a judge in batches, and recording its replies."""
