"""Features from a Wilkinson formula: formulaic parses it, and the columns are built here, at any settings."""

from .model import FormulaModel

__all__ = ["FormulaModel"]
