"""Queries on finished runs."""
