"""Judging by rule."""
