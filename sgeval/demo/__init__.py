"""`sgeval demo`: six photos with reference graphs, taken through the whole pipeline."""
