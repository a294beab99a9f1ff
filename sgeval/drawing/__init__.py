"""Graphs drawn on their images."""
