"""From an image to a scene graph. Internal."""
