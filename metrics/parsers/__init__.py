"""Careful readers of closed answers. Each takes time linear in the text, and gives None rather than a guess."""
