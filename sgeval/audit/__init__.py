"""Checking sgeval against labels that people gave."""
