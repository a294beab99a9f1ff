"""Real models behind the protocols of `sgcore`. Importing a back end imports torch."""
