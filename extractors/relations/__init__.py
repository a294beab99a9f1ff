"""PSG relations: proposed from geometry and labels, then verified by a VLM."""
