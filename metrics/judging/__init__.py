"""Grading a free answer against the gold one."""
