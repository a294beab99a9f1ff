"""Panoptic segmentation from a box detector, a promptable masker and a VLM."""
