"""Linear classes, and the well-conditioned coordinates in which they are computed."""
