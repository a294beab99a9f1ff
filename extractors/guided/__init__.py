"""Extraction that looks for the objects, attributes and relations of a reference graph."""
