"""Other tools' graph formats, one module each."""
