"""The solver for linear classes: an interior-point method on a working set of points and targets."""

from .solve import solve_linear

__all__ = ["solve_linear"]
