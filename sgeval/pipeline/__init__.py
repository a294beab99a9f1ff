"""The steps from images to a scored run, one module each."""
