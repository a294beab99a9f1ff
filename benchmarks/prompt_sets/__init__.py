"""Prompts as people keep them, and the field's prompt sets with their own annotations."""
