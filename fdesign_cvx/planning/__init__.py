"""Whole numbers of runs: rounding, exchanges, and proofs."""

from .plan import plan
from .rounding import round_design

__all__ = ["plan", "round_design"]
