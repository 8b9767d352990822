"""Whole numbers of runs: rounding, exchanges, and an integer program."""

from .rounding import round_design

__all__ = ["round_design"]
