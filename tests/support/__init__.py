"""Fakes, the mock server and builders of test data."""
