"""Suites built from scene graphs: their prompts and questions, and the facts that come of them."""
