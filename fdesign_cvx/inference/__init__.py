"""What can be said once the runs are made, and how well a design will do."""

from .bands import confidence_band, narrow

__all__ = ["confidence_band", "narrow"]
