"""The demo: real photos, real models, and edited copies in place of generated images."""
