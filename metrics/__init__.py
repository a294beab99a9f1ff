"""Judging answers, and the scores of a fact table. Internal."""
