"""Types, vocabulary, file formats and model protocols shared by every other package. Internal."""
