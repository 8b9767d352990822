"""Checking a design under a prior, a worst case of efficiencies, or rival models."""

from . import bayesian, maximin, rivals  # noqa: F401  (each registers its checker)
