"""Types, vocabulary, file formats and model protocols shared by every other package. Internal."""

__version__ = "0.1.0"
