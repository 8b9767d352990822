"""Finding and scoring weights."""
