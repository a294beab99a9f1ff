"""From a prompt to a scene graph."""
