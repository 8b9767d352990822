"""Smooth functions on a grid, and the hardest difference for each target."""

from .holder_class import HolderClass

__all__ = ["HolderClass"]
