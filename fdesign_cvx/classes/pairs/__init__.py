"""Finding the hardest pairs of rows of a table."""
