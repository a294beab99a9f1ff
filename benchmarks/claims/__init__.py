"""Yes-or-no questions about objects, counts, attributes and relations, read as claims that a scene graph can settle."""
