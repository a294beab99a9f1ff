"""Those whom a benchmark can ask while it is scored: the judge, and the model under test."""
