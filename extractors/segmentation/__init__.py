"""Panoptic segments: from a detector, a masker and a VLM; from a panoptic model's output; or from files."""
