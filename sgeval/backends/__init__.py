"""Real models behind the protocols of `sgcore`. All but `checkpoints` and `packing` import torch."""
