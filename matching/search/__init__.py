"""Finding the assignment of the highest value, within a fixed budget of work."""
