"""A non-linear model over a box of parameters, and the search for its hardest pairs of members."""

from .parametric_class import ParametricClass

__all__ = ["ParametricClass"]
