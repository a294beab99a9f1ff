"""The names of the formats. This module imports nothing, so that `--help` is quick."""

READABLE = ("sgeval", "xtc", "openpsg", "vg", "gqa", "vrd", "factual", "coco-panoptic", "node-link")
WRITABLE = ("sgeval", "xtc", "openpsg", "node-link", "graphml")
# No format of graphs: `sgeval build` makes them of these.
PROMPTS = "prompts"
